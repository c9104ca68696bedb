"""Weights and their values."""

from __future__ import annotations

import re

from netglass.page.payloads import QueryData, TensorData, TensorId, WeightOrder, WeightsData
from netglass.page.search import fitting
from netglass.viewer.payloads import StatisticsData, SubjectData
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace


@route
def weights(
    workspace: Workspace,
    subject: SubjectData,
    query: QueryData,
    constants: bool | None,
    order: WeightOrder,
    sign: int,
    span: tuple[int, int],
) -> WeightsData:
    """The rows from the first number of `span` up to the second."""
    study = workspace.study(subject)
    tensors = study.details.tensors
    if constants is None or tensors.lists_constants is None:
        constants = tensors.lists_constants
    rows = [each for each in tensors.table if constants or each["role"] != "Constant"]
    if query["text"]:
        names = {each.name for each in fitting(study.index.entries(["weight"]), query)}
        rows = [each for each in rows if each["name"] in names]
    if order:
        rows.sort(key=lambda each: _natural(each[order]), reverse=sign < 0)
    return {
        "rows": rows[slice(*span)],
        "count": len(rows),
        "values": sum(each["values"] for each in rows),
        "bytes": sum(each["bytes"] for each in rows),
        "constants": constants,
    }


def _natural(key: object) -> str:
    """So that `layer.2` comes before `layer.10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(key).lower())


@route
def tensor(workspace: Workspace, subject: SubjectData, tensor: TensorId) -> TensorData:
    return workspace.study(subject).details.tensors.describe(tensor)


@route
def statistics(workspace: Workspace, subject: SubjectData, tensor: TensorId) -> StatisticsData:
    from netglass.viewer.values import describe_statistics

    _, found = workspace.study(subject).details.tensors.find(tensor)
    return describe_statistics(found)


@route
def window(
    workspace: Workspace,
    subject: SubjectData,
    tensor: TensorId,
    corner: list[int],
    counts: list[int],
    real: bool,
) -> list[str]:
    from netglass.viewer.values import window_cells

    _, found = workspace.study(subject).details.tensors.find(tensor)
    return window_cells(found, corner, counts, real=real)


@route
def text(workspace: Workspace, subject: SubjectData, tensor: TensorId, real: bool) -> str:
    from netglass.viewer.values import as_text

    _, found = workspace.study(subject).details.tensors.find(tensor)
    return as_text(found, real=real)

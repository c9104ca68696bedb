"""Weights and their values."""

from __future__ import annotations

from netglass.page.payloads import TensorData, TensorId, WeightData
from netglass.viewer.payloads import StatisticsData, SubjectData
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace


@route
def weights(workspace: Workspace, subject: SubjectData) -> list[WeightData]:
    return workspace.study(subject).details.tensors.table()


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

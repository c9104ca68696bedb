"""Running the model. The page asks for it only on a click."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from netglass.analysis.infer.inputs import sizes_for
from netglass.viewer.payloads import AccuracyData, SubjectData, TimesData
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace

if TYPE_CHECKING:
    from netglass.drawing.diagram import Diagram
    from netglass.model.model import Model


@route
def measure(workspace: Workspace, subject: SubjectData) -> TimesData:
    from netglass.run.timing.profiling import MeasuredProfile, profile
    from netglass.viewer.running import describe_times

    model = workspace.model(workspace.version(subject["models"][0]))
    dims, shapes = _sizes(workspace, subject, model)
    found = profile(model, dims=dims, shapes=shapes, measure=True)
    assert isinstance(found, MeasuredProfile)
    summary = f"One run takes {found.measured.text()}, with made-up inputs: {found.inputs_text()}. "
    return describe_times(_whole(workspace, subject), found.measured.times, summary)


@route
def trace_profile(workspace: Workspace, subject: SubjectData, events: list[object]) -> TimesData:
    """For a profile that onnxruntime wrote elsewhere. Nothing runs."""
    from netglass.run.timing.attribution import attribute
    from netglass.run.timing.events import read_kernels
    from netglass.viewer.running import describe_times

    diagram = _whole(workspace, subject)
    return describe_times(diagram, attribute(diagram.analysis, read_kernels(events)))


@route
def accuracy(workspace: Workspace, subject: SubjectData) -> AccuracyData:
    from copy import copy

    from netglass.compare.comparison import RunRequest
    from netglass.viewer.running import describe_accuracy

    diagram = _whole(workspace, subject)
    assert diagram.diff is not None
    found = copy(diagram.diff)  # Other tabs share the original.
    dims, shapes = _sizes(workspace, subject, found.differences.models.before.model)
    found.run_both(RunRequest(dims=dims, shapes=shapes))
    return describe_accuracy(diagram, found)


def _whole(workspace: Workspace, subject: SubjectData) -> Diagram:
    return workspace.study({**subject, "body": "graph", "hidden": []}).diagram


def _sizes(
    workspace: Workspace, subject: SubjectData, model: Model
) -> tuple[dict[str, int], dict[str, Sequence[int]]]:
    shapes = workspace.shapes_of(workspace.version(subject["models"][0]))
    return sizes_for(model, subject["dims"], shapes)

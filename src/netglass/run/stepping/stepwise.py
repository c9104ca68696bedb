"""Whole runs, a node at a time, for callers outside the child process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from netglass.graph.address import Address
from netglass.graph.scope import ScopeTree
from netglass.model.model import Model
from netglass.run.child import AbortedError, borrowed_child, report_progress
from netglass.run.seeds import seeded
from netglass.run.session import run_model
from netglass.run.staging import staged
from netglass.run.stepping.execution import (
    Execution,
    Interpreter,
    NodeError,
    SteppedModel,
    half_types,
)

_Result = TypeVar("_Result")


def run_as_written(model: Model, feeds: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs with nothing optimised, fixed seeds, and float16 rounded after every node."""
    if half_types(ScopeTree(model)):
        return run_stepwise(model, feeds)
    return run_model(seeded(model), feeds, optimize=False)


def run_stepwise(model: Model, feeds: Mapping[str, Any]) -> dict[str, Any]:
    return step_in_child(_outputs, model, feeds)


def failing_node(model: Model, feeds: Mapping[str, Any]) -> Address | None:
    """The first node that fails, crashes or hangs when it runs alone."""
    try:
        step_in_child(_run_aloud, model, feeds)
    except NodeError as error:
        return error.node
    except AbortedError as error:
        nodes: list[Address] = error.progress or []
        return nodes[-1 if error.timed_out else 0] if nodes else None
    return None


def step_in_child(
    function: Callable[[bytes | str, dict[str, Any]], _Result],
    model: Model,
    feeds: Mapping[str, Any],
) -> _Result:
    """`function` gets the source of a SteppedModel, and the feeds."""
    with staged(seeded(model)) as copy, borrowed_child(keep=copy.is_small) as child:
        return child.call(function, copy.source, dict(feeds), seconds=copy.seconds)


def _outputs(source: bytes | str, feeds: dict[str, Any]) -> dict[str, Any]:
    execution = Interpreter(SteppedModel(source)).start(feeds)
    return dict(zip(execution.scope.outputs, execution.outputs(), strict=True))


def _run_aloud(source: bytes | str, feeds: dict[str, Any]) -> None:
    def announce(execution: Execution, position: int) -> None:
        """The node, then the Loops around it, which are to blame for a hang."""
        holders = (scope.holder for scope in execution.scope.outwards() if scope.holder)
        loops = [h.scope.address.node(h.position) for h in holders if h.node.op == "Loop"]
        report_progress([execution.scope.address.node(position), *loops])

    execution = Interpreter(SteppedModel(source), before_node=announce).start(feeds)
    for position in range(len(execution.scope.nodes)):  # onnxruntime runs dead nodes too.
        if not execution.has_run(position):
            execution.step(position)

"""Shapes: each node can run on its inputs."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.engine import Frame
from netglass.checks.branches import Branches
from netglass.checks.findings import Severity
from netglass.checks.locations import at_field, at_node, node_label
from netglass.checks.registry import Problem, model_rule
from netglass.checks.subject import Subject, When
from netglass.graph.scope import Scope
from netglass.operators.call import PinnedSizeError, ShapeConflictError
from netglass.operators.facts import UNKNOWN
from netglass.text import listing, quoted


def objections(scope: Scope, subject: Subject) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    for frame in subject.frames[scope] if subject.is_reached(scope) else ():
        for position, objection in sorted(frame.objections.items()):
            yield frame, position, objection


@model_rule("shape-mismatch", Severity.ERROR, When.ALWAYS, is_symptom=True)
def shape_mismatch(subject: Subject) -> Iterator[Problem]:
    """A node can't run on the shapes, or the constant values, of its inputs.

    Only a warning in a branch or loop that the caller can avoid, unless the model won't load.
    """
    branches = Branches(subject.analysis)
    for scope in subject.scopes:
        for frame in subject.frames[scope]:
            for position, objection in sorted(frame.objections.items()):
                if isinstance(objection, PinnedSizeError):
                    continue
                is_fatal = branches.is_unavoidable(frame) or branches.stops_loading(scope, position)
                if is_fatal or subject.is_reached(scope):
                    op, when = scope.nodes[position].op, "" if is_fatal else " if it is reached"
                    yield Problem(
                        at_node(scope, position),
                        f"{op} can't run{when}: {objection}",
                        _origins(scope, frame, position),
                        None if is_fatal else Severity.WARNING,
                        kind=op,
                    )


def _origins(scope: Scope, frame: Frame, position: int) -> str:
    """Where the inputs come from, since the fault is in one of them or in the node."""
    facts = []
    for name in filter(None, dict.fromkeys(scope.nodes[position].inputs)):
        if (fact := frame.fact(name)) != UNKNOWN:
            maker = scope.producer.get(name)
            source = "" if maker is None else f" from {node_label(scope, maker)}"
            facts.append(f"{quoted(name)} is {fact}{source}")
    return (
        f"correct the node or an input: {listing(facts, most=3)}" if facts else "correct the node"
    )


@model_rule("not-inferred", Severity.WARNING, When.ALWAYS)
def not_inferred(subject: Subject) -> Iterator[Problem]:
    """The model passes one of netglass's limits, so its types and shapes were not checked."""
    if subject.why_not_inferred:
        message = f"types and shapes were not checked: {subject.why_not_inferred}"
        yield Problem(at_field("graph"), message, "a runtime must expand it too; make it smaller")

"""Shapes: each node can run on its inputs."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.engine import Frame
from netglass.checks.findings import Severity
from netglass.checks.locations import at_field, at_node, node_label
from netglass.checks.registry import Problem, model_rule, scope_rule
from netglass.checks.subject import Subject, When
from netglass.graph.scope import Scope
from netglass.operators.call import PinnedSizeError, ShapeConflictError
from netglass.operators.facts import UNKNOWN
from netglass.text import listing, quoted


def objections(scope: Scope, subject: Subject) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    for frame in subject.frames[scope] if subject.is_reached(scope) else ():
        for position, objection in sorted(frame.objections.items()):
            yield frame, position, objection


@scope_rule("shape-mismatch", Severity.ERROR, When.ALWAYS, is_symptom=True)
def shape_mismatch(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A node can't run on the shapes, or the constant values, of its inputs."""
    for frame, position, objection in objections(scope, subject):
        if not isinstance(objection, PinnedSizeError):
            node = scope.nodes[position]
            message = f"{node.op} can't run: {objection}"
            yield Problem(
                at_node(scope, position), message, _origins(scope, frame, position), kind=node.op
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

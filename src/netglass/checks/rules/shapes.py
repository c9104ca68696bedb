"""Shapes: each node can run on its inputs, at every size that the model allows."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.call import PinnedSizeError, ShapeConflictError
from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.facts import UNKNOWN
from netglass.analysis.infer.sizes import Expr
from netglass.checks.findings import Severity
from netglass.checks.places import Place
from netglass.checks.registry import Problem, model_rule, rule
from netglass.checks.scope import Scope
from netglass.checks.subject import Subject, When
from netglass.text import listing, quoted

_MOST_STEPS_BACK = 50


def _objections(scope: Scope) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    for frame in scope.frames if scope.is_reached else ():
        for position, objection in sorted(frame.objections.items()):
            yield frame, position, objection


@rule("shape-mismatch", Severity.ERROR, When.ALWAYS, is_symptom=True)
def shape_mismatch(scope: Scope) -> Iterator[Problem]:
    """A node can't run on the shapes, or the constant values, of its inputs."""
    for frame, position, objection in _objections(scope):
        if not isinstance(objection, PinnedSizeError):
            node = scope.body.nodes[position]
            message = f"{node.op} can't run: {objection}"
            yield Problem(scope.at_node(position), message, _origins(scope, frame, position))


def _origins(scope: Scope, frame: Frame, position: int) -> str:
    """Where the inputs come from, since the fault is in one of them or in the node."""
    facts = []
    for name in filter(None, dict.fromkeys(scope.body.nodes[position].inputs)):
        if (fact := frame.fact(name)) != UNKNOWN:
            maker = scope.index.producer.get(name)
            source = "" if maker is None else f" from {scope.node_label(maker)}"
            facts.append(f"{quoted(name)} is {fact}{source}")
    return (
        f"correct the node or an input: {listing(facts, most=3)}" if facts else "correct the node"
    )


@rule("baked-size", Severity.WARNING, is_symptom=True)
def baked_size(scope: Scope) -> Iterator[Problem]:
    """A dimension is declared dynamic, yet the model runs for only one size of it.

    Usually tracing has baked the batch size into the constant shape of a Reshape.
    """
    for frame, position, pin in _objections(scope):
        # The condition of a branch may be there to test for that very size.
        if isinstance(pin, PinnedSizeError) and not scope.is_branch:
            culprit = _flattener(scope, frame, position, pin.size)
            names = listing(sorted(map(quoted, pin.size.symbols)))
            message = f"the model calls {names} dynamic, but runs only if {pin.size} is {pin.value}"
            fix = "export it with dynamic axes throughout, or declare the size as fixed"
            if scope.body.nodes[culprit].op_type == "Reshape":
                fix = "in the Reshape's shape, write 0 or -1 for that size; or declare it as fixed"
            yield Problem(scope.at_node(culprit), f"{message}: {pin}", fix)


def _flattener(scope: Scope, frame: Frame, position: int, size: Expr) -> int:
    """The Reshape upstream that folded a size into other axes, as [1, -1] does; else the node."""
    at = position
    for _ in range(_MOST_STEPS_BACK if scope.body.nodes[position].op_type != "Reshape" else 0):
        inputs = scope.body.nodes[at].inputs
        carrier = next((n for n in inputs if size.symbols <= frame.fact(n).symbols), "")
        if carrier not in scope.index.producer:
            break
        node = scope.body.nodes[at := scope.index.producer[carrier]]
        if node.op_type == "Reshape" and node.inputs:
            before, after = frame.fact(node.inputs[0]).shape, frame.fact(carrier).shape
            is_folded = before and after and size in before and size not in after
            return at if is_folded else position
    return position


@model_rule("not-inferred", Severity.WARNING, When.ALWAYS)
def not_inferred(subject: Subject) -> Iterator[Problem]:
    """The model passes one of netglass's limits, so its types and shapes were not checked."""
    if subject.why_not_inferred:
        message = f"types and shapes were not checked: {subject.why_not_inferred}"
        yield Problem(Place("graph"), message, "a runtime must expand it too; make it smaller")

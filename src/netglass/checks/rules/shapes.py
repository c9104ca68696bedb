"""Shapes: each node can run on its inputs, at every size that the model allows."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.engine import Frame
from netglass.checks.findings import Severity
from netglass.checks.places import Place
from netglass.checks.registry import Problem, model_rule, rule
from netglass.checks.scope import Scope
from netglass.checks.subject import Subject, When
from netglass.operators.call import PinnedSizeError, ShapeConflictError
from netglass.operators.facts import UNKNOWN
from netglass.operators.sizes import Expr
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
    if scope.is_branch:  # Its condition may be there to test for that very size.
        return
    culprits = set()
    for frame, position, pin in (*_objections(scope), *_lost_batches(scope)):
        if not isinstance(pin, PinnedSizeError):
            continue
        flattener = _flattener(scope, frame, position, pin.size)
        if (culprit := position if flattener is None else flattener) in culprits:
            continue
        culprits.add(culprit)
        names = listing(sorted(map(quoted, pin.size.symbols)))
        message = f"the model calls {names} dynamic, but works only if {pin.size} is {pin.value}"
        fix = "export it with dynamic axes throughout, or declare the size as fixed"
        if scope.body.nodes[culprit].op_type == "Reshape":
            fix = "in the Reshape's shape, write 0 or -1 for that size; or declare it as fixed"
        yield Problem(scope.at_node(culprit), f"{message}: {pin}", fix)


def _lost_batches(scope: Scope) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    """The outputs that promise an input's dynamic batch, which a Reshape has fixed on the way."""
    for value in scope.main_graph.outputs if scope.main_graph and scope.frames else ():
        frame, maker = scope.frames[0], scope.index.producer.get(value.name)
        declared, fact = getattr(value.type, "shape", None), frame.fact(value.name)
        batch = frame.engine.symbols.get(declared[0]) if declared else None
        if maker is not None and isinstance(batch, Expr) and fact.shape:
            size, reason = fact.shape[0], f"the output {quoted(value.name)} is always {fact}"
            if isinstance(size, int) and _flattener(scope, frame, maker, batch) is not None:
                yield frame, maker, PinnedSizeError(batch, size, reason)


def _flattener(scope: Scope, frame: Frame, position: int, size: Expr) -> int | None:
    """The Reshape, there or upstream, that put a number for a dynamic batch, as [1, -1] does."""
    for _ in range(_MOST_STEPS_BACK):
        node = scope.body.nodes[position]
        if node.op_type == "Reshape" and node.inputs and node.outputs:
            before, after = (frame.fact(n).shape for n in (node.inputs[0], node.outputs[0]))
            has_batch = before and isinstance(before[0], Expr) and before[0].symbols <= size.symbols
            if has_batch and after and isinstance(after[0], int):
                return position
        if not node.inputs or node.inputs[0] not in scope.index.producer:
            break
        position = scope.index.producer[node.inputs[0]]
    return None


@model_rule("not-inferred", Severity.WARNING, When.ALWAYS)
def not_inferred(subject: Subject) -> Iterator[Problem]:
    """The model passes one of netglass's limits, so its types and shapes were not checked."""
    if subject.why_not_inferred:
        message = f"types and shapes were not checked: {subject.why_not_inferred}"
        yield Problem(Place("graph"), message, "a runtime must expand it too; make it smaller")

"""Baked sizes: a model runs at every size that its inputs allow."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.engine import Frame
from netglass.checks.findings import Severity
from netglass.checks.locations import at_node
from netglass.checks.registry import Problem, scope_rule
from netglass.checks.rules.shapes import objections
from netglass.checks.subject import Subject
from netglass.graph.scope import Scope
from netglass.operators.call import PinnedSizeError, ShapeConflictError
from netglass.operators.sizes import Expr
from netglass.text import listing, quoted

_MOST_STEPS_BACK = 50


@scope_rule("baked-size", Severity.WARNING, is_symptom=True)
def baked_size(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A dimension is declared dynamic, yet the model runs for only one size of it.

    Usually tracing has baked the batch size into the constant shape of a Reshape.
    """
    if _is_branch(scope):  # Its condition may be there to test for that very size.
        return
    culprits = set()
    for frame, position, pin in (*objections(scope, subject), *_lost_batches(scope, subject)):
        if not isinstance(pin, PinnedSizeError):
            continue
        flattener = _flattener(scope, frame, position, pin.size)
        if (culprit := position if flattener is None else flattener) in culprits:
            continue
        culprits.add(culprit)
        names = listing(sorted(map(quoted, pin.size.symbols)))
        message = f"the model calls {names} dynamic, but works only if {pin.size} is {pin.value}"
        fix = "export it with dynamic axes throughout, or declare the size as fixed"
        if scope.nodes[culprit].op_type == "Reshape":
            fix = "in the Reshape's shape, write 0 or -1 for that size; or declare it as fixed"
        yield Problem(at_node(scope, culprit), f"{message}: {pin}", fix)


def _is_branch(scope: Scope) -> bool:
    """Whether it runs only on a condition."""
    return any(each.holder and each.holder.node.op == "If" for each in scope.outwards())


def _lost_batches(
    scope: Scope, subject: Subject
) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    """The outputs that promise an input's dynamic batch, which a Reshape has fixed on the way."""
    for value in scope.main_graph.outputs if scope.main_graph and subject.frames[scope] else ():
        frame, maker = subject.frames[scope][0], scope.producer.get(value.name)
        declared, fact = getattr(value.type, "shape", None), frame.fact(value.name)
        batch = frame.engine.symbols.get(declared[0]) if declared else None
        if maker is not None and isinstance(batch, Expr) and fact.shape:
            size, reason = fact.shape[0], f"the output {quoted(value.name)} is always {fact}"
            if isinstance(size, int) and _flattener(scope, frame, maker, batch) is not None:
                yield frame, maker, PinnedSizeError(batch, size, reason)


def _flattener(scope: Scope, frame: Frame, position: int, size: Expr) -> int | None:
    """The Reshape, there or upstream, that put a number for a dynamic batch, as [1, -1] does."""
    for _ in range(_MOST_STEPS_BACK):
        node = scope.nodes[position]
        if node.op_type == "Reshape" and node.inputs and node.outputs:
            before, after = (frame.fact(n).shape for n in (node.inputs[0], node.outputs[0]))
            has_batch = before and isinstance(before[0], Expr) and before[0].symbols <= size.symbols
            if has_batch and after and isinstance(after[0], int):
                return position
        if not node.inputs or node.inputs[0] not in scope.producer:
            break
        position = scope.producer[node.inputs[0]]
    return None

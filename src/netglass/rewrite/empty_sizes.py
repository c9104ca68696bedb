"""Inference that is exact for empty tensors too, where the usual rules take a short cut.

Those say that sizes broadcast to the larger, though 0 and 1 give 0; and that a Reshape gives the
sizes it is told, though a size that comes out as 0 copies the input's, and one of -1 fills up.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache, reduce
from typing import Any

from netglass.analysis.infer.engine import Engine
from netglass.graph.scope import ScopeTree
from netglass.operators.call import Call
from netglass.operators.entry import Operator
from netglass.operators.evaluation import Evaluation
from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Expr, Size, at_most, larger, lowest, product, smaller


class ExactEngine(Engine):
    """Such a size gets a symbol of its own, and the same one wherever it comes about alike."""

    def __init__(self, tree: ScopeTree) -> None:
        super().__init__(tree, trust_declared_shapes=False)
        self._stand_ins: dict[Hashable, Size] = {}

    def evaluate(self, operator: Operator | None, call: Call) -> Evaluation:
        if call.node.op == "Reshape" and len(call.inputs) == 2 and call.input(1).values:
            call.inputs[1] = call.input(1)._replace(values=self._exact_target(call))
        evaluation = super().evaluate(operator, call)
        if len(call.inputs) < 2 or len(evaluation.outputs) != 1:
            return evaluation
        return evaluation._replace(outputs=[self._exact_broadcast(call, evaluation.outputs[0])])

    def _stand_in(self, *cause: Hashable) -> Size:
        if cause not in self._stand_ins:
            self._stand_ins[cause] = self.fresh()
        return self._stand_ins[cause]

    def _exact_target(self, call: Call) -> tuple[Any, ...]:
        data, target = call.input(0), call.input(1).values or ()
        unsure = [size for size in target if not isinstance(size, int | Expr) or lowest(size) < 1]
        if len(unsure) == 1 and (unsure == [None] or _fills(data, target)):
            return target  # Whatever it is told, that size is what the others leave.
        copies = not call.node.get("allowzero")
        exact = []
        for axis, size in enumerate(target):
            if isinstance(size, int) or (data.shape and data.shape[axis : axis + 1] == (size,)):
                exact.append(size)
            elif not isinstance(size, Expr) or (data.shape is None and size.low < copies):
                exact.append(self.fresh())
            elif size.low < 0:
                exact.append(self._stand_in(data.shape, target, axis, copies))
            else:
                own = (data.shape or ())[axis : axis + 1]
                is_exact = not copies or not own or _is_zero_with(own[0], size)
                exact.append(size if is_exact else self._stand_in(size, *own))
        return tuple(exact)

    def _exact_broadcast(self, call: Call, output: Fact) -> Fact:
        if not output.shape or not any(isinstance(size, Expr) for size in output.shape):
            return output
        shapes: list[Shape] = [each.shape for each in call.inputs if each and each.shape]
        if call.node.op == "Expand":
            shapes = [call.input(0).shape or (), call.input(1).values or ()]
        sizes = list(output.shape)
        for axis in range(-len(sizes), 0):
            met = [shape[axis] for shape in shapes if len(shape) >= -axis]
            varying = tuple(dict.fromkeys(size for size in met if isinstance(size, Expr)))
            if varying[1:] and _may_be_wrong(varying, sizes[axis]):
                sizes[axis] = self._stand_in(frozenset(varying))
        return output if tuple(sizes) == output.shape else output.with_shape(sizes)


def _fills(data: Fact, target: tuple[Any, ...]) -> bool:
    try:
        return all(isinstance(size, int | Expr) for size in target) and product(target) == data.size
    except OverflowError:
        return False


@lru_cache(maxsize=1024)
def _may_be_wrong(sizes: tuple[Expr, ...], result: Size) -> bool:
    try:
        is_larger = result == reduce(larger, sizes[1:], sizes[0] + 0)
    except OverflowError:
        return True
    return is_larger and lowest(result) < 2 and not all(_is_zero_with(result, s) for s in sizes)


@lru_cache(maxsize=1024)
def _is_zero_with(size: Size, other: Size) -> bool:
    """Whether `size` is certain to be 0 if `other` is."""
    if lowest(other) > 0 or size == 0:
        return True
    if not isinstance(size, Expr) or not isinstance(other, Expr):
        return False
    if len(other.terms) == 1 and all({*term} >= {*next(iter(other.terms))} for term in size.terms):
        return True
    try:
        return size // other * other == size or at_most(smaller(size, 1), other)
    except OverflowError:
        return False

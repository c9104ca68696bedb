"""What many shape rules do with shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from netglass.operators.call import Call, NotKnownError, Result, Rule, ShapeConflictError
from netglass.operators.facts import Fact, Shape, show_shape
from netglass.operators.sizes import Size, differ, larger, lowest, product
from netglass.operators.values import overall_extremes, small_shape

_Answer = TypeVar("_Answer")


def like_input(call: Call) -> Result:
    return call.shape(0)


def all_like_input(call: Call) -> list[Result]:
    return [call.shape(0)] * len(call.node.outputs)


def all_known(numbers: Sequence[Any]) -> bool:
    return all(isinstance(number, int) for number in numbers)


def replaced(shape: Shape, axis: int, *sizes: Size) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def broadcast(*shapes: Shape) -> Shape:
    result = shapes[0]
    for shape in shapes[1:]:
        if shape != result:
            long, short = (shape, result) if len(shape) > len(result) else (result, shape)
            kept = len(long) - len(short)
            pairs = zip(long[kept:], short, strict=True)
            result = long[:kept] + tuple(_broadcast_size(a, b, result, shape) for a, b in pairs)
    return result


def _broadcast_size(first: Size, second: Size, *shapes: Shape) -> Size:
    if first == second or second == 1:
        return first
    if first == 1:
        return second
    if isinstance(first, int) and isinstance(second, int):
        shown = " and ".join(map(show_shape, shapes))
        raise ShapeConflictError(f"{shown} don't fit: {first} is not {second}")
    if isinstance(first, int) or isinstance(second, int):
        return second if isinstance(second, int) else first
    if lowest(first) > 1 or lowest(second) > 1:
        return first if lowest(first) > 1 else second
    return larger(first, second)


def reshaped(data: Fact, shape: Shape) -> Fact:
    """The same elements in another shape."""
    if (
        data.values is None
        or small_shape(shape) is None
        or differ(len(data.values), product(shape))
    ):
        return Fact(data.dtype, shape, extremes=overall_extremes(data))
    return Fact(data.dtype, shape, data.values)


def channels_first(function: Callable[[Call], _Answer]) -> Callable[[Call], _Answer]:
    """Shows a rule or a demand the data, whose channels come last, in the usual order."""

    def moved(call: Call) -> _Answer:
        batch, *spatial, channels = call.shape(0, least=3)
        data = call.input(0).with_shape((batch, channels, *spatial))
        return function(call.with_inputs([data, *call.inputs[1:]]))

    return moved


def channels_last(rule: Rule) -> Rule:
    """The rule of an operator for data whose channels come last, from its usual rule."""

    def moved(call: Call) -> Result:
        result: Any = channels_first(rule)(call)
        shape = result[0] if isinstance(result, list) else result
        if shape is None or isinstance(shape, Fact):
            raise NotKnownError
        return (shape[0], *shape[2:], shape[1])

    return moved

"""Operators that pick elements, by index, by range or by value."""

from __future__ import annotations

from typing import Any

from netglass.operators import values
from netglass.operators.call import (
    Call,
    NotKnownError,
    Result,
    ShapeConflictError,
    all_known,
    normal_axis,
    replaced,
    shape_rule,
)
from netglass.operators.facts import Fact, show_shape
from netglass.operators.sizes import Size, at_most, ceil_divide, larger, lowest, smaller

# Exporters write "to the end" as the largest int32 or int64, or as 1e9.
_BEYOND_ANY_SIZE = 10**9


@shape_rule("Gather")
def gather(call: Call) -> Result:
    data, shape, indices = call.input(0), call.shape(0), call.input(1).values
    axis = call.axis(len(shape), 0)
    gathered, length = replaced(shape, axis, *call.shape(1)), shape[axis]
    if indices is None or not all_known(indices) or not isinstance(length, int):
        return gathered
    for index in indices:
        if not -length <= index < length:
            raise ShapeConflictError(f"index {index} is outside axis {axis} of {show_shape(shape)}")
    if data.values is None:
        return gathered
    picks: list[Any] = list(map(range, values.small_shape(shape) or ()))
    picks[axis] = [index % length for index in indices]
    return Fact(shape=gathered, values=values.select(data, picks))


@shape_rule("GatherElements")
def gather_elements(call: Call) -> Result:
    return call.shape(1)


@shape_rule("GatherND")
def gather_nd(call: Call) -> Result:
    *outer, depth = call.shape(1)
    if not isinstance(depth, int):
        return None
    return (*outer, *call.shape(0)[call.integer("batch_dims", 0) + depth :])


@shape_rule("Slice")
def slice_of(call: Call) -> Result:
    data, shape = call.input(0), list(call.shape(0))
    if any(call.has(at) and values.values_of(call.input(at)) is None for at in range(1, 5)):
        return call.fresh_shape(len(shape))
    starts, ends = call.numbers("starts", 1) or (), call.numbers("ends", 2) or ()
    axes = call.numbers("axes", 3) or range(len(starts))
    if not all_known(axes):
        return call.fresh_shape(len(shape))
    picks: list[Any] = list(map(range, values.small_shape(data.shape) or ()))
    steps = call.numbers("", 4) or [1] * len(starts)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        axis = normal_axis(axis, len(shape))
        if None in (start, end) or not isinstance(step, int) or not step:
            shape[axis], picks = call.fresh(), []
            continue
        first, shape[axis] = _extent(shape[axis], start, end, step)
        if picks and isinstance(first, int) and isinstance(count := shape[axis], int):
            picks[axis] = range(first, first + count * step, step)
        else:
            picks = []
    return Fact(shape=tuple(shape), values=values.select(data, picks) if picks else None)


def _extent(length: Size, start: Size, end: Size, step: int) -> tuple[Size, Size]:
    """A slice's first index and its number of elements."""
    if step > 0:
        first, last = _clamped(start, length, 0, length), _clamped(end, length, 0, length)
        return first, larger(ceil_divide(last - first, step), 0)
    if end in (2**31 - 1, 2**63 - 1):
        raise NotKnownError  # onnxruntime goes on to the first element; the specification stops.
    first, last = _clamped(start, length, 0, length - 1), _clamped(end, length, -1, length - 1)
    count = larger(ceil_divide(first - last, -step), 0)
    return first, count if lowest(length) > 0 else smaller(count, length)


def _clamped(index: Size, length: Size, low: int, high: Size) -> Size:
    if isinstance(index, int) and abs(index) >= _BEYOND_ANY_SIZE and not isinstance(length, int):
        return high if index > 0 else low
    if at_most(index, -1):
        index = index + length
    elif lowest(index) < 0:  # Its sign is unknown: the factor is 1 if it is negative, else 0.
        index = index + length * smaller(larger(-index, 0), 1)
    return smaller(larger(index, low), high)


@shape_rule("Compress")
def compress(call: Call) -> Result:
    if call.attribute("axis") is None:
        return (call.fresh(),)
    return replaced(call.shape(0), call.axis(len(call.shape(0))), call.fresh())


@shape_rule("NonZero")
def non_zero(call: Call) -> Result:
    data = call.input(0)
    is_known = data.values is not None and all(isinstance(v, int | float) for v in data.values)
    count = sum(map(bool, data.values or ())) if is_known else call.fresh()
    # For a scalar, runtimes differ between no rows and one.
    return len(data.shape) if data.shape else call.fresh(), count


@shape_rule("Unique")
def unique(call: Call) -> list[Result]:
    data, count = call.input(0), call.fresh()
    if call.attribute("axis") is None:
        return [(count,), (count,), (call.fresh() if data.size is None else data.size,), (count,)]
    shape = call.shape(0)
    axis = call.axis(len(shape))
    return [replaced(shape, axis, count), (count,), (shape[axis],), (count,)]


@shape_rule("TopK")
def top_k(call: Call) -> list[Result]:
    shape = call.shape(0)
    count = call.integer("k") if call.opset < 10 else call.size(1)
    return [replaced(shape, call.axis(len(shape), -1), count)] * 2


@shape_rule("NonMaxSuppression")
def non_max_suppression(call: Call) -> Result:
    return call.fresh(), 3

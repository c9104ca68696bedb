"""Operators that read or write elements by index, by range or by value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, NotKnownError, Result, ShapeConflictError, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, words
from netglass.operators.demands import (
    distinct_axes,
    require,
    require_at_most,
    require_indices,
    require_shape,
    require_within,
    setting,
    unless_empty,
)
from netglass.operators.entry import Trait, define
from netglass.operators.facts import Fact
from netglass.operators.lanes import Lane, all_but, all_but_axis, first_axis, rank_of
from netglass.operators.layout import Layout, each
from netglass.operators.shapes import all_known, like_input, replaced
from netglass.operators.sizes import Size, at_most, ceil_divide, larger, lowest, product, smaller

SHAPE = Category.SHAPE
# Exporters write "to the end" as the largest int32 or int64, or as 1e9.
_BEYOND_ANY_SIZE = 10**9


def _gather(call: Call) -> Result:
    data, shape, indices = call.input(0), call.shape(0), call.input(1).values
    axis = call.axis(len(shape), 0)
    gathered, length = replaced(shape, axis, *call.shape(1)), shape[axis]
    require_indices(call, 1, shape, axis)
    small = values.small_shape(shape)
    if data.values is None or small is None or indices is None or not all_known(indices):
        return gathered
    picks: list[Any] = list(map(range, small))
    picks[axis] = [index % length for index in indices] if isinstance(length, int) else []
    return Fact(shape=gathered, values=values.select(data, picks))


def _elements(call: Call) -> None:
    shape = call.shape(0)
    indices, axis = call.shape(1, len(shape)), call.axis(len(shape), 0)
    require_shape(call, 2, indices, "like the indices")
    for at, (size, reach) in enumerate(zip(shape, indices, strict=True)):
        if at != axis and isinstance(size, int) and isinstance(reach, int):
            require(reach <= size, f"{call.named(1)} is larger than {call.named(0)}")
    require_indices(call, 1, shape, axis)


def _reduction_of_numbers(call: Call) -> None:
    reduction, dtype = call.text("reduction", "none"), call.input(0).dtype
    refused = {
        DType.BFLOAT16: "add mul max min",
        DType.STRING: "mul max min",
        DType.BOOL: "max min",
    }
    refused[DType.FLOAT16] = (
        "add mul" if call.node.op_type == "ScatterElements" else "add mul max min"
    )
    require(
        reduction not in refused.get(dtype, "").split(),
        f"it has no reduction {reduction!r} on {dtype}",
    )


def _gather_nd(call: Call) -> Result:
    *outer, depth = call.shape(1, least=1)
    if not isinstance(depth, int):
        return None
    return (*outer, *call.shape(0)[call.integer("batch_dims", 0) + depth :])


def _coordinates(call: Call) -> None:
    shape, (*outer, depth) = call.shape(0, least=1), call.shape(1, least=1)
    first = call.integer("batch_dims", 0)
    if isinstance(depth, int):
        fits = first + depth <= len(shape)
        require(fits, f"{call.named(1)} has more coordinates than {call.named(0)} has axes")
        require_shape(call, 2, (*outer, *shape[depth:]), f"for {call.named(1)}")
        for column in range(depth if 0 not in shape[:first] else 0):
            require_indices(call, 1, shape, first + column, column)


def _whole_batches(call: Call) -> None:
    rows, slices = (
        product(call.shape(0)[: call.integer("batch_dims", 0)]),
        product(call.shape(1)[:-1]),
    )
    if isinstance(rows, int) and isinstance(slices, int) and rows:
        require(slices % rows == 0, f"{call.named(1)} must have the batch axes of {call.named(0)}")


def _slice(call: Call) -> Result:
    data, shape = call.input(0), list(call.shape(0))
    if any(call.has(at) and values.values_of(call.input(at)) is None for at in range(1, 5)):
        return call.fresh_shape(len(shape))
    starts, ends = call.numbers("starts", 1) or (), call.numbers("ends", 2) or ()
    axes, steps = call.numbers("axes", 3), call.numbers("steps", 4)
    for name, given in (("ends", ends), ("axes", axes), ("steps", steps)):
        if given is not None and len(given) != len(starts):
            raise ShapeConflictError(f"it has {len(starts)} starts and {len(given)} {name}")
    require(0 not in (steps or ()), "a step is 0")
    if not all_known(axes or ()):
        return call.fresh_shape(len(shape))
    picks: list[Any] = list(map(range, values.small_shape(data.shape) or ()))
    places = distinct_axes(axes or range(len(starts)), len(shape))
    for axis, start, end, step in zip(
        places, starts, ends, steps or [1] * len(starts), strict=True
    ):
        if None in (start, end) or not isinstance(step, int):
            shape[axis], picks = call.fresh(), []
            continue
        first, shape[axis] = _extent(shape[axis], start, end, step)
        if picks and isinstance(first, int) and isinstance(count := shape[axis], int):
            picks[axis] = range(first, first + count * step, step)
        else:
            picks = []
    if tuple(shape) == data.shape and not picks:
        return Fact(shape=data.shape, extremes=values.overall_extremes(data))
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


def _compress(call: Call) -> Result:
    if call.attribute("axis") is None:
        return (call.fresh(),)
    return replaced(call.shape(0), call.axis(len(call.shape(0))), call.fresh())


def _non_zero(call: Call) -> Result:
    data = call.input(0)
    is_known = data.values is not None and all(isinstance(v, int | float) for v in data.values)
    count = sum(map(bool, data.values or ())) if is_known else call.fresh()
    # For a scalar, runtimes differ between no rows and one.
    return len(data.shape) if data.shape else call.fresh(), count


def _update_fits_cache(call: Call) -> None:
    cache = call.shape(0, least=2)
    update, axis = call.shape(1, len(cache)), call.axis(len(cache))
    require(axis, "the axis can't be that of the batch")
    require_shape(call, 1, replaced(cache, axis, update[axis]), f"for {call.named(0)}")
    require_shape(call, 2, cache[:1], "a place for each row")
    room = cache[axis] - update[axis]
    require_at_most(0, room, f"{call.named(1)} is longer than {call.named(0)}")
    high = room + 1 if call.text("mode") == "linear" else 2**63
    require_within(call, 2, 0, high, f"the room in {call.named(0)}")


def _gather_lanes(call: Call) -> Iterable[Lane]:
    of_indices = (Lane({1: axis}) for axis in range(rank_of(call, 1)))
    return [*all_but_axis(0)(call), *of_indices]


def _gather_elements_lanes(call: Call) -> Iterable[Lane]:
    return [*all_but_axis(0, 1)(call), Lane({1: call.axis(rank_of(call, 0), 0)})]


def _depth(call: Call) -> int:
    if not isinstance(depth := call.shape(1)[-1], int):
        raise NotKnownError
    return depth


def _gather_nd_lanes(call: Call) -> Iterator[Lane]:
    shared = min(call.integer("batch_dims", 0), rank_of(call, 1))
    yield from (Lane({0: axis, 1: axis}) for axis in range(shared))
    yield from (Lane({1: axis}) for axis in range(shared, rank_of(call, 1) - 1))
    yield from (Lane({0: axis}) for axis in range(shared + _depth(call), rank_of(call, 0)))


def _scatter_nd_lanes(call: Call) -> Iterable[Lane]:
    shift = rank_of(call, 2) - rank_of(call, 0)
    return (Lane({0: at, 2: at + shift}) for at in range(_depth(call), rank_of(call, 0)))


def _compressed_axes(call: Call, rank: int) -> Iterable[int]:
    return [call.axis(rank)] if call.attribute("axis") else range(rank)


def _sliced_axes(call: Call, rank: int) -> Iterable[int]:
    """Those of which it may not take every index in order."""
    shape, starts = call.shape(0), call.numbers("starts", 1) or ()
    ends, steps = call.numbers("ends", 2) or (), call.numbers("", 4) or [1] * len(starts)
    axes = (normal_axis(axis, rank) for axis in call.numbers("axes", 3) or range(len(starts)))
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=False):
        if (
            (start, step) != (0, 1)
            or end is None
            or _extent(shape[axis], 0, end, 1)[1] != shape[axis]
        ):
            yield axis


_REDUCTIONS = setting("reduction", words("none add mul max min"))

define("Gather", SHAPE, _gather, traits=Trait.PICKS, lanes=_gather_lanes)
define(
    "GatherElements",
    SHAPE,
    lambda call: call.shape(1),
    demands=[_elements],
    lanes=_gather_elements_lanes,
)
define(
    "Scatter ScatterElements",
    SHAPE,
    like_input,
    demands=[_elements],
    limits=[unless_empty(_reduction_of_numbers)],
    tolerated=[_REDUCTIONS],
    lanes=all_but_axis(0, 1, 2),
)
define(
    "GatherND ms:GatherND",
    SHAPE,
    _gather_nd,
    accepts={"batch_dims": NOT_NEGATIVE},
    demands=[_coordinates, _whole_batches],
    lanes=_gather_nd_lanes,
)
define(
    "ScatterND",
    SHAPE,
    like_input,
    demands=[_coordinates],
    limits=[unless_empty(_reduction_of_numbers)],
    tolerated=[_REDUCTIONS],
    lanes=_scatter_nd_lanes,
)
_SLICE = define(
    "DynamicSlice",
    SHAPE,
    _slice,
    demands=[each("starts ends axes steps", "_")],
    limits=[Layout(data="_ ...")],
    traits=Trait.PICKS,
    lanes=all_but(_sliced_axes),
)
define("Slice", *_SLICE._replace(inline="starts ends axes steps"))
define(
    "Compress", SHAPE, _compress, demands=[Layout(input="_ ...")], lanes=all_but(_compressed_axes)
)
define("NonZero", SHAPE, _non_zero)
define(
    "TensorScatter",
    SHAPE,
    like_input,
    accepts={"mode": words("linear circular")},
    demands=[_update_fits_cache],
    lanes=first_axis(1, 2),
)

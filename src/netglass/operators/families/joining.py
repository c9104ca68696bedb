"""Joining tensors along an axis, and splitting one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, NotKnownError, Result, ShapeConflictError
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE
from netglass.operators.demands import either, match, not_empty, require, since
from netglass.operators.entry import define
from netglass.operators.facts import Extremes, Fact, Shape, show_shape
from netglass.operators.lanes import Lane, all_but_axis, rank_of
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_known, replaced
from netglass.operators.sizes import ceil_divide, total


def _concat(call: Call, parts: Sequence[Fact] | None = None) -> Result:
    parts = parts or [fact for fact in call.inputs if fact is not None]
    shapes = [fact.shape for fact in parts if fact.shape is not None]
    if not shapes:
        raise NotKnownError
    # onnxruntime lets an input without elements have any shape, if it can't see that on loading.
    rank = max(map(len, shapes))
    shapes = [shape for shape in shapes if 0 not in shape or len(shape) == rank]
    merged, axis = list(shapes[0]), call.axis(len(shapes[0]), 1)
    for shape in shapes[1:]:
        reason = partial(_cannot_join, shapes[0], shape, axis)
        if len(shape) != len(merged):
            raise ShapeConflictError(reason())
        for other in (each for each in range(len(shape)) if each != axis):
            if all_known([merged[other], shape[other]]) or 0 not in (*shape, *merged):
                merged[other] = match(call, merged[other], shape[other], reason)
            elif isinstance(shape[other], int):
                merged[other] = shape[other]
    is_whole = all(fact.shape is not None for fact in parts)
    merged[axis] = total(shape[axis] for shape in shapes) if is_whole else call.fresh()
    small = values.small_shape(tuple(merged))
    has_open_part = small is not None and None in map(values.values_of, parts)
    if small is None or has_open_part or all(fact.values is None for fact in parts):
        is_columns = is_whole and axis == rank - 1 and merged[axis] == len(parts)
        return Fact(shape=tuple(merged), extremes=_columns(parts) if is_columns else None)
    rows, flats = math.prod(small[:axis]), [values.values_of(fact) or () for fact in parts]
    joined = (
        flat[row * len(flat) // rows : (row + 1) * len(flat) // rows]
        for row in range(rows)
        for flat in flats
    )
    return Fact(shape=small, values=sum(joined, ()))


def _cannot_join(first: Shape, second: Shape, axis: int) -> str:
    return f"{show_shape(first)} and {show_shape(second)} can't be joined on axis {axis}"


def _columns(parts: Sequence[Fact]) -> Extremes | None:
    """Coordinates are put together from a tensor for each."""
    columns = [
        values.overall_extremes(part) for part in parts if part.shape and part.shape[-1] == 1
    ]
    known = tuple(column[0] for column in columns if column)
    return known if len(known) == len(parts) else None


def _equal_ranks(call: Call) -> None:
    first, *others = [fact.shape for fact in call.inputs if fact and fact.shape is not None] or [()]
    for shape in others:
        require(
            len(shape) == len(first), f"{show_shape(first)} and {show_shape(shape)} differ in rank"
        )


def _quantized_concat(call: Call) -> Result:
    return _concat(call, [call.input(at) for at in range(2, len(call.inputs), 3)])


def _in_triples(call: Call) -> None:
    require(len(call.inputs) % 3 == 2, "each input must come with its scale and zero point")
    for at in range(2, len(call.inputs), 3):
        for position, wanted in ((at + 1, DType.FLOAT32), (at + 2, call.input(1).dtype)):
            dtype = call.input(position).dtype
            require(not (dtype and wanted) or dtype == wanted, f"input {position} must be {wanted}")


def _split(call: Call) -> list[Result]:
    data, shape, count = call.input(0), call.shape(0), len(call.node.outputs)
    axis, given = call.axis(len(shape), 0), call.numbers("split", 1)
    whole, parts = shape[axis], count if given is None else len(given)
    parts = call.integer("num_outputs", 0) or parts
    require(parts == count, f"it makes {parts} parts, for {count} outputs")
    if given:
        sizes: list[Any] = [call.fresh() if size is None else size for size in given]
    else:
        most = ceil_divide(whole, count) if call.opset >= 18 else whole // count
        sizes = [most] * (count - 1) + [whole - most * (count - 1) if call.opset >= 18 else most]
    if all_known(sizes):
        reason = f"the parts {sizes} must add up to axis {axis} of {show_shape(shape)}"
        match(call, whole, total(sizes), lambda: reason)
    if len(shape) == 1 and data.values is not None and all_known(sizes) and min(sizes) >= 0:
        pieces = [data.values[sum(sizes[:at]) :][:size] for at, size in enumerate(sizes)]
        return [Fact(data.dtype, (len(piece),), piece) for piece in pieces]
    return [replaced(shape, axis, size) for size in sizes]


def _concat_lanes(call: Call) -> Iterable[Lane]:
    """onnxruntime lets an input without elements have any shape."""
    parts = [at for at in range(len(call.inputs)) if 0 not in call.shape(at)]
    rank = rank_of(call, parts[0]) if parts else 0
    others = (axis for axis in range(rank) if axis != call.axis(rank, 1))
    return (Lane(dict.fromkeys(parts, axis)) for axis in others)


def _quantized_concat_lanes(call: Call) -> Iterable[Lane]:
    parts, rank = range(2, len(call.inputs), 3), rank_of(call, 2)
    return (Lane(dict.fromkeys(parts, at)) for at in range(rank) if at != call.axis(rank))


define("Concat", Category.SHAPE, _concat, limits=[_equal_ranks], lanes=_concat_lanes)
define(
    "ms:QLinearConcat",
    Category.SHAPE,
    _quantized_concat,
    demands=[_in_triples, not_empty("Y_scale Y_zero_point")],
    lanes=_quantized_concat_lanes,
)
define(
    "Split",
    Category.SHAPE,
    _split,
    accepts={"num_outputs": POSITIVE},
    demands=[since(18, either("split num_outputs")), Layout(split="_")],
    lanes=all_but_axis(0),
    inline="split",
)

"""Operators that rearrange, join, repeat or pad a tensor."""

from __future__ import annotations

import math
from typing import Any

from netglass.operators import values
from netglass.operators.call import (
    Call,
    Result,
    ShapeConflictError,
    all_known,
    broadcast,
    common,
    differ_in_size,
    normal_axis,
    replaced,
    shape_rule,
    shaped,
)
from netglass.operators.facts import Fact, Shape, show_shape
from netglass.operators.sizes import Expr, Size, ceil_divide, lowest, product, total


@shape_rule("Reshape")
def reshape(call: Call) -> Result:
    data, target = call.input(0), list(call.numbers("shape", 1) or ())
    if not call.has(1) and call.attribute("shape") is None:
        return None
    for axis, size in enumerate(target):
        if size == 0 and not call.integer("allowzero", 0):
            target[axis] = None if data.shape is None else data.shape[axis]
    open_axes = [axis for axis, size in enumerate(target) if size is None or size == -1]
    if len(open_axes) == 1 and data.shape is not None:
        others = [size for axis, size in enumerate(target) if axis != open_axes[0]]
        target[open_axes[0]] = _remaining(data.shape, others)
    shape = tuple(call.fresh() if size is None or size == -1 else size for size in target)
    is_numeric = all_known(shape) and all_known(data.shape or ())
    if is_numeric and differ_in_size(data, shape):
        wanted = show_shape(
            [-1 if size is None else size for size in call.numbers("shape", 1) or ()]
        )
        raise ShapeConflictError(f"{show_shape(data.shape or ())} can't be reshaped to {wanted}")
    return shaped(data, shape)


def _remaining(shape: Shape, others: list[Size]) -> Size | None:
    """The size that is left. Equal sizes cancel first, which needs no algebra."""
    left, divisors = list(shape), []
    for size in others:
        left.remove(size) if size in left and size != 0 else divisors.append(size)
    return None if 0 in divisors else product(left) // product(divisors)


@shape_rule("Flatten")
def flatten(call: Call) -> Result:
    data, axis = call.input(0), call.integer("axis", 1)
    if data.shape is None:
        return (1 if axis == 0 else call.fresh()), call.fresh()
    axis = axis if axis == len(data.shape) else normal_axis(axis, len(data.shape))
    return shaped(data, (product(data.shape[:axis]), product(data.shape[axis:])))


@shape_rule("Squeeze")
def squeeze(call: Call) -> Result:
    shape, axes = call.shape(0), call.numbers("axes", 1)
    if axes is None:
        if any(isinstance(size, Expr) and size.low <= 1 for size in shape):
            return None  # Even the rank depends on whether that size is 1.
        return shaped(call.input(0), tuple(size for size in shape if size != 1))
    if not axes:  # Runtimes differ on whether an empty list means none or all.
        return call.input(0) if all(lowest(size) > 1 for size in shape) else None
    if not all_known(axes):
        return call.fresh_shape(len(shape) - len(axes))
    gone = {normal_axis(axis, len(shape)) for axis in axes}
    for axis in gone:
        if isinstance(shape[axis], int) and shape[axis] != 1:
            raise ShapeConflictError(f"axis {axis} of {show_shape(shape)} is not 1")
    return shaped(call.input(0), tuple(s for axis, s in enumerate(shape) if axis not in gone))


@shape_rule("Unsqueeze")
def unsqueeze(call: Call) -> Result:
    shape, axes = list(call.shape(0)), call.numbers("axes", 1) or ()
    rank = len(shape) + len(axes)
    if not all_known(axes):
        return call.fresh_shape(rank) if shape else (1,) * rank
    for axis in sorted(normal_axis(axis, rank) for axis in axes):
        shape.insert(axis, 1)
    return shaped(call.input(0), tuple(shape))


@shape_rule("Transpose")
def transpose(call: Call) -> Result:
    data, given = call.input(0), call.ints("perm")
    shape = call.shape(0) if data.shape is not None or not given else call.fresh_shape(len(given))
    axes = range(len(shape))
    order = [axis + len(shape) if axis < 0 else axis for axis in given or axes[::-1]]
    if sorted(order) != list(axes):
        raise ShapeConflictError(f"perm {list(given)} does not reorder {show_shape(shape)}")
    small = values.small_shape(shape) if data.values else None
    moved = values.select(data, list(map(range, small)), order) if small is not None else None
    return Fact(data.dtype, tuple(shape[axis] for axis in order), moved)


@shape_rule("Concat")
def concat(call: Call) -> Result:
    parts = [fact for fact in call.inputs if fact is not None]
    shapes = [fact.shape for fact in parts if fact.shape is not None]
    # onnxruntime lets an input without elements have any shape.
    shapes = [s for s in shapes if 0 not in s or len(s) == len(max(shapes, key=len))]
    merged, axis = list(shapes[0]), call.axis(len(shapes[0]), 1)
    for shape in shapes[1:]:
        if len(shape) != len(merged):
            raise ShapeConflictError(
                f"{show_shape(shapes[0])} and {show_shape(shape)} differ in rank"
            )
        for other in (each for each in range(len(shape)) if each != axis):
            merged[other] = common(merged[other], shape[other], shapes[0], shape)
    is_whole = all(fact.shape is not None for fact in parts)
    merged[axis] = total(shape[axis] for shape in shapes) if is_whole else call.fresh()
    small = values.small_shape(tuple(merged))
    if small is None or all(fact.values is None for fact in parts):
        return tuple(merged)
    rows, flats = math.prod(small[:axis]), [values.values_of(fact) or () for fact in parts]
    joined = (
        flat[row * len(flat) // rows : (row + 1) * len(flat) // rows]
        for row in range(rows)
        for flat in flats
    )
    return Fact(shape=small, values=sum(joined, ()))


@shape_rule("Split")
def split(call: Call) -> list[Result]:
    data, shape, count = call.input(0), call.shape(0), len(call.node.outputs)
    axis = call.axis(len(shape), 0)
    whole, sizes = shape[axis], list(call.numbers("split", 1) or ())
    if not sizes:
        most = ceil_divide(whole, count) if call.opset >= 18 else whole // count
        sizes = [most] * (count - 1) + [whole - most * (count - 1) if call.opset >= 18 else most]
    sizes = [call.fresh() if size is None else size for size in sizes]
    common(total(sizes), whole, tuple(sizes), shape)
    if len(shape) == 1 and data.values is not None and all_known(sizes):
        pieces = [data.values[sum(sizes[:at]) :][:size] for at, size in enumerate(sizes)]
        return [Fact(data.dtype, (len(piece),), piece) for piece in pieces]
    return [replaced(shape, axis, size) for size in sizes]


@shape_rule("Expand")
def expand(call: Call) -> Result:
    shape = broadcast(call.shape(0), call.sizes("", 1))
    return Fact(shape=shape, values=values.expanded(call.input(0), shape))


@shape_rule("Tile")
def tile(call: Call) -> Result:
    data, repeats = call.input(0), call.sizes("", 1)
    if call.opset < 6:
        return call.fresh_shape(len(call.shape(0)))
    shape = tuple(a * b for a, b in zip(call.shape(0, len(repeats)), repeats, strict=True))
    own, tiled = values.small_shape(data.shape), values.small_shape(shape)
    if own is None or tiled is None:
        return shape
    picks = [[index % a for index in range(b)] for a, b in zip(own, tiled, strict=True)]
    return Fact(shape=shape, values=values.select(data, picks))


@shape_rule("Pad")
def pad(call: Call) -> Result:
    data, shape = call.input(0), list(call.shape(0))
    axes = call.numbers("", 3) or range(len(shape))
    if not all_known(axes):
        return call.fresh_shape(len(shape))
    is_open = call.has(1) and values.values_of(call.input(1)) is None
    given = () if is_open else call.numbers("paddings" if call.opset < 2 else "pads", 1)
    pads: tuple[Any, ...] = given or (None,) * 2 * len(axes)
    if len(pads) != 2 * len(axes):
        raise ShapeConflictError(f"{len(pads)} pads don't fit {show_shape(shape)}")
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        axis = normal_axis(axis, len(shape))
        shape[axis] = call.fresh() if None in (before, after) else shape[axis] + before + after
    fill = call.scalar(2) if call.has(2) else values.cast(0, data.dtype)
    is_plain = call.opset >= 11 and call.text("mode") == "constant" and all_known(pads)
    is_short = len(shape) == 1 and values.small_shape(tuple(shape))
    if is_plain and is_short and data.values and min(pads) >= 0:
        return Fact(shape=tuple(shape), values=(fill,) * pads[0] + data.values + (fill,) * pads[1])
    return tuple(shape)


@shape_rule("CenterCropPad")
def center_crop_pad(call: Call) -> Result:
    shape = list(call.shape(0))
    for axis, size in zip(call.ints("axes", range(len(shape))), call.sizes("", 1), strict=True):
        shape[normal_axis(axis, len(shape))] = size
    return tuple(shape)


@shape_rule("DepthToSpace")
def depth_to_space(call: Call) -> Result:
    (batch, channels, height, width), block = call.shape(0, rank=4), call.integer("blocksize")
    return batch, channels // block**2, height * block, width * block


@shape_rule("SpaceToDepth")
def space_to_depth(call: Call) -> Result:
    (batch, channels, height, width), block = call.shape(0, rank=4), call.integer("blocksize")
    return batch, channels * block**2, height // block, width // block

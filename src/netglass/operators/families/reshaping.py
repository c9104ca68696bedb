"""Operators that rearrange or repeat one tensor."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Result, ShapeConflictError, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NOT_NEGATIVE, POSITIVE, Allowed, dtypes, words
from netglass.operators.demands import (
    distinct_axes,
    gives_types,
    match,
    require,
    require_within,
    setting,
)
from netglass.operators.entry import Trait, define
from netglass.operators.facts import Fact, Shape, show_shape
from netglass.operators.lanes import Lane, all_but_last, every_axis, first_axis, rank_of
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import all_known, broadcast, like_input, replaced, reshaped
from netglass.operators.sizes import Expr, Size, lowest, product

SHAPE = Category.SHAPE


def _reshape(call: Call) -> Result:
    data, given = call.input(0), call.numbers("shape", 1)
    if given is None:
        return None
    target = list(given)
    if given.count(-1) > 1:
        raise ShapeConflictError(f"the shape {_shown(given)} has more than one -1")
    for axis, size in enumerate(given):
        if size == 0 and not call.flag("allowzero"):
            if data.shape is not None and axis >= len(data.shape):
                raise ShapeConflictError(
                    f"the shape {_shown(given)} copies an axis that the data lacks"
                )
            target[axis] = None if data.shape is None else data.shape[axis]
    open_axes = [axis for axis, size in enumerate(target) if size is None or size == -1]
    if len(open_axes) == 1 and data.shape is not None:
        others = [size for axis, size in enumerate(target) if axis != open_axes[0]]
        require(-1 not in given or 0 not in others, f"the -1 in {_shown(given)} could be any size")
        target[open_axes[0]] = _remaining(data.shape, others)
    shape = tuple(call.fresh() if size is None or size == -1 else size for size in target)
    if data.shape is not None and (not open_axes or all_known([*data.shape, *shape])):
        _require_as_many(call, data.shape, shape, given)
    return reshaped(data, shape)


def _shown(numbers: tuple[Any, ...]) -> str:
    return f"[{','.join('?' if each is None else str(each) for each in numbers)}]"


def _remaining(shape: Shape, others: list[Size]) -> Size | None:
    """The size that is left. Equal sizes cancel first, which needs no algebra."""
    left, divisors = list(shape), []
    for size in others:
        if size in left and size != 0:
            left.remove(size)
        else:
            divisors.append(size)
    return None if 0 in divisors else product(left) // product(divisors)


def _require_as_many(call: Call, before: Shape, after: Shape, given: tuple[Any, ...]) -> None:
    left, right = list(before), list(after)
    # A computed size may be 0 or -1, which are not sizes.
    if any(isinstance(size, Expr) and size.low < 1 and size not in left for size in right):
        return
    for size in after:
        if isinstance(size, Expr) and size in left and size.low > 0:
            left.remove(size)
            right.remove(size)
    match(
        call,
        product(left),
        product(right),
        lambda: f"{show_shape(before)} must have as many elements as {_shown(given)}",
    )


def _flatten(call: Call) -> Result:
    data, axis = call.input(0), call.integer("axis", 1)
    if data.shape is None:
        return (1 if axis == 0 else call.fresh()), call.fresh()
    axis = axis if axis == len(data.shape) else normal_axis(axis, len(data.shape))
    return reshaped(data, (product(data.shape[:axis]), product(data.shape[axis:])))


def _squeeze(call: Call) -> Result:
    shape, axes = call.shape(0), call.numbers("axes", 1)
    if axes is None:
        if any(isinstance(size, Expr) and size.low <= 1 for size in shape):
            return None  # Even the rank depends on whether that size is 1.
        return reshaped(call.input(0), tuple(size for size in shape if size != 1))
    if not axes:  # Runtimes differ on whether an empty list means none or all.
        return call.input(0) if all(lowest(size) > 1 for size in shape) else None
    if not all_known(axes):
        return call.fresh_shape(len(shape) - 1) if len(axes) == 1 else None  # They may repeat.
    gone = {normal_axis(axis, len(shape)) for axis in axes}
    for axis in gone:
        match(call, shape[axis], 1, partial("axis {} of {} must be 1".format, axis, call.named(0)))
    return reshaped(call.input(0), tuple(s for axis, s in enumerate(shape) if axis not in gone))


def _unsqueeze(call: Call) -> Result:
    shape, axes = list(call.shape(0)), call.numbers("axes", 1) or ()
    rank = len(shape) + len(axes)
    if not all_known(axes):
        return call.fresh_shape(rank) if shape else (1,) * rank
    for axis in sorted(distinct_axes(axes, rank)):
        shape.insert(axis, 1)
    return reshaped(call.input(0), tuple(shape))


def _transpose(call: Call) -> Result:
    data, given = call.input(0), call.ints("perm")
    shape = call.shape(0) if data.shape is not None or not given else call.fresh_shape(len(given))
    axes = range(len(shape))
    order = [axis + len(shape) if axis < 0 else axis for axis in given or axes[::-1]]
    if sorted(order) != list(axes):
        raise ShapeConflictError(f"perm {list(given)} does not reorder {show_shape(shape)}")
    small = values.small_shape(shape) if data.values else None
    moved = values.select(data, list(map(range, small)), order) if small is not None else None
    extremes = values.overall_extremes(data) if moved is None else None
    return Fact(data.dtype, tuple(shape[axis] for axis in order), moved, extremes=extremes)


def _expand(call: Call) -> Result:
    data, shape = call.input(0), broadcast(call.shape(0), call.sizes(1))
    if (spread := values.expanded(data, shape)) is not None:
        return Fact(shape=shape, values=spread)
    return Fact(shape=shape, extremes=values.overall_extremes(data))


def _tile(call: Call) -> Result:
    if call.opset < 6:
        return call.fresh_shape(len(call.shape(0)))
    data, repeats = call.input(0), call.sizes(1)
    shape = tuple(a * b for a, b in zip(call.shape(0, len(repeats)), repeats, strict=True))
    own, tiled = values.small_shape(data.shape), values.small_shape(shape)
    if own is None or tiled is None:
        return Fact(shape=shape, extremes=values.overall_extremes(data))
    picks = [[index % a for index in range(b)] for a, b in zip(own, tiled, strict=True)]
    return Fact(shape=shape, values=values.select(data, picks))


def _reverse_sequence(call: Call) -> None:
    shape = call.shape(0, least=2)
    time, batch = call.integer("time_axis"), call.integer("batch_axis")
    require(time != batch, "time_axis and batch_axis must differ")
    steps, rows = shape[:2] if time == 0 else shape[1::-1]
    Layout(sequence_lens="_")(call)
    match(
        call,
        call.shape(1)[0],
        rows,
        lambda: f"{call.named(1)} must have a length for each of {rows} rows",
    )
    require_within(call, 1, 0, steps + 1, f"the {steps} steps")


def _unfold(call: Call) -> Result:
    shape, size = call.shape(0), call.integer("size")
    axis = call.axis(len(shape), -1, "dim")
    if isinstance(length := shape[axis], int):  # Only onnxruntime's inference minds a size of 0.
        require(0 < size <= length, f"size {size} does not fit axis {axis} of {call.named(0)}")
    return (*replaced(shape, axis, (shape[axis] - size) // call.integer("step", 1) + 1), size)


def _reverse_lanes(call: Call) -> Iterable[Lane]:
    others = (Lane({0: axis}) for axis in range(2, rank_of(call, 0)))
    return [Lane({0: call.integer("batch_axis", 1), 1: 0}), *others]


depth_to_space = Layout(input="batch blocksize*blocksize*channels height width").giving(
    "batch channels height*blocksize width*blocksize"
)
space_to_depth = Layout(input="batch channels blocksize*height blocksize*width").giving(
    "batch channels*blocksize*blocksize height width"
)
_BLOCKS = {"blocksize": POSITIVE, "mode": words("DCR CRD")}

define(
    "Reshape", SHAPE, _reshape, demands=[Layout(shape="_")], traits=Trait.RESHAPES, inline="shape"
)
define("Flatten", SHAPE, _flatten, traits=Trait.RESHAPES)
define(
    "Squeeze",
    SHAPE,
    _squeeze,
    demands=[Layout(axes="_")],
    traits=Trait.RESHAPES,
    lanes=every_axis,
    inline="axes",
)
define(
    "Unsqueeze",
    SHAPE,
    _unsqueeze,
    demands=[Layout(axes="_ |")],
    traits=Trait.RESHAPES,
    lanes=every_axis,
    inline="axes",
)
define("ms:ExpandDims", SHAPE, _unsqueeze, demands=[scalars("axis")], traits=Trait.RESHAPES)
define(
    "Transpose",
    SHAPE,
    _transpose,
    demands=[setting("perm", NOT_NEGATIVE)],
    traits=Trait.REORDERS,
    lanes=every_axis,
)
define("DepthToSpace", SHAPE, depth_to_space, accepts=_BLOCKS, lanes=first_axis())
define("SpaceToDepth", SHAPE, space_to_depth, accepts=_BLOCKS, lanes=first_axis())
define(
    "Expand",
    SHAPE,
    _expand,
    tolerated=[Layout(shape="_ |")],
    traits=Trait.PICKS,
    lanes=every_axis,
    inline="shape",
)
define("Tile", SHAPE, _tile, demands=[Layout(repeats="_")], traits=Trait.PICKS, inline="repeats")
define(
    "Trilu ms:Trilu",
    SHAPE,
    like_input,
    demands=[Layout(input="... _ _", X="... _ _"), scalars("k")],
    lanes=all_but_last(2),
)
define(
    "ReverseSequence",
    SHAPE,
    like_input,
    accepts={"batch_axis time_axis": Allowed(range(-(2**63), 2), "0 or 1")},
    demands=[_reverse_sequence],
    tolerated=[setting("batch_axis time_axis", FLAG)],
    lanes=_reverse_lanes,
)
define(
    "ms:UnfoldTensor",
    SHAPE,
    _unfold,
    accepts={"size": NOT_NEGATIVE, "step": POSITIVE},
    limits=[gives_types(dtypes(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64))],
    tolerated=[setting("size", POSITIVE)],
)

define("InsertZeros StreamingCache", SHAPE)  # ESP-DL's own. Its dialect has their shapes.

"""Reductions, running sums, and the search for extreme or distinct elements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result, Rule, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG
from netglass.operators.demands import require, unless_empty
from netglass.operators.entry import define
from netglass.operators.facts import Fact, Shape, show_shape
from netglass.operators.lanes import all_but, all_but_axis
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import all_known, like_input, replaced
from netglass.operators.sizes import Expr, larger, product, smaller, total
from netglass.operators.values import cast

REDUCTION = Category.REDUCTION


def reduced(shape: Shape, axes: Sequence[int], keep: bool) -> Shape:
    gone = {normal_axis(axis, len(shape)) for axis in axes}
    return tuple(1 if a in gone else size for a, size in enumerate(shape) if keep or a not in gone)


def _reduced_shape(call: Call) -> Shape | None:
    axes, keep = call.numbers("axes", "axes"), call.flag("keepdims", True)
    if not axes and call.flag("noop_with_empty_axes"):
        return call.input(0).shape
    if not axes and not keep and call.input(0).shape is None:
        return ()
    shape = call.shape(0)
    if axes and not all_known(axes):
        if keep:
            return tuple(1 if size == 1 or len(shape) == 1 else call.fresh() for size in shape)
        # Several may repeat, and then fewer axes go.
        return call.fresh_shape(len(shape) - 1) if len(axes) == 1 and shape else None
    return reduced(shape, axes or range(len(shape)), keep)


def _reducing(combine: Callable[[Sequence[Any]], Any]) -> Rule:
    """The rule of a reduction that is worked out where it gives one number from sizes."""

    def rule(call: Call) -> Result:
        data, shape = call.input(0), _reduced_shape(call)
        if shape is None or not data.values or product(shape) != 1:
            return shape
        is_exact = all(isinstance(value, int | Expr) for value in data.values)
        return Fact(
            data.dtype, shape, (cast(combine(data.values), data.dtype) if is_exact else None,)
        )

    return rule


def _arg_extreme(call: Call) -> Result:
    return reduced(call.shape(0), [call.integer("axis", 0)], call.flag("keepdims", True))


def _something_to_choose(call: Call) -> None:
    shape = call.shape(0)
    is_empty = shape[call.axis(len(shape), 0)] == 0 and 0 not in call.output_shape()
    require(not is_empty, f"the axis of {call.named(0)} has no element to choose")


def _no_empty_booleans(call: Call) -> None:
    if call.input(0).dtype is DType.BOOL and 0 in call.shape(0):
        require(0 in call.output_shape(), "it has no result for no booleans")


def _running_axis(call: Call) -> None:
    normal_axis(call.scalar(1), len(call.shape(0)))


def _top_k(call: Call) -> list[Result]:
    shape = call.shape(0)
    count = call.integer("k") if call.opset < 10 else call.size(1)
    axis = call.axis(len(shape), -1)
    if isinstance(size := shape[axis], int) and isinstance(count, int):
        require(count <= size, f"k is {count}, and the axis of {show_shape(shape)} has {size}")
    return [replaced(shape, axis, count)] * 2


def _overlap_is_a_share(call: Call) -> None:
    [most, overlap] = [(call.input(port).values or [0])[0] for port in (2, 3)]
    if isinstance(most, int) and isinstance(overlap, float) and most > 0:
        require(0 <= overlap <= 1, "iou_threshold must be 0 to 1")


def _unique(call: Call) -> list[Result]:
    data, count = call.input(0), call.fresh()
    if call.attribute("axis") is None:
        return [(count,), (count,), (call.fresh() if data.size is None else data.size,), (count,)]
    shape = call.shape(0)
    axis = call.axis(len(shape))
    return [replaced(shape, axis, count), (count,), (shape[axis],), (count,)]


def _unique_of_list(call: Call) -> list[Result]:
    count = call.fresh()
    return [(count,), call.shape(0, rank=1), (count,)]


def listed_axes(call: Call, rank: int) -> Iterable[int]:
    axes = call.numbers("axes", "axes") or call.ints("axes")
    if not axes and not call.integer("noop_with_empty_axes", 0):
        return range(rank)
    return (normal_axis(axis, rank) for axis in axes)


def _running_axes(call: Call, rank: int) -> Iterable[int]:
    return [normal_axis(call.scalar(1), rank) if call.has(1) else call.axis(rank)]


def _define_reduction(names: str, shapes: Rule = _reduced_shape) -> None:
    define(
        names,
        REDUCTION,
        shapes,
        demands=[Layout(axes="_")],
        limits=[_no_empty_booleans],
        lanes=all_but(listed_axes),
        inline="axes",
    )


_define_reduction("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare")
_define_reduction("ms:QLinearReduceMean")
_define_reduction("ReduceSum", _reducing(total))
_define_reduction("ReduceProd", _reducing(product))
_define_reduction("ReduceMax", _reducing(lambda sizes: reduce(larger, sizes)))
_define_reduction("ReduceMin", _reducing(lambda sizes: reduce(smaller, sizes)))

define(
    "ArgMax ArgMin", REDUCTION, _arg_extreme, limits=[_something_to_choose], lanes=all_but_axis(0)
)
define(
    "CumSum CumProd LogCumSumExp",
    REDUCTION,
    like_input,
    accepts={"exclusive reverse": FLAG},
    demands=[Layout(x="_ ..."), unless_empty(scalars("axis"), _running_axis)],
    lanes=all_but(_running_axes),
)
define("TopK", REDUCTION, _top_k, demands=[Layout(K="1")], lanes=all_but_axis(-1), inline="K")
define("Unique", REDUCTION, _unique)
define("ms:Unique", REDUCTION, _unique_of_list)
define(
    "NonMaxSuppression",
    REDUCTION,
    lambda call: (call.fresh(), 3),
    accepts={"center_point_box": FLAG},
    demands=[Layout(boxes="batch boxes 4", scores="batch classes boxes")],
    limits=[_overlap_is_a_share],
)

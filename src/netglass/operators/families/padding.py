"""Padding and cropping."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Result, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, words
from netglass.operators.demands import (
    distinct_axes,
    not_of_type,
    require,
    require_at_most,
    single,
    when_constant,
)
from netglass.operators.entry import define
from netglass.operators.facts import Fact, show_shape
from netglass.operators.lanes import all_but, first_axis
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_known
from netglass.operators.sizes import larger


def _pads(call: Call) -> dict[int, tuple[Any, Any]]:
    """By axis, what comes before and after."""
    shape = call.shape(0)
    given = call.numbers("", "axes")
    axes = distinct_axes(range(len(shape)) if given is None else given, len(shape))
    is_open = call.has(1) and values.values_of(call.input(1)) is None
    pads = None if is_open else call.numbers("paddings" if call.opset < 2 else "pads", 1)
    pads = call.numbers("pads", 1) if pads is None and not is_open else pads
    pads = (None,) * 2 * len(axes) if pads is None else pads
    require(len(pads) == 2 * len(axes), f"{len(pads)} pads don't fit {show_shape(shape)}")
    return dict(zip(axes, zip(pads, pads[len(axes) :], strict=False), strict=True))


def _pad(call: Call) -> Result:
    data, shape = call.input(0), list(call.shape(0))
    if not all_known(call.numbers("", "axes") or ()):
        return call.fresh_shape(len(shape))
    pads = _pads(call)
    for axis, (before, after) in pads.items():
        shape[axis] = call.fresh() if None in (before, after) else shape[axis] + before + after
    is_plain = call.opset >= 11 and call.text("mode") == "constant" and len(shape) == len(pads) == 1
    if is_plain and data.values and values.small_shape(tuple(shape)) and min(pads[0]) >= 0:
        fill = call.scalar(2) if call.has(2) else values.cast(0, data.dtype)
        padded = (fill,) * pads[0][0] + data.values + (fill,) * pads[0][1]
        return Fact(shape=tuple(shape), values=padded)
    return tuple(shape)


def _enough_to_repeat(call: Call) -> None:
    mode, shape = call.text("mode", "constant"), call.shape(0, least=1)
    for axis, pads in _pads(call).items() if mode != "constant" else ():
        if not isinstance(size := shape[axis], int) or not all_known(pads):
            continue
        kept = size + sum(min(pad, 0) for pad in pads)
        place = f"axis {axis} of {call.named(0)}"
        is_idle = max(pads) <= 0 and (kept > 0 or size == 0)
        require(kept > 0 or is_idle, f"{place} has no element to repeat")
        if mode == "reflect" and 0 not in shape and max(pads) > 0:
            require(max(pads) < kept, f"{place} can be reflected by {kept - 1}, not {max(pads)}")


def _center_crop_pad(call: Call) -> Result:
    shape, sizes = list(call.shape(0)), call.sizes(1)
    axes = distinct_axes(call.ints("axes", range(len(shape))), len(shape))
    sizes = sizes * len(axes) if call.shape(1) == () and not call.input(1).values else sizes
    require(len(axes) == len(sizes), f"it has {len(sizes)} sizes for {len(axes)} axes")
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = larger(size, 0)
    return tuple(shape)


def _crop(call: Call) -> Result:
    (batch, channels, height, width), border = call.shape(0, rank=4), call.ints("border")
    require(len(border) == 4, "border must have 4 numbers: left, top, right and bottom")
    left, top, right, bottom = border
    sizes = call.ints("scale") or (height - top - bottom, width - left - right)
    require(len(sizes) == 2, "scale must be a height and a width")
    reason = f"{call.named(0)} is too small for this crop"
    for room, border_after, size in (
        (height - top, bottom, sizes[0]),
        (width - left, right, sizes[1]),
    ):
        require_at_most(border_after, room, reason)
        require_at_most(size, room, reason)
    return batch, channels, *sizes


def _padded_axes(call: Call, rank: int) -> Iterable[int]:
    axes = call.numbers("", 3) or range(rank)
    pads = call.numbers("paddings" if call.opset < 2 else "pads", 1) or ()
    return (normal_axis(axes[at % len(axes)], rank) for at, pad in enumerate(pads) if pad != 0)


def _cropped_axes(call: Call, rank: int) -> Iterable[int]:
    return (normal_axis(axis, rank) for axis in call.ints("axes", range(rank)))


define(
    "Pad",
    Category.SHAPE,
    _pad,
    accepts={"mode": words("constant reflect edge wrap")},
    demands=[
        Layout(pads="_ | 1 _", axes="_"),
        when_constant("pads axes", Layout(pads="_")),
        single("constant_value"),
    ],
    limits=[_enough_to_repeat, when_constant("axes", not_of_type("axes", DType.INT32))],
    tolerated=[Layout(pads="_")],
    lanes=all_but(_padded_axes),
    inline="pads axes",
)
define(
    "ms:Pad",
    Category.SHAPE,
    _pad,
    accepts={"mode": words("constant reflect edge wrap")},
    demands=[Layout(pads="_ | 1 _"), single("value")],
    limits=[_enough_to_repeat],
)
define(
    "CenterCropPad",
    Category.SHAPE,
    _center_crop_pad,
    demands=[Layout(shape="_ |")],
    limits=[not_of_type("shape", DType.INT32)],
    lanes=all_but(_cropped_axes),
    inline="shape",
)
define("Crop", Category.SHAPE, _crop, accepts={"border scale": NOT_NEGATIVE}, lanes=first_axis())

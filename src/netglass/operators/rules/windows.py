"""Convolutions, pools and resampling: operators over spatial axes, after batch and channels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import (
    Call,
    Result,
    ShapeConflictError,
    all_known,
    common,
    normal_axis,
    shape_rule,
)
from netglass.operators.facts import Shape, show_shape
from netglass.operators.sizes import Size, ceil_divide, product, smaller
from netglass.operators.values import Ratio


def _windows(call: Call, kernel: Sequence[Size]) -> list[tuple[Size, int, int, int]]:
    """For each spatial axis: the window's reach, the stride, and the pads before and after."""
    rank = len(kernel)
    pads = call.ints("pads", [0] * 2 * rank) if call.text("auto_pad") != "VALID" else [0] * 2 * rank
    reaches = [
        (k - 1) * d + 1 for k, d in zip(kernel, call.ints("dilations", [1] * rank), strict=True)
    ]
    return list(
        zip(reaches, call.ints("strides", [1] * rank), pads[:rank], pads[rank:], strict=True)
    )


def _positions(call: Call, sizes: Shape, kernel: Sequence[Size]) -> list[Size]:
    counts = []
    for size, (reach, stride, before, after) in zip(sizes, _windows(call, kernel), strict=True):
        overhang = reach - (size + before + after)
        if call.text("auto_pad").startswith("SAME"):
            counts.append(ceil_divide(size, stride))
        elif isinstance(overhang, int) and 0 < overhang < stride and "Pool" in call.node.op_type:
            counts.append(1)  # As in onnx and onnxruntime, which round towards zero.
        elif call.integer("ceil_mode", 0):  # A last window may hang over, but not start in padding.
            count = ceil_divide(size + before + after - reach, stride) + 1
            starts_inside = isinstance(reach, int) and reach - after >= stride
            counts.append(
                count if starts_inside else smaller(count, ceil_divide(size + before, stride))
            )
        else:
            counts.append((size + before + after - reach) // stride + 1)
    return counts


def _data_and_weights(call: Call) -> tuple[Shape, Shape]:
    known = call.input(1).shape or call.input(0).shape
    rank = len(known) if known else 2 + len(call.ints("kernel_shape") or call.shape(1))
    return call.shape(0, rank), call.shape(1, rank)


@shape_rule("Conv ConvInteger DeformConv")
def convolution(call: Call) -> Result:
    data, weights = _data_and_weights(call)
    common(data[1], weights[1] * call.integer("group", 1), data, weights)
    kernel = call.ints("kernel_shape") or weights[2:]
    counts = _positions(call, data[2:], kernel)
    if any(isinstance(count, int) and count < 1 for count in counts):
        raise ShapeConflictError(
            f"the kernel {show_shape(kernel)} is larger than the padded input {show_shape(data)}"
        )
    return (data[0], weights[0], *counts)


@shape_rule("QLinearConv")
def quantized_convolution(call: Call) -> Result:
    return convolution(call.picking(0, 3))


@shape_rule("ConvTranspose")
def transposed_convolution(call: Call) -> Result:
    data, weights = _data_and_weights(call)
    common(data[1], weights[0], data, weights)
    kernel = call.ints("kernel_shape") or weights[2:]
    extra = call.ints("output_padding", [0] * len(kernel))
    is_same = call.text("auto_pad").startswith("SAME")
    # No padding can make up for a window that is shorter than the stride.
    sizes: Sequence[Size] = call.ints("output_shape")[-len(kernel) :] or [
        (size - 1) * stride + (smaller(stride, reach + more) if is_same else reach + more - a - b)
        for size, more, (reach, stride, a, b) in zip(
            data[2:], extra, _windows(call, kernel), strict=True
        )
    ]
    return (data[0], weights[1] * call.integer("group", 1), *sizes)


@shape_rule("CausalConvWithState")
def causal_convolution(call: Call) -> list[Result]:
    data, reach = call.shape(0, rank=3), call.shape(1, rank=3)[2] - 1
    return [data, (*data[:2], reach * call.integer("dilation", 1))]


@shape_rule("AveragePool MaxPool LpPool")
def pool(call: Call) -> list[Result]:
    kernel = call.ints("kernel_shape")
    data = call.shape(0, len(kernel) + 2) if kernel else ()
    if call.text("auto_pad").startswith("SAME") and max(call.ints("dilations"), default=1) > 1:
        sizes = [call.fresh() for _ in kernel]  # onnxruntime differs from the specification.
        return [(data[0], data[1], *sizes)] * 2
    return [(data[0], data[1], *_positions(call, data[2:], kernel))] * 2


@shape_rule("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(call: Call) -> Result:
    data = call.shape(0)
    return (data[0], data[1], *[1] * (len(data) - 2))


@shape_rule("MaxUnpool")
def max_unpool(call: Call) -> Result:
    if call.has(2):
        return call.sizes("", 2)
    kernel = call.ints("kernel_shape")
    data = call.shape(0, len(kernel) + 2)
    windows = zip(data[2:], _windows(call, kernel), strict=True)
    return (*data[:2], *((n - 1) * stride + reach - a - b for n, (reach, stride, a, b) in windows))


@shape_rule("RoiAlign MaxRoiPool")
def region_pool(call: Call) -> Result:
    sizes = call.ints("pooled_shape") or (
        call.integer("output_height"),
        call.integer("output_width"),
    )
    return (call.shape(1, rank=2)[0], call.shape(0, rank=4)[1], *sizes)


@shape_rule("GridSample")
def grid_sample(call: Call) -> Result:
    grid = call.shape(1)
    return (*call.shape(0, len(grid))[:2], *grid[1:-1])


@shape_rule("Col2Im")
def columns_to_image(call: Call) -> Result:
    batch, rows, _ = call.shape(0, rank=3)
    block = call.sizes("", 2)
    return (batch, rows // product(block) if all_known(block) else call.fresh(), *call.sizes("", 1))


@shape_rule("Resize Upsample")
def resize(call: Call) -> Result:
    shape = list(call.shape(0))
    axes = [normal_axis(axis, len(shape)) for axis in call.ints("axes", range(len(shape)))]
    is_old = call.node.op_type == "Upsample" or call.opset < 11
    if call.has(3) and call.input(3).shape != (0,):
        sizes = _fitted(call, [shape[axis] for axis in axes], values.values_of(call.input(3)))
    else:
        attribute = call.attribute("scales")
        scales = attribute.items if attribute else call.input(1 if is_old else 2).values
        is_cropped = call.text("coordinate_transformation_mode") == "tf_crop_and_resize"
        scales = (None,) * len(axes) if scales is None or is_cropped else scales
        sizes = [_scaled(shape[axis], scale) for axis, scale in zip(axes, scales, strict=True)]
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = call.fresh() if size is None else size
    return tuple(shape)


def _scaled(size: Size, scale: Any) -> Size | None:
    if not isinstance(scale, float):
        return None
    if isinstance(size, int):
        return math.floor(float(values.cast(size * scale, DType.FLOAT32)))
    ratio = Ratio.of(scale)
    return None if ratio is None else Ratio(size * ratio.top, ratio.bottom).floor()


def _fitted(call: Call, before: list[Any], wanted: Sequence[Any] | None) -> list[Size | None]:
    policy = call.text("keep_aspect_ratio_policy", "stretch")
    if wanted is not None and policy == "stretch":
        return list(wanted)
    if wanted is None or not all_known([*before, *wanted]):
        return [None] * len(before)
    pick = min if policy == "not_larger" else max
    scale = pick(new / old for new, old in zip(wanted, before, strict=True))
    return [math.floor(size * scale + 0.5) for size in before]

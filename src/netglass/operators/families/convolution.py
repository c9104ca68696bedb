"""Convolutions."""

from __future__ import annotations

from collections.abc import Sequence

from netglass.operators.call import Call, Result, ShapeConflictError
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE
from netglass.operators.demands import (
    holding,
    match,
    needs,
    require,
    require_at_most,
    require_multiple,
    require_shape,
)
from netglass.operators.entry import define
from netglass.operators.facts import Shape, show_shape
from netglass.operators.lanes import first_axis
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import all_known, channels_last
from netglass.operators.sizes import Size, product, smaller
from netglass.operators.windows import (
    WINDOW_SETTINGS,
    pads_to_same_size,
    per_axis,
    positions,
    windows,
)

LAYER = Category.LAYER
_PARAMETERS = {
    b"Relu": 0,
    b"Tanh": 0,
    b"Sigmoid": 0,
    b"LeakyRelu": 1,
    b"Clip": 2,
    b"HardSigmoid": 2,
    b"HardSwish": 0,
}


def _weights(call: Call) -> int:
    return 3 if call.node.op_type == "QLinearConv" else 1


def _data_and_weights(call: Call, *, is_transposed: bool = False) -> tuple[Shape, Shape]:
    at, group = _weights(call), call.integer("group", 1)
    known = call.input(0).shape if call.input(at).shape is None else call.input(at).shape
    rank = len(known) if known is not None else 2 + len(call.ints("kernel_shape") or call.shape(at))
    data, weights = call.shape(0, max(rank, 3)), call.shape(at, max(rank, 3))
    taken = weights[0] if is_transposed else weights[1] * group
    groups = f" in {group} groups" if group > 1 else ""
    match(
        call,
        data[1],
        taken,
        lambda: (
            f"{call.named(0)} has {data[1]} channels, and {call.named(at)} takes {taken}{groups}"
        ),
    )
    return data, weights


def _kernel(call: Call, weights: Shape) -> Sequence[Size]:
    if not call.ints("kernel_shape"):
        return weights[2:]
    return per_axis(call, "kernel_shape", len(weights) - 2, 1)


def convolution(call: Call) -> Shape:
    data, weights = _data_and_weights(call)
    kernel = _kernel(call, weights)
    counts = positions(call, data[2:], kernel)
    if any(isinstance(count, int) and count < 1 for count in counts):
        raise ShapeConflictError(
            f"the kernel {show_shape(kernel)} is larger than the padded input {show_shape(data)}",
        )
    return (data[0], weights[0], *counts)


def _transposed(call: Call) -> Result:
    data, weights = _data_and_weights(call, is_transposed=True)
    kernel, given = _kernel(call, weights), call.ints("output_shape")
    pads = call.sizes("Pads") if call.has("Pads") else ()
    require(
        not call.has("Pads") or len(pads) == 2 * len(kernel), f"it needs {2 * len(kernel)} pads"
    )
    extras, sizes = per_axis(call, "output_padding", len(kernel), 0), []
    for size, extra, (reach, stride, *ends) in zip(
        data[2:], extras, windows(call, kernel, pads), strict=True
    ):
        # No padding can make up for a window that is shorter than the stride.
        last = (
            smaller(stride, reach + extra)
            if pads_to_same_size(call)
            else reach + extra - ends[0] - ends[1]
        )
        sizes.append((size - 1) * stride + last)
    require(
        len(given) in (0, len(kernel), len(data)), f"output_shape must have {len(kernel)} sizes"
    )
    return (data[0], weights[1] * call.integer("group", 1), *(given[-len(kernel) :] or sizes))


def _weights_fit(call: Call) -> None:
    at, group = _weights(call), call.integer("group", 1)
    weights = call.shape(at, least=3)
    require(0 not in weights[2:], f"{call.named(at)} has an empty kernel")
    require_multiple(weights[0], group, f"{call.named(at)} can't be split into {group} groups")
    if kernel := call.ints("kernel_shape"):
        require_shape(call, at, (*weights[:2], *kernel), f"for kernel_shape {list(kernel)}")
    made = weights[1] * group if "Transpose" in call.node.op_type else weights[0]
    require_shape(call, "B", [made], "a value for each output channel")


def _padded_one_way(call: Call) -> None:
    is_automatic = call.text("auto_pad") not in ("", "NOTSET")
    require(not (is_automatic and call.ints("pads")), "it has both pads and auto_pad")


def _not_dilated_to_same_size(call: Call) -> None:
    is_dilated = max(call.ints("dilations"), default=1) > 1
    require(
        not (is_dilated and pads_to_same_size(call)),
        "with auto_pad SAME it can't have dilations; give pads",
    )


def _transposed_limits(call: Call) -> None:
    rank = len(call.shape(0)) - 2
    strides, dilations = per_axis(call, "strides", rank, 1), per_axis(call, "dilations", rank, 1)
    is_free = call.ints("output_shape") or pads_to_same_size(call)
    for extra, stride, dilation in zip(
        per_axis(call, "output_padding", rank, 0), strides, dilations, strict=True
    ):
        most = max(stride, dilation) if is_free else stride
        require(extra < most, f"output_padding {extra} must be below the stride {stride}")
    shape = call.output_shape()[2:]
    require(0 not in shape, f"its output would have the sizes {show_shape(shape)}")
    if call.ints("output_shape"):
        if all_known(call.shape(0)):  # Only its inference minds the batch and channels there.
            per_axis(call, "output_shape", rank, 1)
        for size, wanted, window in zip(
            call.shape(0)[2:], shape, windows(call, call.shape(1)[2:]), strict=True
        ):
            reason = f"output_shape {show_shape(shape)} is too large for {call.named(0)}"
            require_at_most(wanted, size * window.stride + window.reach - 1, reason)


def _fused_activation(call: Call) -> None:
    for name in call.items("activation"):
        shown = name.decode(errors="replace")
        require(name in _PARAMETERS, f"it can't be fused with the activation {shown!r}")
        count = _PARAMETERS[name]
        require(
            count in (0, len(call.items("activation_params"))),
            f"{shown} needs {count} activation_params",
        )


def _sum_like_output(call: Call) -> None:
    if 0 not in (shape := convolution(call)):
        require_shape(call, 3, shape, "like the output")


def _deformation(call: Call) -> None:
    batch, _, *sizes = convolution(call)
    data, groups = call.shape(0), call.integer("offset_group", 1)
    require_multiple(data[1], groups, f"{call.named(0)} can't be split into {groups} offset groups")
    points = groups * product(call.shape(1)[2:])
    require_shape(
        call, "offset", (batch, points * len(sizes), *sizes), "for each point of the kernel"
    )
    require_shape(call, "mask", (batch, points, *sizes), "for each point of the kernel")


def _columns_to_image(call: Call) -> Result:
    (batch, rows, _), image, block = call.shape(0, rank=3), call.sizes(1), call.sizes(2)
    require(len(image) == len(block), "image_shape and block_shape must be equally long")
    counts = positions(call, image, block)
    if not all_known(block) or product(block) == 0:
        return (batch, call.fresh(), *image)
    require(
        all(not isinstance(count, int) or count > 0 for count in counts),
        "a block is larger than the image",
    )
    channels = rows // product(block)
    wanted = (batch, channels * product(block) if isinstance(rows, int) else rows, product(counts))
    require_shape(call, 0, wanted, "a column for each block")
    return (batch, channels, *image)


def _macs(call: Call) -> Size:
    return product(call.output_shape()) * product(call.shape(_weights(call))[1:])


def _transposed_macs(call: Call) -> Size:
    return product(call.shape(0)) * product(call.shape(1)[1:])


def _in_either_layout(call: Call) -> Result | Sequence[Result]:
    return (channels_last(convolution) if call.flag("channels_last") else convolution)(call)


def _blocked_layout(call: Call) -> None:
    """Channels come in blocks of 8 or 16, by the processor. A first layer may read fewer."""
    Layout(
        X="_ channels _ _", W="filters _ _ _", where="channels > 0; filters > 0; filters % 8 == 0"
    )(call)


_DEMANDS = [_padded_one_way, _weights_fit]
_LIMITS = [_not_dilated_to_same_size]
_PER_CHANNEL = Layout(w="filters ...", w_scale="| 1 | filters", w_zero_point="| 1 | filters")

define(
    "Conv",
    LAYER,
    convolution,
    accepts=WINDOW_SETTINGS,
    demands=_DEMANDS,
    limits=_LIMITS,
    macs=_macs,
    lanes=first_axis(),
)
define(
    "ms:FusedConv",
    LAYER,
    convolution,
    accepts=WINDOW_SETTINGS,
    demands=[*_DEMANDS, _sum_like_output],
    limits=[*_LIMITS, _fused_activation],
    macs=_macs,
    lanes=first_axis(3),
)
define(
    "nchwc:Conv",
    LAYER,
    convolution,
    accepts=WINDOW_SETTINGS,
    demands=[*_DEMANDS, _sum_like_output, _blocked_layout],
    limits=[*_LIMITS, _fused_activation],
    macs=_macs,
    lanes=first_axis(3),
)
define(
    "ConvInteger",
    LAYER,
    convolution,
    accepts=WINDOW_SETTINGS,
    demands=[*_DEMANDS, scalars("x_zero_point")],
    limits=[*_LIMITS, scalars("w_zero_point")],
    macs=_macs,
    lanes=first_axis(),
)
define(
    "QLinearConv ms:QLinearConv",
    LAYER,
    _in_either_layout,
    accepts=WINDOW_SETTINGS,
    demands=[*_DEMANDS, scalars("x_scale x_zero_point y_scale y_zero_point"), _PER_CHANNEL],
    limits=_LIMITS,
    macs=_macs,
    lanes=first_axis(),
)
define(
    "ConvTranspose",
    LAYER,
    _transposed,
    accepts=WINDOW_SETTINGS,
    demands=_DEMANDS,
    limits=[_transposed_limits],
    macs=_transposed_macs,
    lanes=first_axis(),
)
define(
    "ms:ConvTransposeWithDynamicPads",
    LAYER,
    _transposed,
    accepts=WINDOW_SETTINGS,
    demands=[needs("Pads"), Layout(Pads="_"), holding("Pads", NOT_NEGATIVE), _weights_fit],
    limits=[_transposed_limits],
    macs=_transposed_macs,
    lanes=first_axis(),
)
define(
    "DeformConv",
    LAYER,
    convolution,
    accepts=WINDOW_SETTINGS | {"offset_group": POSITIVE},
    demands=[_weights_fit, _deformation],
    limits=[Layout(X="_ channels _ _", W="filters ...", where="channels > 0; filters > 0")],
    macs=_macs,
    lanes=first_axis(2, 4),
)
define(
    "Col2Im",
    Category.SHAPE,
    _columns_to_image,
    accepts=WINDOW_SETTINGS,
    demands=[
        Layout(image_shape="axes", block_shape="axes", where="axes > 0"),
        holding("image_shape block_shape", POSITIVE),
    ],
    lanes=first_axis(),
    inline="image_shape block_shape",
)

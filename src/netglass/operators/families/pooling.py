"""Pools, and onnxruntime's blocked layout of channels."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result, Rule
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NOT_NEGATIVE, POSITIVE, words
from netglass.operators.demands import (
    holding,
    needs,
    not_empty,
    require,
    require_at_most,
    require_shape,
    require_within,
    setting,
    unless_empty,
    when,
)
from netglass.operators.entry import define
from netglass.operators.facts import show_shape
from netglass.operators.lanes import Lane, first_axis
from netglass.operators.layout import Layout, each, scalars
from netglass.operators.shapes import channels_last
from netglass.operators.sizes import ceil_divide, product
from netglass.operators.windows import (
    WINDOW_SETTINGS,
    pads_to_same_size,
    per_axis,
    positions,
    windows,
)

REDUCTION = Category.REDUCTION


def pool(call: Call) -> list[Result]:
    given = call.ints("kernel_shape")
    require(given, "it needs kernel_shape")
    data = (
        call.shape(0, least=3)
        if call.input(0).shape is not None
        else call.fresh_shape(len(given) + 2)
    )
    kernel = per_axis(call, "kernel_shape", len(data) - 2, 1)
    sizes = positions(call, data[2:], kernel)
    if pads_to_same_size(call) and max(call.ints("dilations"), default=1) > 1:
        sizes = [call.fresh() for _ in kernel]  # onnxruntime differs from the specification.
    return [(*data[:2], *sizes)] * 2


def global_pool(call: Call) -> Result:
    data = call.shape(0, least=3)
    return (*data[:2], *[1] * (len(data) - 2))


def _in_either_layout(rule: Rule) -> Rule:
    return lambda call: (channels_last(rule) if call.integer("channels_last", 0) else rule)(call)


def _pads_within_kernel(call: Call) -> None:
    kernel, pads = call.ints("kernel_shape"), call.ints("pads")
    fits = all(pad < size for pad, size in zip(pads, [*kernel, *kernel], strict=False))
    require(fits, f"pads {list(pads)} must be smaller than the kernel {list(kernel)}")


def _only_batch_empty(call: Call) -> None:
    shape = call.shape(0, least=3)
    require(0 not in shape or shape[0] == 0, f"only the batch of {call.named(0)} may be empty")


def _up_to_three_axes(call: Call) -> None:
    require(len(call.shape(0)) <= 5, f"it pools over 1 to 3 axes, and {call.named(0)} has more")


def _window_fits(call: Call) -> None:
    if 0 not in call.shape(0):
        require(
            0 not in call.output_shape(),
            f"the kernel is larger than {call.named(0)}, so the output is empty",
        )


def _window_within_padding(call: Call) -> None:
    """onnxruntime gives one position to a window that hangs over by less than a stride."""
    _window_fits(call)
    if 0 not in call.shape(0) and not (pads_to_same_size(call) or call.flag("ceil_mode")):
        kernel = call.ints("kernel_shape")
        reason = f"the kernel {list(kernel)} is larger than {call.named(0)} with its pads"
        for size, window in zip(call.shape(0)[2:], windows(call, kernel), strict=True):
            require_at_most(window.reach, size + window.before + window.after, reason)


def _has_rows(call: Call) -> None:
    if call.output_shape()[2] == 0:  # The kernel divides by their number.
        _window_fits(call)


def _is_blocked(call: Call, block: int = 16) -> bool:
    """Whether the optimiser gives it to the kernel for blocks of channels.

    A block has 16 on a processor with AVX-512, and 8 on other x86 ones. A node must run on both.
    """
    shape, is_plain = call.shape(0), call.input(0).dtype is DType.FLOAT32 and not call.gives(1)
    is_whole = len(shape) == 4 and isinstance(shape[1], int) and shape[1] % block == 0
    return is_plain and is_whole and call.node.op_type != "LpPool"


def _no_negative_padding(call: Call) -> None:
    """Only the fastest of MaxPool's kernels minds."""
    is_fast = call.input(0).dtype is DType.FLOAT32 and len(call.node.outputs) == 1
    is_fast &= not call.integer("storage_order", 0) and max(call.ints("dilations"), default=1) == 1
    if pads_to_same_size(call) and is_fast and not _is_blocked(call):
        for size, window in zip(
            call.shape(0)[2:], windows(call, call.ints("kernel_shape")), strict=True
        ):
            padding = (ceil_divide(size, window.stride) - 1) * window.stride + window.reach - size
            require(
                not isinstance(padding, int) or padding >= 0,
                "auto_pad SAME would need negative pads; give pads",
            )


def _max_unpool(call: Call) -> Result:
    if call.has(2):
        require_shape(call, 2, [len(call.shape(0))], "a size for each axis")
        return call.sizes(2)
    return _unpooled(call)


def _unpooled(call: Call) -> Result:
    kernel = call.ints("kernel_shape")
    data = call.shape(0, len(kernel) + 2)
    axes = zip(data[2:], windows(call, kernel), strict=True)
    return (*data[:2], *((n - 1) * stride + reach - a - b for n, (reach, stride, a, b) in axes))


def _indices_within_output(call: Call) -> None:
    require_shape(call, 1, call.shape(0), f"like {call.named(0)}")
    least, shape = _unpooled(call), call.output_shape()
    assert isinstance(least, tuple)
    require(
        all(not isinstance(n, int) or n > 0 for n in least[2:]),
        f"its output would have the shape {show_shape(least)}",
    )
    reason = f"output_shape must hold at least {show_shape(least)}"
    require_at_most(product(least), product(shape), reason)
    require_within(call, 1, 0, product(shape), f"the output {show_shape(shape)}")


def _max_roi_pool(call: Call) -> Result:
    found = Layout(X="_ channels _ _", rois="regions 5")(call)
    return (*found.shape("regions channels"), *per_axis(call, "pooled_shape", 2, 1))


def _regions_in_batch(call: Call) -> None:
    batch = call.shape(0, 4)[0]
    require_within(call, "batch_indices", 0, batch, f"a batch of {batch}")


def _crop_and_resize(call: Call) -> Result:
    return (*_REGIONS(call).shape("regions channels"), *call.sizes("crop_size"))


def _into_blocks(call: Call) -> Result:
    """The channels are padded to whole blocks, which have 8 or 16 by the processor."""
    pattern = (
        "batch height width channels"
        if call.integer("channels_last", 0)
        else "batch channels height width"
    )
    batch, channels, *sizes = Layout(X=pattern, where="channels % 4 == 0")(call).shape(
        "batch channels height width"
    )
    padded = {ceil_divide(channels, block) * block for block in (8, 16)}
    return (batch, padded.pop() if len(padded) == 1 else call.fresh(), *sizes)


def _out_of_blocks(call: Call) -> Result:
    found = Layout(
        X="batch padded height width", where="padded % 8 == 0; 0 <= padded - channels < 16"
    )(call)
    is_last = call.integer("channels_last", 0)
    return found.shape("batch height width channels" if is_last else "batch channels height width")


def _pool_lanes(call: Call) -> Iterable[Lane]:
    """The indices that MaxPool gives count through the whole tensor."""
    return [] if any(call.node.outputs[1:]) else [Lane({0: 0}), Lane({0: 1})]


_LIMITS = [_pads_within_kernel, _only_batch_empty, _up_to_three_axes]
_SLIDING = [*_LIMITS, when(lambda call: _is_blocked(call, 8), "", _has_rows)]
_REGIONS = Layout(X="_ channels _ _", rois="regions 4", batch_indices="regions", crop_size="2")
BLOCKED = Layout(X="_ channels _ _", where="channels % 8 == 0")

define(
    "AveragePool LpPool",
    REDUCTION,
    pool,
    accepts=WINDOW_SETTINGS,
    limits=_SLIDING,
    tolerated=[_window_within_padding],
    lanes=_pool_lanes,
)
define(
    "MaxPool",
    REDUCTION,
    pool,
    accepts=WINDOW_SETTINGS,
    limits=[
        *_SLIDING,
        when(lambda call: not _is_blocked(call), "", setting("storage_order", FLAG)),
        _no_negative_padding,
    ],
    tolerated=[_window_within_padding],
    lanes=_pool_lanes,
)
define(
    "GlobalAveragePool GlobalMaxPool GlobalLpPool",
    REDUCTION,
    global_pool,
    limits=_LIMITS,
    lanes=_pool_lanes,
)
define(
    "MaxUnpool",
    REDUCTION,
    _max_unpool,
    accepts=WINDOW_SETTINGS,
    limits=[_pads_within_kernel, _up_to_three_axes, _indices_within_output],
)
define(
    "ms:NhwcMaxPool",
    REDUCTION,
    channels_last(pool),
    accepts=WINDOW_SETTINGS,
    limits=[_pads_within_kernel, _only_batch_empty],
    lanes=first_axis(),
)
define(
    "ms:MaxpoolWithMask",
    REDUCTION,
    pool,
    accepts=WINDOW_SETTINGS,
    demands=[Layout(X="_ _ *sizes", M="_ _ *sizes"), unless_empty(not_empty("M"))],
    limits=_LIMITS,
)
define(
    "ms:QLinearAveragePool",
    REDUCTION,
    _in_either_layout(pool),
    accepts=WINDOW_SETTINGS,
    demands=[needs("x_zero_point"), each("x_scale x_zero_point y_scale y_zero_point", "")],
    limits=_LIMITS,
    lanes=first_axis(),
)
define(
    "ms:QLinearGlobalAveragePool",
    REDUCTION,
    _in_either_layout(global_pool),
    demands=[scalars("x_scale x_zero_point y_scale y_zero_point")],
    limits=[holding("x_scale y_scale", POSITIVE)],
    lanes=first_axis(),
)

define("MaxRoiPool", REDUCTION, _max_roi_pool, accepts={"pooled_shape spatial_scale": POSITIVE})
define(
    "RoiAlign",
    REDUCTION,
    _REGIONS.giving("regions channels output_height output_width"),
    accepts={
        "mode": words("avg max AVG MAX"),
        "sampling_ratio output_height output_width": NOT_NEGATIVE,
    },
    demands=[_regions_in_batch],
)
define(
    "ms:CropAndResize",
    REDUCTION,
    _crop_and_resize,
    accepts={"mode": words("bilinear nearest")},
    demands=[_regions_in_batch, holding("crop_size", POSITIVE)],
)

define(
    "nchwc:AveragePool nchwc:MaxPool",
    REDUCTION,
    pool,
    accepts=WINDOW_SETTINGS,
    demands=[BLOCKED],
    limits=[*_LIMITS, _has_rows],
    tolerated=[_window_within_padding],
    lanes=first_axis(),
)
define(
    "nchwc:GlobalAveragePool nchwc:GlobalMaxPool",
    REDUCTION,
    global_pool,
    demands=[BLOCKED],
    limits=_LIMITS,
    lanes=first_axis(),
)
define("nchwc:ReorderInput", Category.SHAPE, _into_blocks, lanes=first_axis())
define(
    "nchwc:ReorderOutput",
    Category.SHAPE,
    _out_of_blocks,
    accepts={"channels": POSITIVE},
    demands=[needs("channels")],
    lanes=first_axis(),
)

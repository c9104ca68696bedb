"""Where ESP-DL's operators differ from ONNX's: channels come last, and it has some of its own."""

from __future__ import annotations

from netglass.operators.call import Call, Result, Rule, normal_axis, replaced
from netglass.operators.rules import elementwise, linear, reshaping, windows
from netglass.operators.rules.channels_last import channels_last


def _pool(call: Call) -> Result:
    """The runtime knows neither dilations nor ceil_mode."""
    batch, *spatial, channels = call.shape(0)
    rank, pads = len(spatial), call.ints("pads")
    axes = zip(spatial, call.ints("kernel_shape"), call.ints("strides", [1] * rank), strict=False)
    sizes = [
        (size + sum(pads[axis::rank]) - reach) // max(stride, 1) + 1
        for axis, (size, reach, stride) in enumerate(axes)
    ]
    return (batch, *sizes, channels)


def _insert_zeros(call: Call) -> Result:
    batch, *spatial, channels = call.shape(0)
    axes = zip(
        spatial, call.ints("stride"), call.ints("output_padding", [0] * len(spatial)), strict=True
    )
    return (batch, *((size - 1) * stride + 1 + extra for size, stride, extra in axes), channels)


def _streaming_cache(call: Call) -> Result:
    shape = call.shape(0)
    axis = normal_axis(call.integer("frame_axis", 1), len(shape))
    return replaced(shape, axis, shape[axis] + call.integer("window_size") - 1)


def _gemm(call: Call) -> Result:
    """The runtime takes any rank, as MatMul does."""
    return linear.gemm(call) if len(call.shape(0)) == 2 else linear.matmul(call)


ESPDL_RULES: dict[str, Rule] = {
    "Conv": channels_last(windows.convolution),
    **dict.fromkeys(("MaxPool", "AveragePool"), _pool),
    **dict.fromkeys(("GlobalAveragePool", "GlobalMaxPool"), channels_last(windows.global_pool)),
    "Resize": channels_last(windows.resize),
    "DepthToSpace": channels_last(reshaping.depth_to_space),
    "SpaceToDepth": channels_last(reshaping.space_to_depth),
    **dict.fromkeys(("LUT", "RequantizeLinear"), elementwise.like_input),
    "InsertZeros": _insert_zeros,
    "StreamingCache": _streaming_cache,
    "Gemm": _gemm,
}

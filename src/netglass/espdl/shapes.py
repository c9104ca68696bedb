"""Where ESP-DL's operators differ from ONNX's: channels come last, and it has some of its own."""

from __future__ import annotations

from netglass.operators.call import Call, Result, Rule, normal_axis
from netglass.operators.families import convolution, linear, pooling, resampling, reshaping
from netglass.operators.shapes import channels_last, like_input, replaced
from netglass.operators.windows import per_axis


def _pool(call: Call) -> Result:
    """The runtime knows neither dilations nor ceil_mode."""
    batch, *spatial, channels = call.shape(0, least=3)
    rank, pads = len(spatial), call.ints("pads")
    axes = zip(spatial, call.ints("kernel_shape"), call.ints("strides", [1] * rank), strict=False)
    sizes = [
        (size + sum(pads[axis::rank]) - reach) // max(stride, 1) + 1
        for axis, (size, reach, stride) in enumerate(axes)
    ]
    return (batch, *sizes, channels)


def _insert_zeros(call: Call) -> Result:
    batch, *spatial, channels = call.shape(0, least=3)
    axes = zip(
        spatial,
        per_axis(call, "stride", len(spatial), 1),
        per_axis(call, "output_padding", len(spatial), 0),
        strict=True,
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
    "Conv": channels_last(convolution.convolution),
    **dict.fromkeys(("MaxPool", "AveragePool"), _pool),
    **dict.fromkeys(("GlobalAveragePool", "GlobalMaxPool"), channels_last(pooling.global_pool)),
    "Resize": channels_last(resampling.resize),
    "DepthToSpace": channels_last(reshaping.depth_to_space),
    "SpaceToDepth": channels_last(reshaping.space_to_depth),
    **dict.fromkeys(("LUT", "RequantizeLinear", "PRelu"), like_input),
    "InsertZeros": _insert_zeros,
    "StreamingCache": _streaming_cache,
    "Gemm": _gemm,
}

"""The operators that are ONNX's own, or nearly, and ESP-DL's special nodes."""

from __future__ import annotations

from typing import Any

import numpy as np

from netglass.errors import UsageError
from netglass.espdl.lowering.context import QUANTIZED, NodeLowering, lowers
from netglass.model.dtypes import DType

_IGNORED_BY_POOLS = ("auto_pad", "ceil_mode", "dilations")


@lowers("Relu LeakyRelu Elu Sigmoid Tanh HardSigmoid HardSwish Exp Log Sqrt Neg Div Pow")
@lowers("Equal Greater GreaterOrEqual Less LessOrEqual Softmax LogSoftmax")
@lowers("ReduceL1 ReduceL2 ReduceMin ReduceMax ReduceSum ReduceProd ReduceMean ReduceSumSquare")
@lowers("ReduceLogSum ReduceLogSumExp LayerNormalization LpNormalization ScatterND ReverseSequence")
@lowers("Reshape Flatten Squeeze Unsqueeze Identity Slice Concat Gather")
def as_in_onnx(step: NodeLowering) -> Any:
    return step.g.node(step.node.op_type, step.operands(), attributes=step.attributes())


@lowers("Add Sub Mul")
def arithmetic(step: NodeLowering) -> Any:
    operands = step.operands()
    if DType.INT16 in (step.dtype(0), step.dtype(1)):  # A product has more bits than float32.
        operands = [step.op.Cast(operand, to="float64") for operand in operands]
    return step.g.node(step.node.op_type, operands)


@lowers("Mod")
def remainder(step: NodeLowering) -> Any:
    return step.op.Mod(*step.operands(), fmod=1)


@lowers("QuantizeLinear DequantizeLinear RequantizeLinear")
def conversion(step: NodeLowering) -> Any:
    """The runtime goes by the output's type and exponent, and ignores the scale that is given."""
    return step.real(0)


@lowers("Swish")
def swish(step: NodeLowering) -> Any:
    return step.op.Mul(step.real(0), step.op.Sigmoid(step.real(0)))


@lowers("Clip")
def clip(step: NodeLowering) -> Any:
    bounds = [_scalar(step, position) for position in (1, 2)]
    return step.op.Clip(step.real(0), *bounds, **step.attributes())


def _scalar(step: NodeLowering, position: int) -> Any:
    """A weight may be a scalar or a vector of one, where ONNX wants a scalar."""
    return step.constant(position).astype(np.float32).reshape(()) if step.has(position) else None


@lowers("PRelu")
def prelu(step: NodeLowering) -> Any:
    """The slope is left as ONNX's [C, 1, 1], and applies to the last axis."""
    slope = step.constant(1).astype(np.float32)
    return step.op.PRelu(step.real(0), slope.ravel() if slope.size in slope.shape else slope)


@lowers("RMSNormalization")
def rms_normalization(step: NodeLowering) -> Any:
    op, data, rank = step.op, step.real(0), len(step.shape(0))
    mean = op.ReduceMean(op.Mul(data, data), list(range(step.node.get("axis", -1) % rank, rank)))
    normal = op.Div(data, op.Sqrt(op.Add(mean, step.node.get("epsilon", 1e-5))))
    return op.Mul(normal, step.real(1)) if step.has(1) else normal


@lowers("Transpose")
def transpose(step: NodeLowering) -> Any:
    order = step.node.get("perm")
    return step.op.Transpose(step.real(0), perm=order and [axis % len(order) for axis in order])


@lowers("Split")
def split(step: NodeLowering) -> Any:
    count, attributes = len(step.node.outputs), step.attributes()
    has_sizes = step.has(1) or "split" in attributes
    attributes["num_outputs"] = None if has_sizes else count
    return step.op.Split(*step.operands(), outputs=count, **attributes)


@lowers("Pad")
def pad(step: NodeLowering) -> Any:
    data, pads, *rest = step.operands()
    return step.op.Pad(data, pads, _scalar(step, 2), *rest[1:], **step.attributes())


@lowers("MaxPool AveragePool GlobalAveragePool DepthToSpace")
def over_channels(step: NodeLowering) -> Any:
    attributes = {k: each for k, each in step.attributes().items() if k not in _IGNORED_BY_POOLS}
    if step.node.op_type == "AveragePool":
        attributes["count_include_pad"] = 1  # The runtime divides by the whole window.
    return step.channels_first(lambda x: step.g.node(step.node.op_type, [x], attributes=attributes))


@lowers("SpaceToDepth")
def space_to_depth(step: NodeLowering) -> Any:
    """Unlike ONNX, the runtime keeps the values of each input channel together."""
    (batch, height, width, channels), block = step.shape(0), step.node.get("blocksize")
    rows, columns = height // block, width // block
    cells = step.op.Reshape(step.real(0), [batch, rows, block, columns, block, channels])
    return step.op.Reshape(
        step.op.Transpose(cells, perm=[0, 1, 3, 5, 2, 4]), [batch, rows, columns, -1]
    )


@lowers("Resize")
def resize(step: NodeLowering) -> Any:
    mode, transformation = step.text("mode", "nearest"), step.text("coordinate_transformation_mode")
    if mode == "nearest":
        settings = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    elif mode == "linear":
        if step.dtype(0) is not DType.INT8:
            step.note("linear resizing is exact only in int8, and may be a step off here")
        corners = transformation == "align_corners"
        settings = {"coordinate_transformation_mode": "align_corners" if corners else "half_pixel"}
    else:
        raise UsageError(f"the runtime has no {mode} resizing")
    by_size = step.has(3) and step.constant(3).size
    target = step.constant(3).astype(np.int64) if by_size else step.constant(2).astype(np.float32)
    inputs = (None, None, target) if by_size else (None, target)
    return step.channels_first(lambda x: step.op.Resize(x, *inputs, mode=mode, **settings))


@lowers("InsertZeros")
def insert_zeros(step: NodeLowering) -> Any:
    *_, channels = shape = step.shape(0)
    ones = step.op.ConstantOfShape([channels, *[1] * (len(shape) - 1)], value=[1.0])
    settings = {
        "strides": step.node.get("stride"),
        "output_padding": step.node.get("output_padding"),
    }
    return step.channels_first(lambda x: step.op.ConvTranspose(x, ones, group=channels, **settings))


@lowers("StreamingCache")
def streaming_cache(step: NodeLowering) -> Any:
    """Its state, the last frames seen, becomes an input and an output of the model."""
    op, context, dtype = step.op, step.context, step.dtype(0)
    axis, kept = step.node.get("frame_axis", 1), step.node.get("window_size") - 1
    if kept < 1:
        return step.real(0)
    shape, name = list(step.shape(0)), f"{step.node.name or step.node.outputs[0]}.state"
    shape[axis] = kept
    scale = 2.0 ** context.exponent(step.name(0)) if dtype in QUANTIZED else 1.0
    state = op.Mul(op.Cast(step.g.input(name, dtype, shape), to="float32"), scale)
    window = op.Concat(state, step.real(0), axis=axis)
    last = op.Slice(window, [-kept], [2**62], [axis])
    context.states[name] = op.Cast(op.Mul(last, 1 / scale), to=dtype), dtype, shape
    return window

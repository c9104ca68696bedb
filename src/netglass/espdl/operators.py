"""The operators of ESP-DL's runtime, which are the same on every chip."""

from __future__ import annotations

from typing import NamedTuple

from netglass.model.graph import Node

RUNTIME = "ESP-DL 3.3.9"

LATER_OPERATORS = ("Attention",)
"""The exporter already writes these, and the two below, for a later runtime."""
LATER_QUANT_TYPE = "W8A16"
LATER_MATMUL_LAYOUT = b"native_kn"

CHANNELS_LAST = (
    *("Conv", "MaxPool", "AveragePool", "GlobalAveragePool"),
    *("Resize", "InsertZeros", "DepthToSpace", "SpaceToDepth"),
)


class Operator(NamedTuple):
    quant_types: tuple[str, ...]
    overwrites: bool = False
    """Whether its output may take the place of an input."""
    is_view: bool = False
    highest_rank: int | None = None


_INTEGERS = ("S8", "S16")
_ALL = (*_INTEGERS, "F32")

OPERATORS = {
    op_type: operator
    for op_types, operator in {
        "Conv MaxPool": Operator(_INTEGERS, highest_rank=4),
        "Gemm": Operator(_INTEGERS),
        "MatMul": Operator(_INTEGERS, highest_rank=4),
        "AveragePool GlobalAveragePool Pad Sub Mul Div Pow": Operator(_ALL, highest_rank=4),
        "Resize": Operator(("S8",), highest_rank=4),
        "Add Mod ReduceL1 ReduceL2 ReduceMin ReduceMax ReduceSum ReduceProd ReduceMean "
        "ReduceSumSquare ReduceLogSum ReduceLogSumExp": Operator(_ALL, True, highest_rank=4),
        "Equal Greater GreaterOrEqual Less LessOrEqual": Operator(_INTEGERS, True),
        "LUT Gelu ReverseSequence": Operator(_INTEGERS, True),
        "Relu LeakyRelu Elu Sigmoid Tanh HardSigmoid HardSwish Swish Exp Log Sqrt Clip PRelu Neg "
        "LayerNormalization RMSNormalization LpNormalization ScatterND "
        "QuantizeLinear DequantizeLinear RequantizeLinear": Operator(_ALL, True),
        "Reshape Flatten Squeeze Unsqueeze Identity": Operator(_ALL, is_view=True),
        "Softmax LogSoftmax GRU LSTM Transpose Slice Split Concat Gather DepthToSpace "
        "SpaceToDepth InsertZeros StreamingCache": Operator(_ALL),
    }.items()
    for op_type in op_types.split()
}

# The ESP32-S3 repacks a bias. A negative axis and a size of 0 are replaced by what they mean there.
_REWRITTEN_INPUT = {"Conv": 2, "Gemm": 2, "Reshape": 1, "Squeeze": 1, "Unsqueeze": 1}


def rewritten_weights(node: Node) -> list[str]:
    """The inputs that the runtime changes in place, so that no other node may read them."""
    position = _REWRITTEN_INPUT.get(node.op_type, len(node.inputs))
    return [name for name in node.inputs[position : position + 1] if name]

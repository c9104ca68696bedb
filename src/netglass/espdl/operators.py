"""The operators of ESP-DL's runtime, which are the same on every chip."""

from __future__ import annotations

from typing import NamedTuple

from netglass.model.graph import Node

RUNTIME = "ESP-DL 3.3.9"
EXPORTER = "esp-ppq 1.3.12"

LATER_OPERATORS = ("Attention",)
"""The exporter already writes these, and the two below, for a later runtime."""
LATER_QUANT_TYPE = "W8A16"
LATER_MATMUL_LAYOUT = b"native_kn"

CHANNELS_LAST = (
    *("Conv", "MaxPool", "AveragePool", "GlobalAveragePool"),
    *("Resize", "InsertZeros", "DepthToSpace", "SpaceToDepth"),
)
REDUCTIONS = (
    "ReduceL1 ReduceL2 ReduceMin ReduceMax ReduceSum ReduceProd ReduceMean ReduceSumSquare "
    "ReduceLogSum ReduceLogSumExp"
)
COMPARISONS = "Equal Greater GreaterOrEqual Less LessOrEqual"
BROADCASTING = f"Add Sub Mul Div Pow Mod {COMPARISONS}"
_ACTIVATIONS = "Relu LeakyRelu Elu Sigmoid Tanh HardSigmoid HardSwish Swish Exp Log Sqrt Clip PRelu"
_CONVERSIONS = "QuantizeLinear DequantizeLinear RequantizeLinear"

KEEPING_AXES = frozenset(
    f"{_ACTIVATIONS} {_CONVERSIONS} {BROADCASTING} {REDUCTIONS} LUT Gelu Neg Identity Dropout Cast "
    "Softmax LogSoftmax LpNormalization Split Slice Concat".split()
)
"""The exporter lets these take an image in whatever order its axes are."""


class RuntimeModule(NamedTuple):
    quant_types: tuple[str, ...]
    overwrites: bool = False
    """Whether its output may take the place of an input."""
    is_view: bool = False
    table_in: tuple[str, ...] = ()
    """The types in which it looks its results up, if the node has a table."""
    follows_quant_type: bool = True
    """Whether it reads its input as its `quant_type` says, and not as the input is declared."""


_INTEGERS = ("S8", "S16")
_ALL = (*_INTEGERS, "F32")

OPERATORS = {
    op_type: module
    for op_types, module in {
        "Conv MaxPool Gemm MatMul": RuntimeModule(_INTEGERS),
        "Resize": RuntimeModule(("S8",)),
        "AveragePool GlobalAveragePool Sub Mul Div Pow Softmax LogSoftmax GRU LSTM Concat "
        "DepthToSpace SpaceToDepth InsertZeros": RuntimeModule(_ALL),
        "Pad Transpose Slice Split Gather StreamingCache": RuntimeModule(
            _ALL, follows_quant_type=False
        ),
        f"Add Mod Neg LayerNormalization RMSNormalization LpNormalization ScatterND "
        f"ReverseSequence {REDUCTIONS}": RuntimeModule(_ALL, overwrites=True),
        COMPARISONS: RuntimeModule(_INTEGERS, overwrites=True),
        "LUT Gelu": RuntimeModule(_INTEGERS, overwrites=True, table_in=_INTEGERS),
        _ACTIVATIONS: RuntimeModule(_ALL, overwrites=True, table_in=("S8",)),
        _CONVERSIONS: RuntimeModule(_ALL, overwrites=True, follows_quant_type=False),
        "Reshape Flatten Squeeze Unsqueeze Identity": RuntimeModule(
            _ALL, is_view=True, follows_quant_type=False
        ),
    }.items()
    for op_type in op_types.split()
}

# The ESP32-S3 repacks a bias. A negative axis and a size of 0 are replaced by what they mean there.
_REWRITTEN_INPUT = {"Conv": 2, "Gemm": 2, "Reshape": 1, "Squeeze": 1, "Unsqueeze": 1}


def rewritten_weights(node: Node) -> list[str]:
    """The inputs that the runtime changes in place, so that no other node may read them."""
    position = _REWRITTEN_INPUT.get(node.op_type, len(node.inputs))
    return [name for name in node.inputs[position : position + 1] if name]

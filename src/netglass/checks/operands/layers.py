"""Products, normalisations, quantisation, recurrent layers and elementwise operators."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from netglass.checks.operands.demands import (
    demand,
    match,
    named,
    require,
    require_rank,
    require_shape,
    require_single,
    require_stretches,
)
from netglass.limits import MAX_RANK
from netglass.operators.call import Call, broadcast, normal_axis
from netglass.operators.rules.linear import matrix_product, transposed
from netglass.operators.sizes import Expr, Size, ceil_divide

_SINGLE_VALUES = {
    **dict.fromkeys(("If", "HannWindow", "HammingWindow", "BlackmanWindow"), (0,)),
    "Clip": (1, 2),
    "Dropout": (1, 2),
    "Range": (0, 1, 2),
    "Pad": (2,),
    "Trilu": (1,),
    "QLinearConv": (1, 2, 6, 7),
    "QLinearMatMul": (1, 2, 6, 7),
    "ConvInteger": (2,),
}
_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


@demand("MatMul MatMulInteger QLinearMatMul Gemm")
def product(call: Call) -> None:
    at, is_gemm = 3 if call.node.op_type == "QLinearMatMul" else 1, call.node.op_type == "Gemm"
    for position in (0, at) if is_gemm and call.opset < 29 else ():
        require_rank(call, position, [2], "rank 2")
    left = transposed(call.shape(0), call.integer("transA", 0))
    right = transposed(call.shape(at), call.integer("transB", 0))
    columns, rows = left[-1], right[-2:][0]

    def side(position: int, flag: str) -> str:
        return named(call, position) + ", transposed," * bool(call.integer(flag, 0))

    match(
        call,
        columns,
        rows,
        lambda: (
            f"{side(0, 'transA')} has {columns} columns, and {side(at, 'transB')} has {rows} rows"
        ),
    )
    if is_gemm:
        require_stretches(call, 2, matrix_product(left, right))


@demand("Add Sub Mul Div Pow Mod Min Max Sum Mean Where PRelu And Or Xor")
@demand("Equal Less Greater LessOrEqual GreaterOrEqual")
def broadcasting(call: Call) -> None:
    """Inference finds sizes that clash. This finds a dynamic one that meets a fixed one."""
    shapes = [(at, each.shape) for at, each in enumerate(call.inputs) if each and each.shape]
    for (first, one), (second, other) in pairwise(shapes):
        for a, b in zip(reversed(one), reversed(other), strict=False) if one != other else ():
            size, fixed = (a, b) if isinstance(a, Expr) else (b, a)
            is_clear = isinstance(size, Expr) and (size.low > 1 or size.atom)  # Else it may be 1.
            if is_clear and isinstance(fixed, int) and fixed > 1:
                match(call, size, fixed, partial(_must_broadcast, call, first, second))


def _must_broadcast(call: Call, first: int, second: int) -> str:
    return f"{named(call, first)} must broadcast with {named(call, second)}"


@demand("PRelu")
def slope(call: Call) -> None:
    broadcast(call.shape(0), call.shape(1))


@demand("Div Mod")
def integer_divisor(call: Call) -> None:
    divisor = call.input(1)
    is_zero = divisor.dtype.is_integer and 0 in (divisor.values or ())
    require(not is_zero, "it divides integers by zero")


@demand("Mod")
def remainder_of_floats(call: Call) -> None:
    is_float = call.input(0).dtype.kind == "float" and call.opset < 28
    require(not is_float or call.integer("fmod", 0), "on floats it needs fmod=1")


@demand("Softmax LogSoftmax Hardmax LpNormalization RMSNormalization")
@demand("GatherElements ScatterElements Scatter")
def has_its_axis(call: Call) -> None:
    call.axis(len(call.shape(0)))


@demand("CumSum CumProd")
def cumulative(call: Call) -> None:
    require_single(call, 1)
    normal_axis(call.scalar(1), len(call.shape(0)))


@demand(" ".join(_SINGLE_VALUES))
def single_values(call: Call) -> None:
    for position in _SINGLE_VALUES[call.node.op_type]:
        require_single(call, position)


@demand("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(call: Call) -> None:
    batch, _, *rest = call.shape(0)
    require_shape(call, 1, (batch, *rest), f"for {named(call, 0)}")
    require_rank(call, 2, [1], "rank 1")


@demand("Det Trilu")
def matrices(call: Call) -> None:
    require_rank(call, 0, range(2, MAX_RANK + 1), "rank 2 or more")
    if call.node.op_type == "Det":
        rows, columns = call.shape(0)[-2:]
        match(call, rows, columns, lambda: f"{named(call, 0)} must be square")


@demand("BatchNormalization InstanceNormalization")
def per_channel(call: Call) -> None:
    if call.node.op_type == "InstanceNormalization":
        require_rank(call, 0, range(3, MAX_RANK + 1), "rank 3 or more")
    if call.integer("spatial", 1):
        for position in range(1, len(call.inputs)):
            why = f"a value for each channel of {named(call, 0)}"
            require_shape(call, position, call.shape(0)[1:2] or [1], why)


@demand("BatchNormalization")
def training_outputs(call: Call) -> None:
    if call.opset >= 14:
        wanted = 3 if call.integer("training_mode", 0) else 1
        require(len(call.node.outputs) == wanted, f"this training_mode needs {wanted} outputs")


@demand("GroupNormalization")
def groups(call: Call) -> None:
    channels, count = call.shape(0)[1], call.integer("num_groups")
    if isinstance(channels, int):
        require(channels % count == 0, f"{channels} channels can't be split into {count} groups")


@demand("LayerNormalization RMSNormalization")
def normalised_axes(call: Call) -> None:
    for position in (1, 2):
        require_stretches(call, position, call.shape(0))


@demand("QuantizeLinear DequantizeLinear")
def scales(call: Call) -> None:
    scale, size = call.shape(1), call.input(1).size
    if size == 1:
        require_single(call, 2)
    elif isinstance(size, int):
        shape = call.shape(0)
        axis, block = call.axis(len(shape), 1), call.integer("block_size", 0)
        wanted: list[Size] = [shape[axis]]
        if block:
            wanted = [ceil_divide(n, block) if at == axis else n for at, n in enumerate(shape)]
        require_shape(call, 1, wanted, f"for axis {axis} of {named(call, 0)}")
        require_shape(call, 2, scale, "like the scale")


@demand("RNN GRU LSTM")
def recurrent(call: Call) -> None:
    _, batch, width = call.shape(0, rank=3)
    if call.integer("layout", 0):
        return
    hidden, sides = call.integer("hidden_size"), 1 + (call.text("direction") == "bidirectional")
    rows, why = _GATES[call.node.op_type] * hidden, f"for {named(call, 0)} and {hidden} units"
    state = sides, batch, hidden
    shapes = [
        (sides, rows, width),
        (sides, rows, hidden),
        (sides, 2 * rows),
        (batch,),
        state,
        state,
    ]
    for position, shape in enumerate([*shapes, (sides, 3 * hidden)], 1):
        require_shape(call, position, shape, why)


@demand("Einsum")
def terms(call: Call) -> None:
    count = call.text("equation").partition("->")[0].count(",") + 1
    require(count == len(call.inputs), f"the equation has {count} terms, for {len(call.inputs)}")

"""Multiply-adds: those of convolutions, matrix products and their relatives, without bias."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TypeAlias
from weakref import WeakKeyDictionary

from netglass.analysis.infer.engine import MALFORMED, Frame
from netglass.model.attribute import AttributeType
from netglass.model.graph import canonical_domain
from netglass.operators.call import MICROSOFT, ML, Call, NotKnownError, ShapeConflictError
from netglass.operators.facts import Shape
from netglass.operators.rules.attention import by_heads
from netglass.operators.rules.linear import einsum_sizes, transposed
from netglass.operators.rules.microsoft import fused_operand, hidden_sizes
from netglass.operators.sizes import Size, larger, product, total

_Counter: TypeAlias = Callable[[Call], Size]
_COUNTERS: dict[tuple[str, str], _Counter] = {}


def node_macs(frame: Frame, position: int) -> Size | None:
    """With those of its subgraphs or function body. None if they can't be told."""
    node = frame.scope.nodes[position]
    if position in frame.unknown_operators:
        return None
    try:
        if position in frame.children:
            inner = [_frame_macs(child) for child in frame.children[position]]
            most, repeats = reduce(larger, inner), frame.repeats.get(position, 1)
            return 0 if most == 0 else None if repeats is None else most * repeats
        counter = _COUNTERS.get((canonical_domain(node.domain), node.op_type))
        return counter(frame.call_at(position)) if counter else 0
    except (ShapeConflictError, *MALFORMED):
        return None


# Calls share frames, so without this, nested functions would be counted exponentially often.
_COUNTED: WeakKeyDictionary[Frame, list[Size | None]] = WeakKeyDictionary()


def _frame_macs(frame: Frame) -> Size:
    if frame not in _COUNTED:
        _COUNTED[frame] = [node_macs(frame, at) for at in range(len(frame.scope.nodes))]
    counts = _COUNTED[frame]
    if None in counts:
        raise NotKnownError
    return total(count for count in counts if count is not None)


def _counts(op_types: str, domain: str = "") -> Callable[[_Counter], _Counter]:
    def register(counter: _Counter) -> _Counter:
        _COUNTERS.update({(domain, op_type): counter for op_type in op_types.split()})
        return counter

    return register


def _output(call: Call, position: int = 0) -> Shape:
    shape = call.frame.fact(call.node.outputs[position]).shape
    if shape is None:
        raise NotKnownError
    return shape


@_counts("Conv ConvInteger DeformConv CausalConvWithState QLinearConv")
@_counts("FusedConv QLinearConv", MICROSOFT)
def _convolution(call: Call) -> Size:
    weights = call.shape(3 if call.node.op_type == "QLinearConv" else 1)
    return product(_output(call)) * product(weights[1:])


@_counts("ConvTranspose")
def _transposed_convolution(call: Call) -> Size:
    return product(call.shape(0)) * product(call.shape(1)[1:])


@_counts("MatMul MatMulInteger QLinearMatMul Gemm GroupedMatMul")
@_counts("MatMulIntegerToFloat DynamicQuantizeMatMul MatMulInteger16 GemmFastGelu", MICROSOFT)
@_counts("MatMulNBits MatMulBnb4 FusedGemm QGemm", MICROSOFT)
def _matrix_product(call: Call) -> Size:
    return product(_output(call)) * transposed(call.shape(0), call.integer("transA", 0))[-1]


@_counts("FusedMatMul TransposeMatMul FusedMatMulActivation", MICROSOFT)
def _fused_matrix_product(call: Call) -> Size:
    return product(_output(call)) * fused_operand(call, 0)[-1]


@_counts("Einsum")
def _einsum(call: Call) -> Size:
    """As products of two operands, from the left."""
    terms, output, sizes = einsum_sizes(call)
    held = set(terms[0])
    count: Size = 0
    for position, term in enumerate(terms[1:], 2):
        held |= set(term)
        count += product(product(sizes[letter]) for letter in sorted(held))
        held &= set(output).union(*terms[position:])
    return count


@_counts("RNN GRU LSTM")
@_counts("DynamicQuantizeLSTM", MICROSOFT)
def _recurrent(call: Call) -> Size:
    return product(call.shape(0)[:2]) * (product(call.shape(1)) + product(call.shape(2)))


@_counts("Attention")
@_counts("FlexAttention", "ai.onnx.preview")
def _attention(call: Call) -> Size:
    query, value = by_heads(call, 0, "q_num_heads"), by_heads(call, 2, "kv_num_heads")
    length = value[2] + (call.shape(4)[2] if call.has(4) else 0)
    return product(query[:3]) * length * (query[3] + value[3])


@_counts("LinearAttention")
def _linear_attention(call: Call) -> Size:
    """Per token, the state is written once, and read for the output and for a delta rule."""
    key_size, writes = (
        by_heads(call, 0, "q_num_heads")[3],
        1 + ("delta" in call.text("update_rule")),
    )
    return key_size * (writes * product(call.shape(2)) + product(_output(call)))


@_counts("Attention QAttention", MICROSOFT)
def _projecting_attention(call: Call) -> Size:
    (batch, sequence, width), (query, key, value) = call.shape(0), hidden_sizes(call)
    past = 8 if call.node.op_type == "QAttention" else 4
    length = sequence + (call.shape(past)[3] if call.has(past) else 0)
    return batch * sequence * (width * (query + key + value) + length * (query + value))


@_counts("MultiHeadAttention GroupQueryAttention", MICROSOFT)
def _multi_head_attention(call: Call) -> Size:
    batch, sequence, hidden = _output(call)
    key = call.shape(1 if call.has(1) else 0)
    past = 6 if call.node.op_type == "MultiHeadAttention" else 3
    length = key[2 if len(key) == 4 else 1] + (call.shape(past)[2] if call.has(past) else 0)
    return 2 * batch * sequence * length * hidden


@_counts("LinearClassifier LinearRegressor", ML)
def _linear_model(call: Call) -> Size:
    return _output(call)[0] * len(call.get("coefficients", AttributeType.FLOATS))


@_counts("MoE QMoE", MICROSOFT)
@_counts("If Loop Scan SequenceMap")
def _not_known(call: Call) -> Size:
    """The work depends on routing, or lies in a subgraph that could not be followed."""
    raise NotKnownError

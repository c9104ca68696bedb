"""The com.microsoft operators that onnxruntime's optimiser and quantiser put into models."""

from __future__ import annotations

from netglass.operators.call import (
    MICROSOFT,
    RULES,
    Call,
    Result,
    broadcast,
    replaced,
    shape_rule,
)
from netglass.operators.facts import Shape
from netglass.operators.rules import (
    elementwise,
    indexing,
    linear,
    reduction,
    reshaping,
    windows,
)
from netglass.operators.rules.channels_last import channels_last
from netglass.operators.sizes import Size, larger

for _op_types, _rule in {
    "Gelu FastGelu QuickGelu BiasGelu BiasAdd BiasSoftmax GroupNorm Trilu": elementwise.like_input,
    "QLinearLeakyRelu QLinearSigmoid QLinearSoftmax": elementwise.like_input,
    "QuantizeLinear DequantizeLinear RotaryEmbedding MoE QMoE Inverse": elementwise.like_input,
    "BiasDropout SkipGroupNorm": elementwise.dropout,
    "MatMulIntegerToFloat DynamicQuantizeMatMul MatMulInteger16 GemmFastGelu": linear.matmul,
    "FusedGemm": linear.gemm,
    "DynamicQuantizeLSTM": linear.recurrent,
    "FusedConv": windows.convolution,
    "NhwcMaxPool": channels_last(windows.pool),
    "GridSample": windows.grid_sample,
    "GatherND": indexing.gather_nd,
}.items():
    shape_rule(_op_types, MICROSOFT)(_rule)


@shape_rule("QLinearConv QLinearAveragePool QLinearGlobalAveragePool", MICROSOFT)
def quantized_window(call: Call) -> Result | list[Result]:
    op_type = call.node.op_type
    rule = RULES["", op_type if op_type == "QLinearConv" else op_type.removeprefix("QLinear")]
    return (channels_last(rule) if call.integer("channels_last", 0) else rule)(call)


@shape_rule("QLinearAdd QLinearMul", MICROSOFT)
def quantized_binary(call: Call) -> Result:
    return broadcast(call.shape(0), call.shape(3))


@shape_rule("QLinearWhere", MICROSOFT)
def quantized_where(call: Call) -> Result:
    return broadcast(call.shape(0), call.shape(1), call.shape(4))


@shape_rule("QLinearConcat", MICROSOFT)
def quantized_concat(call: Call) -> Result:
    return reshaping.concat(call.picking(*range(2, len(call.inputs), 3)))


@shape_rule("QLinearReduceMean", MICROSOFT)
def quantized_mean(call: Call) -> Result:
    return reduction.reduction(call.picking(0))


@shape_rule("QGemm", MICROSOFT)
def quantized_gemm(call: Call) -> Result:
    return linear.gemm(call.picking(0, 3))


def fused_operand(call: Call, position: int) -> Shape:
    shape, side = call.shape(position), "AB"[position]
    if call.integer(f"transBatch{side}", 0):
        shape = (*shape[1:-1], shape[0], shape[-1])
    return linear.transposed(shape, call.integer(f"trans{side}", 0))


@shape_rule("FusedMatMul TransposeMatMul FusedMatMulActivation", MICROSOFT)
def fused_matmul(call: Call) -> Result:
    return linear.matrix_product(fused_operand(call, 0), fused_operand(call, 1))


@shape_rule("MatMulNBits MatMulBnb4", MICROSOFT)
def packed_matmul(call: Call) -> Result:
    return linear.matrix_product(call.shape(0), (call.integer("K"), call.integer("N")))


@shape_rule("GatherBlockQuantized", MICROSOFT)
def gather_block_quantized(call: Call) -> Result:
    shape, packing = call.shape(0), 1
    if call.input(0).dtype.bits == 8:
        packing = 8 // call.integer("bits", 4)
    axis = call.axis(len(shape), 1, "quantize_axis")
    shape = replaced(shape, axis, shape[axis] * packing)
    return replaced(shape, call.axis(len(shape), 0, "gather_axis"), *call.shape(1))


@shape_rule("BiasSplitGelu", MICROSOFT)
def bias_split_gelu(call: Call) -> Result:
    *outer, hidden = call.shape(0)
    return (*outer, hidden // 2)


@shape_rule("SkipLayerNormalization SkipSimplifiedLayerNormalization", MICROSOFT)
def skip_layer_normalization(call: Call) -> list[Result]:
    shape = call.shape(0)
    return [shape, (*shape[:-1], 1), (*shape[:-1], 1), shape]


@shape_rule("EmbedLayerNormalization QEmbedLayerNormalization", MICROSOFT)
def embed_layer_normalization(call: Call) -> list[Result]:
    tokens = call.shape(0, rank=2)
    embedded = (*tokens, call.shape(2, rank=2)[1])
    return [embedded, tokens[:1], embedded]


@shape_rule("RelativePositionBias", MICROSOFT)
def relative_position_bias(call: Call) -> Result:
    return 1, call.shape(0, rank=2)[1], call.size(1), call.size(2)


def hidden_sizes(call: Call) -> tuple[Size, ...]:
    """The widths of query, key and value in an Attention that projects them itself."""
    return tuple(call.ints("qkv_hidden_sizes")) or (call.shape(1, rank=2)[1] // 3,) * 3


@shape_rule("Attention QAttention", MICROSOFT)
def attention(call: Call) -> list[Result]:
    (batch, sequence, _), heads = call.shape(0, rank=3), call.integer("num_heads")
    _, key, value = hidden_sizes(call)
    past = 8 if call.node.op_type == "QAttention" else 4
    length = call.shape(past, rank=5)[3] if call.has(past) else 0
    length += 0 if call.integer("past_present_share_buffer", 0) else sequence
    return [(batch, sequence, value), (2, batch, heads, length, key // heads)]


@shape_rule("MultiHeadAttention", MICROSOFT)
def multi_head_attention(call: Call) -> list[Result]:
    query, heads = call.shape(0), call.integer("num_heads")
    batch, sequence = query[:2]
    key_size = query[-1] if len(query) == 5 else query[2] // heads
    value = call.shape(2) if call.has(2) else ()
    value_size = key_size if not value else value[3] if len(value) == 4 else value[2] // heads
    key = call.shape(1) if call.has(1) else query
    length = key[2] if len(key) == 4 else key[1]
    if call.has(6):  # With a length given too, past and present share one buffer.
        length = call.shape(6, rank=4)[2] + (0 if call.has(8) else length)
    return [
        (batch, sequence, heads * value_size),
        (batch, heads, length, key_size),
        (batch, heads, length, value_size),
        None if call.has(8) else (batch, heads, sequence, length),
    ]


@shape_rule("GroupQueryAttention", MICROSOFT)
def group_query_attention(call: Call) -> list[Result]:
    batch, sequence, hidden = call.shape(0, rank=3)
    heads, shared = call.integer("num_heads"), call.integer("kv_num_heads")
    size = hidden // (heads if call.has(1) else heads + 2 * shared)
    past = call.shape(3, rank=4) if call.has(3) else (batch, shared, 0, size)
    present = (batch, shared, larger(past[2], call.size(6)), past[3])
    return [(batch, sequence, heads * size), present, present]

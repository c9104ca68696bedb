"""Quantised operators, computed in floats. Weights stay integers, for a runtime to convert once."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.operators.opsets.operand import TensorRef, Vocabulary
from netglass.operators.opsets.site import OpsetSite, Results, dequantization, settings_of


def _steps(x: TensorRef, zero: TensorRef | None) -> TensorRef:
    floats = x.cast(DType.FLOAT32)
    is_zero = zero is None or (zero.fact.values is not None and set(zero.fact.values) == {0})
    return floats if zero is None or is_zero else floats - zero.cast(DType.FLOAT32)


def _by_row(given: TensorRef | None, rank: int) -> TensorRef | None:
    """Scales or zero points for each index of the first of so many axes."""
    is_list = given is not None and given.rank == 1 and given.fact.size != 1
    return given.unsqueeze(*range(1, rank)) if given and is_list else given


def weight_steps(product: Node, weight: TensorRef, zero: TensorRef | None) -> TensorRef:
    return _steps(weight, _by_row(zero, weight.rank) if "Conv" in product.op_type else zero)


def integer_product(product: Node, x: TensorRef, weight: TensorRef) -> TensorRef:
    if product.op_type == "MatMulInteger":
        return x @ weight
    return Vocabulary(x.sink).Conv(x, weight, **settings_of(product))


@dequantization("MatMulInteger ConvInteger")
def product_of_integers(site: OpsetSite) -> Results:
    x = _steps(site[0], _by_row(site.optional(2), 2))
    weight = weight_steps(site.node, site[1], site.optional(3))
    return site.op.Round(integer_product(site.node, x, weight)).cast(DType.INT32)


def _extremes(x: TensorRef) -> tuple[TensorRef, TensorRef]:
    """They span 0."""
    op = Vocabulary(x.sink)
    return op.Min(op.ReduceMin(x, keepdims=0), 0), op.Max(op.ReduceMax(x, keepdims=0), 0)


def dynamic_scale(x: TensorRef) -> TensorRef:
    low, high = _extremes(x)
    return Vocabulary(x.sink).Where(high > low, (high - low) / 255, 1)


@dequantization("DynamicQuantizeLinear")
def dynamic_quantizer(site: OpsetSite) -> Results:
    op, scale = site.op, dynamic_scale(site[0])
    zero = op.Round(op.Clip(op.Neg(_extremes(site[0])[0]) / scale, 0, 255))
    steps = op.Clip(op.Round(site[0] / scale) + zero, 0, 255)
    return steps.cast(DType.UINT8), scale, zero.cast(DType.UINT8)


@dequantization("com.microsoft::DynamicQuantizeMatMul")
def dynamic_matmul(site: OpsetSite) -> Results:
    result = site[0] @ (_steps(site[1], site.optional(3)) * site[2])
    return result + site[4] if site.has(4) else result


@dequantization("com.microsoft::MatMulIntegerToFloat")
def matmul_to_float(site: OpsetSite) -> Results:
    a, b = (_steps(site[at], site.optional(4 + at)) * site[2 + at].widened() for at in (0, 1))
    result = (a @ b).cast(site[2].dtype)
    return result + site[6] if site.has(6) else result


@dequantization("com.microsoft::DynamicQuantizeLSTM")
def dynamic_lstm(site: OpsetSite) -> Results:
    """Its weights are transposed, with a scale for each direction, and perhaps each column."""

    def weight(at: int) -> TensorRef:
        scale, zero = (site[8 + 2 * at + k].reshape(0, 1, -1) for k in (0, 1))
        return (_steps(site[1 + at], zero) * scale).transpose([0, 2, 1])

    inputs = site[0], weight(0), weight(1), *site.operands[3:8]
    return site.op.several(3, "LSTM", *inputs, **settings_of(site.node))


def _real(site: OpsetSite, at: int) -> TensorRef:
    """An input that its scale and zero point follow."""
    site.refuse_unless(site[at + 1].fact.size == 1, "a scale for each row")
    return site.op.DequantizeLinear(site[at], site[at + 1].widened(), site.optional(at + 2))


def _requantized(site: OpsetSite, x: TensorRef) -> TensorRef:
    zero = site.optional(7) or site.op.constant(0, site[0].dtype)
    return site.op.QuantizeLinear(x, site[6].widened(), zero)


@dequantization("QLinearMatMul")
def quantized_matmul(site: OpsetSite) -> Results:
    return _requantized(site, _real(site, 0) @ (_steps(site[3], site[5]) * site[4].widened()))


@dequantization("QLinearConv")
def quantized_conv(site: OpsetSite) -> Results:
    weight = weight_steps(site.node, site[3], site[5]) * _by_row(site[4], site[3].rank)
    bias = site[8].cast(DType.FLOAT32) * (site[1] * site[4]) if site.has(8) else None
    return _requantized(site, site.op.Conv(_real(site, 0), weight, bias, **settings_of(site.node)))


@dequantization("com.microsoft::QLinearAdd com.microsoft::QLinearMul")
def quantized_arithmetic(site: OpsetSite) -> Results:
    op_type = site.node.op_type.removeprefix("QLinear")
    return _requantized(site, site.op.node(op_type, _real(site, 0), _real(site, 3)))


@dequantization("com.microsoft::MatMulNBits")
def packed_matmul(site: OpsetSite) -> Results:
    """Each of its N rows has K numbers, in whole blocks, several to a byte."""
    site.refuse_unless(not site.has(4), "indices of groups")
    rows, width, block = (site.integer(name) for name in ("N", "K", "block_size"))
    bits, blocks = site.integer("bits", 4), -(-width // block)
    site.refuse_unless(bits in (2, 4, 8), f"numbers of {bits} bits")
    zero: TensorRef | float = 2 ** (bits - 1)
    if given := site.optional(3):
        listed = _unpacked(given, bits) if given.dtype is DType.UINT8 else given.widened()
        zero = listed.reshape(rows, -1).slice(1, 0, blocks).unsqueeze(2)
    steps = _unpacked(site[1], bits).reshape(rows, blocks, block) - zero
    weight = (steps * site[2].widened().reshape(rows, blocks, 1)).reshape(rows, -1)
    result = site[0] @ weight.slice(1, 0, width).transpose([1, 0]).cast(site[0].dtype)
    return result + site[5] if site.has(5) else result


def _unpacked(octets: TensorRef, bits: int) -> TensorRef:
    """The numbers of each byte, from its lowest bits up, as floats."""
    op, levels = Vocabulary(octets.sink), 2**bits
    places = [float(levels**at) for at in range(8 // bits)]
    shifted = op.Floor(octets.cast(DType.FLOAT32).reshape(-1, 1) / places)
    return op.Sub(shifted, op.Floor(shifted / levels) * levels)

"""How a stored weight becomes the numbers it stands for, as told by the nodes that read it."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netglass.compare.quantized import CONVERSIONS, Operand, input_at, quantized_operands
from netglass.compare.sides import SampledWeight, Side
from netglass.model.arrays import widened
from netglass.model.bitpacking import unpack_bits
from netglass.model.dtypes import DType
from netglass.model.exponents import scales as exponent_scales
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.catalog import op_types_with
from netglass.operators.entry import Trait

_MOVERS = op_types_with(Trait.RESHAPES | Trait.REORDERS | Trait.PICKS) | {"Identity"}
_MOST_CONSUMERS = 16
_MOST_STEPS = 4
_ALWAYS_TRANSPOSED = {"MatMulNBits", "DynamicQuantizeLSTM"}


class Quantization(NamedTuple):
    """A real value is `(stored - zero) * scale`. Both have the weight's rank."""

    scale: NDArray[Any]
    zero: NDArray[Any]
    block: int = 1
    """The elements that share an entry, along an axis with fewer entries than elements."""
    packed_bits: int = 0
    """If the weight's bytes hold narrower numbers."""
    columns: int = 0
    """How many of those in each row are not padding."""
    levels: DType | None = None
    """If the weight holds floats that a QuantizeLinear first rounds to this type."""


class _Consumer(NamedTuple):
    side: Side
    node: Node
    slot: int


def find_quantization(weight: SampledWeight) -> Quantization | None:
    tensor = weight.tensor
    if tensor.dtype.kind not in ("int", "uint", "float") or not tensor.size:
        return None
    if isinstance(tensor, Tensor) and any(tensor.exponents) and tensor.dtype.is_integer:
        scale = exponent_scales(tensor)
        scale = scale.reshape((1,) * (len(tensor.shape) - scale.ndim) + scale.shape)
        return Quantization(scale, np.zeros_like(scale))
    is_real = tensor.dtype.kind == "float" and tensor.dtype.bits > 8
    for use in _uses(weight.side, weight.name, () if is_real else _MOVERS):
        try:
            if found := (_rounding_at if is_real else _quantization_at)(use, tensor.shape):
                return found
        except (ValueError, TypeError, IndexError):
            continue  # The scales or attributes don't fit the weight, so it counts as stored.
    return None


def is_read_transposed(weight: SampledWeight) -> bool:
    """Whether the weight is stored with its last two axes the other way round than MatMul's."""
    for _, node, slot in _uses(weight.side, weight.name, CONVERSIONS):
        operands = quantized_operands(node)
        if node.op_type in _ALWAYS_TRANSPOSED:
            return any(operand.value == slot and operand.scales for operand in operands)
        if node.op_type not in CONVERSIONS:
            return slot == (operands[1].value if operands[1:] else 1) and bool(node.get("transB"))
    return False


def _uses(
    side: Side, name: str, through: Container[str], steps: int = _MOST_STEPS
) -> Iterator[_Consumer]:
    """The consumers of a value, and of what the operators in `through` make of it."""
    for position in islice(side.scope.consumers.get(name, ()), _MOST_CONSUMERS):
        node = side.nodes[position]
        for inner in side.subgraphs.get(position, {}).values():
            if not inner.scope.defines(name):
                yield from _uses(inner, name, through, steps)
        if name in node.inputs:
            yield _Consumer(side, node, node.inputs.index(name))
            is_carried = node.op_type in through and (
                node.inputs[0] == name or node.op_type == "Add"
            )
            if is_carried and steps and node.outputs:
                yield from _uses(side, node.outputs[0], through, steps - 1)


def _quantization_at(use: _Consumer, shape: tuple[int, ...]) -> Quantization | None:
    side, node, slot = use
    operand = _operand(node, slot)
    if operand is None:
        return None
    names = [input_at(node, at) for at in operand.scales]
    if node.op_type.endswith("Integer"):
        names = [_scale_after(use)]
    factors = [found for name in names if (found := _values(side, name)) is not None]
    if not factors or len(factors) < len(names):
        return None
    scale = factors[0] if len(factors) == 1 else factors[0].astype(np.float64) * factors[1]
    zero = _values(side, input_at(node, operand.zero))
    if node.op_type == "MatMulNBits":
        return _packed(node, scale, zero, shape)
    usual_block = 128 if node.op_type == "GatherBlockQuantized" else 1
    block = max(int(node.get("block_size", usual_block)), 1)
    scale = _spread(scale, shape, operand.axis, block)
    zero = (
        np.zeros((1,) * len(shape)) if zero is None else _spread(zero, shape, operand.axis, block)
    )
    return Quantization(scale, zero, block)


def _rounding_at(use: _Consumer, shape: tuple[int, ...]) -> Quantization | None:
    """Training-aware exporters keep the floats, and quantise them in the graph."""
    side, node, slot = use
    if node.op_type != "QuantizeLinear" or slot:
        return None
    how = _quantization_at(use._replace(node=replace(node, op_type="DequantizeLinear")), shape)
    zero = side.weight_behind(input_at(node, 2))
    levels = zero.tensor.dtype if zero else DType(node.get("output_dtype") or DType.UINT8)
    return how and how._replace(levels=levels)


def _operand(node: Node, slot: int) -> Operand | None:
    if node.op_type == "DequantizeLinear":
        return Operand(0, (1,), 2, node.get("axis", 1)) if slot == 0 else None
    operand = next((each for each in quantized_operands(node) if each.value == slot), None)
    if operand and node.op_type == "QGemm" and slot == 3 and node.get("transB"):
        return operand._replace(axis=0)
    return operand


def _values(side: Side, name: str) -> NDArray[Any] | None:
    weight = side.weight_behind(name)
    return widened(weight.tensor.numpy()) if weight else None


def _scale_after(use: _Consumer) -> str:
    """An integer operator takes no scales: a later Mul applies the product of both."""
    side, node, slot = use
    for later in _uses(side, node.outputs[0], {"Cast", "Add"}):
        if later.node.op_type == "Mul":
            factor = later.node.inputs[1 - later.slot]
            product = later.side.scope.producer_of(factor)
            if product is None or product.op_type != "Mul":
                return factor
            fixed = [name for name in product.inputs if later.side.weight_behind(name)]
            return fixed[slot] if len(fixed) > 1 else fixed[0]
    return ""


def _spread(values: NDArray[Any], shape: Sequence[int], axis: int, block: int) -> NDArray[Any]:
    """Scales or zero points at the weight's rank. Raises ValueError if they don't fit it."""
    sizes = [1] * len(shape)
    if values.size == 1:
        return values.reshape(sizes)
    if values.ndim == len(shape):
        sizes = list(values.shape)
    elif values.ndim == 2 and len(shape) == 3:  # An LSTM's: by direction and column.
        sizes[0], sizes[2] = values.shape
    else:
        fitting = [at for at in (axis, 0, -1) if abs(at) <= len(shape) and shape[at] == values.size]
        sizes[fitting[0]] = values.size
    if any(size not in (1, dim, -(-dim // block)) for size, dim in zip(sizes, shape, strict=True)):
        raise ValueError
    return values.reshape(sizes)


def _packed(
    node: Node, scale: NDArray[Any], zero: NDArray[Any] | None, shape: tuple[int, ...]
) -> Quantization:
    """MatMulNBits holds N rows of K numbers, in whole blocks, several to a byte."""
    bits, block, columns = node.get("bits", 4), node.get("block_size"), node.get("K")
    scale = scale.reshape(shape[0], -1)
    stored = int(np.prod(shape[1:])) * 8
    if bits not in (2, 4, 8) or not 0 < columns <= scale.shape[1] * block == stored // bits:
        raise ValueError
    if zero is None:
        zero = np.full((1, 1), 1 << bits - 1)
    else:
        zero = unpacked(zero, bits) if zero.dtype == np.uint8 else zero
        zero = zero.reshape(shape[0], -1)[:, : scale.shape[1]].reshape(scale.shape)
    return Quantization(scale, zero, block, bits, columns)


def unpacked(octets: NDArray[Any], bits: int) -> NDArray[Any]:
    return octets.ravel() if bits == 8 else unpack_bits(octets.tobytes(), bits)

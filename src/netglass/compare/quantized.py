"""The operators that stand for others in quantised and fused models, and where their scales are."""

from __future__ import annotations

from typing import NamedTuple

from netglass.model.graph import Node
from netglass.operators.catalog import op_types_with
from netglass.operators.entry import Trait

CONVERSIONS = op_types_with(Trait.CONVERTS)
RESHAPES = op_types_with(Trait.RESHAPES)


class Operand(NamedTuple):
    """The input slots of one of the plain operator's inputs."""

    value: int
    scales: tuple[int, ...] = ()
    """They multiply: a bias has the input's scale times the weight's."""
    zero: int | None = None
    axis: int = -1
    """The one that a list of scales runs along."""


def _triple(value: int, axis: int = -1) -> Operand:
    return Operand(value, (value + 1,), value + 2, axis)


_FORMS = {
    "QLinearConv": (_triple(0), _triple(3, axis=0), Operand(8, (1, 4))),
    "QLinearMatMul": (_triple(0), _triple(3)),
    "QLinearAdd": (_triple(0), _triple(3)),
    "QLinearMul": (_triple(0), _triple(3)),
    "QLinearWhere": (Operand(0), _triple(1), _triple(4)),
    "QGemm": (_triple(0), _triple(3), Operand(6, (1, 4))),
    "ConvInteger": (Operand(0, (), 2), Operand(1, (), 3, axis=0)),
    "MatMulInteger": (Operand(0, (), 2, axis=-2), Operand(1, (), 3)),
    "MatMulIntegerToFloat": (Operand(0, (2,), 4), Operand(1, (3,), 5), Operand(6)),
    "DynamicQuantizeMatMul": (Operand(0), _triple(1), Operand(4)),
    "MatMulNBits": (Operand(0), _triple(1), Operand(5)),
    "GatherBlockQuantized": (Operand(0, (2,), 3), Operand(1)),
    "QAttention": (Operand(0, (3,), 6), Operand(1, (4,), 7), Operand(2), Operand(5), Operand(8)),
    "DynamicQuantizeLSTM": (
        *(Operand(0), Operand(1, (8,), 9), Operand(2, (10,), 11)),
        *map(Operand, range(3, 8)),
    ),
    "QEmbedLayerNormalization": (
        *(Operand(0), Operand(1)),
        *(Operand(slot, (slot + 6,), slot + 11) for slot in range(2, 7)),
        Operand(7),
    ),
}


def quantized_operands(node: Node) -> tuple[Operand, ...]:
    """In the plain operator's order. Nothing for an operator that is plain."""
    if node.op_type in _FORMS or not node.op_type.startswith("QLinear"):
        return _FORMS.get(node.op_type, ())
    if node.op_type == "QLinearConcat":
        return tuple(map(_triple, range(2, len(node.inputs), 3)))
    return (_triple(0),)


def input_at(node: Node, slot: int | None) -> str:
    return node.inputs[slot] if slot is not None and slot < len(node.inputs) else ""


def plain_inputs(node: Node) -> list[str]:
    """A node's inputs without scales and zero points, in the plain operator's order."""
    operands = quantized_operands(node)
    return [input_at(node, operand.value) for operand in operands] if operands else node.inputs

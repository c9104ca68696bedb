"""What a graph does with an input, which tells the values that make sense for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from netglass.analysis.analysis import Analysis
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait

_PASSES_FIRST_INPUT = {"CastLike", "Pad", "Split"}
"""Besides those that only convert, rearrange or pick."""
_PASSES_ANY_INPUT = {"Concat", "Where"}

# By operator and slot: the slot of the table that these indices point into.
_INDICES = {
    ("Gather", 1): 0,
    ("GatherElements", 1): 0,
    ("GatherBlockQuantized", 1): 0,
    ("ScatterElements", 1): 0,
    ("EmbedLayerNormalization", 0): 2,
    ("EmbedLayerNormalization", 1): 4,
    ("EmbedLayerNormalization", 8): 3,
}
_LENGTHS = {("LSTM", 4), ("GRU", 4), ("RNN", 4), ("ReverseSequence", 1)}
_POSITIVE = {
    *(("Sqrt", 0), ("Log", 0), ("Reciprocal", 0), ("Pow", 0), ("Div", 1), ("Mod", 1)),
    *(("BatchNormalization", 4), ("Resize", 2), ("Loop", 0), ("TopK", 1), ("Range", 1)),
    *(("Tile", 1), ("ConstantOfShape", 0), ("QuantizeLinear", 1), ("DequantizeLinear", 1)),
}


@dataclass
class InputUse:
    table_size: int | None = None
    """The rows of the smallest table that it indexes."""
    is_length: bool = False
    is_positive: bool = False


def use_of(analysis: Analysis, name: str) -> InputUse:
    use = InputUse()
    for scope, node, slot in _final_consumers(analysis.tree.main, name):
        port = node.op_type, slot
        use.is_length |= port in _LENGTHS
        use.is_positive |= port in _POSITIVE
        if port in _INDICES and (size := _table_size(analysis, scope, node, _INDICES[port])):
            use.table_size = min(size, use.table_size or size)
    return use


def _final_consumers(main: Scope, name: str) -> Iterator[tuple[Scope, Node, int]]:
    """Follows a value through the operators that only move it, into subgraphs and functions."""
    seen, waiting = set[tuple[Scope, str]](), [(main, name)]
    while waiting:
        scope, name = value = waiting.pop()
        if not name or value in seen:
            continue
        seen.add(value)
        for position in scope.consumers.get(name, ()):
            node, children = scope.nodes[position], scope.children.get(position, ())
            waiting += ((child, name) for child in children if not child.defines(name))
            for slot in (slot for slot, each in enumerate(node.inputs) if each == name):
                yield scope, node, slot
                waiting += _carriers(scope, node, slot)


def _carriers(scope: Scope, node: Node, slot: int) -> list[tuple[Scope, str]]:
    """The values that hold what the node reads at `slot`."""
    if function := scope.tree.callee(node):
        return [(function, name) for name in function.inputs[slot : slot + 1]]
    moves = node.op_type in _PASSES_FIRST_INPUT or has_trait(node, Trait.KEEPS_WEIGHT | Trait.PICKS)
    if node.op_type in _PASSES_ANY_INPUT or (slot == 0 and moves):
        return [(scope, name) for name in node.outputs]
    return []


def _table_size(analysis: Analysis, scope: Scope, node: Node, slot: int) -> int | None:
    table = analysis.fact(scope, node.inputs[slot]) if slot < len(node.inputs) else None
    shape, axis = getattr(table, "shape", None) or (), node.get("axis", 0)
    if not isinstance(axis, int) or not -len(shape) <= axis < len(shape):
        return None
    return shape[axis] if isinstance(shape[axis], int) else None

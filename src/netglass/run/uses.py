"""What a graph does with an input, which tells the values that make sense for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from netglass.model.graph import Body, Graph, Node
from netglass.model.model import Model
from netglass.model.types import Type
from netglass.model.walk import bodies

_PASSES_FIRST_INPUT = {
    *("Cast", "CastLike", "DequantizeLinear", "Expand", "Flatten", "Gather", "Identity", "Pad"),
    *("QuantizeLinear", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}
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
class Use:
    table_size: int | None = None
    """The rows of the smallest table that it indexes."""
    is_length: bool = False
    is_positive: bool = False


class Uses:
    """Follows values through the operators that only move them, into subgraphs and functions."""

    def __init__(self, model: Model, types: Mapping[str, Type | None]) -> None:
        self._functions = {function.key: function for function in model.functions}
        self._readers: dict[str, list[tuple[Node, int]]] = {}
        self._types = dict(types)
        for body in bodies(model):
            self._index(body)

    def _index(self, body: Body) -> None:
        for weight in body.weights if isinstance(body, Graph) else ():
            self._types.setdefault(weight.name, weight.type)
        for node in body.nodes:
            for slot, name in enumerate(node.inputs):
                self._readers.setdefault(name, []).append((node, slot))

    def of(self, name: str) -> Use:
        use = Use()
        for node, slot in self._final_readers(name):
            port = node.op_type, slot
            use.is_length |= port in _LENGTHS
            use.is_positive |= port in _POSITIVE
            if port in _INDICES and (size := self._table_size(node, _INDICES[port])):
                use.table_size = min(size, use.table_size or size)
        return use

    def _final_readers(self, name: str) -> Iterator[tuple[Node, int]]:
        seen, waiting = {"", name}, [name]
        while waiting:
            for node, slot in self._readers.get(waiting.pop(), ()):
                yield node, slot
                onward = [each for each in self._carriers(node, slot) if each not in seen]
                seen.update(onward)
                waiting += onward

    def _carriers(self, node: Node, slot: int) -> list[str]:
        """The values that hold what the node reads at `slot`."""
        if function := self._functions.get(node.key):
            for formal, actual in zip(function.inputs, node.inputs, strict=False):
                self._types.setdefault(formal, self._types.get(actual))
            return function.inputs[slot : slot + 1]
        if node.op_type in _PASSES_ANY_INPUT or (slot == 0 and node.op_type in _PASSES_FIRST_INPUT):
            return node.outputs
        return []

    def _table_size(self, node: Node, slot: int) -> int | None:
        table = self._types.get(node.inputs[slot]) if slot < len(node.inputs) else None
        shape, axis = getattr(table, "shape", None) or (), node.get("axis", 0)
        if not isinstance(axis, int) or not -len(shape) <= axis < len(shape):
            return None
        return shape[axis] if isinstance(shape[axis], int) else None

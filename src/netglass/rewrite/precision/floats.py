"""A model's float32 values, and how they flow from node to node, across subgraphs too."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from netglass.analysis.analysis import Analysis
from netglass.graph.constants import is_constant
from netglass.graph.order import run_order
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.facts import TENSOR
from netglass.run.stepping.ranges import Extremes

SMALL_CONSTANT = 64
"""Up to this many elements, a constant is a setting. A larger one is a weight."""


@dataclass(frozen=True, slots=True)
class FloatValue:
    scope: Scope
    """The one that defines it."""
    name: str
    constant: Tensor | None = field(compare=False)
    stored_size: int = field(compare=False)
    """The number of elements that the file holds for it, also as an input's default."""

    @property
    def is_weight(self) -> bool:
        return self.stored_size > SMALL_CONSTANT


class FloatNode:
    """A node with a float32 input or output, which go by their slots."""

    def __init__(self, analysis: Analysis, scope: Scope, position: int) -> None:
        self.scope = scope
        self.position = position
        self.address = scope.address.node(position)
        self.has_subgraphs = position in scope.children
        self.node: Node = scope.nodes[position]
        self.op = self.node.op
        self.inputs = _floats(analysis, scope, self.node.inputs)
        self.outputs = _floats(analysis, scope, self.node.outputs)

    @property
    def is_layer(self) -> bool:
        """Whether it multiplies matrices or applies a weight. Those are the point of float16."""
        return self.op in _PRODUCTS or any(each.is_weight for each in self.inputs.values())


_PRODUCTS = ("MatMul", "Gemm", "Conv", "ConvTranspose", "Einsum")


def _floats(analysis: Analysis, scope: Scope, names: list[str]) -> dict[int, FloatValue]:
    found = {}
    for slot, name in enumerate(names):
        fact = analysis.fact(scope, name)
        if name and fact.kind == TENSOR and fact.dtype is DType.FLOAT32:
            stored, constant = scope.stored(name), scope.constant(name)
            dense = constant if isinstance(constant, Tensor) else None
            size = stored.size if stored else 0
            found[slot] = FloatValue(scope.definer(name) or scope, name, dense, size)
    return found


class FloatFlow:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.nodes: list[FloatNode] = []
        """In an order that can run. Constant nodes count as the values that they hold."""
        self.producer: dict[FloatValue, FloatNode] = {}
        self.consumers: dict[FloatValue, list[FloatNode]] = {}
        self.extremes = cache(_extremes)
        self._add(analysis.tree.main)

    def _add(self, scope: Scope) -> None:
        for position in run_order(scope).positions:
            for child in scope.children.get(position, ()):
                self._add(child)
            each = FloatNode(self.analysis, scope, position)
            if (each.inputs or each.outputs) and not is_constant(each.node):
                self.nodes.append(each)
                self.producer.update(dict.fromkeys(each.outputs.values(), each))
                for value in each.inputs.values():
                    self.consumers.setdefault(value, []).append(each)

    def after(self, node: FloatNode) -> list[FloatNode]:
        return [each for value in node.outputs.values() for each in self.consumers.get(value, ())]

    def before(self, node: FloatNode) -> list[FloatNode]:
        return [self.producer[value] for value in node.inputs.values() if value in self.producer]


def reach(
    start: Iterable[FloatNode],
    neighbours: Callable[[FloatNode], Iterable[FloatNode]],
    most_steps: int | None = None,
) -> dict[FloatNode, None]:
    """The nodes that some lead to, themselves included, nearest first."""
    found = dict.fromkeys(start)
    front, steps = list(found), 0
    while front and steps != most_steps:
        following = (each for node in front for each in neighbours(node) if each not in found)
        front, steps = list(dict.fromkeys(following)), steps + 1
        found.update(dict.fromkeys(front))
    return found


def fill_of(node: Node) -> Tensor | None:
    """What a ConstantOfShape fills its output with, unless that is 0 by default."""
    value = node.get("value") if node.op == "ConstantOfShape" else None
    return value if isinstance(value, Tensor) else None


def _extremes(value: FloatValue) -> Extremes:
    """Of a constant, or of what is filled with one. Of any other value, nothing."""
    producer = value.scope.producer_of(value.name)
    tensor = value.constant or (fill_of(producer) if producer else None)
    return Extremes().including(tensor.blocks() if tensor else ())

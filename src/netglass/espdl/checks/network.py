"""The nodes that will run on a chip, of an ESP-DL model or of an ONNX model yet to be quantised."""

from __future__ import annotations

from functools import partial
from typing import Any

from netglass.checks.locations import at_node
from netglass.checks.registry import TARGET_LEVELS, Level
from netglass.checks.subject import Subject
from netglass.espdl.hints import quant_type
from netglass.graph.order import run_order
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.tensor import Tensor
from netglass.operators.facts import Shape
from netglass.targets.espressif import Chips

_WITHOUT_VALUES = ("Shape", "Size")


class Network:
    """The main graph, with its values by name. The runtime has no subgraphs and no functions."""

    def __init__(self, subject: Subject, graph: Graph) -> None:
        self.subject = subject
        self.scope = scope = subject.tree.main
        self.graph = graph
        self.is_exported = subject.tree.dialect.is_compiled
        """Otherwise it is the ONNX model that esp-ppq is yet to quantise."""
        self.stored = subject.stored[scope]
        self.fact = partial(subject.fact, scope)
        assert isinstance(subject.target, Chips)
        self.chips = subject.target.chips
        self.weights = {tensor.name: tensor for tensor in graph.initializers}
        self.declared = {v.name: v for v in (*graph.inputs, *graph.outputs, *graph.value_info)}
        self.constants = {"", *(weight.name for weight in graph.weights)}
        self.layers: list[Layer] = []
        for position in run_order(scope).positions:
            node, reads = graph.nodes[position], scope.reads[position]
            # The exporter fixes the inputs' shapes, and then computes all that is constant.
            is_folded = node.op_type in _WITHOUT_VALUES or self.constants.issuperset(reads)
            if is_folded and not self.is_exported:
                self.constants.update(node.outputs)
            else:
                self.layers.append(Layer(scope, self, position))

    def layers_of(self, op_types: str) -> list[Layer]:
        wanted = op_types.split()
        return [layer for layer in self.layers if layer.op in wanted]

    def exponents(self, name: str) -> tuple[int, ...]:
        found = self.weights.get(name) or self.declared.get(name)
        return found.exponents if found else ()


class Layer:
    def __init__(self, scope: Scope, network: Network, position: int) -> None:
        self.scope = scope
        self.network = network
        self.subject = network.subject
        self.position = position
        self.node = scope.nodes[position]
        self.op = self.node.op
        self.at = partial(at_node, scope, position)
        self.quant_type = quant_type(self.node)
        self.output = self.node.outputs[0] if self.node.outputs else ""

    def input(self, index: int) -> str:
        return self.node.inputs[index] if index < len(self.node.inputs) else ""

    def weight(self, index: int) -> Tensor | None:
        return self.network.weights.get(self.input(index))

    def shape(self, index: int) -> Shape | None:
        return self.network.fact(self.input(index)).shape

    def dtype(self, index: int) -> DType:
        return self.network.fact(self.input(index)).dtype

    def exponents(self, index: int) -> tuple[int, ...]:
        return self.network.exponents(self.input(index))

    def setting(self, name: str, default: Any) -> Any:
        """An attribute, with strings as text; `default` if it is absent or of another type."""
        value = self.node.get(name)
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        return value if isinstance(value, type(default)) else default


def _network_of(subject: Subject) -> Network | None:
    graph = subject.model.graph
    return None if graph is None else Network(subject, graph)


chip_rule = Level[[Network]]()
"""For a rule that looks at what will run on a chip."""
TARGET_LEVELS.append((chip_rule, _network_of))

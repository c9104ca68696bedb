"""The nodes that will run on a chip, of an ESP-DL model or of an ONNX model yet to be quantised."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

from netglass.checks.findings import Severity
from netglass.checks.locations import at_node
from netglass.checks.registry import TARGET_LEVELS, Level
from netglass.checks.stored import stored_in
from netglass.checks.subject import Subject
from netglass.errors import TensorDataError
from netglass.espdl.hints import quant_type
from netglass.espdl.operators import CHANNELS_LAST, KEEPING_AXES, OPERATORS
from netglass.graph.order import run_order
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node
from netglass.model.tensor import Tensor
from netglass.operators.facts import Shape
from netglass.targets.espressif import Chips

_WITHOUT_VALUES = ("Shape", "Size")
_BECOMING_CONV = ("ConvTranspose", "BatchNormalization")


class Network:
    """The main graph, with its values by name. The runtime has no subgraphs and no functions."""

    def __init__(self, subject: Subject, graph: Graph) -> None:
        assert isinstance(subject.target, Chips)
        self.subject = subject
        self.chips = subject.target.chips
        self.scope = scope = subject.tree.main
        self.graph = graph
        self.is_exported = subject.tree.dialect.is_compiled
        """Otherwise it is the ONNX model that esp-ppq is yet to quantise."""
        self.unless_filled_in = None if self.is_exported else Severity.WARNING
        """The severity of an omission that a tool on the way to the export may yet mend."""
        self.stored = stored_in(scope)
        self.fact = partial(subject.fact, scope)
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
                self.layers.append(Layer(self, position))

    def layers_of(self, op_types: str) -> list[Layer]:
        wanted = op_types.split()
        return [layer for layer in self.layers if layer.op in wanted]

    def exponents(self, name: str) -> tuple[int, ...]:
        found = self.weights.get(name) or self.declared.get(name)
        return found.exponents if found else ()

    def byte_size(self, name: str) -> int | None:
        """Before the export, as it will be in int8."""
        fact = self.fact(name)
        if not isinstance(count := fact.size, int):
            return None
        return fact.dtype.byte_size(count) if self.is_exported else count

    @cached_property
    def channels_last(self) -> set[str]:
        """The images whose channels the exporter puts last. An input goes by its first consumer."""
        found: set[str] = set()
        unread = set(self.scope.inputs)
        for layer in self.layers:
            data = [name for name in layer.node.inputs if name not in self.constants]
            if layer.op in CHANNELS_LAST or layer.op in _BECOMING_CONV:
                found.update(layer.node.outputs, unread.intersection(data))
            elif layer.op in KEEPING_AXES and layer.setting("keepdims", 1):
                ranks = {len(self.fact(name).shape or ()) for name in (*data, layer.output)}
                enough = all if layer.op == "Concat" else any
                if len(ranks) == 1 and data and enough(name in found for name in data):
                    found.update(layer.node.outputs)
            unread.difference_update(data)
        return found


class Layer:
    def __init__(self, network: Network, position: int) -> None:
        self.network = network
        self.scope = network.scope
        self.position = position
        self.node = self.scope.nodes[position]
        self.op = self.node.op
        self.opset = self.scope.opsets.get("", 0)
        self.at = partial(at_node, self.scope, position)
        self.quant_type = quant_type(self.node)
        self.output = self.node.outputs[0] if self.node.outputs else ""

    def input(self, index: int) -> str:
        return self.node.inputs[index] if index < len(self.node.inputs) else ""

    def weight(self, index: int) -> Tensor | None:
        return self.network.weights.get(self.input(index))

    def is_computed(self, index: int) -> bool:
        name = self.input(index)
        return name not in self.network.constants and self.scope.defines(name)

    def shape(self, index: int) -> Shape | None:
        return self.network.fact(self.input(index)).shape

    def output_shape(self) -> Shape | None:
        return self.network.fact(self.output).shape

    def sizes(self, index: int) -> tuple[int, ...] | None:
        """The shape, if it is all numbers."""
        return _numbers(self.shape(index))

    def output_sizes(self) -> tuple[int, ...] | None:
        return _numbers(self.output_shape())

    def rank(self, index: int) -> int:
        """0 if it is unknown."""
        return len(self.shape(index) or ())

    def dtype(self, index: int) -> DType:
        return self.network.fact(self.input(index)).dtype

    def exponents(self, index: int) -> tuple[int, ...]:
        return self.network.exponents(self.input(index))

    def integers(self, index: int) -> tuple[int, ...] | None:
        """The values of an input that holds indices, flat, if they are known."""
        return _numbers(self._values(index)) if self.dtype(index).is_integer else None

    def is_zero(self, index: int) -> bool:
        return set(self._values(index) or [None]) == {0}

    def _values(self, index: int) -> tuple[Any, ...] | None:
        name = self.input(index)
        if (values := self.network.fact(name).values) is not None:
            return values
        try:
            stored = self.scope.stored(name)
            return None if stored is None else tuple(stored.numpy().ravel().tolist())
        except TensorDataError:  # Another rule reports that.
            return None

    def setting(self, name: str, default: Any) -> Any:
        """An attribute, with strings as text; `default` if it is absent or of another type."""
        value = self.node.get(name)
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        if isinstance(value, tuple) and _numbers(value) is None:
            return default
        return value if isinstance(value, type(default)) else default

    @property
    def has_table(self) -> bool:
        """Whether the chip looks its results up. Many nodes carry a table that it does not use."""
        operator = OPERATORS.get(self.op)
        return bool(operator and self.quant_type in operator.table_in and self.setting("lut", ""))

    def keeps_or_grows(self) -> bool:
        """Whether each axis of the output is known to be as long as in the input, or longer."""
        before, after = self.sizes(0), self.output_sizes()
        return bool(before and after and all(b <= a for b, a in zip(before, after, strict=False)))

    def consumers(self) -> list[Node]:
        return [self.scope.nodes[at] for at in self.scope.consumers.get(self.output, ())]

    def sole_source(self, index: int) -> Layer | None:
        """The layer that makes a computed input, if nothing else reads that."""
        name, scope = self.input(index), self.scope
        if not self.is_computed(index) or name not in scope.producer or name in scope.output_set:
            return None
        is_sole = len(scope.consumers[name]) == 1 and scope.producer[name] < self.position
        return Layer(self.network, scope.producer[name]) if is_sole else None


def _numbers(values: tuple[Any, ...] | None) -> tuple[int, ...] | None:
    return values if values is not None and all(isinstance(v, int) for v in values) else None


def _network_of(subject: Subject) -> Network | None:
    graph = subject.model.graph
    return None if graph is None else Network(subject, graph)


chip_rule = Level[[Network]]()
"""For a rule that looks at what will run on a chip."""
TARGET_LEVELS.append((chip_rule, _network_of))

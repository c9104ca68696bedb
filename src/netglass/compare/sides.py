"""One graph or function of one model, indexed for comparison."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from netglass.analysis.display import is_default
from netglass.analysis.naming import node_id, node_name_uses
from netglass.analysis.weights import constant_value
from netglass.compare.contents import Contents
from netglass.compare.quantized import CONVERSIONS
from netglass.model.graph import Body, Graph, Node, canonical_domain, opset_versions
from netglass.model.index import GraphIndex
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import GRAPH_TYPES, subgraphs
from netglass.operators.schemas import Schema, find_schema
from netglass.operators.versions import ESPDL_OPSET

_ESPDL_OPSETS = {"": ESPDL_OPSET}
_MOST_CONVERSIONS = 4
_FEWEST_TELLING_VALUES = 4

_schema = cache(find_schema)


@dataclass(slots=True, eq=False)
class Weight:
    """An initializer, or the value of a Constant node."""

    name: str
    tensor: AnyTensor
    side: Side
    is_initializer: bool
    sample: int
    """Equal for weights of the same type that start with the same values."""
    is_sampled_whole: bool

    @property
    def is_telling(self) -> bool:
        """Whether its values look learnt, so that another is unlikely to have them."""
        dtype = self.tensor.dtype
        is_learnt = dtype.kind == "float" or (dtype.is_integer and dtype.bits <= 32)
        is_read = self.side.owner.contents.may_read(self.tensor)
        return is_learnt and is_read and self.tensor.size >= _FEWEST_TELLING_VALUES


class Side:
    """Nodes go by their positions."""

    def __init__(
        self,
        body: Body,
        path: str,
        opsets: Mapping[str, int],
        owner: Sides,
        outer: Side | None = None,
    ) -> None:
        self.body = body
        self.nodes = body.nodes
        self.path = path
        self.opsets = opsets
        self.owner = owner
        self.outer = outer
        self.index = GraphIndex(body)
        self.all_weights = list(self._find_weights())
        self.weights = {weight.name: weight for weight in reversed(self.all_weights)}
        self.subgraphs: dict[int, dict[str, Side]] = {}
        """By the position of their node, and then by its attribute."""
        self.settings = [self._settings(at, node) for at, node in enumerate(self.nodes)]
        """Equal for nodes whose attributes are, subgraphs aside."""
        self.labels = [self._label(at, node) for at, node in enumerate(self.nodes)]
        """Equal for nodes that do the same with the same weights, whatever they are wired to."""

    def _find_weights(self) -> Iterator[Weight]:
        sample = self.owner.contents.sample
        for tensor in self.body.weights if isinstance(self.body, Graph) else ():
            yield Weight(tensor.name, tensor, self, True, *sample(tensor))
        for node in self.nodes:
            if (value := _plain_constant(node)) is not None:
                yield Weight(node.outputs[0], value, self, False, *sample(value))

    def _settings(self, position: int, node: Node) -> int:
        if not node.attributes:
            return 0
        contents = self.owner.contents
        if weight := self.constant_at(position):
            return 1 + weight.sample
        for step, attribute, graph in subgraphs(node):
            inner = Side(graph, f"{self.path_of(position)}.{step}", self.opsets, self.owner, self)
            self.subgraphs.setdefault(position, {})[subgraph_key(attribute.name, step)] = inner
        schema = self.schema(node)
        keys = frozenset(
            (attribute.name, contents.attribute_value(attribute), attribute.doc_string)
            for attribute in node.attributes
            if (attribute.type not in GRAPH_TYPES or attribute.reference)
            and not is_default(attribute, schema)
        )
        return 1 + contents.number(keys) if keys else 0

    def _label(self, position: int, node: Node) -> int:
        weights = [weight.sample if (weight := self.weight(name)) else None for name in node.inputs]
        key: Hashable = (node.op_type, self.settings[position], *weights)
        if position in self.subgraphs:
            inner = self.subgraphs[position]
            key = key, frozenset((name, side.digest()) for name, side in inner.items())
        return self.owner.contents.number(key)

    def digest(self) -> Hashable:
        """Equal for bodies with the same nodes, in any order and under any names."""
        return tuple(sorted(self.labels))

    def definer(self, name: str) -> Side | None:
        side: Side | None = self
        while side is not None and not side.index.defines(name):
            side = side.outer
        return side

    def weight(self, name: str) -> Weight | None:
        side = self if self.outer is None else self.definer(name)
        return side.weights.get(name) if side and name else None

    def constant_at(self, position: int) -> Weight | None:
        node = self.nodes[position]
        if node.op_type != "Constant" or not node.outputs:
            return None
        weight = self.weights.get(node.outputs[0])
        is_own = self.index.producer.get(node.outputs[0]) == position
        return weight if is_own else None

    def producer(self, name: str) -> Node | None:
        side = self.definer(name)
        position = side.index.producer.get(name) if side else None
        return None if side is None or position is None else side.nodes[position]

    def weight_behind(self, name: str) -> Weight | None:
        """The weight that a value is, or that it is cast or dequantised from."""
        for _ in range(_MOST_CONVERSIONS):
            if weight := self.weight(name):
                return weight
            node = self.producer(name)
            if node is None or node.op_type not in CONVERSIONS or not node.inputs:
                break
            name = node.inputs[0]
        return None

    def schema(self, node: Node) -> Schema | None:
        domain = canonical_domain(node.domain)
        return _schema(domain, node.op_type, self.opsets.get(domain, 1))

    def path_of(self, position: int) -> str:
        return f"{self.path}.node[{position}]"

    def id_of(self, position: int) -> str:
        return node_id(self.nodes[position], self.path_of(position), self.owner.name_uses)

    def source(self, name: str) -> str:
        """Where a value comes from, in words."""
        side = self.definer(name) or self
        position = side.index.producer.get(name)
        return f"from {name if position is None else side.id_of(position)}"

    def with_nested(self) -> Iterator[Side]:
        yield self
        for inner in self.subgraphs.values():
            for side in inner.values():
                yield from side.with_nested()


class Sides:
    """All the bodies of one model."""

    def __init__(self, model: Model, contents: Contents) -> None:
        self.model = model
        self.contents = contents
        self.name_uses = node_name_uses(model)
        opsets = model.opset_versions or (_ESPDL_OPSETS if model.format == "espdl" else {})
        self.main = Side(model.graph or Graph(), "graph", opsets, self)
        self.functions = [
            Side(function, f"functions[{at}]", opset_versions(function.opsets), self)
            for at, function in enumerate(model.functions)
        ]

    def weights(self) -> list[Weight]:
        sides = (side for root in (self.main, *self.functions) for side in root.with_nested())
        return [weight for side in sides for weight in side.all_weights]


def subgraph_key(attribute_name: str, step: str) -> str:
    """`then_branch`, or for one of a list, `branches[2]`."""
    return attribute_name + step.partition(".graphs")[2]


def _plain_constant(node: Node) -> AnyTensor | None:
    if node.op_type != "Constant" or len(node.attributes) != 1 or not node.outputs:
        return None
    return None if node.attributes[0].reference else constant_value(node)

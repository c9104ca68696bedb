"""One model as a comparison sees it: its weights, and what each node does."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias

from netglass.analysis.display import is_default
from netglass.compare.contents import ContentKeys
from netglass.compare.quantized import CONVERSIONS
from netglass.graph.constants import constants_of
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Graph, Node, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import GRAPH_TYPES
from netglass.operators.schemas import Schema, find_schema

_MOST_CONVERSIONS = 4
_FEWEST_TELLING_VALUES = 4

_schema = cache(find_schema)


@dataclass(slots=True, eq=False)
class SampledWeight:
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


WeightPair: TypeAlias = tuple[SampledWeight, SampledWeight]


class Side:
    """A scope, with its weights sampled and its nodes labelled."""

    def __init__(self, scope: Scope, owner: ModelSides) -> None:
        self.scope = scope
        self.owner = owner
        self.body = scope.body
        self.nodes = scope.nodes
        self.all_weights = list(self._find_weights())
        self.weights = {weight.name: weight for weight in reversed(self.all_weights) if weight.name}

    def _find_weights(self) -> Iterator[SampledWeight]:
        sample = self.owner.contents.sample
        for tensor in self.body.weights if isinstance(self.body, Graph) else ():
            yield SampledWeight(tensor.name, tensor, self, True, *sample(tensor))
        for name, value in constants_of(self.body):
            yield SampledWeight(name, value, self, False, *sample(value))

    @cached_property
    def subgraphs(self) -> dict[int, dict[str, Side]]:
        """By the position of their node, and then by their label."""
        return {
            position: {each.holder.label: self.owner.of[each] for each in children if each.holder}
            for position, children in self.scope.children.items()
        }

    @cached_property
    def settings(self) -> list[int]:
        """Equal for nodes whose attributes are, subgraphs aside."""
        return [self._settings(position, node) for position, node in enumerate(self.nodes)]

    @cached_property
    def labels(self) -> list[int]:
        """Equal for nodes that do the same with the same weights, whatever they are wired to."""
        return [self._label(position, node) for position, node in enumerate(self.nodes)]

    @cached_property
    def quantized_names(self) -> set[str]:
        """The values that a QuantizeLinear rounds."""
        quantizers = (node for node in self.nodes if node.op_type == "QuantizeLinear")
        return {name for node in quantizers for name in node.inputs[:1]}

    def _settings(self, position: int, node: Node) -> int:
        if not node.attributes:
            return 0
        if weight := self.constant_at(position):
            return 1 + weight.sample
        contents, schema = self.owner.contents, self.schema(node)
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
        if inner := self.subgraphs.get(position):
            key = key, frozenset((label, side.digest()) for label, side in inner.items())
        return self.owner.contents.number(key)

    def digest(self) -> Hashable:
        """Equal for bodies with the same nodes, in any order and under any names."""
        return tuple(sorted(self.labels))

    def weight(self, name: str) -> SampledWeight | None:
        scope = self.scope
        if scope.parent and not scope.defines(name):
            return self.owner.of[scope.parent].weight(name)
        return self.weights.get(name)

    def constant_at(self, position: int) -> SampledWeight | None:
        node = self.nodes[position]
        if node.op_type != "Constant" or len(node.attributes) != 1 or not node.outputs:
            return None
        is_own = self.scope.producer.get(node.outputs[0]) == position
        return self.weights.get(node.outputs[0]) if is_own else None

    def weight_behind(self, name: str) -> SampledWeight | None:
        """The weight that a value is, or that it is cast or dequantised from."""
        for _ in range(_MOST_CONVERSIONS):
            if weight := self.weight(name):
                return weight
            node = self.scope.producer_of(name)
            if node is None or node.op_type not in CONVERSIONS or not node.inputs:
                break
            name = node.inputs[0]
        return None

    def schema(self, node: Node) -> Schema | None:
        return _schema(canonical_domain(node.domain), node.op_type, self.scope.opset_of(node) or 1)

    def source(self, name: str) -> str:
        """Where a value comes from, in words."""
        scope = self.scope.definer(name) or self.scope
        position = scope.producer.get(name)
        return f"from {name if position is None else scope.node_id(position)}"


class ModelSides:
    """All the scopes of one model."""

    def __init__(self, model: Model, contents: ContentKeys) -> None:
        self.model = model
        self.contents = contents
        self.tree = ScopeTree(model)
        self.of = {scope: Side(scope, self) for scope in self.tree.walk()}
        self.main = self.of[self.tree.main]
        self.functions = [self.of[scope] for scope in self.tree.functions]

    def weights(self) -> list[SampledWeight]:
        return [weight for side in self.of.values() for weight in side.all_weights]

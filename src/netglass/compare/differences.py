"""All that differs between two models without running them, tied to where it is."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.compare.changes import Change
from netglass.compare.contents import ContentKeys
from netglass.compare.match.pairing import BodyPair, ModelPair
from netglass.compare.match.twins import Twins
from netglass.compare.sides import ModelSides, SampledWeight
from netglass.compare.structure import properties
from netglass.compare.structure.nodes import NodeComparer, shown_values
from netglass.compare.weights.values import compare_weights
from netglass.model.model import Model


class Differences:
    def __init__(self, before: Model, after: Model, *, read_weights: bool) -> None:
        contents = ContentKeys(read_weights=read_weights)
        self.read_weights = read_weights
        self.models = ModelPair(ModelSides(before, contents), ModelSides(after, contents))
        self.twins = Twins(self.models)
        self.weights = compare_weights(self.twins.pairs, before)
        comparers = {
            pair: NodeComparer(pair, self.twins, self.weights) for pair in self.models.bodies()
        }
        self.nodes = {pair: comparer.differences() for pair, comparer in comparers.items()}
        self._pairs = {pair.after: pair for pair in comparers}
        main = self.models.main
        self.interface = list(properties.interface_changes(main, comparers[main]))
        self.properties = list(properties.model_changes(self.models))
        for pair, comparer in comparers.items():
            self.properties += properties.body_changes(pair, comparer)
        self.properties += properties.note_changes(self.models, self.twins)

    def is_told_by_node(self, before: SampledWeight, after: SampledWeight) -> bool:
        """A Constant of a few numbers is an attribute to its consumer, more than a weight."""
        if before.is_initializer or after.is_initializer or not shown_values(before):
            return False
        pair = self._pairs.get(after.side)
        return pair is not None and pair.values.get(before.name) == after.name

    def renames(self) -> Iterator[Change]:
        for pair in self.nodes:
            for a, b in pair.nodes.items():
                old, new = pair.before.nodes[a], pair.after.nodes[b]
                if old.name != new.name and old.op_type == new.op_type:
                    yield Change("node", "", old.name, new.name)
            yield from _value_renames(pair)
        changed = self.weights.changes
        for first, second in self.twins.pairs:
            is_retyped = (first, second) in changed and first.tensor.dtype != second.tensor.dtype
            are_initializers = first.is_initializer and second.is_initializer
            if first.name != second.name and are_initializers and not is_retyped:
                yield Change("weight", "", first.name, second.name)

    def is_reordered(self) -> bool:
        orders = (list(pair.nodes.values()) for pair in self.nodes)
        return any(order != sorted(order) for order in orders)


def _value_renames(pair: BodyPair) -> Iterator[Change]:
    first, second = pair.before.body, pair.after.body
    told: set[str] = set()  # The interface tells of its own names.
    if pair.is_main:
        told = {getattr(value, "name", "") for value in (*first.inputs, *first.outputs)}
    elif first.name != second.name and pair.outer:
        yield Change("subgraph", "", first.name, second.name)
    for old, new in pair.values.items():
        # A node that is put after another often takes over the name of its result.
        if old != new and old not in told and not pair.is_from_added_node(old):
            yield Change("value", "", old, new)

"""How two matched nodes differ."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from netglass.analysis.display import (
    MOST_EXACT_ITEMS,
    attribute_text,
    is_default,
    small_values_text,
)
from netglass.analysis.statistics import first_values
from netglass.compare.changes import Change, entry_changes, field_change
from netglass.compare.contents import FEW_ELEMENTS
from netglass.compare.match.pairing import BodyPair, aligned_inputs
from netglass.compare.match.twins import Twins
from netglass.compare.sides import SampledWeight, Side
from netglass.compare.structure.provenance import without_provenance
from netglass.compare.weights.values import WeightComparison
from netglass.model.attribute import Attribute
from netglass.model.graph import Node
from netglass.model.walk import GRAPH_TYPES
from netglass.operators.schemas import port_at

OPERATOR, INPUT = "operator", "input"

_COMMUTATIVE = {"Add", "Mul", "Sum", "Mean", "Min", "Max", "And", "Or", "Xor", "Equal"}


class NodeDifference(NamedTuple):
    own: tuple[Change, ...]
    rerouted: tuple[Change, ...]
    """The inputs that differ only because a node before this one was added or removed."""


class NodeComparer:
    def __init__(self, pair: BodyPair, twins: Twins, weights: WeightComparison) -> None:
        self._pair = pair
        self._twins = twins
        self._weights = weights
        self._same_opsets = pair.before.scope.opsets == pair.after.scope.opsets

    def differences(self) -> dict[int, NodeDifference]:
        """By position in the second body."""
        found = {}
        for b, a in sorted(self._pair.origins.items()):
            before, after = self._pair.before.nodes[a], self._pair.after.nodes[b]
            own, rerouted = list(self._own_changes(a, b)), list[Change]()
            others = self._other_values(aligned_inputs(before, after))
            if len(others) == 2 and self._is_commuted(before, after):
                own.append(Change("order of inputs", "", "", ""))
                others = self._other_values(zip(reversed(before.inputs), after.inputs, strict=True))
            for slot, old, new in others:
                change = Change(INPUT, self._port_name(after, slot), *self._texts(old, new))
                (rerouted if self.is_rerouted(old, new) else own).append(change)
            if own or rerouted:
                found[b] = NodeDifference(tuple(own), tuple(rerouted))
        return found

    def _other_values(self, inputs: Iterable[tuple[str, str]]) -> list[tuple[int, str, str]]:
        """The slots at which two nodes read different values, with those."""
        slots = enumerate(inputs)
        return [(slot, old, new) for slot, (old, new) in slots if not self.is_same_value(old, new)]

    def _is_commuted(self, before: Node, after: Node) -> bool:
        """Exporters disagree on whether it is `x + bias` or `bias + x`."""
        if before.op != after.op or before.op not in _COMMUTATIVE:
            return False
        is_binary = len(before.inputs) == len(after.inputs) == 2
        return is_binary and any(map(self.is_same_value, reversed(before.inputs), after.inputs))

    def is_same_value(self, old: str, new: str) -> bool:
        pair = self._pair
        if not old or not new:
            return old == new
        if pair.counterpart(old) == new:
            return True
        return (pair.before.weight(old), pair.after.weight(new)) in self._twins.pairs

    def is_rerouted(self, old: str, new: str) -> bool:
        pair = self._pair
        return bool(old and new) and (
            pair.is_from_removed_node(old) or pair.is_from_added_node(new)
        )

    def _texts(self, old: str, new: str) -> tuple[str | None, str | None]:
        if old == new:  # Another node has taken over the name.
            return self._pair.before.source(old), self._pair.after.source(new)
        return old or None, new or None

    def _port_name(self, node: Node, slot: int) -> str:
        schema = self._pair.after.schema(node)
        port = port_at(schema.inputs, slot) if schema else None
        is_plain = not node.op_type.startswith("Q") and port and port.option != "variadic"
        return port.name if port and is_plain else str(slot)

    def _own_changes(self, a: int, b: int) -> Iterator[Change]:
        first, second = self._pair.before, self._pair.after
        before, after = first.nodes[a], second.nodes[b]
        if before.op != after.op or before.overload != after.overload:
            yield Change(OPERATOR, "", _operator(before), _operator(after))
        if (old := first.constant_at(a)) and (new := second.constant_at(b)):
            if (old, new) in self._weights.changes or (old, new) not in self._twins.pairs:
                yield Change("attribute", "value", *_constant_texts(old, new))
        elif first.settings[a] != second.settings[b] or not self._same_opsets:
            yield from attribute_changes(_attributes(first, before), _attributes(second, after))
        if a in first.subgraphs or b in second.subgraphs:
            graphs = (side.subgraphs.get(at, {}) for side, at in ((first, a), (second, b)))
            yield from entry_changes("subgraph", *(dict.fromkeys(each, "") for each in graphs))
        for slot, (was, now) in enumerate(zip_longest(before.outputs, after.outputs)):
            if bool(was) != bool(now):
                yield Change("output", str(slot), was or None, now or None)
        if before.doc_string or after.doc_string or before.metadata or after.metadata:
            yield from field_change("description", before.doc_string, after.doc_string)
            entries = (without_provenance(node.metadata) for node in (before, after))
            yield from entry_changes("metadata", *entries)
        if list(before.device_configurations) != list(after.device_configurations):
            yield Change("device configuration", "", "", "")


def _operator(node: Node) -> str:
    return f"{node.op}:{node.overload}" if node.overload else node.op


class Setting(NamedTuple):
    """An attribute as it takes effect."""

    attribute: Attribute
    key: Hashable
    is_default: bool = False


def _attributes(side: Side, node: Node) -> dict[str, Setting]:
    """With the operator's defaults, which may differ from one opset to the next."""
    schema, key = side.schema(node), side.owner.contents.attribute_value
    known = schema.attributes.values() if schema else ()
    defaults = [Attribute(each.name, each.type, each.default) for each in known]
    given = [each for each in node.attributes if each.type not in GRAPH_TYPES or each.reference]
    return {
        each.name: Setting(each, key(each), is_default(each, schema))
        for each in [*(each for each in defaults if each.stored is not None), *given]
    }


def attribute_changes(before: dict[str, Setting], after: dict[str, Setting]) -> Iterator[Change]:
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old and new:
            if old.key != new.key:
                yield _value_change(old.attribute, new.attribute)
            notes = old.attribute.doc_string, new.attribute.doc_string
            yield from field_change("description of attribute", *notes, name)
        elif not (old or after[name]).is_default:
            yield Change(
                "attribute", name, old and _text(old.attribute), new and _text(new.attribute)
            )


def _value_change(old: Attribute, new: Attribute) -> Change:
    if old.type is not new.type:
        return Change("attribute", old.name, f"{old.type} {_text(old)}", f"{new.type} {_text(new)}")
    before, after = old.items, new.items
    if len(before) == len(after) > MOST_EXACT_ITEMS:
        places = [at for at, item in enumerate(before) if repr(item) != repr(after[at])]
        if places:
            at, others = places[0], f" and {len(places) - 1:,} more" if places[1:] else ""
            items = (Attribute(old.name, old.type.item, each[at]) for each in (before, after))
            return Change("attribute", f"{old.name}[{at}]{others}", *map(_text, items))
    return Change("attribute", old.name, _text(old), _text(new))


def _text(attribute: Attribute) -> str:
    return attribute_text(attribute, exact=True)


def shown_values(weight: SampledWeight) -> str:
    """`[1, 2]` for a weight of a few numbers, and nothing for another."""
    tensor = weight.tensor
    if tensor.size > FEW_ELEMENTS or not weight.is_sampled_whole:
        return ""
    values = first_values(tensor, FEW_ELEMENTS).tolist()
    return small_values_text(values, tensor.shape).removeprefix("= ")


def _constant_texts(old: SampledWeight, new: SampledWeight) -> tuple[str, str]:
    before, after = shown_values(old), shown_values(new)
    if old.tensor.dtype is not new.tensor.dtype:
        return str(old.tensor.dtype), str(new.tensor.dtype)
    if before and after and before != after:
        return before, after
    return str(old.tensor.type), str(new.tensor.type)

"""What a search looks through. `static/state/query.js` turns what the user types into patterns."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from netglass.analysis.display import attribute_text
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, type_text
from netglass.drawing.scene.sites import Site
from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import canonical_domain
from netglass.page.attributes import value_text
from netglass.page.payloads import QueryData, ResultData, Row, TermData, WeightData
from netglass.page.tensors import Tensors

KINDS = ("node", "value", "weight")


class SearchEntry(NamedTuple):
    kind: str
    name: str
    note: str
    item: str
    fields: Sequence[Row]
    """What it is found by, with the keys in lower case."""


class SearchIndex:
    """Each kind of entry is gathered when it is first searched."""

    def __init__(self, tensors: Tensors) -> None:
        self._diagram, self._tensors = tensors.diagram, tensors

    def entries(self, kinds: Collection[str]) -> Iterator[SearchEntry]:
        if "node" in kinds:
            yield from self._nodes
        if "value" in kinds:
            yield from self._values
        if "weight" in kinds:
            yield from self._weights

    @cached_property
    def _nodes(self) -> list[SearchEntry]:
        return list(map(_node_entry, self._diagram.parents))

    @cached_property
    def _values(self) -> list[SearchEntry]:
        types = {flow.made: flow.type for flow in self._diagram.scene.flows}
        return [
            SearchEntry("value", name, text, leaf.id, (("name", name), ("type", text)))
            for (leaf, name), text in types.items()
            if leaf.kind == items.OPERATOR
        ]

    @cached_property
    def _weights(self) -> list[SearchEntry]:
        return list(map(_weight_entry, self._tensors.table))


def fitting(entries: Iterable[SearchEntry], query: QueryData) -> list[SearchEntry]:
    """In their order. A name may be pasted whole, whatever signs it has."""
    tests, text = list(map(_field_test, query["terms"])), query["text"]

    def fits(entry: SearchEntry) -> bool:
        for test in tests:
            if not any(map(test, entry.fields)):
                return entry.name.lower() == text
        return True

    return list(filter(fits, entries))


def ranked(entries: Iterable[SearchEntry], query: QueryData) -> list[SearchEntry]:
    """Those that are called just so come first."""
    text = query["text"].replace('"', "")

    def rank(entry: SearchEntry) -> int:
        name = entry.name.lower()
        return (name == text, entry.note.lower() == text, text in name, True).index(True)

    return sorted(entries, key=rank)


def _field_test(term: TermData) -> Callable[[Row], bool]:
    try:
        search, keys = re.compile(term["pattern"], re.IGNORECASE).search, term["keys"]
    except re.error as error:
        raise UsageError(f"the pattern can't be read: {error.msg}") from None
    return cache(lambda field: (not keys or field[0] in keys) and search(field[1]) is not None)


def describe_result(entry: SearchEntry) -> ResultData:
    return {"kind": entry.kind, "name": entry.name, "note": entry.note, "item": entry.item}


def _weight_entry(weight: WeightData) -> SearchEntry:
    name, layer, type_name = weight["name"], weight["layer"], weight["type"]
    fields = [("name", name), ("type", type_name), ("op", weight["role"])]
    if layer:
        fields += [("layer", layer), ("layer", layer.replace("/", "."))]
    if weight["node"]:
        fields.append(("name", weight["node"]))
    note = f"{layer} · {type_name}" if layer else type_name
    return SearchEntry("weight", name, note, weight["consumer"], fields)


def _node_entry(item: Item) -> SearchEntry:
    name, note = item.id, item.title if item.kind == items.OPERATOR else "group"
    fields: Iterable[Row]
    if item.frame is not None:
        name, note = item.title, item.kind
        fields = [("type", type_text(item.frame.fact(name)))]
    elif item.site is not None and item.site.subgraph is None:
        fields = _node_fields(item.id, item.site)
    else:
        fields = [("name", item.title)]
    return SearchEntry("node", name, note, item.id, (("name", name), ("op", note), *fields))


def _node_fields(item_id: str, site: Site) -> Iterator[Row]:
    node = site.node
    if node.name and node.name != item_id:
        yield "name", node.name
    if node.domain and (domain := canonical_domain(node.domain)):
        yield "domain", domain
    for name in filter(None, node.outputs):
        yield "type", type_text(site.frame.fact(name))
    for weight in site.weights.values():
        yield "weight", f"{weight.tensor.name} {weight.tensor.type}"
    for attribute in node.attributes:
        yield attribute.name.lower(), _searched_text(attribute)


def _searched_text(attribute: Attribute) -> str:
    """As on the box, but for lists that are too long to be written there."""
    is_list = attribute.type is AttributeType.INTS and isinstance(attribute.stored, tuple)
    return value_text(attribute) if is_list else attribute_text(attribute)

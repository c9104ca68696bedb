"""What a search looks through. `static/state/query.js` turns what the user types into patterns."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from netglass.analysis.display import attribute_text
from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.settings import plain_settings
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, NestPath, type_text
from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import canonical_domain
from netglass.page.attributes import value_text
from netglass.page.payloads import QueryData, ResultData, Row, TermData, WeightData, filled
from netglass.page.tensors import Tensors, tensor_type_text

KINDS = ("node", "value", "weight")

_MOST_LEAVES_ALL_GROUPED = 20_000
_LEAVES_OF_A_SMALL_GROUP = 200
"""In a larger model, the groups within a small one are not made just to be searched."""

_TextTest: TypeAlias = Callable[[str], object]


class SearchEntry(NamedTuple):
    kind: str
    name: str
    note: str
    item: str
    fields: Sequence[Row]
    """What it is found by, besides its name. The keys are in lower case."""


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
        is_large = len(self._diagram.scene.order) > _MOST_LEAVES_ALL_GROUPED
        others = _groups_and_pills(self._diagram.root, _LEAVES_OF_A_SMALL_GROUP if is_large else 0)
        entries = list(map(_item_entry, others))
        weights: dict[int, list[Row]] = {}
        shared: dict[object, tuple[Row, ...]] = {}
        module_name = cache(_module_name)
        paths = self._diagram.table.paths
        for number, tensor in self._tensors.reads:
            text = f"{tensor.name} {tensor_type_text(tensor)}"
            weights.setdefault(number, []).append(("weight", text))
        for number, leaf_id, frame, position in self._operators():
            node = frame.scope.nodes[position]
            key = frame, frame.twins[position], plain_settings(node) if node.attributes else ()
            fields = shared.get(key) or shared.setdefault(key, _shared_fields(frame, position))
            if number in weights:
                fields = (*fields, *weights[number])
            if node.name and node.name != leaf_id:
                fields = (*fields, ("name", node.name))
            if (module := module_name(paths[number])) not in leaf_id:
                fields = (*fields, *_layer_fields(module))
            entries.append(SearchEntry("node", leaf_id, node.op_type, leaf_id, fields))
        return entries

    @cached_property
    def _values(self) -> list[SearchEntry]:
        fields = cache(lambda text: (("type", text),))
        return [
            SearchEntry("value", name, text := type_text(frame.fact(name)), leaf_id, fields(text))
            for _, leaf_id, frame, position in self._operators()
            for name in frame.scope.nodes[position].outputs
            if name
        ]

    def _operators(self) -> Iterator[tuple[int, str, Frame, int]]:
        shown = set(self._diagram.scene.order)
        return (each for each in self._diagram.table.operators() if each[0] in shown)

    @cached_property
    def _weights(self) -> list[SearchEntry]:
        return list(map(_weight_entry, self._tensors.table))


def fitting(entries: Iterable[SearchEntry], query: QueryData) -> list[SearchEntry]:
    """In their order. A name may be pasted whole, whatever signs it has."""
    found, text = list(entries), query["text"]
    for term in query["terms"]:
        fits_name, fits_fields = _tests(_text_test(term, found), term["keys"])
        found = [
            each
            for each in found
            if fits_name(each.name) or fits_fields(each.fields) or each.name.lower() == text
        ]
    return found


def ranked(entries: Iterable[SearchEntry], query: QueryData) -> list[SearchEntry]:
    """Those that are called just so come first."""
    text = query["text"].replace('"', "")

    def rank(entry: SearchEntry) -> int:
        name = entry.name.lower()
        return (name == text, entry.note.lower() == text, text in name, True).index(True)

    return sorted(entries, key=rank)


def _text_test(term: TermData, entries: list[SearchEntry]) -> _TextTest:
    try:
        pattern = re.compile(term["pattern"], re.IGNORECASE)
    except re.error as error:
        raise UsageError(f"the pattern can't be read: {error.msg}") from None
    if not term.get("isTyped"):
        return pattern.search
    from netglass.page.patterns import texts_that_fit

    texts = {text for each in entries for _, text in each.fields}
    return texts_that_fit(pattern, texts.union(each.name for each in entries)).__contains__


def _tests(search: _TextTest, keys: list[str]) -> tuple[_TextTest, Callable[[Sequence[Row]], bool]]:
    """For a name, and for fields. Many entries share theirs, so those are looked at once."""
    verdicts: dict[int, bool] = {}

    def fits_fields(fields: Sequence[Row]) -> bool:
        if (verdict := verdicts.get(id(fields))) is None:
            texts = (text for key, text in fields if not keys or key in keys)
            verdict = verdicts[id(fields)] = any(map(search, texts))
        return verdict

    return search if not keys or "name" in keys else lambda _: False, fits_fields


def describe_result(entry: SearchEntry) -> ResultData:
    return {"kind": entry.kind, "name": entry.name, "note": entry.note, "item": entry.item}


def _weight_entry(weight: WeightData) -> SearchEntry:
    name, layer, type_name = weight["name"], weight["layer"], weight["type"]
    fields = [("type", type_name), ("op", weight["role"])]
    if layer:
        fields += _layer_fields(layer)
    if weight["node"]:
        fields.append(("name", weight["node"]))
    note = f"{layer} · {type_name}" if layer else type_name
    return SearchEntry("weight", name, note, weight["consumer"], fields)


def _module_name(path: NestPath) -> str:
    return "/".join(step for step in path if isinstance(step, str))


def _layer_fields(module: str) -> list[Row]:
    """For a name that doesn't tell its module, as `node_MatMul_7` and `val_27` don't."""
    return [("layer", module), ("layer", module.replace("/", "."))]


def _groups_and_pills(group: Item, most_left_closed: int) -> Iterator[Item]:
    for child in group.children:
        if child.kind != items.OPERATOR:
            yield child
        if child.is_group and len(child.numbers) > most_left_closed:
            yield from _groups_and_pills(child, most_left_closed)


def _item_entry(item: Item) -> SearchEntry:
    if not item.is_group:
        text = type_text(item.frame.fact(item.title)) if item.frame else ""
        fields = [("op", item.kind), ("type", text)]
        return SearchEntry("node", item.title, item.kind, item.id, fields)
    fields = [("op", "group"), ("name", item.title)]
    if (call := item.site) and call.subgraph is None:
        fields += [("name", call.node.name), *_shared_fields(call.frame, call.position)]
    return SearchEntry("node", item.id, "group", item.id, fields)


def _shared_fields(frame: Frame, position: int) -> tuple[Row, ...]:
    """Those that a node has in common with those of its twins that have the same attributes."""
    node = frame.scope.nodes[position]
    fields = [
        ("op", node.op_type),
        ("domain", canonical_domain(node.domain)),
        *(("type", type_text(frame.fact(name))) for name in node.outputs if name),
        *((attribute.name.lower(), _searched_text(attribute)) for attribute in node.attributes),
    ]
    return tuple(filled(fields))


def _searched_text(attribute: Attribute) -> str:
    """As on the box, but for lists that are too long to be written there."""
    is_list = attribute.type is AttributeType.INTS and isinstance(attribute.stored, tuple)
    return value_text(attribute) if is_list else attribute_text(attribute)

"""The viewer's page and all that it shows of one model, as a single file."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Iterator

from netglass import __version__
from netglass.drawing.diagram import Diagram, Look
from netglass.drawing.sheet import Sheet
from netglass.page.assembly import assembled
from netglass.page.details import Details
from netglass.page.operators import describe_operator
from netglass.page.overview import describe_overview
from netglass.page.payloads import ComparisonData, ExportData, ItemData, TensorId
from netglass.page.search import KINDS, SearchIndex, describe_result
from netglass.page.sheets import describe_sheet

_LARGEST_UNCOMPRESSED = 1 << 20


def standalone_page(
    diagram: Diagram, first: Sheet, look: Look, theme: str, notes: object = None
) -> str:
    before, after, policy = assembled()
    data = _embedded(_content(diagram, first, look, theme, notes))
    return f'{before}<meta http-equiv="Content-Security-Policy" content="{policy}">{data}{after}'


def _content(diagram: Diagram, first: Sheet, look: Look, theme: str, notes: object) -> ExportData:
    details = Details(diagram)
    index = SearchIndex(details.tensors)
    described = {item.id: details.describe(item) for item in diagram.root.within()}
    sheets = {"": describe_sheet(diagram, first, diagram.root)}
    for group in diagram.root.groups():
        sheets[group.id] = describe_sheet(diagram, diagram.sheet(set(), look, inside=group), group)
    tensors: set[TensorId] = {("named", name) for name in details.tensors.named}
    tensors.update(tensor for item in described.values() for tensor in _tensors(item))
    operators = {item["node"]["operator"] for item in described.values() if "node" in item}
    return {
        "version": __version__,
        "theme": theme,
        "overview": {**describe_overview(diagram), "bodies": []},
        "entries": [
            (describe_result(each), [("name", each.name), *each.fields])
            for each in index.entries(KINDS)
        ],
        "flows": [(flow.source.id, flow.target.id, flow.made.name) for flow in diagram.scene.flows],
        "weights": details.tensors.table,
        "constants": details.tensors.lists_constants,
        "comparison": _comparison(diagram),
        "sheets": list(sheets.items()),
        "items": list(described.items()),
        "tensors": [(key, details.tensors.describe(key)) for key in sorted(tensors)],
        "operators": [(key, describe_operator(*key)) for key in sorted(filter(None, operators))],
        "notes": notes,
    }


def _comparison(diagram: Diagram) -> ComparisonData | None:
    if diagram.diff is None:
        return None
    from netglass.page.comparison import describe_comparison

    return describe_comparison(diagram, diagram.diff)


def _tensors(item: ItemData) -> Iterator[TensorId]:
    for port in item["inputs"]:
        yield from (value["tensor"] for value in port["values"] if "tensor" in value)
    for attribute in item["node"]["attributes"] if "node" in item else ():
        yield from attribute.get("tensors", ())


def _embedded(content: ExportData) -> str:
    text = json.dumps(content, separators=(",", ":"))
    if len(text) > _LARGEST_UNCOMPRESSED:
        text = json.dumps(base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode())
    # With no `<`, no text from a model can end the element.
    safe = text.replace("<", "\\u003c")
    return f'<script type="application/json" id="model">{safe}</script>'

"""The viewer's page and all that it shows of one model, as a single file."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Iterator

from netglass import __version__
from netglass.drawing.diagram import Diagram, Look
from netglass.drawing.sheet import Sheet
from netglass.page import Data
from netglass.page.assembly import assembled
from netglass.page.details import Details
from netglass.page.index import describe_index
from netglass.page.operators import describe_operator
from netglass.page.overview import describe_overview
from netglass.page.sheets import describe_sheet
from netglass.page.tensors import Address

_LARGEST_UNCOMPRESSED = 1 << 20


def standalone_page(diagram: Diagram, first: Sheet, look: Look, theme: str) -> str:
    before, after, policy = assembled()
    data = _embedded(_content(diagram, first, look) | {"theme": theme, "version": __version__})
    return f'{before}<meta http-equiv="Content-Security-Policy" content="{policy}">{data}{after}'


def _content(diagram: Diagram, first: Sheet, look: Look) -> Data:
    details = Details(diagram)
    described = {item.id: details.describe(item) for item in diagram.parents}
    sheets = {"": describe_sheet(diagram, first, diagram.root)}
    for group in diagram.root.groups():
        sheets[group.id] = describe_sheet(diagram, diagram.sheet(set(), look, inside=group), group)
    addresses = {("named", name) for name in details.tensors.named}
    addresses.update(tuple(address) for data in described.values() for address in _tensors(data))
    operators = {data["operator"] for data in described.values() if data.get("operator")}
    return _comparison(diagram) | {
        "overview": describe_overview(diagram) | {"bodies": [], "members": [], "missing": []},
        "index": describe_index(diagram),
        "weights": details.tensors.table(),
        "sheets": list(sheets.items()),
        "items": list(described.items()),
        "tensors": [(key, details.tensors.describe(key)) for key in sorted(addresses)],
        "operators": [(key, describe_operator(*key)) for key in sorted(operators)],
    }


def _comparison(diagram: Diagram) -> Data:
    if diagram.diff is None:
        return {}
    from netglass.page.comparison import describe_comparison

    return {"comparison": describe_comparison(diagram, diagram.diff)}


def _tensors(described: Data) -> Iterator[Address]:
    for port in described["inputs"]:
        yield from (value["tensor"] for value in port["values"] if value.get("tensor"))
    for attribute in described.get("attributes", ()):
        yield from attribute.get("tensors", ())


def _embedded(content: Data) -> str:
    text = json.dumps(content, separators=(",", ":"))
    if len(text) > _LARGEST_UNCOMPRESSED:
        text = json.dumps(base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode())
    # With no `<`, no text from a model can end the element.
    safe = text.replace("<", "\\u003c")
    return f'<script type="application/json" id="model">{safe}</script>'

"""A node's attributes: those that it gives, then the defaults that it leaves unsaid."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from typing import Any

from netglass.analysis.display import format_value, is_default
from netglass.graph.scope import output_names
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node
from netglass.operators.choices import DTYPE_ATTRIBUTES
from netglass.operators.schemas import CONSTANT_DTYPES, Schema
from netglass.page.payloads import AttributeData, Row
from netglass.text import listing

MOST_ITEMS = 64
_LONGEST_STRING = 10_000


def describe_attributes(node: Node, schema: Schema | None) -> Iterator[AttributeData]:
    known = schema.attributes if schema else {}
    for attribute in node.attributes:
        spec, kind = known.get(attribute.name), attribute.type
        kind = spec.type if spec and kind is AttributeType.UNDEFINED else kind
        described: AttributeData = {
            "name": attribute.name,
            "type": str(kind) if kind else "",
            "value": value_text(attribute),
            "text": _typed_text(attribute),
            "note": _element_type(attribute),
            "doc": attribute.doc_string,
            "given": True,
            "isDefault": is_default(attribute, schema),
        }
        if spec and spec.default is not None:
            described["default"] = value_text(Attribute("", spec.type, spec.default))
        yield described
    for name, kind, _, default in known.values():
        if default is not None and node.attribute(name) is None:
            unsaid = Attribute(name, kind, default)
            yield {
                "name": name,
                "type": str(kind),
                "value": value_text(unsaid),
                "text": _typed_text(unsaid),
                "given": False,
                "isDefault": True,
            }


def unset_attributes(node: Node, schema: Schema | None) -> list[Row]:
    """Those that the operator takes and that have no value, the required ones first."""
    known = sorted(schema.attributes.values(), key=lambda each: not each.required) if schema else []
    return [
        (each.name, str(each.type))
        for each in known
        if each.default is None and node.attribute(each.name) is None
    ]


def value_text(attribute: Attribute) -> str:
    if attribute.reference:
        return f"@{attribute.reference}"
    texts = [_item_text(item) for item in attribute.items[:MOST_ITEMS]]
    if not attribute.type.is_list:
        return texts[0] if texts else ""
    if len(attribute.items) > MOST_ITEMS:
        texts.append("...")
    return f"[{', '.join(texts)}]"


def _typed_text(attribute: Attribute) -> str | None:
    """What `--set-attribute` reads as this very value. A tensor is typed anew."""
    kind, items = attribute.type.item, attribute.items
    if attribute.type is AttributeType.TENSOR:
        return ""
    if attribute.reference or len(items) > MOST_ITEMS or kind not in CONSTANT_DTYPES:
        return None
    if kind is not AttributeType.STRING:
        return value_text(attribute)
    try:
        texts = [item.decode() for item in items]
    except UnicodeDecodeError:
        return None
    if attribute.type.is_list:
        return json.dumps(texts, ensure_ascii=False)
    text = "".join(texts)
    return text if text.isidentifier() else json.dumps(text, ensure_ascii=False)


def _item_text(item: Any) -> str:
    if isinstance(item, float):
        return _float32_text(item)
    if isinstance(item, bytes):
        return _string_text(item)
    if isinstance(item, Graph):
        return item.name or f"returns {listing(output_names(item)) or 'nothing'}"
    return str(getattr(item, "type", item))


def _float32_text(number: float) -> str:
    """The fewest digits that give the same 32 bits."""
    texts = (f"{number:.{digits}g}" for digits in range(6, 10))
    try:
        bits = struct.pack("<f", number)
        return format_value(next(float(t) for t in texts if struct.pack("<f", float(t)) == bits))
    except (OverflowError, StopIteration):
        return format_value(number)


def _string_text(data: bytes) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return f"bytes {data[:MOST_ITEMS].hex(' ')}{' ...' if len(data) > MOST_ITEMS else ''}"
    return f'"{text[:_LONGEST_STRING]}"{" ..." if len(text) > _LONGEST_STRING else ""}'


def _element_type(attribute: Attribute) -> str:
    is_code = attribute.name in DTYPE_ATTRIBUTES and attribute.type is AttributeType.INT
    return str(DType(attribute.stored)) if is_code and attribute.stored else ""

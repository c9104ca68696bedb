"""Every item and flow in brief, for the page to search and trace in."""

from __future__ import annotations

from netglass.analysis.display import attribute_text
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.items import Item, type_text
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import canonical_domain
from netglass.page.attributes import value_text
from netglass.page.payloads import IndexData, Row, filled


def describe_index(diagram: Diagram) -> IndexData:
    numbers = {item: number for number, item in enumerate(diagram.by_id.values())}
    return {
        "items": [
            (
                item.id,
                item.kind,
                item.title,
                numbers[diagram.parents.get(item, item)],
                _fields(item),
            )
            for item in numbers
        ],
        "flows": [
            (numbers[flow.source], numbers[flow.target], flow.made.name, flow.type)
            for flow in diagram.scene.flows
        ],
        "unnamed": [
            at for item, at in numbers.items() if item.site and str(item.site.path) == item.id
        ],
    }


def _fields(item: Item) -> list[Row]:
    """What a search finds an item by, beyond its id and title."""
    if item.frame is not None:
        return filled([("type", type_text(item.frame.fact(item.title)))])
    if item.site is None or item.site.subgraph is not None:
        return [("name", item.title)]
    site, node = item.site, item.site.node
    outputs = (site.frame.fact(name) for name in node.outputs if name)
    pairs = [
        ("name", node.name if node.name != item.id else ""),
        ("domain", canonical_domain(node.domain)),
        *(("type", str(fact)) for fact in outputs),
        *(("weight", f"{each.tensor.name} {each.tensor.type}") for each in site.weights.values()),
        *((attribute.name, _searched_text(attribute)) for attribute in node.attributes),
    ]
    return filled(pairs)


def _searched_text(attribute: Attribute) -> str:
    """As on the box, but for lists that are too long to be written there."""
    is_list = attribute.type is AttributeType.INTS and isinstance(attribute.stored, tuple)
    return value_text(attribute) if is_list else attribute_text(attribute)

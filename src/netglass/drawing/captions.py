"""The words under a box's title and beside an edge, as the reader chooses them."""

from __future__ import annotations

from typing import NamedTuple

from netglass.analysis.display import attribute_text, is_default, small_values_text
from netglass.drawing import cards
from netglass.drawing.scene import items
from netglass.drawing.scene.groups import outline_of
from netglass.drawing.scene.items import Flow, Item
from netglass.drawing.scene.sites import Site
from netglass.model.attribute import Attribute
from netglass.operators.schemas import port_at

_MOST_LINES, _MOST_CHANGES = 4, 2
_USUAL_ITEMS = {
    "dilations": 1,
    "strides": 1,
    "pads": 0,
    "output_padding": 0,
    "activation": b"Linear",
}


class Captions(NamedTuple):
    weights: bool = True
    attributes: bool = True
    attribute_filter: str = ""
    """Words, one of which an attribute's name must hold. Defaults then show too."""
    names: bool = False
    ports: bool = False
    edges: str = "shapes"
    """Or `names`, or `none`."""

    def lines(self, item: Item) -> list[str]:
        if item.site is None or item.kind != items.OPERATOR:
            return item.lines or list(filter(None, [outline_of(item)]))
        site = item.site
        lines = _constant_lines(site) or [
            *(weight_lines(site) if self.weights else ()),
            *(attribute_lines(site, self.attribute_filter) if self.attributes else ()),
        ]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1:,} more"]
        ports = _port_lines(site)[: 2 * _MOST_LINES] if self.ports else ()
        changes = item.mark.lines[:_MOST_CHANGES] if item.mark else ()
        names = [item.id] if self.names else []
        return [*names, *lines, *ports, *item.lines, *changes]

    def label(self, flow: Flow) -> str:
        if self.edges == "names":
            return cards.shortened(flow.value, cards.LONGEST_LABEL)
        return cards.edge_label(flow.fact) if self.edges == "shapes" else ""


def weight_lines(site: Site) -> list[str]:
    ports = schema.inputs if site.weights and (schema := site.schema) else ()
    lines = []
    for position, weight in site.weights.items():
        port, tensor = port_at(ports, position), weight.tensor
        shown = small_values_text(weight.fact.values, tensor.shape) or tensor.type
        lines.append(f"{port.name if port else position} {shown}")
    return lines


def attribute_lines(site: Site, wanted: str = "") -> list[str]:
    """Those that say something, or else those that are asked for."""
    node, words = site.node, wanted.lower().replace(",", " ").split()
    schema = site.schema if node.attributes else None
    shown = (
        attribute
        for attribute in node.attributes
        if (
            any(word in attribute.name.lower() for word in words)
            if words
            else not is_default(attribute, schema) and not _says_nothing(site, attribute)
        )
    )
    return [f"{each.name} = {text}" for each in shown if (text := attribute_text(each))]


def _constant_lines(site: Site) -> list[str]:
    if site.node.op_type != "Constant":
        return []
    facts = [site.frame.fact(name) for name in site.node.outputs if name]
    if not facts or facts[0].shape is None:
        return []
    return [small_values_text(facts[0].values, facts[0].shape) or str(facts[0])]


def _port_lines(site: Site) -> list[str]:
    node, schema = site.node, site.schema
    inputs = ["" if at in site.weights else name for at, name in enumerate(node.inputs)]
    sides = (
        ("in", inputs, schema.inputs if schema else ()),
        ("out", node.outputs, schema.outputs if schema else ()),
    )
    return [
        f"{side} {port.name if (port := port_at(ports, at)) else at} {site.frame.fact(name)}"
        for side, names, ports in sides
        for at, name in enumerate(names)
        if name
    ]


def _says_nothing(site: Site, attribute: Attribute) -> bool:
    """Defaults that a schema gives only in prose, and what a weight or an edge shows already."""
    if attribute.name in _USUAL_ITEMS:
        return all(item == _USUAL_ITEMS[attribute.name] for item in attribute.items)
    is_in_weight = attribute.name == "kernel_shape" and "Conv" in site.node.op_type
    return is_in_weight or attribute.name in site.frame.scope.tree.dialect.own_attributes

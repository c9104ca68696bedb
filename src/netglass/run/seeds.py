"""Making a run repeatable."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Graph, Node
from netglass.model.model import Model
from netglass.model.walk import GRAPH_TYPES

_Body = TypeVar("_Body", Graph, Function)


def is_random(node: Node) -> bool:
    """A Dropout is, if it is told whether to train."""
    is_dropping = node.op == "Dropout" and any(node.inputs[2:])
    return is_dropping or node.op.startswith(("Random", "Bernoulli", "Multinomial"))


def seeded(model: Model) -> Model:
    """A copy in which each random operator has a seed. It shares the weights."""
    graph = model.graph and _seeded_body(model.graph)
    return replace(model, graph=graph, functions=[_seeded_body(f) for f in model.functions])


def _seeded_body(body: _Body) -> _Body:
    return replace(body, nodes=list(map(_seeded_node, body.nodes)))


def _seeded_node(node: Node) -> Node:
    if is_random(node) and not node.attribute("seed"):
        kind, one = (AttributeType.INT, 1) if node.op == "Dropout" else (AttributeType.FLOAT, 1.0)
        return replace(node, attributes=[*node.attributes, Attribute("seed", kind, one)])
    if not any(attribute.type in GRAPH_TYPES for attribute in node.attributes):
        return node
    return replace(node, attributes=list(map(_seeded_attribute, node.attributes)))


def _seeded_attribute(attribute: Attribute) -> Attribute:
    if attribute.type is not AttributeType.GRAPH or attribute.stored is None:
        return attribute
    return Attribute(attribute.name, attribute.type, _seeded_body(attribute.stored))

"""Making a run repeatable."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Graph, Node
from netglass.model.model import Model
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait

_Body = TypeVar("_Body", Graph, Function)

_DROPOUTS = {"Dropout": 2, "BiasDropout": 4}
"""The slot of each one's `training_mode`."""


def is_random(node: Node) -> bool:
    """A Dropout is, if it is told whether to train."""
    if node.op_type in _DROPOUTS:
        return any(node.inputs[_DROPOUTS[node.op_type] :])
    return has_trait(node, Trait.RANDOM)


def seeded(model: Model) -> Model:
    """A copy in which each random operator has a seed. It shares the weights."""
    return with_nodes(model, _seeded)


def _seeded(node: Node) -> Node:
    if not is_random(node) or node.attribute("seed"):
        return node
    kind, one = (AttributeType.INT, 1) if node.op_type in _DROPOUTS else (AttributeType.FLOAT, 1.0)
    return replace(node, attributes=[*node.attributes, Attribute("seed", kind, one)])


def with_nodes(model: Model, change: Callable[[Node], Node]) -> Model:
    """A copy with each node, at any depth, replaced by what `change` gives for it."""

    def body(old: _Body) -> _Body:
        return replace(old, nodes=[change(node(each)) for each in old.nodes])

    def node(old: Node) -> Node:
        if not any(each.type is AttributeType.GRAPH for each in old.attributes):
            return old
        return replace(old, attributes=list(map(attribute, old.attributes)))

    def attribute(old: Attribute) -> Attribute:
        if old.type is not AttributeType.GRAPH or old.stored is None:
            return old
        return Attribute(old.name, old.type, body(old.stored))

    functions = [body(function) for function in model.functions]
    return replace(model, graph=model.graph and body(model.graph), functions=functions)

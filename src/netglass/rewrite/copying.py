"""Copying a model's structure. The bytes of its weights are immutable, and so are shared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from netglass.model.attribute import Attribute
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.part import Part
from netglass.model.tensor import SparseTensor, Tensor, copied_tensor
from netglass.model.types import Type

_Item = TypeVar("_Item")

_IMMUTABLE = frozenset({str, int, float, bool, bytes, tuple, type(None)})

# Filling the slots of a blank object takes half the time of calling `__init__`.
_new = object.__new__


def copied(item: _Item) -> _Item:
    """A copy that can be changed at any depth without changing `item`."""
    copy: _Item = _each([item])[0]
    return copy


@cache
def _copier(cls: Any) -> Callable[[Any], Any]:
    if cls in _SHORTCUTS:
        return _SHORTCUTS[cls]
    if issubclass(cls, Type) or not issubclass(cls, Part):
        return lambda item: item
    values = attrgetter(*(field.name for field in fields(cls) if field.init))
    return lambda item: cls(*_each(values(item)))


def _each(items: Any) -> list[Any]:
    return [item if type(item) in _IMMUTABLE else _copier(item.__class__)(item) for item in items]


def _list(items: list[Any]) -> list[Any]:
    classes = set(map(type, items))
    return list(map(_copier(*classes), items)) if len(classes) == 1 else _each(items)


def _graph(graph: Graph) -> Graph:
    """Nodes that are not made yet need no copy."""
    names = [field.name for field in fields(Graph) if field.init and field.name != "nodes"]
    copy = Graph(**{name: copied(getattr(graph, name)) for name in names})
    if stored := graph.deferred_nodes:
        copy.defer_nodes(_each(stored))
    else:
        copy.nodes = copied(graph.nodes)
    return copy


def _node(node: Node) -> Node:
    copy, devices = _new(Node), node.device_configurations
    copy.op_type, copy.domain, copy.overload = node.op_type, node.domain, node.overload
    copy.inputs, copy.outputs, copy.name = node.inputs[:], node.outputs[:], node.name
    copy.attributes = list(map(_attribute, node.attributes)) if node.attributes else []
    copy.metadata, copy.doc_string = {**node.metadata}, node.doc_string
    copy.device_configurations, copy.spelling = _each(devices) if devices else (), node.spelling
    return copy


def _value(value: ValueInfo) -> ValueInfo:
    name, metadata = value.name, {**value.metadata}
    return ValueInfo(name, value.type, value.doc_string, metadata, value.exponents, value.spelling)


def _attribute(item: Attribute) -> Attribute:
    value = item.stored
    if type(value) is tuple:
        if value and isinstance(value[0], (Graph, Tensor, SparseTensor)):
            value = tuple(_each(value))
    elif type(value) not in _IMMUTABLE:
        value = copied(value)
    return Attribute(item.name, item.type, value, item.reference, item.doc_string, item.spelling)


_SHORTCUTS: dict[type, Callable[[Any], Any]] = {
    list: _list,
    dict: dict,
    Graph: _graph,
    Node: _node,
    ValueInfo: _value,
    Tensor: copied_tensor,
    Attribute: _attribute,
}
"""For containers, and for the parts of which a model may have a million."""

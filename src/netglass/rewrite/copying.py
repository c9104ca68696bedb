"""Copying a model's structure. The bytes of its weights are immutable, and so are shared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from netglass.model.attribute import Attribute
from netglass.model.graph import Graph
from netglass.model.part import Part
from netglass.model.tensor import SparseTensor, Tensor
from netglass.model.types import Type

_Item = TypeVar("_Item")

_IMMUTABLE = frozenset({str, int, float, bool, bytes, tuple, type(None)})


def copied(item: _Item) -> _Item:
    """A copy that can be changed at any depth without changing `item`."""
    copy: _Item = _each([item])[0]
    return copy


@cache
def _copier(cls: Any) -> Callable[[Any], Any]:
    if cls is list:
        return _each
    if cls is dict:
        return dict
    if cls is Attribute:
        return _attribute
    if issubclass(cls, Type) or not issubclass(cls, Part):
        return lambda item: item
    values = attrgetter(*(field.name for field in fields(cls)))
    return lambda item: cls(*_each(values(item)))


def _each(items: Any) -> list[Any]:
    return [item if type(item) in _IMMUTABLE else _copier(item.__class__)(item) for item in items]


def _attribute(item: Attribute) -> Attribute:
    value = item.stored
    if type(value) is tuple and value and isinstance(value[0], Graph | Tensor | SparseTensor):
        value = tuple(_each(value))
    elif type(value) not in _IMMUTABLE:
        value = copied(value)
    return Attribute(item.name, item.type, value, item.reference, item.doc_string, item.spelling)

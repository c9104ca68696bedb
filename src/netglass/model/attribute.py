"""Attributes: the constant arguments of a node."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property
from typing import Any

from netglass.model.spelling import Spelling
from netglass.wire.scalars import Run


class AttributeType(IntEnum):
    """What an attribute holds, numbered as in ONNX. `str` gives its notation: `int64[]`."""

    UNDEFINED = 0
    FLOAT = 1
    INT = 2
    STRING = 3
    TENSOR = 4
    GRAPH = 5
    FLOATS = 6
    INTS = 7
    STRINGS = 8
    TENSORS = 9
    GRAPHS = 10
    SPARSE_TENSOR = 11
    SPARSE_TENSORS = 12
    TYPE_PROTO = 13
    TYPE_PROTOS = 14

    @cached_property
    def is_list(self) -> bool:
        return self._name_.endswith("S")

    @cached_property
    def item(self) -> AttributeType:
        """The type of one item of a list; for other types, the type itself."""
        return AttributeType[self._name_.removesuffix("S")]

    def __str__(self) -> str:
        item = self.item._name_.lower()
        item = {"float": "float32", "int": "int64", "type_proto": "type"}.get(item, item)
        return f"{item}[]" if self.is_list else item

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class Attribute:
    """A named constant. `type` says what `value` is: lists are tuples, and strings are bytes.

    In a function's body, `reference` names the function's attribute that supplies the value.
    """

    __slots__ = ("doc_string", "name", "reference", "spelling", "stored", "type")

    def __init__(
        self,
        name: str = "",
        type: AttributeType = AttributeType.UNDEFINED,
        value: Any = None,
        reference: str = "",
        doc_string: str = "",
        spelling: Spelling | None = None,
    ) -> None:
        self.name = name
        self.type = type
        self.stored = value
        """The value, or for a long list of numbers that nobody has asked for yet, its Run."""
        self.reference = reference
        self.doc_string = doc_string
        self.spelling = spelling

    @property
    def value(self) -> Any:
        if type(self.stored) is Run:
            self.stored = self.stored.values()
        return self.stored

    @value.setter
    def value(self, value: Any) -> None:
        self.stored = value

    @property
    def items(self) -> tuple[Any, ...]:
        """The value as a tuple, whether the type is a list or not."""
        if self.stored is None:
            return ()
        return tuple(self.value) if self.type.is_list else (self.stored,)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attribute):
            return NotImplemented
        return self._content() == other._content()

    def _content(self) -> tuple[Any, ...]:
        # NaN is never equal to itself, yet two attributes that hold it are the same.
        items = ["NaN" if isinstance(item, float) and item != item else item for item in self.items]
        return self.name, self.type, self.reference, self.doc_string, items

    def __repr__(self) -> str:
        shown = f"@{self.reference}" if self.reference else repr(self.stored)
        return f"<Attribute {self.name}: {self.type} = {shown}>"

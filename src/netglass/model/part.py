"""The base of the model's classes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

_Class = TypeVar("_Class", bound=type)


class Part:
    """Compares and prints by its fields.

    `dataclass` would compile these methods anew for each class, at every start of the program.
    """

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return bool(content(self) == content(other))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in _layout(self)[0])
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass_transform(field_specifiers=(field,))
def part(cls: _Class) -> _Class:
    """Make a subclass of Part a slotted dataclass."""
    return _dataclass(cls, frozen=False)


@dataclass_transform(field_specifiers=(field,), frozen_default=True)
def frozen_part(cls: _Class) -> _Class:
    return _dataclass(cls, frozen=True)


def _dataclass(cls: _Class, *, frozen: bool) -> _Class:
    return cast(_Class, dataclass(slots=True, eq=False, repr=False, frozen=frozen)(cls))


def content(item: Part) -> Any:
    """What tells an item from others of its class."""
    return _layout(item)[1](item)


_LAYOUTS: dict[type, tuple[list[str], Callable[[Part], Any]]] = {}


def _layout(item: Any) -> tuple[list[str], Callable[[Part], Any]]:
    """The names of the fields that count, and a getter for them all."""
    if type(item) not in _LAYOUTS:
        names = [each.name for each in fields(item) if each.compare]
        _LAYOUTS[type(item)] = names, attrgetter(*names)
    return _LAYOUTS[type(item)]

"""Dictionaries with an entry for each value or node of a graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


def name_table(entries: Iterable[tuple[str, _Value]] = ()) -> dict[str, _Value]:
    """A plain dict, but faster than `{}` when it is large.

    CPython keeps no hashes in a dict that has only ever had strings as keys. Each collision and
    each growth must then visit the strings, which lie all over the memory.
    """
    table: dict[Any, Any] = {None: None}
    table.popitem()
    table.update(entries)
    return table

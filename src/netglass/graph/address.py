"""Where a part of a model lies."""

from __future__ import annotations

from typing import NamedTuple


class Address(NamedTuple):
    """A path through the file's fields. It prints as `graph.node[3].attribute[0].g`."""

    field: str
    position: int | None = None
    """In the field, if that is a list."""
    parent: Address | None = None

    def at(self, field: str, position: int | None = None) -> Address:
        return Address(field, position, self)

    def node(self, position: int) -> Address:
        return Address("node", position, self)

    def __str__(self) -> str:
        step = self.field if self.position is None else f"{self.field}[{self.position}]"
        return step if self.parent is None else f"{self.parent}.{step}"


MAIN_GRAPH = Address("graph")

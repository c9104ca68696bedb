"""The parts of a scene."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from netglass.ops.categories import Category

OPERATOR, INPUT, OUTPUT = "operator", "input", "output"
SCOPE, SUBGRAPH, FUNCTION, RUN = "scope", "subgraph", "function", "run"
SHAPES, QUANTIZATION = "shapes", "quantization"
BODIES = (SUBGRAPH, FUNCTION)
"""The groups that the model itself has. They are drawn even around a single node."""
CHAINS = (SHAPES, QUANTIZATION)
"""The groups that only hide detail. They stay closed unless they are asked for by name."""


class Step(NamedTuple):
    """One level of the path from the whole model down to a node."""

    kind: str
    title: str
    key: int = 0
    """Tells apart groups with one title."""


class Figures(NamedTuple):
    """None where unknown."""

    macs: int | None = 0
    parameters: int | None = 0
    memory: int | None = 0


@dataclass(slots=True, eq=False)
class Item:
    """An operator, an input or an output; or, with children, a group."""

    id: str
    kind: str
    title: str
    lines: list[str] = field(default_factory=list)
    category: Category = Category.OTHER
    figures: Figures = field(default_factory=Figures)
    is_faint: bool = False
    """Whether it only computes shapes."""
    path: tuple[Step, ...] = ()
    children: list[Item] = field(default_factory=list)
    operators: int = 0
    signature: int = 0
    """Equal for items that are built alike."""
    alike: str = ""

    def groups(self) -> Iterator[Item]:
        """The groups within, outer ones first."""
        for child in self.children:
            if child.children:
                yield child
                yield from child.groups()


class Flow(NamedTuple):
    """A value that one leaf hands to another."""

    source: Item
    target: Item
    value: str
    type: str


class Scene(NamedTuple):
    leaves: list[Item]
    flows: list[Flow]

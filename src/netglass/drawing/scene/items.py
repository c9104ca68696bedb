"""The parts of a scene."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from netglass.operators.categories import Category

if TYPE_CHECKING:
    from netglass.compare.report.marks import ChangeMark
    from netglass.drawing.scene.sites import Place, Site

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
    key: Hashable = 0
    """Tells apart groups with one title. For a subgraph or a call, its Site."""


def known_sum(figures: Sequence[int | None]) -> int | None:
    return None if None in figures else sum(filter(None, figures))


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
    """What it says whatever the captions."""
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
    site: Site | None = None
    """The node that an operator, a call or a subgraph stands for."""
    place: Place | None = None
    """The graph of which a pill is an input or an output."""
    stands_for: Made | None = None
    """The value for which a pill stands at the edge of a part."""
    mark: ChangeMark | None = None
    """In a comparison, how it differs."""
    change: str = ""
    """The kind of its mark, or of those within it."""

    def groups(self) -> Iterator[Item]:
        """The groups within, outer ones first."""
        for child in self.children:
            if child.children:
                yield child
                yield from child.groups()

    def within(self) -> Iterator[Item]:
        """All that it holds, each group before its members."""
        for child in self.children:
            yield child
            yield from child.within()

    def leaves(self) -> Iterator[Item]:
        """The operators and pills within, or the item itself if it is one."""
        if self.kind in (OPERATOR, INPUT, OUTPUT):
            yield self
        for child in self.children:
            yield from child.leaves()


class Made(NamedTuple):
    """A value's identity: the leaf that makes it, and its name there."""

    leaf: Item
    name: str


class Flow(NamedTuple):
    """A value that one leaf hands to another."""

    source: Item
    target: Item
    value: str
    """Its name at the target, which differs from that at the source across a call."""
    type: str
    made: Made

    @property
    def is_former(self) -> bool:
        """In a comparison, whether only the first model has it."""
        mark = self.target.mark
        is_dropped = mark is not None and self.value in mark.former_inputs
        return is_dropped or "removed" in (self.source.change, self.target.change)


class Scene(NamedTuple):
    leaves: list[Item]
    flows: list[Flow]

"""What is laid out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from netglass.graph.order import topological_order

Point: TypeAlias = tuple[float, float]

FIRST, LAST = -1, 1


class Box(NamedTuple):
    width: float
    height: float
    tail: float = 0
    """Room below it for a label, through which its links run straight."""
    reach: float = 0
    """How far that label reaches to the right of its rightmost link."""
    pin: int = 0
    """FIRST or LAST, to stand in a layer before or after all others."""


class Link(NamedTuple):
    source: int
    target: int
    faint: bool = False
    """Faint links are the last to be kept straight."""
    source_at: float | None = None
    """Where it must leave, from the box's centre. Otherwise links are spread along the side."""
    target_at: float | None = None


class Dag:
    """The links with their cycles broken: those that run against `order` are turned round."""

    def __init__(self, boxes: Sequence[Box], links: Sequence[Link]) -> None:
        self.boxes = boxes
        pairs = [(link.source, link.target) for link in links]
        self.order = flow_order(len(boxes), pairs)
        self.turned = run_against(self.order, pairs)
        self.links = [
            Link(link.target, link.source, link.faint, link.target_at, link.source_at)
            if turned
            else link
            for link, turned in zip(links, self.turned, strict=True)
        ]
        self.sources = [link.source for link in self.links]
        self.targets = [link.target for link in self.links]
        self.ins: list[list[int]] = [[] for _ in boxes]
        self.outs: list[list[int]] = [[] for _ in boxes]
        for index, link in enumerate(self.links):
            if link.source != link.target:
                self.outs[link.source].append(index)
                self.ins[link.target].append(index)


def run_against(order: Sequence[int], pairs: Sequence[tuple[int, int]]) -> list[bool]:
    """For each pair, whether its target comes before its source."""
    place = {number: at for at, number in enumerate(order)}
    return [place[source] > place[target] for source, target in pairs]


def flow_order(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """A topological order, in which a link from a box to itself doesn't count."""
    links = (pair for pair in pairs if pair[0] != pair[1])
    return list(topological_order(count, links).positions)

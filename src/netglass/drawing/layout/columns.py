"""Where each box and track stands, left to right.

Links are made straight, the main path first, which ties boxes and tracks into rigid columns. The
columns are then packed, and drawn towards those that they are linked to.
"""

from __future__ import annotations

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

from netglass.drawing.layout.graph import Dag, flow_order
from netglass.drawing.layout.order import Ordering

PORT_SPACING = 9.0
_PORT_MARGIN = 8.0
_BOX_GAP, _TRACK_GAP = 22.0, 9.0
_PASSES = 12


class Columns(NamedTuple):
    centres: dict[int, float]
    """Of each box by its number, and of each long link's track by `~link`."""
    source_ports: dict[int, float]
    target_ports: dict[int, float]
    """Where each link meets its box, from the box's centre."""


def columns(dag: Dag, ranks: list[int], ordering: Ordering) -> Columns:
    links = [link for outs in dag.outs for link in outs]
    long = {link for link in links if ranks[dag.targets[link]] - ranks[dag.sources[link]] > 1}
    down, up = _straight_links(dag, ranks, ordering, long)
    source_ports = _ports(dag, ordering.outs, down, [link.source_at for link in dag.links])
    target_ports = _ports(dag, ordering.ins, up, [link.target_at for link in dag.links])

    # Each item is at a fixed shift from the head of its column.
    head: dict[int, tuple[int, float]] = {}
    for box in dag.order:
        head[box] = (box, 0.0)
        if (link := up.get(box)) is not None:
            above, port = (~link, 0.0) if link in long else (dag.sources[link], source_ports[link])
            head[box] = head[above][0], head[above][1] + port - target_ports[link]
        for link in long.intersection(dag.outs[box]):
            tied = head[box][0], head[box][1] + source_ports[link]
            head[~link] = tied if down.get(box) == link else (~link, 0.0)
    numbers = {item: n for n, item in enumerate(sorted({column for column, _ in head.values()}))}
    placer = _Placer(
        {item: (numbers[top], shift) for item, (top, shift) in head.items()}, len(numbers)
    )

    for left, right in ordering.neighbours:
        placer.keep_apart(left, right, _room(dag, ordering, source_ports, left, right))
    for link in links:
        stops = [(dag.sources[link], source_ports[link]), (dag.targets[link], target_ports[link])]
        if link in long:
            stops.insert(1, (~link, 0.0))
        for upper, lower in pairwise(stops):
            placer.attract(upper, lower)
    return Columns(placer.solve(), source_ports, target_ports)


def _straight_links(
    dag: Dag, ranks: list[int], ordering: Ordering, long: set[int]
) -> tuple[dict[int, int], dict[int, int]]:
    """For each box, the link that leaves it straight, and the one that reaches it straight."""
    worth = _path_lengths(dag)
    down: dict[int, int] = {}
    up: dict[int, int] = {}
    taken: dict[int, list[tuple[int, int]]] = {}

    def priority(link: int) -> tuple[bool, int, bool, int]:
        return dag.links[link].faint, -worth[link], link in long, link

    arrivals = {arrival.link: arrival for arrival in ordering.arrivals}
    for link in sorted({*arrivals, *long}, key=priority):
        source, target = dag.sources[link], dag.targets[link]
        if link in long:
            down.setdefault(source, link)
        if link not in arrivals or target in up or (link not in long and source in down):
            continue
        _, upper, lower = arrivals[link]
        others = taken.setdefault(ranks[target], [])
        at = bisect_left(others, (upper, lower))
        if (not at or others[at - 1][1] < lower) and (at == len(others) or lower < others[at][1]):
            others.insert(at, (upper, lower))
            up[target] = link
            down.update({} if link in long else {source: link})
    return down, up


def _path_lengths(dag: Dag) -> list[int]:
    """For each link, the length of the longest path through it. Faint links count for nothing."""
    above, below = [0] * len(dag.boxes), [0] * len(dag.boxes)
    steps = [0 if link.faint else 1 for link in dag.links]
    for box in dag.order:
        above[box] = max(
            [above[dag.sources[link]] + steps[link] for link in dag.ins[box]], default=0
        )
    for box in reversed(dag.order):
        below[box] = max(
            [below[dag.targets[link]] + steps[link] for link in dag.outs[box]], default=0
        )
    return [above[link.source] + below[link.target] for link in dag.links]


def _ports(
    dag: Dag, sides: list[list[int]], straight: dict[int, int], fixed: list[float | None]
) -> dict[int, float]:
    """The straight link takes the centre, and the others line up beside it."""
    ports = {}
    for box, links in enumerate(sides):
        middle = links.index(straight[box]) if box in straight else (len(links) - 1) / 2
        room = max(dag.boxes[box].width / 2 - _PORT_MARGIN, 0)
        spacing = min(PORT_SPACING, room / max(middle, len(links) - 1 - middle, 1))
        for number, link in enumerate(links):
            ports[link] = at if (at := fixed[link]) is not None else (number - middle) * spacing
    return ports


def _room(dag: Dag, ordering: Ordering, ports: dict[int, float], left: int, right: int) -> float:
    """The least distance between the centres of two neighbours."""
    if left < 0 and right < 0:
        return _TRACK_GAP
    extent = 0.0
    if left >= 0:
        rightmost = max(map(ports.__getitem__, ordering.outs[left]), default=0.0)
        extent = max(dag.boxes[left].width / 2, rightmost + dag.boxes[left].reach)
    gap = _BOX_GAP if left >= 0 and right >= 0 else 1.5 * _TRACK_GAP
    return extent + gap + (dag.boxes[right].width / 2 if right >= 0 else 0)


class _Placer:
    def __init__(self, items: dict[int, tuple[int, float]], count: int) -> None:
        self._items = items
        self._lefts: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        self._rights: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        self._pulls: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        self._distances: dict[tuple[int, int], float] = {}

    def keep_apart(self, left: int, right: int, room: float) -> None:
        (first, shift), (second, other_shift) = self._items[left], self._items[right]
        distance = room + shift - other_shift
        self._distances[first, second] = max(
            distance, self._distances.get((first, second), distance)
        )

    def attract(self, upper: tuple[int, float], lower: tuple[int, float]) -> None:
        (first, shift), (second, other_shift) = self._items[upper[0]], self._items[lower[0]]
        if first != second:
            offset = shift + upper[1] - other_shift - lower[1]
            self._pulls[second].append((first, offset))
            self._pulls[first].append((second, -offset))

    def solve(self) -> dict[int, float]:
        for (first, second), distance in self._distances.items():
            self._lefts[second].append((first, distance))
            self._rights[first].append((second, distance))
        count = len(self._lefts)
        order = flow_order(count, list(self._distances))
        low, high = [0.0] * count, [0.0] * count
        for column in order:
            low[column] = max([low[left] + room for left, room in self._lefts[column]], default=0.0)
        for column in reversed(order):
            high[column] = min([high[to] - room for to, room in self._rights[column]], default=0.0)
        xs = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
        for number in range(_PASSES):
            self._relax(xs, order if number % 2 else order[::-1], by_median=number >= _PASSES - 2)
        return {item: xs[column] + shift for item, (column, shift) in self._items.items()}

    def _relax(self, xs: list[float], order: list[int], *, by_median: bool) -> None:
        for column in order:
            wishes = [xs[other] + offset for other, offset in self._pulls[column]]
            if not wishes:
                continue
            if by_median:
                wishes.sort()
                x = min(max(xs[column], wishes[(len(wishes) - 1) // 2]), wishes[len(wishes) // 2])
            else:
                x = sum(wishes) / len(wishes)
            if x < xs[column]:
                xs[column] = max([x, *[xs[left] + room for left, room in self._lefts[column]]])
            else:
                xs[column] = min([x, *[xs[right] - room for right, room in self._rights[column]]])

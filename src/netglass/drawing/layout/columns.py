"""Where each box and track stands, left to right.

Links are made straight, the main path first, which ties boxes and tracks into rigid columns. The
columns are then packed, and drawn towards those that they are linked to.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from netglass.drawing.layout.blocks import BlockGraph, LinkSegment
from netglass.drawing.layout.graph import Dag, flow_order

_PORT_SPACING = 9.0
_PORT_MARGIN = 8.0
_BOX_GAP, _TRACK_GAP = 22.0, 9.0
_PASSES = 12


class Columns(NamedTuple):
    centres: list[float]
    """Of each box, and then of each track."""
    tracks: dict[int, int]
    """The number of each long link's track."""
    source_ports: dict[int, float]
    target_ports: dict[int, float]
    """Where each link meets its box, from the box's centre."""


def columns(dag: Dag, graph: BlockGraph, places: list[float]) -> Columns:
    boxes = len(dag.boxes)
    down, up = _straight_segments(dag, graph, places)
    outs = [sorted(x, key=lambda s: (places[s.lower], s.lower_port)) for x in graph.outs[:boxes]]
    ins = [sorted(x, key=lambda s: (places[s.upper], s.upper_port)) for x in graph.ins[:boxes]]
    source_ports = _ports(dag, outs, down, [link.source_at for link in dag.links])
    target_ports = _ports(dag, ins, up, [link.target_at for link in dag.links])

    def offset(segment: LinkSegment) -> float:
        """Between the centres of its blocks, if it is straight."""
        start = source_ports[segment.link] if segment.upper < boxes else 0
        return start - (target_ports[segment.link] if segment.lower < boxes else 0)

    neighbours = graph.neighbours(places)
    rooms = [(left, right, _room(dag, source_ports, left, right)) for left, right in neighbours]
    offsets = {segment: offset(segment) for segment in graph.segments}
    placer = _Placer(_heads(graph, up, offsets), rooms)
    for segment, distance in offsets.items():
        placer.attract(segment.upper, segment.lower, distance)
    tracks = {ins[0].link: track for track, ins in enumerate(graph.ins[boxes:], boxes)}
    return Columns(placer.solve(), tracks, source_ports, target_ports)


def _heads(
    graph: BlockGraph, up: dict[int, LinkSegment], offsets: dict[LinkSegment, float]
) -> list[tuple[int, float]]:
    """Each block's column, and its shift from the head of that."""
    heads, count = [(0, 0.0)] * len(graph), 0
    for _, starting in graph.gaps.values():
        for block in starting:
            if segment := up.get(block):
                column, shift = heads[segment.upper]
                heads[block] = column, shift + offsets[segment]
            else:
                heads[block], count = (count, 0.0), count + 1
    return heads


def _upright(graph: BlockGraph, places: list[float]) -> Iterator[LinkSegment]:
    """The segments that cross no track."""
    for passing, starting in graph.passing(places):
        for block in starting:
            slot = bisect_left(passing, places[block])
            yield from (
                x for x in graph.ins[block] if bisect_left(passing, places[x.upper]) == slot
            )


def _straight_segments(
    dag: Dag, graph: BlockGraph, places: list[float]
) -> tuple[dict[int, LinkSegment], dict[int, LinkSegment]]:
    """For each block, the segment that leaves it straight, and the one that reaches it straight."""
    worth, boxes = _path_lengths(dag), len(dag.boxes)
    down: dict[int, LinkSegment] = {}
    up: dict[int, LinkSegment] = {}
    taken: dict[int, list[tuple[float, float]]] = {}

    def priority(segment: LinkSegment) -> tuple[bool, int, bool, int]:
        link, is_long = segment.link, max(segment[:2]) >= boxes
        return dag.links[link].faint, -worth[link], is_long, link

    for segment in sorted(_upright(graph, places), key=priority):
        if segment.upper in down or segment.lower in up:
            continue
        upper, lower = places[segment.upper], places[segment.lower]
        others = taken.setdefault(graph.tops[segment.lower], [])
        at = bisect_left(others, (upper, lower))
        if (not at or others[at - 1][1] < lower) and (at == len(others) or lower < others[at][1]):
            others.insert(at, (upper, lower))
            down[segment.upper] = up[segment.lower] = segment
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
    dag: Dag,
    sides: list[list[LinkSegment]],
    straight: dict[int, LinkSegment],
    fixed: list[float | None],
) -> dict[int, float]:
    """The straight link takes the centre, and the others line up beside it."""
    ports = {}
    for box, segments in enumerate(sides):
        middle = segments.index(straight[box]) if box in straight else (len(segments) - 1) / 2
        room = max(dag.boxes[box].width / 2 - _PORT_MARGIN, 0)
        spacing = min(_PORT_SPACING, room / max(middle, len(segments) - 1 - middle, 1))
        for number, segment in enumerate(segments):
            at = fixed[segment.link]
            ports[segment.link] = (number - middle) * spacing if at is None else at
    return ports


def _room(dag: Dag, ports: dict[int, float], left: int, right: int) -> float:
    """The least distance between the centres of two neighbours."""
    boxes, count = dag.boxes, len(dag.boxes)
    if left >= count and right >= count:
        return _TRACK_GAP
    extent = 0.0
    if left < count:
        rightmost = max(map(ports.__getitem__, dag.outs[left]), default=0.0)
        extent = max(boxes[left].width / 2, rightmost + boxes[left].reach)
    gap = _BOX_GAP if left < count and right < count else 1.5 * _TRACK_GAP
    return extent + gap + (boxes[right].width / 2 if right < count else 0)


def _packed(order: list[int], before: list[list[tuple[int, float]]]) -> list[float]:
    """How far each column is from one side, if all are pushed towards that."""
    xs = [0.0] * len(order)
    for column in order:
        xs[column] = max([xs[other] + room for other, room in before[column]], default=0.0)
    return xs


class _Placer:
    def __init__(self, heads: list[tuple[int, float]], rooms: list[tuple[int, int, float]]) -> None:
        """`rooms` has the least distance from each left block to its right neighbour."""
        self._heads, count = heads, max(heads, default=(-1, 0))[0] + 1
        self._lefts: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        self._rights: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        self._pulls: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        distances: dict[tuple[int, int], float] = {}
        for left, right, room in rooms:
            (first, shift), (second, other_shift) = heads[left], heads[right]
            distance = room + shift - other_shift
            distances[first, second] = max(distance, distances.get((first, second), distance))
        for (first, second), distance in distances.items():
            self._lefts[second].append((first, distance))
            self._rights[first].append((second, distance))
        self._order = flow_order(count, list(distances))

    def attract(self, upper: int, lower: int, distance: float) -> None:
        (first, shift), (second, other_shift) = self._heads[upper], self._heads[lower]
        if first != second:
            offset = distance + shift - other_shift
            self._pulls[second].append((first, offset))
            self._pulls[first].append((second, -offset))

    def solve(self) -> list[float]:
        order = self._order
        from_left, from_right = _packed(order, self._lefts), _packed(order[::-1], self._rights)
        xs = [(left - right) / 2 for left, right in zip(from_left, from_right, strict=True)]
        for number in range(_PASSES):
            self._relax(xs, order if number % 2 else order[::-1], by_median=number >= _PASSES - 2)
        return [xs[column] + shift for column, shift in self._heads]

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

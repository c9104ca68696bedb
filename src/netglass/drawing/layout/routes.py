"""The whole layout: the height of each layer, and each link's path.

Links run straight down through layers, and move sideways only in the gaps, where there is no box.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from netglass.drawing.layout.columns import Columns, columns
from netglass.drawing.layout.graph import Box, Dag, Link, Point
from netglass.drawing.layout.order import order
from netglass.drawing.layout.ranks import rank

_GAP_BELOW_LABEL, _SMALLEST_GAP, _LARGEST_GAP = 12.0, 18.0, 110.0
_GAP_PER_SHIFT = 0.05
_LOOP_SIZE = 9.0


class Arrangement(NamedTuple):
    width: float
    height: float
    corners: list[Point]
    """The top left of each box."""
    labels: list[float]
    """For each box, the x of its rightmost link, beside which its label stands."""
    routes: list[list[Point]]


def lay_out(boxes: Sequence[Box], links: Sequence[Link]) -> Arrangement:
    dag = Dag(boxes, links)
    ranks = rank(dag)
    placed = columns(dag, ranks, order(dag, ranks))
    centres, ports = placed.centres, placed.source_ports
    labels = [
        centres[b] + max(map(ports.__getitem__, dag.outs[b]), default=0.0)
        for b in range(len(boxes))
    ]
    halves = {item: boxes[item].width / 2 if item >= 0 else 0 for item in centres}
    left = min((centres[item] - half for item, half in halves.items()), default=0.0)
    reaches = (x + box.reach for x, box in zip(labels, boxes, strict=True))
    right = max([left, *(centres[item] + half for item, half in halves.items()), *reaches])
    placed.centres.update({item: x - left for item, x in centres.items()})
    tops, bottoms = _layers(dag, ranks, placed)
    corners = [(centres[b] - box.width / 2, tops[ranks[b]]) for b, box in enumerate(boxes)]
    routes = [
        _route(dag, ranks, placed, link, tops, bottoms)
        if link in ports
        else _loop(dag, corners, link)
        for link in range(len(links))
    ]
    return Arrangement(
        right - left, max(bottoms, default=0.0), corners, [x - left for x in labels], routes
    )


def _stops(dag: Dag, placed: Columns, link: int) -> tuple[float, float, float]:
    """A link's x at its source, along its track, and at its target."""
    start = placed.centres[dag.sources[link]] + placed.source_ports[link]
    end = placed.centres[dag.targets[link]] + placed.target_ports[link]
    return start, placed.centres.get(~link, start), end


def _layers(dag: Dag, ranks: list[int], placed: Columns) -> tuple[list[float], list[float]]:
    """A gap grows with the sideways moves in it, so that their curves stay gentle."""
    count = max(ranks, default=-1) + 1
    heights, shifts, gaps = [0.0] * count, [0.0] * count, [_SMALLEST_GAP] * count
    for box, layer in zip(dag.boxes, ranks, strict=True):
        heights[layer] = max(heights[layer], box.height + box.tail)
    for box, layer in zip(dag.boxes, ranks, strict=True):
        if box.tail and box.height + box.tail == heights[layer]:
            gaps[layer] = _GAP_BELOW_LABEL
    for link in placed.source_ports:
        start, track, end = _stops(dag, placed, link)
        first, last = ranks[dag.sources[link]], ranks[dag.targets[link]] - 1
        shifts[first] = max(shifts[first], abs(track - start))
        shifts[last] = max(shifts[last], abs(end - track))
    tops, bottoms, y = [], [], 0.0
    for height, shift, gap in zip(heights, shifts, gaps, strict=True):
        tops.append(y)
        bottoms.append(y + height)
        curved = min(_SMALLEST_GAP + shift * _GAP_PER_SHIFT, _LARGEST_GAP)
        y += height + round(curved if shift > 1 else gap)
    return tops, bottoms


def _route(
    dag: Dag, ranks: list[int], placed: Columns, link: int, tops: list[float], bottoms: list[float]
) -> list[Point]:
    start, track, end = _stops(dag, placed, link)
    first, last = ranks[dag.sources[link]], ranks[dag.targets[link]]
    points = [(start, tops[first] + dag.boxes[dag.sources[link]].height), (start, bottoms[first])]
    if last - first > 1:
        points += [(track, tops[first + 1]), (track, bottoms[last - 1])]
    points.append((end, tops[last]))
    return points[::-1] if dag.turned[link] else points


def _loop(dag: Dag, corners: list[Point], link: int) -> list[Point]:
    """From a box back to itself, in the gap on its left."""
    x, y = corners[dag.sources[link]]
    middle = y + dag.boxes[dag.sources[link]].height / 2
    below, above = middle + _LOOP_SIZE / 2, middle - _LOOP_SIZE / 2
    return [(x, below), (x - _LOOP_SIZE, below), (x - _LOOP_SIZE, above), (x, above)]

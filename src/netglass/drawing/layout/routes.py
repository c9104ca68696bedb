"""The whole layout: the height of each layer, and each link's path.

Links run straight down through layers, and move sideways only in the gaps, where there is no box.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import add, sub
from typing import NamedTuple

from netglass.drawing.layout.blocks import blocks_of
from netglass.drawing.layout.columns import Columns, columns
from netglass.drawing.layout.graph import Box, Dag, Link, Point
from netglass.drawing.layout.order import orders
from netglass.drawing.layout.ranks import rank

_GAP_BELOW_LABEL, _SMALLEST_GAP, _LARGEST_GAP = 12.0, 18.0, 110.0
_GAP_PER_SHIFT = 0.05
_LOOP_SIZE = 9.0
_LARGEST_REMEMBERED = 400
_WIDTH_PER_CROSSING = 300.0
"""How much wider a picture may get for one crossing less."""


class Arrangement(NamedTuple):
    width: float
    height: float
    corners: list[Point]
    """The top left of each box."""
    labels: list[float]
    """For each box, the x of its rightmost link, beside which its label stands."""
    routes: list[list[Point]]


def lay_out(boxes: Sequence[Box], links: Sequence[Link]) -> Arrangement:
    """The layers of a model have the same boxes and links, and share one result."""
    is_small = len(boxes) + len(links) <= _LARGEST_REMEMBERED
    return _remembered(tuple(boxes), tuple(links)) if is_small else _best_arrangement(boxes, links)


@lru_cache(maxsize=256)
def _remembered(boxes: tuple[Box, ...], links: tuple[Link, ...]) -> Arrangement:
    return _best_arrangement(boxes, links)


def _best_arrangement(boxes: Sequence[Box], links: Sequence[Link]) -> Arrangement:
    dag = Dag(boxes, links)
    ranks = rank(dag)
    graph = blocks_of(dag, ranks)
    choices = orders(graph)
    drawn = [_arranged(dag, ranks, columns(dag, graph, places)) for places in choices]
    if len(drawn) == 1:
        return drawn[0]
    demerits = [
        each.width + _detours(each) + graph.crossings(places) * _WIDTH_PER_CROSSING
        for each, places in zip(drawn, choices, strict=True)
    ]
    return drawn[demerits.index(min(demerits))]


def _detours(arrangement: Arrangement) -> float:
    """How far its links move sideways, on average."""
    routes = arrangement.routes
    return sum(abs(a[0] - b[0]) for route in routes for a, b in pairwise(route)) / len(routes)


def _arranged(dag: Dag, ranks: list[int], placed: Columns) -> Arrangement:
    boxes = dag.boxes
    centres, ports = placed.centres, placed.source_ports
    labels = [
        centres[b] + max(map(ports.__getitem__, dag.outs[b]), default=0.0)
        for b in range(len(boxes))
    ]
    halves = [box.width / 2 for box in boxes] + [0] * len(placed.tracks)
    left = min(map(sub, centres, halves), default=0.0)
    reaches = (x + box.reach for x, box in zip(labels, boxes, strict=True))
    right = max([left, *map(add, centres, halves), *reaches])
    centres[:] = [x - left for x in centres]
    tops, bottoms = _layers(dag, ranks, placed)
    corners = [(centres[b] - box.width / 2, tops[ranks[b]]) for b, box in enumerate(boxes)]
    routes = [
        _route(dag, ranks, placed, link, tops, bottoms)
        if link in ports
        else _loop(dag, corners, link)
        for link in range(len(dag.links))
    ]
    return Arrangement(
        right - left, max(bottoms, default=0.0), corners, [x - left for x in labels], routes
    )


def _stops(dag: Dag, placed: Columns, link: int) -> tuple[float, float, float]:
    """A link's x at its source, along its track, and at its target."""
    start = placed.centres[dag.sources[link]] + placed.source_ports[link]
    end = placed.centres[dag.targets[link]] + placed.target_ports[link]
    return start, placed.centres[placed.tracks[link]] if link in placed.tracks else start, end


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

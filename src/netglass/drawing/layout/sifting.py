"""Global sifting: each block in turn moves to the place where it crosses least.

As a block moves right, its crossings change only where it passes another. So one list of those
changes, summed from the left, gives the cost of every place.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from math import inf

from netglass.drawing.layout.blocks import BlockGraph, order_of, places_of

_REACH = 3
"""How many of the blocks that pass it may cross, beyond those that it is linked to."""
_NUDGE = 1e-6
"""Blocks that want one place keep their order, by this share of the way that they came."""


def work_of_pass(graph: BlockGraph) -> int:
    """In steps of about equal time."""
    steps = passing = 0
    for ending, starting in graph.gaps.values():
        passing -= len(ending)
        segments = sum(len(graph.ins[block]) for block in starting)
        steps += (len(ending) + len(starting)) * (16 + 2 * segments + passing // 4)
        steps += passing * segments
        passing += len(starting)
    return steps


class Sifter:
    def __init__(self, graph: BlockGraph) -> None:
        self._graph = graph
        self._passing: dict[int, list[int]] = {}
        self._slants: list[tuple[int, int]] = []
        """The segments, from the top."""
        self._slants_in: dict[int, range] = {}
        self._ends: tuple[dict[int, list[tuple[int, int, float]]], ...] = {}, {}
        """The segments of each gap, seen from below and from above: near end, far end, its port."""
        passing: dict[int, None] = {}
        for layer, (ending, starting) in graph.gaps.items():
            for block in ending:
                del passing[block]
            segments = [segment for block in starting for segment in graph.ins[block]]
            self._passing[layer] = list(passing) if segments else []
            self._slants_in[layer] = range(len(self._slants), len(self._slants) + len(segments))
            self._slants += (segment[:2] for segment in segments)
            self._ends[0][layer] = [(x.lower, x.upper, x.upper_port) for x in segments]
            self._ends[1][layer] = [(x.upper, x.lower, x.lower_port) for x in segments]
            passing.update(dict.fromkeys(starting))

    def sifted(self, places: list[float]) -> list[float]:
        """After a pass down and a pass up."""
        gaps, places = list(self._graph.gaps.values()), list(places)
        for is_down in (True, False):
            for ending, starting in gaps if is_down else reversed(gaps):
                for block in starting if is_down else ending:
                    self._sift(block, places, is_down)
            places = places_of(order_of(places))
        return places

    def _sift(self, block: int, places: list[float], is_down: bool) -> None:
        """Of equal places it takes that nearest to what leads to it, and so draws others along."""
        graph = self._graph
        above = sorted([places[x.upper] + x.upper_port for x in graph.ins[block]])
        below = sorted([places[x.lower] + x.lower_port for x in graph.outs[block]])
        if not (leading := (above or below) if is_down else (below or above)):
            return
        changes, left, right = self._changes(block, places, above, below)
        stops = sorted([place for place in changes if left < place < right])
        costs = [0, *accumulate(map(changes.__getitem__, stops))]
        wish = sum(leading) / len(leading)
        wish += (places[block] - wish) * _NUDGE
        least, wished = min(costs), bisect_left(stops, wish)
        if costs[wished] == least:
            places[block] = wish
            return
        best = min([at for at, x in enumerate(costs) if x == least], key=lambda x: abs(x - wished))
        edges = [max(left, stops[0] - 2), *stops, min(right, stops[-1] + 2)]
        places[block] = (edges[best] + edges[best + 1]) / 2

    def _changes(
        self, block: int, places: list[float], above: list[float], below: list[float]
    ) -> tuple[dict[float, int], float, float]:
        """By a place, the crossings that passing it adds. Then the bounds of the places covered."""
        top, bottom = self._graph.tops[block], self._graph.bottoms[block] + 1
        low, high = min(places[block], *above, *below), max(places[block], *above, *below)
        changes, left, right = defaultdict[float, int](int), -inf, inf
        for linked, gap, ends in ((above, top, self._ends[0]), (below, bottom, self._ends[1])):
            if not (count := len(linked)):
                continue
            passing = sorted([places[other] for other in self._passing[gap]])
            first, stop = bisect_left(passing, low) - _REACH, bisect_left(passing, high) + _REACH
            left = max(left, passing[first - 1]) if first > 0 else left
            right = min(right, passing[stop]) if stop < len(passing) else right
            for place in passing[max(first, 0) : stop]:
                changes[place] += 2 * bisect_left(linked, place) - count
            for near, far, port in ends[gap]:
                if near != block:
                    place = places[far] + port
                    changes[places[near]] += (
                        bisect_left(linked, place) + bisect_right(linked, place) - count
                    )
        for upper, lower in self._slants[self._slants_in[top].stop : self._slants_in[bottom].start]:
            start, end = places[upper], places[lower]
            step = 1 if start < end else -1
            changes[start] += step
            changes[end] -= step
        return changes, left, right

"""The order within each layer, chosen so that few links cross.

A sweep carries the ordered list of the links that are open, and splices it where boxes end or start
some. Passing links never cross each other, and cost nothing per layer. Each box takes the median
place of the links that arrive; each sweep leaves the order of those for the sweep back.
"""

from __future__ import annotations

import itertools
import random
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from typing import NamedTuple

from netglass.drawing.layout.graph import Dag

# Boxes times tries: small graphs get many, and the largest none after the first.
_EFFORT = 25_000
_MOST_TRIES = 16
_FIRST_ROUNDS, _ROUNDS = 3, 2
_SHAKES = (1.0, 0.3)
"""The share of forks that a try turns round: bold tries and careful ones take turns."""
_STRETCH = 120
_FEW = 8


class Arrival(NamedTuple):
    """A link that reaches its target without crossing one that passes, so it can be straight."""

    link: int
    upper: int
    lower: int
    """Its places, from the left, among the links that end and the boxes of the layer."""


class Ordering(NamedTuple):
    ins: list[list[int]]
    outs: list[list[int]]
    """Each box's links, left to right."""
    neighbours: list[tuple[int, int]]
    """Pairs that are side by side somewhere. A box is its number, and a link's track `~link`."""
    arrivals: list[Arrival]


class _Attempt(NamedTuple):
    """All that a sweep down depends on, and the crossings that it gives above each layer."""

    outs: list[list[int]]
    places: list[float]
    crossings: list[int]


def order(dag: Dag, ranks: list[int]) -> Ordering:
    layers: list[list[int]] = [[] for _ in range(max(ranks, default=-1) + 1)]
    for box in dag.order:
        layers[ranks[box]].append(box)
    search, rng = _Search(dag, layers), random.Random(0)
    best = search.settle(list(dag.outs), [0.0] * len(ranks), _FIRST_ROUNDS)
    for number in range(min(_EFFORT // max(len(ranks), 1), _MOST_TRIES)):
        if not any(best.crossings):
            break
        shaken = search.shaken(best, _SHAKES[number % len(_SHAKES)], rng)
        other = search.settle(shaken, list(best.places), _ROUNDS)
        mixed = search.settle(*search.best_of_both(best, other, rng), 1)
        best = min(mixed, other, best, key=lambda attempt: sum(attempt.crossings))
    result = Ordering(list(dag.ins), best.outs, [], [])
    _sweep(layers, result.ins, best.outs, best.places, dag.fixed, result)
    return result


class _Search:
    def __init__(self, dag: Dag, layers: list[list[int]]) -> None:
        self._dag = dag
        self._layers = layers

    def settle(self, outs: list[list[int]], places: list[float], rounds: int) -> _Attempt:
        """Sweep down and up, and give the best that was met."""
        ins, fixed, attempts = list(self._dag.ins), self._dag.fixed, []
        for remaining in range(rounds, -1, -1):
            start = list(outs), list(places)
            attempts.append(_Attempt(*start, _sweep(self._layers, ins, outs, places, fixed)))
            if not remaining or not any(attempts[-1].crossings):
                break
            _sweep(self._layers[::-1], outs, ins, places, fixed)
        return min(reversed(attempts), key=lambda attempt: sum(attempt.crossings))

    def shaken(self, attempt: _Attempt, share: float, rng: random.Random) -> list[list[int]]:
        return [
            links[::-1]
            if len(links) > 1 and box not in self._dag.fixed and rng.random() < share
            else links
            for box, links in enumerate(attempt.outs)
        ]

    def best_of_both(
        self, first: _Attempt, second: _Attempt, rng: random.Random
    ) -> tuple[list[list[int]], list[float]]:
        """In a deep graph a try is better here and worse there, so choose stretch by stretch."""
        outs, places = list(first.outs), list(first.places)
        for start in range(-rng.randrange(_STRETCH), len(self._layers), _STRETCH):
            stretch = slice(max(start, 0), start + _STRETCH)
            if sum(second.crossings[stretch]) < sum(first.crossings[stretch]):
                for box in itertools.chain(*self._layers[stretch]):
                    outs[box], places[box] = second.outs[box], second.places[box]
        return outs, places


def _sweep(
    layers: Sequence[list[int]],
    arriving: list[list[int]],
    leaving: list[list[int]],
    places: list[float],
    fixed: set[int],
    result: Ordering | None = None,
) -> list[int]:
    """Order each layer by the one before, and give the crossings above each."""
    tracks: list[int] = []
    started: list[int] = []
    counts = []
    for layer in layers:
        ending = [link for box in layer for link in arriving[box]]
        if len(ending) > _FEW:
            at = dict(zip(tracks, range(len(tracks)), strict=True))
        else:
            at = {link: tracks.index(link) for link in ending}
        gone = sorted([at[link] for link in ending])
        for index in reversed(gone):
            del tracks[index]
        entries = _entries(layer, arriving, at, gone, places, fixed, len(tracks))
        counts.append(_crossings(entries, arriving, at, gone))
        if result is not None:
            _record(result, entries, arriving, at, gone, tracks, started)
            started = [link for box in layer for link in leaving[box]]
        for number, (slot, _, box) in reversed(list(enumerate(entries))):
            places[box] = slot + number
            tracks[slot:slot] = leaving[box]
    return counts


def _entries(
    layer: list[int],
    arriving: list[list[int]],
    at: dict[int, int],
    gone: list[int],
    places: list[float],
    fixed: set[int],
    passing: int,
) -> list[tuple[int, float, int]]:
    """The boxes from the left, each with the number of passing links to its left."""
    entries, free = [], []
    before = {box: n for n, box in enumerate(sorted(layer, key=places.__getitem__))}
    for box in layer:
        links, was = arriving[box], int(places[box]) - before[box]
        if not links:
            free.append((before[box], min(max(was, 0), passing), box))
            continue
        if len(links) > 1:
            links = sorted(links, key=at.__getitem__)
            arriving[box] = arriving[box] if box in fixed else links
        low, high = at[links[(len(links) - 1) // 2]], at[links[len(links) // 2]]
        # Between two medians every place crosses equally, so stay as near the last one as can be.
        slot = min(max(was, low - bisect_left(gone, low)), high - bisect_left(gone, high))
        entries.append((slot, (low + high) / 2 + before[box] * 1e-6, box))
    entries.sort()
    slots = [entry[0] for entry in entries]
    for number, slot, box in sorted(free):
        index = min(max(number, bisect_left(slots, slot)), bisect_right(slots, slot))
        slots.insert(index, slot)
        entries.insert(index, (slot, 0, box))
    return entries


def _crossings(
    entries: list[tuple[int, float, int]],
    arriving: list[list[int]],
    at: dict[int, int],
    gone: list[int],
) -> int:
    count, seen = 0, list[int]()
    for slot, _, box in entries:
        for link in arriving[box]:
            index = at[link]
            count += (
                abs(index - bisect_left(gone, index) - slot) + len(seen) - bisect_left(seen, index)
            )
            insort(seen, index)
    return count


def _record(
    result: Ordering,
    entries: list[tuple[int, float, int]],
    arriving: list[list[int]],
    at: dict[int, int],
    gone: list[int],
    passing: list[int],
    started: list[int],
) -> None:
    """Note the neighbours that are new in this layer, and the links that can be straight."""
    row, new = list(passing), []
    for number, (slot, _, box) in enumerate(entries):
        row.insert(slot + number, ~box)
        new.append(slot + number)
        for link in arriving[box]:
            if at[link] - (upper := bisect_left(gone, at[link])) == slot:
                result.arrivals.append(Arrival(link, upper, number))
    ending = {link for _, _, box in entries for link in arriving[box]}
    continuing = set(started) - ending
    if len(continuing) > _FEW:
        new += [index for index, item in enumerate(row) if item in continuing]
    else:
        new += map(row.index, continuing)
    pairs = sorted(
        {left for index in new for left in (index - 1, index) if 0 <= left < len(row) - 1}
    )
    result.neighbours.extend((~row[left], ~row[left + 1]) for left in pairs)

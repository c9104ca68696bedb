"""Finding equal layers in a row of nodes that have no names to go by."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_LONGEST_PERIOD = 400
_PERIODS_TRIED = 4
_SHORTEST_STRETCH = 12  # Less is a part of a layer, such as its three projections.


class Repeat(NamedTuple):
    """From `start` to `stop`, each element equals the one that is `period` before it."""

    start: int
    stop: int
    period: int


def repeats_in(row: Sequence[Hashable]) -> Iterator[Repeat]:
    """Stretches that hold a pattern at least twice, from the left and without overlap."""
    following: dict[int, int] = {}
    latest: dict[Hashable, int] = {}
    for at in reversed(range(len(row))):
        if row[at] in latest:
            following[at] = latest[row[at]]
        latest[row[at]] = at
    at = free = 0
    while at < len(row):
        found, twin = [], at
        for _ in range(_PERIODS_TRIED):
            if (twin := following.get(twin, -1)) < 0 or twin - at > _LONGEST_PERIOD:
                break
            found.append(_extended(row, at, twin - at, free))
        best = max(found, key=lambda each: each.stop - each.start, default=None)
        if best and best.stop - best.start >= max(2 * best.period, _SHORTEST_STRETCH):
            yield best
            at = free = best.stop
        else:
            at += 1


def _extended(row: Sequence[Hashable], at: int, period: int, first: int) -> Repeat:
    start, stop = at, at + period
    while start > first and row[start - 1] == row[start - 1 + period]:
        start -= 1
    while stop < len(row) and row[stop] == row[stop - period]:
        stop += 1
    return Repeat(start, stop, period)

"""Boxes and tracks as upright blocks, whose order from left to right decides what crosses.

Blocks never cross each other. Only the segments between them do, in the gaps between layers.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from netglass.drawing.layout.graph import Dag

_PORT_SCALE = 1e-11
_MOST_REDUCTIONS = 12


class LinkSegment(NamedTuple):
    """A short link, or either end of a long one."""

    upper: int
    lower: int
    link: int
    upper_port: float = 0
    """Added to the block's place, to tell apart the links of a box that have set places."""
    lower_port: float = 0


class BlockGraph:
    def __init__(self, tops: list[int], bottoms: list[int], segments: list[LinkSegment]) -> None:
        """Each block reaches from its top layer to its bottom one."""
        self.tops, self.bottoms, self.segments = tops, bottoms, segments
        self.ins: list[list[LinkSegment]] = [[] for _ in tops]
        self.outs: list[list[LinkSegment]] = [[] for _ in tops]
        for segment in segments:
            self.outs[segment.upper].append(segment)
            self.ins[segment.lower].append(segment)
        self.gaps: dict[int, tuple[list[int], list[int]]] = {
            layer: ([], []) for layer in sorted({*tops, *(bottom + 1 for bottom in bottoms)})
        }
        """By the layer below: the blocks that end above the gap, and those that start below it."""
        for block, (top, bottom) in enumerate(zip(tops, bottoms, strict=True)):
            self.gaps[top][1].append(block)
            self.gaps[bottom + 1][0].append(block)

    def __len__(self) -> int:
        return len(self.tops)

    def passing(self, places: Sequence[float]) -> Iterator[tuple[list[float], list[int]]]:
        """For each gap, the sorted places of the blocks that pass it, and the blocks that start."""
        row: list[float] = []
        for ending, starting in self.gaps.values():
            for block in ending:
                del row[bisect_left(row, places[block])]
            yield row, starting
            for block in starting:
                insort(row, places[block])

    def crossings(self, places: Sequence[float]) -> int:
        count = 0
        for passing, starting in self.passing(places):
            ends = [
                (places[upper] + upper_port, places[block] + lower_port)
                for block in starting
                for upper, _, _, upper_port, lower_port in self.ins[block]
            ]
            seen: list[float] = []
            for start, end in sorted(ends):
                count += abs(bisect_left(passing, start) - bisect_left(passing, end))
                count += len(seen) - bisect_right(seen, end)
                insort(seen, end)
        return count

    def neighbours(self, places: Sequence[float]) -> Iterator[tuple[int, int]]:
        """The pairs of blocks, left and right, that are side by side where one of them starts."""
        block_at = dict(zip(places, range(len(places)), strict=True))
        for passing, starting in self.passing(places):
            new = sorted([places[block] for block in starting])
            for number, place in enumerate(new):
                slot = bisect_left(passing, place)
                if before := [*passing[max(slot - 1, 0) : slot], *new[max(number - 1, 0) : number]]:
                    yield block_at[max(before)], block_at[place]
                is_last = number + 1 == len(new)
                if slot < len(passing) and (is_last or passing[slot] < new[number + 1]):
                    yield block_at[place], block_at[passing[slot]]

    def breadth(self, places: Sequence[float]) -> int:
        """The most blocks in a row that are each to the right of the one before."""
        depths = [1] * len(self)
        for left, right in sorted(self.neighbours(places), key=lambda pair: places[pair[0]]):
            depths[right] = max(depths[right], depths[left] + 1)
        return max(depths, default=0)

    def upside_down(self) -> BlockGraph:
        segments = [LinkSegment(b, a, link, at_b, at_a) for a, b, link, at_a, at_b in self.segments]
        return BlockGraph([-x for x in self.bottoms], [-x for x in self.tops], segments)


def blocks_of(dag: Dag, ranks: list[int]) -> BlockGraph:
    """The boxes keep their numbers, and the tracks of the long links follow."""
    tops, bottoms, segments = list(ranks), list(ranks), list[LinkSegment]()
    for number, (source, target, _, source_at, target_at) in enumerate(dag.links):
        start, end = (source_at or 0) * _PORT_SCALE, (target_at or 0) * _PORT_SCALE
        if ranks[target] - ranks[source] > 1:
            track = len(tops)
            tops.append(ranks[source] + 1)
            bottoms.append(ranks[target] - 1)
            segments += (
                LinkSegment(source, track, number, start),
                LinkSegment(track, target, number, 0, end),
            )
        elif source != target:
            segments.append(LinkSegment(source, target, number, start, end))
    return BlockGraph(tops, bottoms, segments)


def places_of(order: Sequence[int]) -> list[float]:
    places = [0.0] * len(order)
    for place, block in enumerate(order):
        places[block] = float(place)
    return places


def order_of(places: Sequence[float]) -> list[int]:
    return sorted(range(len(places)), key=places.__getitem__)


class Reduction(NamedTuple):
    """A graph in which blocks that are best moved together are one."""

    graph: BlockGraph
    members: list[list[int]]
    """For each block, those of the first graph that it stands for, from the left."""

    def spread(self, places: Sequence[float]) -> list[float]:
        """The places of the first graph's blocks."""
        return places_of([member for block in order_of(places) for member in self.members[block]])


def chains_of(graph: BlockGraph) -> Reduction:
    """Each path that neither forks nor joins is one block."""
    merger = _BlockMerger(graph)
    for block in range(len(graph)):
        merger.join_chain(block)
    return merger.result()


def core_of(graph: BlockGraph) -> Reduction:
    """Nor are loose ends and parallel branches blocks of their own, at any depth of nesting."""
    merger = _BlockMerger(graph)
    for _ in range(_MOST_REDUCTIONS):
        before, branches = len(merger.remaining), dict[tuple[int, int], int]()
        for block in list(merger.remaining):
            if merger.join_chain(block) or merger.meets_set_port(block):
                continue
            if not merger.drop_loose_end(block):
                merger.drop_parallel(block, branches)
        if len(merger.remaining) == before:
            break
    return merger.result()


class _BlockMerger:
    def __init__(self, graph: BlockGraph) -> None:
        self._tops, self._bottoms = graph.tops, list(graph.bottoms)
        self._above = [{segment.upper: segment for segment in ins} for ins in graph.ins]
        self._below = [dict.fromkeys(segment.lower for segment in outs) for outs in graph.outs]
        self._guests: dict[int, list[int]] = {}
        self.remaining = dict.fromkeys(range(len(graph)))

    def _merge(self, block: int, host: int) -> None:
        self._guests.setdefault(host, []).append(block)
        del self.remaining[block]

    def join_chain(self, block: int) -> bool:
        if len(self._above[block]) != 1:
            return False
        [upper] = self._above[block]
        if len(self._below[upper]) != 1:
            return False
        self._bottoms[upper], self._below[upper] = self._bottoms[block], self._below[block]
        for lower in self._below[block]:
            self._above[lower][upper] = self._above[lower].pop(block)
        self._merge(block, upper)
        return True

    def drop_loose_end(self, block: int) -> bool:
        if len(self._above[block]) + len(self._below[block]) != 1:
            return False
        self._drop(block, *self._above[block], *self._below[block])
        return True

    def drop_parallel(self, block: int, branches: dict[tuple[int, int], int]) -> None:
        """`branches` has a block for each fork and join."""
        if len(self._above[block]) == len(self._below[block]) == 1:
            [upper], [lower] = self._above[block], self._below[block]
            if (twin := branches.setdefault((upper, lower), block)) != block:
                self._drop(block, twin)

    def meets_set_port(self, block: int) -> bool:
        """Then it can't just stand beside another."""
        return any(segment.upper_port for segment in self._above[block].values()) or any(
            self._above[lower][block].lower_port for lower in self._below[block]
        )

    def _drop(self, block: int, host: int) -> None:
        for upper in self._above[block]:
            del self._below[upper][block]
        for lower in self._below[block]:
            del self._above[lower][block]
        self._merge(block, host)

    def result(self) -> Reduction:
        kept = self.remaining
        numbers = {block: number for number, block in enumerate(kept)}
        segments = [
            LinkSegment(numbers[upper], numbers[block], *segment[2:])
            for block in kept
            for upper, segment in sorted(self._above[block].items(), key=lambda x: x[1].link)
        ]
        graph = BlockGraph(
            [self._tops[x] for x in kept], [self._bottoms[x] for x in kept], segments
        )
        return Reduction(graph, list(map(self._members, kept)))

    def _members(self, host: int) -> list[int]:
        members, pending = [], [host]
        while pending:
            members.append(block := pending.pop())
            pending += reversed(self._guests.get(block, ()))
        return members

"""Orders of blocks that are quick to find, and right in the large."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator

from netglass.drawing.layout.blocks import BlockGraph, LinkSegment

_ROUNDS = 2
_FEW = 8
_NONE = -1


def depth_first(graph: BlockGraph, key: Callable[[LinkSegment], float]) -> list[int]:
    """Up from the results, which keeps together all that only one of a block's inputs needs."""
    pending = [block for block, outs in enumerate(graph.outs) if not outs]
    pending.sort(key=graph.bottoms.__getitem__)
    order: dict[int, None] = {}
    while pending:
        if (block := pending.pop()) not in order:
            order[block] = None
            pending += [segment.upper for segment in sorted(graph.ins[block], key=key)[::-1]]
    return list(order)


def swept(graph: BlockGraph) -> list[int]:
    """Down and up a few times, each block at the median of those that lead to it."""
    positions, mirrored = [0] * len(graph), graph.upside_down()
    for _ in range(_ROUNDS):
        _sweep(graph, positions)
        _sweep(mirrored, positions)
    return list(_in_line(_sweep(graph, positions)))


def _sweep(graph: BlockGraph, positions: list[int]) -> list[tuple[int, int]]:
    """Gives the blocks as they start, each with its left neighbour then.

    `positions` says where in its layer each one starts. It gets those for the sweep back.
    """
    row: list[int] = []
    started = []
    for ending, starting in graph.gaps.values():
        if len(ending) > _FEW:
            position_of = dict(zip(row, range(len(row)), strict=True))
        else:
            position_of = {block: row.index(block) for block in ending}
        gone = sorted([position_of[block] for block in ending])
        for position in reversed(gone):
            del row[position]
        entries = []
        for number, block in enumerate(sorted(starting, key=positions.__getitem__)):
            slot, middle = min(max(positions[block] - number, 0), len(row)), float(positions[block])
            if above := sorted([(position_of[x.upper], x.upper_port) for x in graph.ins[block]]):
                (low, port), (high, _) = above[(len(above) - 1) // 2], above[len(above) // 2]
                # Between two medians every place crosses equally, so stay near the last one.
                slot = min(max(slot, low - bisect_left(gone, low)), high - bisect_left(gone, high))
                middle = (low + high) / 2 + port
            entries.append((slot, middle, number, block))
        for number, (slot, _, _, block) in enumerate(sorted(entries)):
            started.append((block, row[slot + number - 1] if slot + number else _NONE))
            row.insert(slot + number, block)
        for block in ending:
            positions[block] = position_of[block]
    return started


def _in_line(started: list[tuple[int, int]]) -> Iterator[int]:
    """One order of all blocks, which agrees with that of each layer."""
    following = {_NONE: _NONE}
    for block, left in started:
        following[block], following[left] = following[left], block
    block = _NONE
    while (block := following[block]) != _NONE:
        yield block

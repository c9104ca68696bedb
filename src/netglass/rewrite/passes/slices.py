"""Merging Slices."""

from __future__ import annotations

from typing import NamedTuple

from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass

TO_THE_END = 2**63 - 1


class _Range(NamedTuple):
    start: int
    end: int
    step: int


@graph_pass("merge-slices")
def merge_slices(graph: GraphEditor) -> None:
    """Make one Slice of two."""
    for node in graph.nodes("Slice"):
        inner = graph.producer(node.inputs[0], "Slice")
        if inner is None or not graph.is_private(inner.outputs[0], node):
            continue
        first, second = _ranges(graph, inner), _ranges(graph, node)
        if not first or not second:
            continue
        joined = {axis: _within(first[axis], second[axis]) for axis in first.keys() & second.keys()}
        if not all(joined.values()):
            continue
        ranges = first | second | {axis: each for axis, each in joined.items() if each}
        starts, ends, steps = map(list, zip(*ranges.values(), strict=True))
        settings = {"starts": starts, "ends": ends, "axes": list(ranges)}
        if set(steps) != {1}:
            settings["steps"] = steps
        graph.replace(node, graph.at(node).Slice(inner.inputs[0], **settings))


def _ranges(graph: GraphEditor, node: Node) -> dict[int, _Range] | None:
    """By axis, counted from the front."""
    starts, ends = graph.integers(node, "starts"), graph.integers(node, "ends")
    if starts is None or ends is None:
        return None
    axes = graph.integers(node, "axes", absent=tuple(range(len(starts))))
    steps = graph.integers(node, "steps", absent=(1,) * len(starts))
    if axes is None or steps is None or not len(starts) == len(ends) == len(axes) == len(steps):
        return None
    rank = len(graph.fact(node.inputs[0]).shape or ())
    ranges = {
        axis + rank if axis < 0 else axis: _Range(*each)
        for axis, *each in zip(axes, starts, ends, steps, strict=True)
    }
    return ranges if len(ranges) == len(axes) and min(ranges, default=0) >= 0 else None


def _within(outer: _Range, inner: _Range) -> _Range | None:
    """A range of a range, where neither counts from the end."""
    if min(*outer, *inner) < 0 or 0 in (outer.step, inner.step):
        return None
    start, end = (outer.start + each * outer.step for each in (inner.start, inner.end))
    step = outer.step * inner.step
    return _Range(min(start, TO_THE_END), min(end, outer.end), step) if step < 2**31 else None

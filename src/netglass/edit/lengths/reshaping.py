"""Reshapes: each axis that has changed must change the axis that its elements go to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from netglass.edit.lengths.visit import LengthVisit, TracedAxis
from netglass.edit.tracing.plan import Harm, Measure, ObstacleError
from netglass.edit.tracing.shapes import axes_around, quotient
from netglass.operators.call import NotKnownError, ShapeConflictError
from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Size, product

_MOST_READINGS = 16

_Reading: TypeAlias = dict[int, list[TracedAxis]]
"""For each axis of the result that changes, the axes that it changes with."""


def reshape(visit: LengthVisit) -> list[Fact]:
    is_merged = any(each[:2] in visit.memory.merged for each in visit.extents(0))
    if not visit.has_changed(0) and not is_merged:
        return visit.outputs()
    former, target = visit.former.outputs[0].shape, visit.call.numbers("shape", 1) or ()
    if former is None or not visit.extents(0):
        raise NotKnownError
    computed = {at: size for at, size in enumerate(target) if at not in visit.baked(1, "shape")}
    unpatched = _unpatched(visit)
    readings = {
        shape: reading
        for reading in _readings(visit, former)
        for shape in [_shape_by(visit, reading, former)]
        if all(shape[at] in (size, None) or size is None for at, size in computed.items())
    }
    has_followed = any(size != former[at] for at, size in computed.items())
    if unpatched and has_followed and (-1 not in target or unpatched in readings or not readings):
        return merge(visit)
    # A -1 most likely marks what changes, unless that is a batch of 1.
    is_batch = visit.extents(0)[0].old == 1 != visit.extents(0)[0].new
    absorbed = None if unpatched == former or is_batch else unpatched
    shapes = sorted(readings, key=lambda each: each != absorbed)
    shape = visit.choose((*(each.old for each in visit.extents(0)), former, target), shapes or [()])
    if not shape or None in shape:
        raise ObstacleError(Harm.FAILS, "cuts an axis into parts that don't fit its new size")
    if shape != unpatched:
        _rewrite(visit, readings[shape], former, shape)
    return merge(visit)


def merge(visit: LengthVisit) -> list[Fact]:
    """Note which axes a Reshape or a Flatten merges, since a later one may part them again."""
    outputs, former = visit.outputs(), visit.former.outputs[0].shape or ()
    parts = [part for each in visit.extents(0) for part in _ways_to_part(visit, each)[0]]
    leads = [product(each.old for each in parts[:at]) for at in range(len(parts) + 1)]
    within: dict[int, list[int]] = {}
    for at, part in enumerate(parts):
        for axis in axes_around(leads[at], part.old, former)[:1] if part[:2] != (1, 1) else ():
            within.setdefault(axis, []).append(at)
    for axis, places in within.items():
        # It may also hold pieces of the axes on either side, as a group of channels is.
        before = quotient(leads[places[0]], product(former[:axis])) or 1
        after = quotient(product(former[: axis + 1]), leads[places[-1] + 1]) or 1
        first, last = ([parts[0]._replace(old=n, new=n)] if n != 1 else [] for n in (before, after))
        merged = [*first, *(parts[at] for at in places), *last]
        old, new = map(product, zip(*_sizes(merged), strict=True))
        is_whole = (old, new) == (former[axis], (outputs[0].shape or ())[axis])
        if merged[1:] and is_whole and any(part.has_changed for part in merged):
            known = visit.memory.merged.get((old, new), [])
            others = [each for each in known if _sizes(each) != _sizes(merged)]
            visit.memory.merged[old, new] = [merged, *others]
    return outputs


def _sizes(parts: list[TracedAxis]) -> list[tuple[Size, Size]]:
    return [(part.old, part.new) for part in parts]


def _ways_to_part(visit: LengthVisit, extent: TracedAxis) -> list[list[TracedAxis]]:
    """An axis that kept its size may be a merger too, if a height and a width were swapped."""
    known = visit.memory.merged.get((extent.old, extent.new), ())
    ways = [parts for parts in known if all(map(visit.can_read, parts))]
    return ways if ways and extent.has_changed else [*ways, [extent]]


def _unpatched(visit: LengthVisit) -> Shape | None:
    with suppress(ShapeConflictError):
        return visit.outputs()[0].shape
    return None


def _readings(visit: LengthVisit, former: Shape) -> Iterator[_Reading]:
    """An axis that goes to the result whole is not parted, unless it may hide a former 1."""
    extents, ways = visit.extents(0), []
    for at, extent in enumerate(extents):
        lead = product(each.old for each in extents[:at])
        is_whole = extent.old != 1 and axes_around(lead, extent.old, former)
        parted = _ways_to_part(visit, extent)
        with_ones = [way for way in parted if any(part.old == 1 for part in way)]
        ways.append([*with_ones, [extent]] if is_whole else parted)
    for way in itertools.islice(itertools.product(*ways), _MOST_READINGS):
        parts = [part for each in way for part in each]
        changed = [at for at, part in enumerate(parts) if part.has_changed]
        landings = itertools.product(*(_landings(parts, at, former) for at in changed))
        for axes in itertools.islice(landings, _MOST_READINGS):
            reading: _Reading = {}
            for at, axis in zip(changed, axes, strict=True):
                reading.setdefault(axis, []).append(parts[at])
            yield reading


def _landings(parts: list[TracedAxis], at: int, former: Shape) -> list[int]:
    """The axes that may take a part's change. Of several that it is cut into, the outermost first.

    A former 1 fits wherever the elements before it end, and most likely keeps its place.
    """
    lead, part = product(each.old for each in parts[:at]), parts[at]
    if axes := axes_around(lead, part.old, former):
        return sorted(axes, key=lambda axis: (former[axis] != 1, axis != part.witness.place))
    return [
        axis
        for axis, size in enumerate(former)
        if size != 1
        and quotient(lead, product(former[: axis + 1])) is None
        and quotient(product(former[:axis]), lead * part.old) is None
    ]


def _shape_by(visit: LengthVisit, reading: _Reading, former: Shape) -> tuple[Any, ...]:
    """With None for a size that would not be whole."""
    shape: list[Size | None] = list(former)
    for axis, extents in reading.items():
        grown = former[axis] * product(each.new for each in extents)
        shape[axis] = quotient(grown, product(each.old for each in extents))
    return tuple(shape)


def _rewrite(visit: LengthVisit, reading: _Reading, former: Shape, shape: Shape) -> None:
    """A -1 that should keep its size gets that size, so that it can't absorb a change."""
    call, baked = visit.call, visit.baked(1, "shape")
    items: dict[int, tuple[Size, Measure]] = {}
    open_axis = next((axis for axis, size in baked.items() if size == -1), None)
    if (
        open_axis is not None
        and open_axis not in reading
        and isinstance(size := shape[open_axis], int)
    ):
        items[open_axis], open_axis = (size, Measure(size)), None
    data = [] if call.integer("allowzero", 0) else visit.extents(0)
    for axis in sorted(reading.keys() & baked.keys() - {open_axis}):
        scaled = visit.scaled(former[axis], reading[axis])
        is_copy = reading[axis] == data[axis:][:1]
        if is_copy and shape[axis] == data[axis].new and (visit.memory.is_free or not baked[axis]):
            items[axis] = 0, Measure(0)
        elif scaled and (scaled[1].number or open_axis is not None):
            items[axis] = scaled
        elif open_axis is None:
            items[axis], open_axis = (-1, Measure(-1)), axis
        else:
            raise NotKnownError
    for axis in (axis for axis, size in baked.items() if size == 0 and axis not in reading):
        if data[axis:] and data[axis].has_changed and isinstance(size := shape[axis], int):
            items[axis] = size, Measure(size)
    visit.rewrite(1, items, "shape")

"""Operators that are told a size or a position, which may have been worked out from a length."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from itertools import islice, product
from typing import TypeAlias

from netglass.edit.lengths import derived
from netglass.edit.lengths.visit import LengthVisit, TracedAxis
from netglass.edit.tracing.plan import Harm, Measure, ObstacleError, Substitute
from netglass.edit.tracing.shapes import TO_THE_END, quotient
from netglass.model.dtypes import DType
from netglass.operators.call import normal_axis
from netglass.operators.facts import Fact
from netglass.operators.sizes import Size

_Option: TypeAlias = tuple[Size, Measure] | None
"""What a baked number may become. None if it stays."""

_MOST_WAYS = 32
SIZES_SLOT = {"ConstantOfShape": 0, "AffineGrid": 1, "Col2Im": 1, "MaxUnpool": 2, "Expand": 1}


def stretch(visit: LengthVisit) -> list[Fact]:
    """An operator that is told the shape to give."""
    slot, options = SIZES_SLOT[visit.op], dict[int, list[_Option]]()
    rank = len(visit.call.numbers("", slot) or ())
    data = visit.extents(0)[::-1] if visit.op == "Expand" else []
    for index, size in visit.baked(slot).items():
        own = data[rank - 1 - index] if rank - 1 - index < len(data) else None
        if own and own.old == size != 1:
            options[index] = [(1, Measure(1)) if own.has_changed else None]
        elif not own or own[:2] == (1, 1):
            options[index] = _like_others(visit, size, index, rank)
    _rewrite(visit, slot, options)
    return visit.outputs()


def resize(visit: LengthVisit) -> list[Fact]:
    data, options = visit.extents(0), {}
    axes = [normal_axis(axis, len(data)) for axis in visit.call.ints("axes", range(len(data)))]
    derived.doubt_scales(visit, axes)
    for index, size in visit.baked(3).items():
        own = data[axes[index]]
        if own.has_changed or own.old != size or size == 1:
            options[index] = _like_others(visit, size, axes[index], len(data))
        if own.has_changed and (scaled := visit.scaled(size, [own])):
            is_plain_ratio = 1 in (scaled[1].times, scaled[1].over)
            options[index].insert(options[index].index(None) + (not is_plain_ratio), scaled)
    _rewrite(visit, 3, options)
    if any(data[axes[index]].has_changed and len(each) == 1 for index, each in options.items()):
        visit.doubt("resizes to a size that stays as it was")
    return visit.outputs()


def tile(visit: LengthVisit) -> list[Fact]:
    data, baked = visit.extents(0), visit.baked(1).items()
    single = {index: size for index, size in baked if data and data[index][:2] == (1, 1)}
    _rewrite(visit, 1, {at: _like_others(visit, n, at, len(data)) for at, n in single.items()})
    return visit.outputs()


def range_(visit: LengthVisit) -> list[Fact]:
    if visit.call.input(1).dtype.is_integer:
        _rewrite(visit, 1, {at: _like_others(visit, n) for at, n in visit.baked(1).items()})
    return visit.outputs()


def loop(visit: LengthVisit) -> list[Fact]:
    """A number of turns that was a length most likely goes along that axis."""
    turns = {at: _like_others(visit, n) for at, n in visit.baked(0).items() if n > 1}
    _rewrite(visit, 0, {at: sorted(each, key=operator.not_) for at, each in turns.items()})
    return visit.outputs()


def recurrent(visit: LengthVisit) -> list[Fact]:
    """Lengths that covered the whole sequence go on doing so."""
    for steps in visit.extents(0)[visit.call.integer("layout", 0) :][:1]:
        whole = [at for at, length in visit.baked(4).items() if length == steps.old != steps.new]
        if whole:
            visit.rewrite(4, dict.fromkeys(whole, visit.equal_to(steps)))
    return visit.outputs()


def average(visit: LengthVisit) -> list[Fact]:
    """A sum that is divided by the number of its terms."""
    call, number = visit.call, visit.call.scalar(1)
    total = visit.frame.scope.producer_of(call.node.inputs[0])
    if (
        total
        and total.op == "ReduceSum"
        and isinstance(number, int | float)
        and number
        and number == visit.former.call.scalar(1)
    ):
        old, new = (
            quotient(frame.fact(total.inputs[0]).size or 0, frame.fact(total.outputs[0]).size or 0)
            for frame in (visit.former.frame, visit.frame)
        )
        divisor = number if visit.op == "Div" else 1 / number
        if isinstance(old, int) and old != new and math.isclose(divisor, old, rel_tol=1e-3):
            visit.doubt(f"divides a sum by {old}, the former number of its terms")
    return visit.outputs()


def _like_others(visit: LengthVisit, size: int, place: int = 0, rank: int = 0) -> list[_Option]:
    """A number that was the size of a changed axis likely still is, if it stands in its place."""
    extents = list(filter(visit.can_read, visit.memory.changed.get(size, {}).values()))
    placed = [each for each in extents if (each.witness.place, each.rank) == (place, rank)]
    others = [] if size == 1 and rank else extents  # A shape is full of ones.
    ranked = [*placed, None] if placed and size != 1 else [None, *(placed or others)]
    return [each and visit.scaled(size, [each]) for each in ranked]


def slice_(visit: LengthVisit) -> list[Fact]:
    call, data = visit.call, visit.extents(0)
    count = len(call.numbers("starts", 1) or ())
    axes = [data[normal_axis(axis, len(data))] for axis in call.numbers("axes", 3) or range(count)]
    is_table = call.input(0).values is None or call.input(0).dtype is not DType.INT64
    for slot, name in ((1, "starts"), (2, "ends")):
        options = {}
        for index, number in visit.baked(slot, name).items():
            if axes[index].has_changed:
                options[index] = _positions(visit, number, axes[index])
            elif is_table and not visit.has_changed(0):  # As of position embeddings.
                options[index] = _like_others(visit, number)
        _rewrite(visit, slot, options, name)
    return visit.outputs()


def gather(visit: LengthVisit) -> list[Fact]:
    data = visit.extents(0)
    axis = data[visit.call.axis(len(data), 0)] if data else None
    if axis and axis.has_changed and not visit.has_changed(1):
        if visit.call.input(1).size == 1:
            baked = visit.baked(1).items()
            _rewrite(visit, 1, {at: _positions(visit, n, axis, is_index=True) for at, n in baked})
        else:
            _doubt_indices(visit)
    return visit.outputs()


def index_by(visit: LengthVisit) -> list[Fact]:
    """An operator whose indices would not cover a larger tensor, nor lie within a smaller."""
    if visit.has_changed(0) and not visit.has_changed(1):
        _doubt_indices(visit)
    return visit.outputs()


def _doubt_indices(visit: LengthVisit) -> None:
    call = visit.call
    is_stored = visit.frame.scope.stored(call.node.inputs[1]) is not None
    is_known = call.input(1).values is not None
    if is_stored or (is_known and call.input(1) == visit.former.call.input(1)):
        visit.doubt("keeps indices that were made for the former size")


def squeeze(visit: LengthVisit) -> list[Fact]:
    """Without axes it removes all of size 1, and a free size may come to that."""
    changed = [each for each in visit.extents(0) if each.has_changed]
    may_be_one = any(visit.memory.is_free or 1 in (each.old, each.new) for each in changed)
    if may_be_one and not visit.call.numbers("axes", 1):
        visit.doubt("removes every axis of size 1, so its rank depends on the sizes")
    return visit.outputs()


def top_k(visit: LengthVisit) -> list[Fact]:
    """It sorts, if it takes all."""
    data = visit.extents(0)
    axis = data[visit.call.axis(len(data), -1)]
    if axis.has_changed and visit.baked(1).get(0) == axis.old:
        _rewrite(visit, 1, {0: [visit.equal_to(axis), None]})
    return visit.outputs()


def _positions(
    visit: LengthVisit, number: int, axis: TracedAxis, *, is_index: bool = False
) -> list[_Option]:
    """A position may have been counted from the start, from the end, or be the middle."""
    if not isinstance(length := axis.old, int) or not 0 <= number <= length:
        return [None]
    from_end = visit.shifted(number, axis)
    if from_end[1].number is None:
        from_end = number - length or TO_THE_END, Measure(number - length or TO_THE_END)
    options: list[_Option] = [None]
    if number == length > 1:
        return [from_end]
    if number > length / 2 or (number and number == length - 1) or (is_index and length == 1):
        options.insert(0 if number > length / 2 else 1, from_end)
    if number and number == length // 2 and isinstance(axis.new, int):
        half = Measure(None if visit.memory.is_free else axis.new // 2, (axis.witness,), over=2)
        options.insert(1 if number == 1 else 0, (axis.new // 2, half))
    return options


def split(visit: LengthVisit) -> list[Fact]:
    """The parts grow in proportion, or the largest takes the difference, as after a class token."""
    data, parts = visit.extents(0), visit.baked(1, "split")
    axis = data[visit.call.axis(len(data), 0)]
    if axis.has_changed and len(parts) == len(visit.call.node.outputs):
        most = max(parts.values())
        options = [{at: visit.shifted(n, axis)} for at, n in parts.items() if n == most]
        scaled = {at: each for at, n in parts.items() if (each := visit.scaled(n, [axis]))}
        if len(scaled) == len(parts) and min(parts.values()) == most:
            options = [scaled, *(options if most == 1 else ())]
        elif len(scaled) == len(parts) and min(parts.values()) > 1:
            options.append(scaled)
        visit.rewrite(1, visit.choose((visit.op, *parts.values()), options), "split")
    return visit.outputs()


def pool(visit: LengthVisit) -> list[Fact]:
    """A window over the whole image is how an adaptive pool is exported."""
    call, image = visit.call, visit.extents(0)[2:]
    is_whole = [each.old for each in image] == list(call.ints("kernel_shape"))
    is_plain = not any(call.ints("pads")) and not call.text("auto_pad").startswith("SAME")
    may_be_global = is_whole and is_plain and not call.gives(1)
    if (
        may_be_global
        and any(each.has_changed for each in image)
        and visit.choose(visit.op, [True, False])
    ):
        visit.patch(Substitute(f"Global{visit.op}"))
        return [call.input(0).with_shape([*call.shape(0)[:2], *[1] * len(image)])]
    return derived.windowed(visit)


def transposed_convolution(visit: LengthVisit) -> list[Fact]:
    if visit.call.ints("output_shape") and any(each.has_changed for each in visit.extents(0)[2:]):
        raise ObstacleError(Harm.FAILS, "has its output's shape baked into an attribute")
    return visit.outputs()


def _rewrite(
    visit: LengthVisit, slot: int, options: Mapping[int, list[_Option]], attribute: str = ""
) -> None:
    """Choose among the ways to read the numbers of a list. The likeliest come first."""
    numbered = [enumerate(_distinct(each)) for each in options.values()]
    ways = islice(product(*numbered), _MOST_WAYS)
    key = visit.op, visit.former.call.input(0).shape, visit.former.call.numbers(attribute, slot)
    way = visit.choose(key, sorted(ways, key=lambda way: sum(rank for rank, _ in way)))
    if items := {index: option for index, (_, option) in zip(options, way, strict=True) if option}:
        visit.rewrite(slot, items, attribute)


def _distinct(options: list[_Option]) -> list[_Option]:
    by_size: dict[Size | None, _Option] = {}
    for option in options:
        by_size.setdefault(option and option[0], option)
    return list(by_size.values())

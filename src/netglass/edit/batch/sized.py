"""Operators that are told sizes, among which the batch size may be baked."""

from __future__ import annotations

from typing import Any

from netglass.edit.batch.guards import unmixed
from netglass.edit.batch.plan import Harm, ObstacleError, Scale
from netglass.edit.batch.rows import (
    Rows,
    counts_rows,
    is_batched,
    quotient,
    resized,
    rows_of,
    with_rows,
)
from netglass.edit.batch.visit import Visit
from netglass.operators.call import NotKnownError, normal_axis
from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Size, product

_TO_THE_END = 2**31 - 1


def reshape(visit: Visit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    data, target = call.input(0), call.numbers("shape", 1) or ()
    copies = not call.integer("allowzero", 0)
    if any(map(counts_rows, target)) or (copies and target[rows.axis :][:1] == (0,)):
        return regroup(visit)
    former = visit.tracer.former_size(data, target)
    visit.assume(0, resized(data, rows.axis, rows.per_row * former))
    [result] = visit.outputs()
    shape = result.shape or ()
    axes = [axis for axis in _landings(rows, shape, former) if target[axis] not in (0, None)]
    if not axes:
        raise ObstacleError(Harm.HIDES, "has no one axis that the batch could go to")

    def unlikeliness(axis: int) -> tuple[int, ...]:
        is_open, is_own = target[axis] == -1, shape[axis] == former
        if is_own or (is_open and visit.tracer.was_free):
            return 0, not is_open, axis != rows.axis, axis
        return 1, axis == len(shape) - 1, -axis  # The last axis is nearly always features.

    axis = visit.tracer.choose(id(call.node), sorted(axes, key=unlikeliness))
    per_row = shape[axis] // former
    if target[axis] != -1:
        is_copy = copies and (axis, per_row) == (rows.axis, rows.per_row)
        free = 0 if is_copy else None if -1 in target else -1
        visit.patch(1, Scale(axis, len(target), call.input(1).dtype, free))
    return [with_rows(result, axis, per_row, rows.lead // product(shape[:axis]))]


def _landings(rows: Rows, shape: Shape, former: int) -> list[int]:
    """The axes within which the rows fall, when the same elements take this shape."""
    return [
        axis
        for axis in range(len(shape))
        if quotient(rows.lead, product(shape[:axis])) is not None
        and quotient(product(shape[: axis + 1]), rows.lead * former) is not None
    ]


def regroup(visit: Visit) -> list[Fact]:
    """The same elements in a shape that already follows the batch."""
    before, [result] = _rows_of_data(visit), visit.outputs()
    if (after := rows_of(result)) is None:
        raise ObstacleError(Harm.HIDES, "has no one axis that the batch goes to")
    outer = quotient(before.lead, product((result.shape or ())[: after.axis]))
    if outer is None or quotient(after.per_row, outer) is None:
        raise ObstacleError(Harm.MIXES, "deals the elements out to other rows")
    return [with_rows(result, after.axis, after.per_row, outer)]


def squeeze(visit: Visit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    shape, axes = call.shape(0), call.numbers("axes", 1)
    if axes:
        drops_rows = rows.axis in [normal_axis(axis, len(shape)) for axis in axes]
    else:
        drops_rows = rows.per_row == visit.tracer.former_size() == 1
    if drops_rows:
        raise ObstacleError(Harm.FAILS, "removes the batch axis, which only a size of 1 allows")
    if axes:
        return unmixed(visit)
    return [call.input(0).with_shape([size for size in shape if size != 1])]


def expand(visit: Visit) -> list[Fact]:
    rows, sizes = _rows_of_data(visit), visit.call.numbers("", 1) or ()
    index = rows.axis + len(sizes) - len(visit.call.shape(0))
    if index >= 0 and sizes[index] != 1 and not counts_rows(sizes[index]):
        if sizes[index] != rows.per_row * visit.tracer.former_size():
            raise ObstacleError(Harm.FAILS, "stretches the batch axis to another size")
        _scale(visit, 1, index, free=1, assumed=1)
    return unmixed(visit)


def tile(visit: Visit) -> list[Fact]:
    rows, [result] = _rows_of_data(visit), visit.outputs()
    repeats = visit.call.sizes(1)[rows.axis]
    if any(map(counts_rows, visit.call.sizes(1))):
        raise ObstacleError(Harm.MIXES, "repeats the batch as often as it has rows")
    return [with_rows(result, rows.axis, rows.per_row * repeats, rows.outer * repeats)]


def resize(visit: Visit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    shape = call.shape(0)
    axes = [normal_axis(axis, len(shape)) for axis in call.ints("axes", range(len(shape)))]
    if (sizes := call.numbers("", 3)) and rows.axis in axes:
        index = axes.index(rows.axis)
        if sizes[index] == rows.per_row * visit.tracer.former_size():
            _scale(visit, 3, index, free=None, assumed=shape[rows.axis])
    return unmixed(visit)


def affine_grid(visit: Visit) -> list[Fact]:
    rows = _rows_of_data(visit)
    if not counts_rows(visit.call.sizes(1)[0]):
        _scale(visit, 1, 0, free=None, assumed=visit.call.shape(0)[rows.axis])
    return unmixed(visit)


def to_rows(visit: Visit) -> list[Fact]:
    """A Reshape or Expand of what has no rows, to a shape that has."""
    data, [result] = visit.call.input(0), visit.outputs()
    is_fixed = data.shape is not None and visit.tracer.fresh_names.isdisjoint(data.symbols)
    if is_fixed and (visit.call.node.op_type == "Reshape" or not is_batched(result)):
        raise ObstacleError(Harm.FAILS, "takes a value that is made for one batch size")
    return [result]


def slice_(visit: Visit) -> list[Fact]:
    """A slice that takes all of the batch axis may end at its baked size."""
    call, rows = visit.call, _rows_of_data(visit)
    starts, ends = call.numbers("starts", 1) or (), call.numbers("ends", 2) or ()
    given = call.numbers("axes", 3) or range(len(starts))
    axes = [normal_axis(axis, len(call.shape(0))) for axis in given]
    if rows.axis in axes:
        index, whole = axes.index(rows.axis), rows.per_row * visit.tracer.former_size()
        if starts[index] != 0 or (call.numbers("", 4) or [1] * len(axes))[index] != 1:
            raise ObstacleError(Harm.MIXES, "picks rows by their position")
        end = ends[index]
        is_baked = isinstance(end, int) and isinstance(whole, int) and whole <= end < 10**9
        if is_baked and not visit.tracer.was_free:
            _scale(visit, 2, index, free=_TO_THE_END, assumed=_TO_THE_END)
    return unmixed(visit)


def _rows_of_data(visit: Visit) -> Rows:
    if list(visit.batched) != [0]:
        raise NotKnownError
    return visit.batched[0]


def _scale(visit: Visit, slot: int, index: int, *, free: int | None, assumed: Size) -> None:
    fact = visit.call.input(slot)
    values: list[Any] = list(fact.values or ())
    visit.patch(slot, Scale(index, len(values), fact.dtype, free))
    values[index] = assumed
    visit.assume(slot, fact._replace(values=tuple(values)))

"""Operators that are told sizes, among which the batch size may be baked."""

from __future__ import annotations

from netglass.edit.batch.pairing import row_by_row
from netglass.edit.batch.rows import BATCH, Rows, counts_rows, rows_of, with_rows
from netglass.edit.batch.visit import RowVisit
from netglass.edit.tracing.plan import Harm, ObstacleError
from netglass.edit.tracing.shapes import TO_THE_END, axes_around, quotient, resized
from netglass.operators.call import NotKnownError, normal_axis
from netglass.operators.facts import Fact
from netglass.operators.shapes import all_known
from netglass.operators.sizes import product


def reshape(visit: RowVisit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    data, target = call.input(0), call.numbers("shape", 1) or ()
    copies = not call.integer("allowzero", 0)
    if any(map(counts_rows, target)) or (copies and target[rows.axis :][:1] == (0,)):
        return regroup(visit)
    if all_known(target) and min(target, default=1) > 0 and data.size:
        visit.size.learn(product(target) * BATCH, data.size)
    former = visit.size.former
    visit.assume(0, resized(data, rows.axis, rows.per_row * former))
    [result] = visit.outputs()
    shape = result.shape or ()
    axes = [axis for axis in axes_around(rows.lead, former, shape) if target[axis] not in (0, None)]
    if not axes:
        raise ObstacleError(Harm.HIDES, "has no one axis that the batch could go to")

    def unlikeliness(axis: int) -> tuple[int, ...]:
        is_open, is_own = target[axis] == -1, shape[axis] == former
        if is_own or (is_open and visit.size.declared is None):
            return 0, not is_open, axis != rows.axis, axis
        return 1, axis == len(shape) - 1, -axis  # The last axis is nearly always features.

    axis = visit.choose(id(call.node), sorted(axes, key=unlikeliness))
    per_row = shape[axis] // former
    if target[axis] != -1:
        is_copy = copies and (axis, per_row) == (rows.axis, rows.per_row)
        free = 0 if is_copy else None if -1 in target else -1
        visit.scale(1, axis, shape[axis], free, "shape")
    return [with_rows(result, axis, per_row, rows.lead // product(shape[:axis]))]


def regroup(visit: RowVisit) -> list[Fact]:
    """The same elements in a shape that already follows the batch."""
    before, [result] = _rows_of_data(visit), visit.outputs()
    if (after := rows_of(result)) is None:
        raise ObstacleError(Harm.HIDES, "has no one axis that the batch goes to")
    outer = quotient(before.lead, product((result.shape or ())[: after.axis]))
    if outer is None or quotient(after.per_row, outer) is None:
        raise ObstacleError(Harm.MIXES, "deals the elements out to other rows")
    return [with_rows(result, after.axis, after.per_row, outer)]


def squeeze(visit: RowVisit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    shape, axes = call.shape(0), call.numbers("axes", 1)
    if axes:
        drops_rows = rows.axis in [normal_axis(axis, len(shape)) for axis in axes]
    else:  # A free batch may be 1, and so may a new one.
        is_ever_one = 1 in (visit.size.former, visit.size.new) or isinstance(visit.size.new, str)
        drops_rows = rows.per_row == 1 and is_ever_one
    if drops_rows:
        raise ObstacleError(Harm.FAILS, "removes the batch axis where its size is 1")
    if axes:
        return row_by_row(visit)
    return [call.input(0).with_shape([size for size in shape if size != 1])]


def expand(visit: RowVisit) -> list[Fact]:
    rows, sizes = _rows_of_data(visit), visit.call.numbers("", 1) or ()
    index = rows.axis + len(sizes) - len(visit.call.shape(0))
    if index >= 0 and sizes[index] != 1 and not counts_rows(sizes[index]):
        visit.size.learn(visit.call.sizes(1)[index], rows.per_row)
        if sizes[index] != rows.per_row * visit.size.former:
            raise ObstacleError(Harm.FAILS, "stretches the batch axis to another size")
        visit.scale(1, index, assumed=1, free=1)
    return row_by_row(visit, sizes_from=1)


def tile(visit: RowVisit) -> list[Fact]:
    rows, [result] = _rows_of_data(visit), visit.outputs()
    repeats = visit.call.sizes(1)[rows.axis]
    if any(map(counts_rows, visit.call.sizes(1))):
        raise ObstacleError(Harm.MIXES, "repeats the batch as often as it has rows")
    return [with_rows(result, rows.axis, rows.per_row * repeats, rows.outer * repeats)]


def resize(visit: RowVisit) -> list[Fact]:
    call, rows = visit.call, _rows_of_data(visit)
    shape = call.shape(0)
    axes = [normal_axis(axis, len(shape)) for axis in call.ints("axes", range(len(shape)))]
    if (sizes := call.numbers("", 3)) and rows.axis in axes:
        index = axes.index(rows.axis)
        visit.size.learn(call.sizes(3)[index], rows.per_row)
        if sizes[index] == rows.per_row * visit.size.former:
            visit.scale(3, index, assumed=shape[rows.axis])
    return row_by_row(visit, sizes_from=3)


def affine_grid(visit: RowVisit) -> list[Fact]:
    rows = _rows_of_data(visit)
    if not counts_rows(visit.call.sizes(1)[0]):
        visit.scale(1, 0, assumed=visit.call.shape(0)[rows.axis])
    return row_by_row(visit, sizes_from=1)


def slice_(visit: RowVisit) -> list[Fact]:
    """A slice that takes all of the batch axis may end at its baked size."""
    call, rows = visit.call, _rows_of_data(visit)
    starts, ends = call.numbers("starts", 1) or (), call.numbers("ends", 2) or ()
    given = call.numbers("axes", 3) or range(len(starts))
    axes = [normal_axis(axis, len(call.shape(0))) for axis in given]
    steps = call.numbers("", 4) or [1] * len(axes)
    for index, axis in enumerate(axes):
        start, end, whole = starts[index], ends[index], rows.per_row * visit.size.former
        if axis != rows.axis:
            if any(map(counts_rows, (start, end, steps[index]))):
                raise ObstacleError(Harm.MIXES, "computes with the number of rows")
        elif start != 0 or steps[index] != 1:
            raise ObstacleError(Harm.MIXES, "picks rows by their position")
        elif visit.size.declared and all_known([end, whole]) and whole <= end < 10**9:
            visit.scale(2, index, TO_THE_END, TO_THE_END, "ends")
    return row_by_row(visit, sizes_from=1)


def _rows_of_data(visit: RowVisit) -> Rows:
    if list(visit.batched) != [0]:
        raise NotKnownError
    return visit.batched[0]

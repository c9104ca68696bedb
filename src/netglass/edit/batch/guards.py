"""Making sure that a node treats each row by itself."""

from __future__ import annotations

from copy import copy

from netglass.edit.batch.axes import works_along
from netglass.edit.batch.plan import Harm, ObstacleError
from netglass.edit.batch.rows import (
    counts_rows,
    is_batched,
    resized,
    rows_of,
    shape_within,
    with_rows,
)
from netglass.edit.batch.visit import Visit
from netglass.operators.call import ShapeConflictError
from netglass.operators.facts import Fact

_ACROSS = "works across the batch axis"
_UNLIKELY_SIZE = 10_007


def require_other_axes(visit: Visit) -> None:
    if any(works_along(visit.call, slot, rows.axis) for slot, rows in visit.batched.items()):
        if 1 in visit.batched and visit.call.node.op_type.startswith(("Gather", "Scatter")):
            raise ObstacleError(Harm.HIDES, "picks rows by indices that it computes")
        raise ObstacleError(Harm.MIXES, _ACROSS)


def unmixed(visit: Visit) -> list[Fact]:
    """The outputs, each of which must have the rows just as the inputs do."""
    require_other_axes(visit)
    [(per_row, outer), *others] = {(rows.per_row, rows.outer) for rows in visit.batched.values()}
    if others:
        raise ObstacleError(Harm.MIXES, "pairs each row with parts of others")
    _require_alignment(visit)
    outputs, fresh = visit.outputs(), visit.tracer.fresh_names
    for position, (name, fact) in enumerate(zip(visit.call.node.outputs, outputs, strict=False)):
        rows = rows_of(fact)
        if rows is not None and rows.per_row == per_row:
            if rows.outer != outer and fact.shape:
                outputs[position] = with_rows(fact, rows.axis, per_row, outer)
        elif name and (shape_within(fact) is None or not fresh.isdisjoint(fact.symbols)):
            raise ObstacleError(Harm.HIDES, "gives a shape that does not follow from the batch")
        elif name:
            raise ObstacleError(Harm.MIXES, _ACROSS)
    return outputs


def _require_alignment(visit: Visit) -> None:
    """Inference lets a symbol meet any number, so it is tried with a number that meets none."""
    trial = copy(visit)
    for slot, rows in visit.batched.items() if visit.call.inputs[1:] else ():
        if (fact := visit.call.input(slot)).shape:
            trial.assume(slot, resized(fact, rows.axis, rows.per_row * _UNLIKELY_SIZE))
    try:
        trial.outputs()
    except ShapeConflictError:
        raise ObstacleError(Harm.FAILS, "pairs the batch axis with one of another kind") from None


def require_no_count(visit: Visit) -> None:
    """Arithmetic with the batch size itself, as in `x / x.size`, changes with it."""
    plain = (fact for fact in visit.call.inputs if fact and not is_batched(fact))
    if any(counts_rows(getattr(each, "top", each)) for fact in plain for each in fact.values or ()):
        raise ObstacleError(Harm.MIXES, "computes with the number of rows")

"""Making sure that a node treats each row by itself."""

from __future__ import annotations

from netglass.analysis.infer.facts import Fact
from netglass.edit.batch.axes import works_along
from netglass.edit.batch.plan import Harm, ObstacleError
from netglass.edit.batch.rows import counts_rows, is_batched, rows_of, shape_within, with_rows
from netglass.edit.batch.visit import Visit

_ACROSS = "works across the batch axis"


def require_other_axes(visit: Visit) -> None:
    if any(works_along(visit.call, slot, rows.axis) for slot, rows in visit.batched.items()):
        raise ObstacleError(Harm.MIXES, _ACROSS)


def unmixed(visit: Visit) -> list[Fact]:
    """The outputs, each of which must have the rows just as the inputs do."""
    require_other_axes(visit)
    [(per_row, outer), *others] = {(rows.per_row, rows.outer) for rows in visit.batched.values()}
    if others:
        raise ObstacleError(Harm.MIXES, "pairs each row with parts of others")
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


def require_no_count(visit: Visit) -> None:
    """Arithmetic with the batch size itself, as in `x / x.size`, changes with it."""
    plain = (fact for fact in visit.call.inputs if fact and not is_batched(fact))
    if any(counts_rows(getattr(each, "top", each)) for fact in plain for each in fact.values or ()):
        raise ObstacleError(Harm.MIXES, "computes with the number of rows")

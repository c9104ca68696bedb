"""Nodes that are given the number of rows. It may size a tensor, and must not enter its values."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.edit.batch.rows import counts_rows, is_batched
from netglass.edit.batch.visit import RowVisit
from netglass.edit.tracing.plan import Harm, ObstacleError
from netglass.operators.call import Call
from netglass.operators.facts import Fact
from netglass.operators.values import expanded

_COMPUTES = "computes with the number of rows"
_MOVERS = ("Concat", "Gather", "Pad", "Slice", "Split", "Tile", "Transpose")
"""They only pick and arrange elements, so an unknown one was unknown before."""


def has_count(fact: Fact | None) -> bool:
    if fact is None:
        return False
    inner = fact.items or (fact.element,)
    return any(map(counts_rows, fact.values or ())) or any(map(has_count, inner))


def require_no_count(facts: Iterable[Fact | None]) -> None:
    if any(map(has_count, facts)):
        raise ObstacleError(Harm.MIXES, _COMPUTES)


def with_count(visit: RowVisit) -> list[Fact]:
    """For a node that gets the number of rows, and no rows."""
    call, outputs = visit.call, visit.outputs()
    is_sized = visit.op in ("Reshape", "Expand", "Tile") and not has_count(call.input(0))
    if is_sized or visit.op == "ConstantOfShape":
        data = call.input(0)
        is_fixed = data.shape is not None and visit.tracer.fresh_names.isdisjoint(data.symbols)
        if visit.op != "Reshape" and is_batched(outputs[0]):
            return outputs
        if is_fixed:
            raise ObstacleError(Harm.FAILS, "takes a value that is made for one batch size")
        raise ObstacleError(Harm.HIDES, "gives a shape that does not follow from the batch")
    if visit.op == "Range":
        raise ObstacleError(Harm.HIDES, "numbers the rows")
    if visit.op == "Slice" and is_batched(outputs[0]):
        raise ObstacleError(Harm.MIXES, "gives each row a part of its own")
    if any(_loses_count(call, fact) for fact in outputs):
        raise ObstacleError(Harm.MIXES, _COMPUTES)
    return outputs


def _loses_count(call: Call, result: Fact) -> bool:
    """Whether an element that inference could not work out may depend on the number of rows."""
    if result.items is not None:
        return False
    if result.values is None or result.shape is None:
        return True
    if None not in result.values or call.node.op in _MOVERS:
        return False
    for fact in filter(None, filter(has_count, call.inputs)):
        fits = len(fact.values or ()) <= len(result.values)
        operands = expanded(fact, result.shape) if fits else None
        pairs = zip(operands or (), result.values, strict=False)
        if operands is None or any(counts_rows(given) and got is None for given, got in pairs):
            return True
    return False

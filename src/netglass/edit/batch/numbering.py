"""Values that hold the number of their own row, as `x[arange(batch), i]` makes them.

They keep the rows apart if they serve only to pick from that same row, or to give a shape.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from netglass.analysis.infer.engine import Frame
from netglass.edit.batch.rows import BATCH
from netglass.edit.batch.visit import RowVisit
from netglass.edit.tracing.plan import Harm, ObstacleError
from netglass.model.dtypes import DType
from netglass.operators.facts import Fact
from netglass.operators.sizes import Expr, Size, lowest

_REARRANGING = ("Identity", "Unsqueeze", "Squeeze", "Reshape", "Expand")
_ARITHMETIC = ("Add", "Mul", "Max")
_MOST_STEPS_BACK = 8


class Numbering(NamedTuple):
    """Each element is `row * step`, plus a number from 0 up unless it `is_exact`."""

    step: Size | None = 1
    """None if it depends on the row in some other way."""
    is_exact: bool = True
    is_coordinate: bool = False
    """Whether that holds only at the first index of the last axis, and the others are free."""


Numbered: TypeAlias = dict[tuple[Frame, str], Numbering]


def is_row_range(visit: RowVisit) -> bool:
    if visit.op != "Range" or visit.call.input(0).dtype is not DType.INT64:
        return False
    return tuple(map(visit.call.scalar, range(3))) == (0, BATCH, 1)


def number_rows(visit: RowVisit, numbered: Numbered) -> list[Fact]:
    _note(visit, numbered, Numbering())
    return visit.outputs()


def numbered_inputs(visit: RowVisit, numbered: Numbered) -> dict[int, Numbering]:
    keys = enumerate((visit.frame, name) for name in visit.call.node.inputs)
    return {slot: numbered[key] for slot, key in keys if key in numbered}


def pick_own_rows(visit: RowVisit, given: dict[int, Numbering]) -> list[Fact] | None:
    """The outputs of a Gather, GatherND or ScatterND whose indices stay within their own rows."""
    if visit.op not in ("Gather", "GatherND", "ScatterND") or list(given) != [1]:
        return None
    call, indices, batched = visit.call, given[1], visit.batched
    if (data := batched.get(0)) is None or (data.outer, data.per_row) != (1, indices.step):
        return None
    if visit.op == "Gather":
        is_own = not indices.is_coordinate and call.axis(len(call.shape(0)), 0) == data.axis
    else:
        is_own = indices.is_coordinate and data.axis == 0 == call.integer("batch_dims", 0)
    if visit.op == "ScatterND":
        is_own = is_own and 2 in batched and batched[2][:3] == batched[1][:3]
    return visit.outputs() if is_own else None


def pass_on(visit: RowVisit, numbered: Numbered, given: dict[int, Numbering]) -> None:
    """Note what a node makes of row numbers, or raise if it lets them into the results."""
    if visit.op in ("Shape", "Size"):
        return
    if visit.op in _REARRANGING and list(given) == [0] and not given[0].is_coordinate:
        _note(visit, numbered, given[0])
    elif visit.op in _ARITHMETIC:
        _note(visit, numbered, _computed(visit, given))
    elif visit.op == "Concat" and given == {0: Numbering()} and _joins_coordinates(visit):
        _note(visit, numbered, Numbering(is_coordinate=True))
    else:
        raise ObstacleError(Harm.HIDES, "computes with the positions of the rows", min(given))


def _note(visit: RowVisit, numbered: Numbered, numbering: Numbering) -> None:
    scope, [name] = visit.frame.scope, visit.call.node.outputs
    consumers = scope.consumers.get(name, ())
    if name in scope.output_set or any(
        position in scope.children or scope.tree.callee(scope.nodes[position])
        for position in consumers
    ):
        raise ObstacleError(Harm.HIDES, "numbers the rows")
    numbered[visit.frame, name] = numbering


def _computed(visit: RowVisit, given: dict[int, Numbering]) -> Numbering:
    (slot, own), *others = given.items()
    if others or own.step is None or own.is_coordinate or len(visit.call.inputs) != 2:
        return Numbering(None)
    factor = visit.call.scalar(1 - slot)
    if visit.op == "Mul" and own.is_exact and isinstance(factor, int | Expr):
        return Numbering(own.step * factor)
    # A negative index counts from the end, which in a batch is another row's. One that is too
    # large would reach the next row, but fails for a row alone.
    if visit.op == "Add" and _is_not_negative(visit.frame, visit.call.node.inputs[1 - slot]):
        return Numbering(own.step, is_exact=False)
    return Numbering(None)


def _is_not_negative(frame: Frame, name: str, steps: int = _MOST_STEPS_BACK) -> bool:
    if (values := frame.fact(name).values) is not None and None not in values:
        return all(isinstance(each, int | Expr) and lowest(each) >= 0 for each in values)
    node = frame.scope.producer_of(name) if steps and frame.scope.defines(name) else None
    if node is None or node.op not in (*_REARRANGING, *_ARITHMETIC, "Range"):
        return False
    sources = node.inputs if node.op in _ARITHMETIC else node.inputs[:1]
    if node.op == "Range":
        sources = node.inputs[::2]  # Its start and its step.
    return all(_is_not_negative(frame, each, steps - 1) for each in sources)


def _joins_coordinates(visit: RowVisit) -> bool:
    shape = visit.call.shape(0)
    return shape[-1] == 1 and visit.call.axis(len(shape)) == len(shape) - 1

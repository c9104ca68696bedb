"""One node that meets the rows, as the rules for batches see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from netglass.analysis.infer.engine import Frame
from netglass.edit.batch.plan import Harm, ObstacleError, Patch, Repeat, Scale, Witness
from netglass.edit.batch.rows import Rows, is_batched, rows_of
from netglass.operators.call import Call, Rule
from netglass.operators.facts import UNKNOWN, Fact

if TYPE_CHECKING:
    from netglass.edit.batch.tracer import Tracer

_FIRST_OPSET = 6
"""Patches use Tile and Mul on integers."""


class Visit:
    def __init__(self, tracer: Tracer, call: Call, shape_rule: Rule | None) -> None:
        self.tracer = tracer
        self.call = call
        assert isinstance(call.frame, Frame)
        self.frame = call.frame
        self._shape_rule = shape_rule
        self.patches: list[Patch] = []
        self.objection: ObstacleError | None = None
        """An obstacle past which the rows can still be followed."""

    @property
    def batched(self) -> dict[int, Rows]:
        """The rows in each input that has some."""
        slots = (slot for slot, fact in enumerate(self.call.inputs) if is_batched(fact))
        found = {slot: rows_of(self.call.input(slot)) for slot in slots}
        if None in found.values():
            raise ObstacleError(Harm.HIDES, "gets the batch in more than one place")
        return {slot: rows for slot, rows in found.items() if rows}

    def outputs(self) -> list[Fact]:
        """What inference makes of the inputs, as they are by now."""
        if self._shape_rule is None:
            raise ObstacleError(Harm.HIDES, "is an operator that netglass does not know")
        results: Any = self._shape_rule(self.call)
        listed = results if isinstance(results, list) else [results]
        return [each if isinstance(each, Fact) else UNKNOWN.with_shape(each) for each in listed]

    def assume(self, slot: int, fact: Fact) -> None:
        self.call = self.call.with_inputs(
            [fact if at == slot else each for at, each in enumerate(self.call.inputs)]
        )

    def patch(self, slot: int, change: Scale | Repeat) -> None:
        call = self.call
        if self.frame.scope.opsets.get("", 0) < _FIRST_OPSET or not call.has(slot):
            raise ObstacleError(Harm.FAILS, "has the batch size baked in, in too old an opset")
        notes = self.tracer.frames[self.frame]
        notes.witness = witness = notes.witness or next(_witnesses(self.frame, self.frame), None)
        if witness is None:
            raise ObstacleError(Harm.FAILS, "has the batch size baked in, and no shape gives it")
        self.patches.append(Patch(self.frame.scope.body, call.position, slot, change, witness))


BatchRule: TypeAlias = Callable[[Visit], list[Fact]]


def _witnesses(frame: Frame, seen_from: Frame) -> Iterator[Witness]:
    """The outermost first, which is usually an input of the model."""
    if frame.outer:
        yield from _witnesses(frame.outer, seen_from)
    for name, fact in frame.facts.items():
        rows = rows_of(fact) if fact.shape and seen_from.fact(name) is fact else None
        if rows and isinstance(rows.per_row, int):
            yield Witness(name, rows.axis, rows.per_row)

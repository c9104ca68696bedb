"""One node that meets the rows, or their number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from netglass.analysis.infer.engine import Frame
from netglass.edit.batch.rows import Rows, is_batched, rows_of
from netglass.edit.tracing.plan import Harm, Measure, ObstacleError, Witness
from netglass.edit.tracing.shapes import quotient
from netglass.edit.tracing.tracer import Tracer
from netglass.edit.tracing.visit import TracedNode
from netglass.operators.call import Call
from netglass.operators.entry import Operator
from netglass.operators.sizes import Size


@dataclass
class BatchSize:
    declared: int | None
    """None if the inputs declare it as dynamic already."""
    new: int | str
    baked: int | None
    """What the graph was made for. If the inputs don't say, the first baked size does."""

    @property
    def former(self) -> int:
        return self.baked or 1

    def learn(self, whole: Size, per_row: Size) -> None:
        """From a baked size that has to be that of all rows."""
        if self.baked is None and isinstance(found := quotient(whole, per_row), int) and found > 0:
            self.baked = found


class RowVisit(TracedNode):
    def __init__(
        self, tracer: Tracer[Any], call: Call, operator: Operator | None, size: BatchSize
    ) -> None:
        super().__init__(tracer, call, operator)
        self.size = size

    @property
    def batched(self) -> dict[int, Rows]:
        """The rows in each input that has some."""
        slots = (slot for slot, fact in enumerate(self.call.inputs) if is_batched(fact))
        found = {slot: rows_of(self.call.input(slot)) for slot in slots}
        if None in found.values():
            raise ObstacleError(Harm.HIDES, "gets the batch in more than one place")
        return {slot: rows for slot, rows in found.items() if rows}

    def measure(self, per_row: int, free: int | None = None) -> Measure:
        """So many for each row. `free` is a number that means that at any batch size."""
        if isinstance(self.size.new, int):
            return Measure(per_row * self.size.new)
        if free is not None:
            return Measure(free)
        witness, over = self._witness()
        return Measure(None, (witness,), per_row, over)

    def scale(
        self, slot: int, index: int, assumed: Size, free: int | None = None, attribute: str = ""
    ) -> None:
        """Have a baked item of a list of sizes grow with the batch."""
        former = self.size.former
        baked: Any = (self.call.numbers(attribute, slot) or ())[index]
        if isinstance(baked, int):
            measure = self.measure(baked // former, free)
        else:  # It is computed, as `time * 1` is.
            item = Witness(self.call.node.inputs[slot], index, is_listed=True)
            rows = self.measure(1)
            times = rows.number or rows.times
            measure = Measure(None, (item, *rows.factors), times, rows.over * former)
        self.rewrite(slot, {index: (assumed, measure)}, attribute)

    def _witness(self) -> tuple[Witness, int]:
        if found := next(_witnesses(self.frame, self.frame), None):
            return found
        raise ObstacleError(Harm.FAILS, "has the batch size baked in, and no shape gives it")


def _witnesses(frame: Frame, seen_from: Frame) -> Iterator[tuple[Witness, int]]:
    """Each with its size for one row. The outermost first, which is usually an input."""
    if frame.outer:
        yield from _witnesses(frame.outer, seen_from)
    for name, fact in frame.facts.items():
        rows = rows_of(fact) if fact.shape and seen_from.fact(name) is fact else None
        if rows and isinstance(rows.per_row, int):
            yield Witness(name, rows.axis), rows.per_row

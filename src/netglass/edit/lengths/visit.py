"""One node at its former sizes and at its new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import gcd, prod
from typing import Any, NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.edit.tracing.plan import Harm, Measure, ObstacleError, Witness
from netglass.edit.tracing.tracer import Tracer
from netglass.edit.tracing.visit import TracedNode
from netglass.operators.call import Call
from netglass.operators.entry import Operator
from netglass.operators.facts import Fact
from netglass.operators.sizes import Size


class TracedAxis(NamedTuple):
    """An axis of a value, with its size before and after."""

    old: Size
    new: Size
    witness: Witness
    rank: int
    frame: Frame

    @property
    def has_changed(self) -> bool:
        return self.old != self.new


def extents_of(name: str, old: Fact, new: Fact, frame: Frame) -> list[TracedAxis]:
    """A value's axes, or none if its rank is not known."""
    if old.shape is None or new.shape is None or len(old.shape) != len(new.shape):
        return []
    return [
        TracedAxis(*sizes, Witness(name, axis), len(new.shape), frame)
        for axis, sizes in enumerate(zip(old.shape, new.shape, strict=True))
    ]


class FormerCall(NamedTuple):
    call: Call
    frame: Frame
    outputs: list[Fact]


@dataclass
class Memory:
    """What the nodes so far have shown."""

    is_free: bool
    """Whether the new sizes are only examples."""
    changed: dict[Size, dict[tuple[Size, int, int], TracedAxis]] = field(default_factory=dict)
    """By former size: the first axis with each new size, place and rank."""
    merged: dict[tuple[Size, Size], list[list[TracedAxis]]] = field(default_factory=dict)
    """The axes that were merged into one, by its former and new size. The latest come first."""
    has_same_pads: bool = False
    """Whether a window had pads that only SAME explains."""

    def note(self, extents: list[TracedAxis]) -> None:
        for extent in (each for each in extents if each.has_changed):
            alike = self.changed.setdefault(extent.old, {})
            alike.setdefault((extent.new, extent.witness.place, extent.rank), extent)


class LengthVisit(TracedNode):
    def __init__(
        self,
        tracer: Tracer[Any],
        call: Call,
        operator: Operator | None,
        former: FormerCall,
        memory: Memory,
    ) -> None:
        super().__init__(tracer, call, operator)
        self.former = former
        self.memory = memory

    def extents(self, slot: int) -> list[TracedAxis]:
        facts = self.former.call.input(slot), self.call.input(slot)
        return extents_of(self.call.node.inputs[slot], *facts, self.frame)

    def has_changed(self, slot: int) -> bool:
        return self.former.call.input(slot).shape != self.call.input(slot).shape

    def baked(self, slot: int, attribute: str = "") -> dict[int, int]:
        """The items of a list of sizes that have not followed the change, by index."""
        old, new = (each.numbers(attribute, slot) or () for each in (self.former.call, self.call))
        pairs = enumerate(zip(old, new, strict=True))
        return {index: now for index, (then, now) in pairs if then == now and isinstance(now, int)}

    def doubt(self, reason: str) -> None:
        """The node runs at the new sizes, but may not be what a trace at those would give."""
        self.objections.append(ObstacleError(Harm.HIDES, reason))

    def can_read(self, extent: TracedAxis) -> bool:
        """Whether the node could be told that size."""
        frame: Frame | None = self.frame
        while frame is not None and frame is not extent.frame:
            frame = frame.outer
        return frame is not None or (isinstance(extent.new, int) and not self.memory.is_free)

    def scaled(self, old: Size, extents: Sequence[TracedAxis]) -> tuple[Size, Measure] | None:
        """A size that grows as those axes do together. None if that leaves a remainder."""
        sizes: list[Any] = [old, *(size for each in extents for size in each[:2])]
        if not all(isinstance(size, int) for size in sizes):
            return None
        times, over = sizes[0], prod(sizes[1::2])
        new, remainder = divmod(times * prod(sizes[2::2]), over)
        times, over = (each // gcd(times, over) for each in (times, over))
        factors = tuple(each.witness for each in extents)
        number = None if self.memory.is_free else new
        return None if remainder else (new, Measure(number, factors, times, over))

    def equal_to(self, extent: TracedAxis) -> tuple[Size, Measure]:
        return self.shifted(extent.old, extent)

    def shifted(self, old: Size, extent: TracedAxis) -> tuple[Size, Measure]:
        """A size that stays as far from that axis's as it was."""
        plus: Any = old - extent.old
        new = extent.new + plus
        number = new if isinstance(new, int) and not self.memory.is_free else None
        return new, Measure(number, (extent.witness,), plus=plus)

"""Following changed lengths through a model, beside a record of it at its former sizes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, cast

from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.inputs import input_facts
from netglass.edit.dims import InputAxis
from netglass.edit.lengths import derived, reshaping, sized
from netglass.edit.lengths.visit import FormerCall, LengthVisit, Memory, TracedAxis, extents_of
from netglass.edit.tracing.periods import repeats
from netglass.edit.tracing.plan import (
    Choice,
    Harm,
    Obstacle,
    ObstacleError,
    Picks,
    Repetition,
    TracePlan,
)
from netglass.edit.tracing.search import alternatives, best_plan
from netglass.edit.tracing.shapes import resized
from netglass.edit.tracing.tracer import Tracer
from netglass.edit.tracing.visit import NOT_FOLLOWED, TracedNode
from netglass.graph.scope import ScopeTree
from netglass.operators.call import Call, ShapeConflictError
from netglass.operators.entry import Operator
from netglass.operators.facts import TENSOR, Fact
from netglass.operators.lanes import Lane
from netglass.operators.sizes import Size, symbol
from netglass.text import quoted

_MOST_NODES_TRACED = 25_000
"""In proving that choices were forced. Those that are left count as guesses."""

_RULES: dict[str, Callable[[LengthVisit], list[Fact]]] = {
    "Reshape": reshaping.reshape,
    "Flatten": reshaping.merge,
    **dict.fromkeys(sized.SIZES_SLOT, sized.stretch),
    **dict.fromkeys(("Resize", "Upsample"), sized.resize),
    "Pad": derived.pad,
    "Tile": sized.tile,
    "Range": sized.range_,
    "Slice": sized.slice_,
    "Split": sized.split,
    "Squeeze": sized.squeeze,
    "TopK": sized.top_k,
    "Gather": sized.gather,
    **dict.fromkeys(("GatherElements", "GatherND", "ScatterElements", "ScatterND"), sized.index_by),
    **dict.fromkeys(derived.WINDOWED, derived.windowed),
    **dict.fromkeys(("AveragePool", "MaxPool"), sized.pool),
    "Loop": sized.loop,
    **dict.fromkeys(("RNN", "GRU", "LSTM"), sized.recurrent),
    **dict.fromkeys(("Div", "Mul"), sized.average),
    "ConvTranspose": sized.transposed_convolution,
}


class Resizing(NamedTuple):
    """The sizes of the inputs' axes, before and after. The others are as declared."""

    old: Mapping[InputAxis, int]
    new: Mapping[InputAxis, int]
    is_free: bool


@dataclass
class LengthPlan(TracePlan):
    @property
    def failures(self) -> list[Obstacle]:
        return [each for each in self.obstacles if each.harm is Harm.FAILS]


def plan_lengths(tree: ScopeTree, resizing: Resizing) -> tuple[LengthPlan, list[Choice]]:
    """The plan, and the choices at which it had to guess."""
    recorder = _LengthTracer(tree, {})
    recorder.plan(resizing.old)

    spent, failures = 0, attrgetter("failures")

    def trace(picks: Picks) -> LengthPlan:
        nonlocal spent
        spent += len(recorder.recorded)
        tracer = _LengthTracer(tree, picks, recorder.recorded, is_free=resizing.is_free)
        return tracer.plan(resizing.new)

    def is_forced(choice: Choice) -> bool:
        """Whether no other reading runs, also with other choices made anew to suit it."""
        if plan.picks.get(choice.key) and _is_reshape(choice):
            return False
        return all(
            spent < _MOST_NODES_TRACED
            and best_plan(tree.main, trace, failures, picks, choice.key).failures
            for picks in alternatives(plan, [choice])
        )

    plan = best_plan(tree.main, trace, failures)
    if plan.failures:
        return plan, []
    firsts = {choice.key: choice for choice in reversed(plan.choices)}
    # Often the least likely readings run too if taken together, which one trace shows.
    last = {key: choice.options - 1 for key, choice in firsts.items()}
    guesses = {key for key in firsts if plan.picks.get(key, 0) != last[key]}
    if guesses and trace(last).failures:
        guesses = set()
    guesses |= {key for key in firsts if key not in guesses and not is_forced(firsts[key])}
    return plan, [choice for choice in plan.choices if choice.key in guesses]


def _is_reshape(choice: Choice) -> bool:
    """Its less likely readings nearly always run, so one that does proves nothing."""
    return choice.location.node is not None and choice.location.node.op == "Reshape"


def failures_at(tree: ScopeTree, sizes: Mapping[InputAxis, int]) -> list[Obstacle]:
    """The nodes that fail at those sizes, as the model is."""
    return _LengthTracer(tree, {}).plan(sizes).failures


class _LengthTracer(Tracer[LengthVisit]):
    """Without a record to compare with, it makes one."""

    def __init__(
        self,
        tree: ScopeTree,
        picks: Picks,
        record: Mapping[Hashable, FormerCall] | None = None,
        *,
        is_free: bool = False,
    ) -> None:
        super().__init__(tree, picks)
        self.recorded: dict[Hashable, FormerCall] = {}
        self._record = record
        self._memory = Memory(is_free)
        self._entered: set[Frame] = set()
        self._visits: Counter[int] = Counter()
        self._latest: Hashable = None
        self._drawn: Counter[Hashable] = Counter()

    def plan(self, sizes: Mapping[InputAxis, int]) -> LengthPlan:
        facts, plan = input_facts(self, {}, {}), LengthPlan(self.picks)
        for (name, axis), size in sizes.items():
            position = self.tree.main.inputs.index(name)
            if (facts[position].shape or ())[axis] != size:  # A default keeps its values.
                facts[position] = resized(facts[position], axis, size)
        self.trace(facts, plan)
        return plan

    def fresh(self) -> Size:
        """A size that depends on data is named after its visit, so that two traces agree on it."""
        self._drawn[self._latest] += 1
        name = f"unk{abs(hash((self._latest, self._drawn[self._latest])))}"
        self.fresh_names.add(name)
        return symbol(name, low=0)

    def visit(self, call: Call, operator: Operator | None) -> LengthVisit:
        self._visits[id(call.node)] += 1
        self._latest = id(call.node), self._visits[id(call.node)]
        former = (self._record or {}).get(self._latest) or FormerCall(
            call, cast(Frame, call.frame), []
        )
        return LengthVisit(self, call, operator, former, self._memory)

    def follow(self, visit: LengthVisit) -> list[Fact]:
        call, key = visit.call, self._latest
        if self._record is None:
            self.recorded[key] = visit.former
            self.recorded[key].outputs.extend(visit.outputs())
            return self.recorded[key].outputs
        changed = list(filter(visit.has_changed, range(len(call.inputs))))
        if visit.frame not in self._entered:
            self._entered.add(visit.frame)
            for name in visit.frame.scope.inputs:
                facts = visit.former.frame.fact(name), visit.frame.fact(name)
                self._memory.note(extents_of(name, *facts, visit.frame))
        if not visit.former.outputs:  # It could not be followed at its former sizes either.
            if changed:
                raise ObstacleError(
                    Harm.HIDES, "can't be followed, so what comes after it may not fit"
                )
            return []
        is_as_before = call.inputs == visit.former.call.inputs and visit.op not in _RULES
        if is_as_before and call.position not in visit.frame.scope.children:
            return visit.former.outputs
        for lane in _lanes(visit) if changed else ():
            _align(visit, lane)
        outputs = _RULES.get(visit.op, TracedNode.outputs)(visit)
        for name, old, new in zip(call.node.outputs, visit.former.outputs, outputs, strict=False):
            self._memory.note(extents_of(name, old, new, visit.frame) if name else [])
            if changed and new.kind == TENSOR and None in (old.shape, new.shape):
                raise ObstacleError(Harm.HIDES, "gives a shape that can't be worked out")
        return outputs


def _lanes(visit: LengthVisit) -> list[Lane]:
    with suppress(ShapeConflictError, *NOT_FOLLOWED):
        return [lane for lane in visit.lanes() or () if len(lane.axes) > 1]
    return []


def _align(visit: LengthVisit, lane: Lane) -> None:
    """Axes that were equal must stay so, even where a 1 would be broadcast."""
    extents = {at: found[axis] for at, axis in lane.axes.items() if (found := visit.extents(at))}
    leader = next((each for each in extents.values() if each.has_changed), None)
    for slot, extent in extents.items():
        is_stretched = slot in lane.broadcast and extent[:2] == (1, 1)
        if leader and extent.old == leader.old and extent.new != leader.new and not is_stretched:
            _repeat(visit, slot, extent, leader)


def _repeat(visit: LengthVisit, slot: int, extent: TracedAxis, leader: TracedAxis) -> None:
    """A constant that is the same all along the axis, as a mask of zeros is, can have any size."""
    call, (name, axis, _) = visit.call, extent.witness
    is_uniform = repeats(visit.frame, name, axis, 1, if_stored=True)
    if not is_uniform and extent.old == 1:  # The two may have been equal by chance.
        return
    if not is_uniform:
        reason = f"reads {quoted(name)}, {call.input(slot)}, whose axis {axis} is made for"
        raise ObstacleError(Harm.FAILS, f"{reason} a size of {extent.new}", slot)
    visit.require_opset()
    new, times = visit.equal_to(leader)
    visit.patch(Repetition(slot, axis, extent.rank, None if extent.old == 1 else 1, times))
    visit.assume(slot, resized(call.input(slot), axis, new))

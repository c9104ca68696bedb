"""Following the rows of a batch through a model, by inference with a symbol for their number."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.inputs import input_facts
from netglass.checks.locations import at_body
from netglass.edit.batch import counts, numbering, pairing, sized
from netglass.edit.batch.inputs import Batch
from netglass.edit.batch.rows import Rows, is_batched, rows_of, with_rows
from netglass.edit.batch.visit import BatchSize, RowVisit
from netglass.edit.tracing.plan import Harm, Obstacle, Picks, Repetition, TracePlan
from netglass.edit.tracing.search import alternatives, best_plan
from netglass.edit.tracing.tracer import Tracer
from netglass.edit.tracing.visit import TracedNode
from netglass.graph.scope import ScopeTree
from netglass.operators.call import Call
from netglass.operators.entry import Operator
from netglass.operators.facts import Fact
from netglass.text import quoted

_RULES: dict[str, Callable[[RowVisit], list[Fact]]] = {
    "Reshape": sized.reshape,
    "Flatten": sized.regroup,
    "Squeeze": sized.squeeze,
    "Expand": sized.expand,
    "Tile": sized.tile,
    "Resize": sized.resize,
    "AffineGrid": sized.affine_grid,
    "Slice": sized.slice_,
    "CastLike": pairing.cast_like,
    "ai.onnx.ml::ZipMap": pairing.zip_map,
    **dict.fromkeys(("Shape", "Size", "SequenceLength", "OptionalHasElement"), TracedNode.outputs),
}
"""For the nodes that meet the rows, where the operator's lanes don't say it all."""


@dataclass
class BatchPlan(TracePlan):
    former_size: int = 1
    rows: dict[str, Rows] = field(default_factory=dict)
    """For the values of the main graph."""


def plan_batch(tree: ScopeTree, batch: Batch, size: int | str) -> BatchPlan:
    def trace(picks: Picks) -> BatchPlan:
        plan = _RowTracer(tree, picks, batch, BatchSize(batch.size, size, batch.size)).plan()
        if batch.size is None and plan.former_size != 1:  # The nodes before that one assumed 1.
            return _RowTracer(tree, picks, batch, BatchSize(None, size, plan.former_size)).plan()
        return plan

    fatal = partial(fatal_obstacles, batch=batch)
    plan: BatchPlan = best_plan(tree.main, trace, fatal)
    # An input that has to be repeated for each row, such as a state, is better given for each.
    shared = {name for name, axes in batch.axes.items() if axes[0] is None}
    choices = {each.key: each for each in plan.choices if shared.intersection(each.values)}
    for choice in choices.values():
        if plan.count(Repetition) and not fatal(plan) and choice.values[0] not in plan.rows:
            others = (each for each in map(trace, alternatives(plan, [choice])) if not fatal(each))
            plan = min([plan, *others], key=lambda each: each.count(Repetition))
    return plan


def fatal_obstacles(plan: TracePlan, batch: Batch) -> list[Obstacle]:
    """A model that was dynamic all along is not made worse by how it treats its rows."""
    if batch.size is None and not plan.patches:
        return [each for each in plan.obstacles if each.harm is Harm.FAILS]
    return [each for each in plan.obstacles if each.harm is not Harm.SHARES_SCALE]


class _RowTracer(Tracer[RowVisit]):
    def __init__(self, tree: ScopeTree, picks: Picks, batch: Batch, size: BatchSize) -> None:
        super().__init__(tree, picks)
        self._batch = batch
        self._size = size
        self._numbered: numbering.Numbered = {}

    def plan(self) -> BatchPlan:
        facts = input_facts(self, {}, {})
        for position, name in enumerate(self.tree.main.inputs):
            if (axis := self._axis_of(name, position, facts[position])) is not None:
                facts[position] = with_rows(facts[position], axis, 1)
        plan = BatchPlan(self.picks)
        main = self.trace(facts, plan)
        plan.former_size = self._size.former
        plan.rows = {name: rows for name, fact in main.facts.items() if (rows := rows_of(fact))}
        plan.obstacles += self._odd_outputs(main)
        return plan

    def _axis_of(self, name: str, position: int, fact: Fact) -> int | None:
        """Inputs of one shape, as the parts of a cache are, go together unless they can't."""
        axes = self._batch.axes.get(name, [None])
        location = at_body(self.tree.main, "input", position, value=name)
        likeliest = self.choose((fact.shape, *axes), axes, location, name)
        axes = [likeliest, *(axis for axis in axes if axis != likeliest)]
        return self.choose(name, axes, location, name)

    def _odd_outputs(self, main: Frame) -> Iterator[Obstacle]:
        for position, name in enumerate(main.scope.outputs):
            location = at_body(main.scope, "output", position, value=name)
            rows = rows_of(main.fact(name))
            if rows and rows.axis > 0 and rows.lead == 1 and rows.per_row != 1:
                # Such as `[1, batch * 10]`, where the 1 was the batch.
                message = f"{quoted(name)} would hold all rows end to end on axis {rows.axis}"
                yield self.final_obstacle(Harm.FAILS, location, message)
            elif counts.has_count(main.fact(name)):
                message = f"{quoted(name)} depends on the number of rows"
                yield self.final_obstacle(Harm.MIXES, location, message)

    def visit(self, call: Call, operator: Operator | None) -> RowVisit:
        return RowVisit(self, call, operator, self._size)

    def follow(self, visit: RowVisit) -> list[Fact]:
        if visit.op in ("If", "Loop", "Scan"):
            return pairing.control(visit)
        if numbering.is_row_range(visit):
            return numbering.number_rows(visit, self._numbered)
        if given := numbering.numbered_inputs(visit, self._numbered):
            if outputs := numbering.pick_own_rows(visit, given):
                return outputs
            numbering.pass_on(visit, self._numbered, given)
        if any(map(is_batched, visit.call.inputs)):
            return _RULES.get(visit.op, pairing.row_by_row)(visit)
        if any(map(counts.has_count, visit.call.inputs)):
            return counts.with_count(visit)
        return []

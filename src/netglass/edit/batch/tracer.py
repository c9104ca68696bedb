"""Following the rows of a batch through a model, by inference with a symbol for their number."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from netglass.analysis.infer.engine import Engine, Frame, frames_within
from netglass.edit.batch import paired, sized
from netglass.edit.batch.guards import unmixed
from netglass.edit.batch.inputs import Batch, input_facts
from netglass.edit.batch.plan import Choice, Harm, Obstacle, ObstacleError, Patch, Plan, Witness
from netglass.edit.batch.rows import BATCH, counts_rows, is_batched, quotient, rows_of, with_rows
from netglass.edit.batch.visit import BatchRule, Visit
from netglass.edit.lookup import node_label
from netglass.graph.scope import ScopeTree
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.operators.call import Call, NotKnownError, Result, ShapeConflictError
from netglass.operators.entry import Operator
from netglass.operators.evaluation import Evaluation
from netglass.operators.facts import Fact
from netglass.operators.sizes import product
from netglass.text import quoted

_Option = TypeVar("_Option")


def _quantize(visit: Visit) -> list[Fact]:
    raise ObstacleError(Harm.SHARES_SCALE, "takes one scale for the whole batch")


_ROWS: dict[str, BatchRule] = {
    "Reshape": sized.reshape,
    "Flatten": sized.regroup,
    "Squeeze": sized.squeeze,
    "Expand": sized.expand,
    "Tile": sized.tile,
    "Resize": sized.resize,
    "AffineGrid": sized.affine_grid,
    " ".join(paired.PER_ROW_INPUTS): paired.leading,
    "Slice": sized.slice_,
    "Add Sub Mul Div Pow Mod Sum Mean Min Max Where PRelu And Or Xor Equal Less Greater "
    "LessOrEqual GreaterOrEqual BitShift BitwiseAnd BitwiseOr BitwiseXor": paired.broadcast,
    "MatMul MatMulInteger Gemm": paired.matmul,
    "Concat GatherElements Scatter ScatterElements GridSample": paired.aligned,
    "RNN GRU LSTM DynamicQuantizeLSTM": paired.recurrent,
    "If Loop Scan": paired.control,
    "Shape Size": Visit.outputs,
    "CastLike": lambda visit: unmixed(visit) if 0 in visit.batched else visit.outputs(),
    "DynamicQuantizeLinear DynamicQuantizeMatMul": _quantize,
}
_RULES = {op_type: rule for op_types, rule in _ROWS.items() for op_type in op_types.split()}


def _rule_for(call: Call) -> BatchRule | None:
    """None for a node that has nothing to do with the rows."""
    op_type = call.node.op_type
    rule = _RULES.get(op_type, unmixed)
    if rule is paired.control or any(map(is_batched, call.inputs)):
        return rule
    is_told_rows = any(map(counts_rows, call.input(1).values or ()))
    return sized.to_rows if is_told_rows and op_type in ("Reshape", "Expand") else None


@dataclass
class _Notes:
    patches: list[Patch] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    witness: Witness | None = None


class Tracer(Engine):
    """One trace. `picks` says which option to take at a choice, if not the likeliest."""

    def __init__(self, model: Model, batch: Batch, picks: Mapping[Hashable, int]) -> None:
        super().__init__(ScopeTree(model), trust_declared_shapes=False)
        self._batch = batch
        self._picks = picks
        self._choices: list[Choice] = []
        self._progress = 0
        self._former_size = batch.size
        self.was_free = batch.size is None
        """Whether the inputs already declare the batch as dynamic."""
        self.frames: dict[Frame, _Notes] = {}
        """Also those of a loop's trial turns, whose notes don't count."""

    def former_size(self, data: Fact | None = None, target: Sequence[Any] = ()) -> int:
        """If the inputs don't say, the first baked Reshape does."""
        is_baked = all(isinstance(size, int) and size > 0 for size in target)
        if self._former_size is None and data is not None and data.size and is_baked:
            found = quotient(product(target) * BATCH, data.size)
            self._former_size = found if isinstance(found, int) else None
        return self._former_size or 1

    def choose(self, key: Hashable, options: Sequence[_Option]) -> _Option:
        if options[1:]:
            self._choices.append(Choice(key, len(options), self._progress))
        return options[min(self._picks.get(key, 0), len(options) - 1)]

    def plan(self, graph: Graph) -> Plan:
        facts = input_facts(self, graph)
        for position, value in enumerate(graph.inputs):
            axis = self._batch.axes.get(value.name)
            is_in_doubt = value.name in self._batch.doubtful
            if axis is not None and (not is_in_doubt or self.choose(value.name, [True, False])):
                facts[position] = with_rows(facts[position], axis, 1)
        main = Frame(self, self.tree.main)
        main.run(facts)
        plan = Plan(self.former_size(), choices=self._choices)
        plan.rows = {name: rows for name, fact in main.facts.items() if (rows := rows_of(fact))}
        self._gather(main, plan)
        plan.obstacles += self._odd_outputs(graph, plan)
        plan.obstacles.sort(key=lambda obstacle: obstacle.progress)
        return plan

    def _gather(self, main: Frame, plan: Plan) -> None:
        by_body: dict[int, list[Any]] = {}
        for frame in frames_within(main):
            notes = self.frames.get(frame) or _Notes()
            plan.obstacles += notes.obstacles
            wanted = [patch[1:] for patch in notes.patches]
            if id(frame.scope.body) not in by_body:
                plan.patches += notes.patches
            if by_body.setdefault(id(frame.scope.body), wanted) != wanted:
                message = "its calls have the batch in different places, and it is baked in"
                plan.obstacles.append(
                    Obstacle(Harm.FAILS, str(frame.scope.address), message, self._progress)
                )

    def _odd_outputs(self, graph: Graph, plan: Plan) -> list[Obstacle]:
        """Such as `[1, batch * 10]`, where the 1 was the batch."""
        obstacles = []
        for position, value in enumerate(graph.outputs):
            rows = plan.rows.get(value.name)
            if rows and rows.axis > 0 and rows.lead == 1 and rows.per_row != 1:
                message = f"{quoted(value.name)} would hold all rows end to end on axis {rows.axis}"
                where = f"graph.output[{position}]"
                obstacles.append(Obstacle(Harm.FAILS, where, message, self._progress))
        return obstacles

    def evaluate(self, operator: Operator | None, call: Call) -> Evaluation:
        self._progress += 1
        self.fresh()  # Or else inference would recall this result for the next node like it.
        visit = Visit(self, call, operator and operator.shapes)
        notes = self.frames.setdefault(visit.frame, _Notes())
        results: list[Result] | None = None
        if rule := _rule_for(call):
            try:
                results, obstacle = [*rule(visit)], visit.objection
                notes.patches += visit.patches
            except ObstacleError as error:
                obstacle = error
            except ShapeConflictError as conflict:
                obstacle = ObstacleError(Harm.FAILS, f"would fail: {conflict}")
            except (NotKnownError, ArithmeticError, LookupError, TypeError, ValueError):
                obstacle = ObstacleError(Harm.HIDES, "depends on sizes that can't be worked out")
            if obstacle is not None:
                where = str(call.frame.scope.address.node(call.position))
                message = f"{node_label(call.node)} {obstacle}"
                notes.obstacles.append(Obstacle(obstacle.harm, where, message, self._progress))
        if results and operator:
            operator = operator._replace(shapes=lambda call: results)
        return super().evaluate(operator, call)

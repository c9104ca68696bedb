"""Changing the batch size."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.checks.findings import Finding, Severity
from netglass.edit.batch.inputs import Batch, find_batch
from netglass.edit.batch.rows import Batching
from netglass.edit.batch.tracer import BatchPlan, fatal_obstacles, plan_batch
from netglass.edit.declarations import described
from netglass.edit.dims import checked_dim, dims_of, replace_symbol, with_dim
from netglass.edit.draft import Draft, Edit
from netglass.edit.tracing.patching import Patcher
from netglass.edit.tracing.plan import Harm, NewSizes, Repetition
from netglass.errors import UsageError
from netglass.text import plural


@dataclass(frozen=True)
class SetBatch(Edit):
    """Change the batch size to a number, or free it under a name, also where it is baked in.

    Each row then gives what it gave alone. Where that can't be shown, the edit is refused.
    """

    size: int | str | None

    def run(self, draft: Draft) -> None:
        draft.require_onnx("change its sizes")
        size = checked_dim(self.size)
        if size is None:
            raise UsageError("a free batch needs a name, such as batch")
        batch = find_batch(draft.graph, size)
        if batch.size == size:
            return
        draft.expect_new_types()
        plan = plan_batch(draft.editor.tree, batch, size)
        if size == plan.former_size:  # Declared as dynamic, and baked at this very size.
            plan.patches, plan.obstacles = [], []
        draft.findings += _findings(plan, batch)
        Patcher(draft.editor).run(plan.patches)
        _declare(draft, plan, size)
        draft.commit(resized=batch.size is not None or bool(plan.patches))
        if batch.size is not None or plan.patches:
            former = draft.batching.former_size if draft.batching else plan.former_size
            rows = {draft.former_name(name): each for name, each in plan.rows.items()}
            shares_scale = any(each.harm is Harm.SHARES_SCALE for each in plan.obstacles)
            draft.batching = Batching(former, size, rows, shares_scale)


def _declare(draft: Draft, plan: BatchPlan, size: int | str) -> None:
    if rewritten := plan.count(NewSizes):
        draft.say(f"changed the batch size baked into {plural(rewritten, 'node')}")
    if repeated := sum(isinstance(patch.change, Repetition) for patch in plan.patches):
        draft.say(f"repeated {plural(repeated, 'value')} that all rows share")
    former_dims = set()
    for value in draft.graph.required_inputs:
        if (rows := plan.rows.get(value.name)) is None:
            draft.say(f"input {described(value)}, is shared by all rows")
        else:
            former_dims.add(dims_of(value.type)[rows.axis])
            value.type = with_dim(value.type, rows.axis, size)
    # Some exporters give the batch, the height and the width one name.
    others = {dim for value in draft.graph.required_inputs for dim in dims_of(value.type)}
    for dim in former_dims - others:
        if isinstance(dim, str):
            replace_symbol(draft.model, dim, size)


def _findings(plan: BatchPlan, batch: Batch) -> list[Finding]:
    """Only the first obstacle is certain: past it, the rows are no longer known."""
    if fatal := fatal_obstacles(plan, batch):
        fix = "export the model again with a dynamic batch, or run it row by row"
        return [fatal[0].finding("fixed-batch", Severity.ERROR, fix)]
    if not plan.obstacles:
        return []
    fix = "a row's result then depends on the others; run rows alone where that matters"
    if plan.obstacles[0].harm is Harm.HIDES:
        fix = "the model computes what it did, but rows may affect each other; compare some alone"
    return [plan.obstacles[0].finding("mixed-rows", Severity.WARNING, fix)]

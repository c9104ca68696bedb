"""Changing the batch size."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.checks.findings import Finding, Severity
from netglass.edit.batch.inputs import Batch, find_batch
from netglass.edit.batch.patching import Patcher
from netglass.edit.batch.plan import Harm, Plan, Scale
from netglass.edit.batch.rows import Batching
from netglass.edit.batch.search import best_plan, fatal_obstacles
from netglass.edit.declarations import described
from netglass.edit.dims import checked_dim, replace_symbol, require_onnx, with_dim
from netglass.edit.draft import Draft, Edit
from netglass.errors import UsageError
from netglass.text import plural


@dataclass(frozen=True)
class SetBatch(Edit):
    """Change the batch size to a number, or free it under a name, also where it is baked in.

    Each row then gives what it gave alone. Where that can't be shown, the edit is refused.
    """

    size: int | str | None

    def run(self, draft: Draft) -> None:
        require_onnx(draft)
        size = checked_dim(self.size)
        if size is None:
            raise UsageError("a free batch needs a name, such as batch")
        batch = find_batch(draft.graph, size)
        if batch.size == size:
            return
        plan = best_plan(draft.model, draft.graph, batch)
        if size == plan.former_size:  # Declared as dynamic, and baked at this very size.
            plan.patches, plan.obstacles = [], []
        draft.expect_new_types()
        Patcher(draft.editor, plan, size).run()
        _declare(draft, batch, plan, size)
        draft.commit(resized=batch.size is not None or bool(plan.patches))
        draft.findings += _findings(plan, batch)
        if batch.size is not None or plan.patches:
            former = draft.batching.former_size if draft.batching else plan.former_size
            rows = {draft.former_name(name): each for name, each in plan.rows.items()}
            shares_scale = any(each.harm is Harm.SHARES_SCALE for each in plan.obstacles)
            draft.batching = Batching(former, size, rows, shares_scale)


def _declare(draft: Draft, batch: Batch, plan: Plan, size: int | str) -> None:
    if isinstance(batch.dim, str):
        replace_symbol(draft.model, batch.dim, size)
    if scaled := sum(isinstance(patch.change, Scale) for patch in plan.patches):
        draft.say(f"changed the batch size baked into {plural(scaled, 'node')}")
    if repeated := len(plan.patches) - scaled:
        draft.say(f"repeated {plural(repeated, 'value')} that all rows share")
    for value in draft.graph.required_inputs:
        if value.name in plan.rows:
            value.type = with_dim(value.type, plan.rows[value.name].axis, size)
        else:
            draft.say(f"input {described(value)}, is shared by all rows")


def _findings(plan: Plan, batch: Batch) -> list[Finding]:
    """Only the first obstacle is certain: past it, the rows are no longer known."""
    if fatal := fatal_obstacles(plan, batch):
        fix = "export the model again with a dynamic batch, or run it row by row"
        return [Finding("fixed-batch", Severity.ERROR, fatal[0].message, fatal[0].where, fix)]
    fix = "a row's result then depends on the others; run rows alone where that matters"
    mixing = [each for each in plan.obstacles if each.harm is not Harm.HIDES]
    return [Finding("mixed-rows", Severity.WARNING, m.message, m.where, fix) for m in mixing[:1]]

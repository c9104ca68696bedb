"""Converting a model to float16."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from netglass.checks.findings import Finding, Severity
from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.extract_nodes import nodes_or_modules
from netglass.edit.edits.sort import Sort
from netglass.edit.lookup import name_list, node_label
from netglass.errors import RunError, UsageError, install_advice
from netglass.graph.address import Address
from netglass.model.walk import all_tensors
from netglass.rewrite.inlining import inline_functions
from netglass.text import human_bytes, listing, plural, quoted

if TYPE_CHECKING:
    from netglass.rewrite.precision.planning import PrecisionPlan
    from netglass.run.feeds import Given
    from netglass.run.stepping.ranges import Ranges

Runs: TypeAlias = list[dict[str, Any]]

_USABLE_SNR_DB = 30
_MADE_UP_SEEDS = (0, 1)


@dataclass(frozen=True)
class Float16(Edit):
    """Convert to float16, but for the nodes that need float32. Inputs and outputs keep their types.

    `keep_float32` names further nodes, modules or operators to leave. If `measure` and onnxruntime
    is installed, the model is run on `samples` or made-up inputs, to find its large values.
    """

    keep_float32: Sequence[str] = ()
    samples: Sequence[Given] = ()
    measure: bool = True

    def run(self, draft: Draft) -> None:
        from netglass.rewrite.precision.halving import Halving
        from netglass.rewrite.precision.planning import Planner, PrecisionRequest
        from netglass.rewrite.precision.tuning import Tuner

        _prepare(draft)
        asked = frozenset(_nodes_named(draft, name_list(self.keep_float32)))
        runs, ranges = self._measured(draft)
        planner, request = Planner(draft.editor.tree, ranges), PrecisionRequest(asked)
        trial = Tuner(planner, runs).tune(request) if runs else None
        plan = trial.plan if trial else planner.plan(request)
        former_bytes = _weight_bytes(draft)
        halving = Halving(draft.editor, plan)
        halving.run()
        draft.commit()
        draft.min_snr_db = _USABLE_SNR_DB
        draft.say(
            f"converted {len(plan.flow.nodes) - len(plan.kept):,} of "
            f"{plural(len(plan.flow.nodes), 'node')} to float16, with "
            f"{plural(halving.casts, 'Cast')}; "
            f"the weights go from {former_bytes} to {_weight_bytes(draft)}"
        )
        draft.changes += _what_was_kept(plan)
        if trial and trial.snr_db:
            _tell_accuracy(draft, trial.snr_db)

    def _measured(self, draft: Draft) -> tuple[Runs, Ranges]:
        from netglass.edit.samples import for_result
        from netglass.run.feeds import make_feeds
        from netglass.run.staging import has_runtime
        from netglass.run.stepping.ranges import measure_ranges

        is_lone = isinstance(self.samples, str | Mapping) or not isinstance(self.samples, Sequence)
        own: list[Any] = [self.samples] if is_lone else list(self.samples)
        draft.samples += own
        if self.measure and draft.samples:
            runs = [make_feeds(draft.model, given=for_result(draft, s)) for s in draft.samples]
            return runs, measure_ranges(draft.model, runs)
        reason, advice = "as asked", "compare the two with `netglass diff --run`"
        if self.measure and not has_runtime():
            reason, advice = "for want of onnxruntime", install_advice("run")
        elif self.measure:
            try:
                runs = [make_feeds(draft.model, seed=seed) for seed in _MADE_UP_SEEDS]
                return runs, measure_ranges(draft.model, runs)
            except (RunError, UsageError) as error:
                reason = f"since it fails on made-up inputs ({error.detail or error.message})"
                advice = "give real inputs with --samples"
        message = f"the model was not run, {reason}, so large values may still overflow"
        draft.findings.append(Finding("not-verified", Severity.WARNING, message, "graph", advice))
        return [], {}


def _prepare(draft: Draft) -> None:
    draft.require_onnx("be converted to float16")
    if draft.model.training_info:
        message = "a model with training graphs can't be converted to float16"
        raise UsageError(message, help="export it for inference")
    Sort().run(draft)
    if draft.model.functions:
        calls = plural(inline_functions(draft.editor), "call")
        draft.say(f"inlined {calls} of functions, since each may need another precision")
    draft.commit()


def _nodes_named(draft: Draft, names: list[str]) -> Iterator[Address]:
    """With the nodes in their subgraphs."""
    editor = draft.editor
    everywhere = (
        [(s, at) for s in editor.tree.walk() for at in range(len(s.nodes))] if names else []
    )
    operators = {scope.nodes[at].op_type for scope, at in everywhere}.intersection(names)
    found = [(scope, at) for scope, at in everywhere if scope.nodes[at].op_type in operators]
    found += nodes_or_modules(editor, [name for name in names if name not in operators])
    for scope, position in found:
        yield scope.address.node(position)
        for child in scope.children.get(position, ()):
            yield from (s.address.node(at) for s in child.walk() for at in range(len(s.nodes)))


def _weight_bytes(draft: Draft) -> str:
    return human_bytes(sum(tensor.nbytes for tensor in all_tensors(draft.model)))


def _what_was_kept(plan: PrecisionPlan) -> Iterator[str]:
    for reason, count in Counter(plan.kept.values()).most_common():
        first = next(each.node for each, why in plan.kept.items() if why is reason)
        example = f"{'such as ' if count > 1 else ''}{node_label(first)}"
        yield f"kept {plural(count, 'node')} in float32 {reason}: {example}"
    if fills := plan.masks.fills:
        yield f"masks are now filled with {min(fills.values()):,.0f}, which float16 can hold"
    if listed := [each for each in plan.flow.consumers if each.is_weight and not each.constant]:
        yield (
            f"left {plural(len(listed), 'weight')} that callers may override; "
            "--freeze-weights before --float16 converts those too"
        )


def _tell_accuracy(draft: Draft, worst: Mapping[str, float]) -> None:
    lowest = min(worst, key=worst.__getitem__)
    inputs = "the samples" if draft.samples else "made-up inputs"
    which = f"the lowest of {len(worst):,} outputs, " if len(worst) > 1 else ""
    draft.say(
        f"SNR in true float16 on {inputs}: {worst[lowest]:.1f} dB, {which}at {quoted(lowest)}"
    )
    if poor := [quoted(name) for name, snr in worst.items() if snr < _USABLE_SNR_DB]:
        message = f"{listing(poor, most=3)} fell below {_USABLE_SNR_DB} dB on {inputs}"
        fix = "`netglass diff --run` names the node that loses it; give that to --keep-float32"
        draft.findings.append(Finding("low-accuracy", Severity.ERROR, message, "graph", fix))

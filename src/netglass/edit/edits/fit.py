"""Making a model suit a target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from netglass.checks.findings import Severity
from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.inline_functions import InlineFunctions
from netglass.edit.edits.set_dim import SetDim, SetDims
from netglass.edit.edits.set_opset import SetOpset
from netglass.errors import UsageError
from netglass.operators.schemas import find_schema
from netglass.operators.versions import lowest_ir_version
from netglass.targets.onnxruntime import Release, release_of
from netglass.targets.registry import target_named
from netglass.targets.target import Target
from netglass.text import listing, plural, printable, quoted

if TYPE_CHECKING:
    from netglass.edit.fitting import FitVerdict

_PLAIN_OPSET = 13


@dataclass(frozen=True)
class Fit(Edit):
    """Rewrite what `target` refuses or leaves on the CPU, where an equal form suits it.

    No change loses accuracy. What remains becomes a warning. `apply` verifies the result unasked,
    if onnxruntime is installed.
    """

    target: str
    dims: Mapping[str, int] | None = None
    """For a target that needs fixed sizes. By default, those of `apply`."""

    def run(self, draft: Draft) -> None:
        from netglass.edit.fitting import ask, carry_out, plan

        target = target_named(self.target)
        if (dialect := draft.editor.tree.dialect).is_compiled:
            advice = "fit its ONNX source, then export that again"
            raise UsageError(f"an {dialect.title} model is compiled already", help=advice)
        if target.needs_fixed_sizes:
            _fix_sizes(draft, target, self.dims or {})
        _lower_versions(draft, release_of(target.runtime_version))
        verdict = ask(draft, target)
        for preparation in (_inlining, _newer_opset, _older_opset):
            if edit := preparation(draft, target, verdict):
                _make(edit, draft)
                verdict = ask(draft, target)
        rounds, verdict = plan(draft, target, verdict)
        _report(draft, carry_out(draft, target, rounds), verdict)


def _make(edit: Edit, draft: Draft) -> None:
    edit.run(draft)
    draft.commit()


def _fix_sizes(draft: Draft, target: Target, dims: Mapping[str, int]) -> None:
    if given := [name for name in dims if name in draft.analysis.open_symbols]:
        _make(SetDims([SetDim(name, dims[name]) for name in given]), draft)
    if left := sorted(draft.analysis.open_symbols):
        message = f"the target {target.name} needs a size for {listing(list(map(quoted, left)))}"
        raise UsageError(message, help="give each with --dim NAME=N, or --set-dim before --fit")


def _lower_versions(draft: Draft, release: Release) -> None:
    if draft.editor.tree.opsets.get("", 0) > release.opsets[""]:
        _make(SetOpset(release.opsets[""]), draft)
    old, needed = draft.model.ir_version, lowest_ir_version(draft.model, counts_metadata=False)
    if needed <= release.ir_version < old:
        draft.model.ir_version = release.ir_version
        draft.say(f"lowered the IR version from {old} to {release.ir_version}")
        draft.commit()


def _inlining(draft: Draft, target: Target, verdict: FitVerdict) -> Edit | None:
    """The calls of a function may need different remedies."""
    tree = draft.editor.tree
    is_needed = any(scope.function or tree.callee(node) for scope, node in verdict.nodes(draft))
    return InlineFunctions() if is_needed else None


def _newer_opset(draft: Draft, target: Target, verdict: FitVerdict) -> Edit | None:
    """Remedies are written for a fairly new one."""
    from netglass.rewrite.opsets import OLDEST_TARGET, Conversion, has_recipe

    opset = min(_PLAIN_OPSET, release_of(target.runtime_version).opsets[""])
    if not draft.editor.tree.opsets.get("", 0) < OLDEST_TARGET <= opset:
        return None
    is_needed = any(has_recipe(node) for _, node in verdict.nodes(draft))
    return SetOpset(opset) if is_needed and not Conversion(draft.analysis, opset).refusals else None


def _older_opset(draft: Draft, target: Target, verdict: FitVerdict) -> Edit | None:
    """A release may lack only the latest version of an operator. Then the node can stay."""
    from netglass.edit.fitting import ask
    from netglass.rewrite.opsets import OLDEST_TARGET, Conversion

    if not target.is_release:
        return None
    own, by_opset = draft.editor.tree.opsets.get("", 0), dict[int, set[int]]()
    for _, node in verdict.nodes(draft):
        if (schema := find_schema("", node.op, own)) and schema.since > OLDEST_TARGET:
            by_opset.setdefault(schema.since - 1, set()).add(id(node))
    for opset, nodes in sorted(by_opset.items()):
        conversion = Conversion(draft.analysis, opset)
        if not conversion.refusals and nodes.isdisjoint(conversion.rewritten):
            _make(SetOpset(opset), trial := Draft(draft.model))
            if len(ask(trial, target).findings) < len(verdict.findings):
                return SetOpset(opset)
    return None


def _report(draft: Draft, done: dict[str, Counter[str]], verdict: FitVerdict) -> None:
    for wording, kinds in done.items():
        counts = [f"{count:,} {printable(op)}" for op, count in kinds.most_common()]
        draft.say(f"{wording.format(plural(kinds.total(), 'node'))}: {listing(counts, most=8)}")
        draft.rounds_differently = True
    left = verdict.findings
    draft.findings += [replace(each, severity=Severity.WARNING) for each in left]
    if left:
        draft.say(f"left {plural(len(left), 'finding')} for {verdict.title} without a remedy")
    else:
        draft.say(f"the model suits {verdict.title}")

"""Making a model suit a target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from netglass.checks.findings import Finding
from netglass.edit.draft import Draft, Edit
from netglass.errors import UsageError
from netglass.targets.registry import target_named


@dataclass(frozen=True)
class Fit(Edit):
    """Rewrite what `target` refuses or leaves on the CPU, where another form suits it.

    No change loses accuracy or range, unless `lossy`. `apply` tells what is left in `remaining`,
    and verifies the result unasked if onnxruntime is installed.
    """

    target: str
    dims: Mapping[str, int] | None = None
    shapes: Mapping[str, Sequence[int]] | None = None
    """Both for a target that needs fixed sizes. By default, those of `apply`."""
    lossy: bool = False

    def with_sizes(self, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]) -> Fit:
        return replace(self, dims=self.dims or dims, shapes=self.shapes or shapes)

    def run(self, draft: Draft) -> None:
        from netglass.edit.fitting.fitter import fit
        from netglass.edit.fitting.preparing import fix_sizes
        from netglass.placement.asking import kept_ready

        target = target_named(self.target)
        if (dialect := draft.editor.tree.dialect).is_compiled:
            advice = "fit its ONNX source, then export that again"
            raise UsageError(f"an {dialect.title} model is compiled already", help=advice)
        if target.needs_fixed_sizes:
            fix_sizes(draft, target, self.dims or {}, self.shapes or {})
        with kept_ready(target):
            draft.fit_verdict = fit(draft, target, lossy=self.lossy)

    def conclude(self, draft: Draft, *, is_last: bool) -> list[Finding]:
        """Says whether the model suits, and gives what remains. After later edits it asks again."""
        from netglass.edit.fitting.verdict import ask

        known = draft.fit_verdict if is_last else None
        verdict = known or ask(draft, target_named(self.target))
        draft.say(verdict.summary)
        return list(verdict.findings)

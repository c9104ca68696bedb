"""Making edits: on a copy, in order, and only if the result checks no worse than before."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.inputs import checked_sizes
from netglass.checks.findings import Finding, Fold, Severity
from netglass.checks.runner import check_analysis
from netglass.edit.draft import Draft, Edit, EditError
from netglass.edit.edits.fit import Fit
from netglass.edit.edits.float16 import Float16
from netglass.edit.new_findings import new_findings
from netglass.edit.settings import SampleFile
from netglass.edit.steps import parse
from netglass.errors import NetglassError, UsageError
from netglass.formats.onnx.compaction import compact
from netglass.model.model import Model, checked
from netglass.model.walk import external_tensors
from netglass.rewrite.runner import Effect, PassProgress
from netglass.text import lines_of, plural

if TYPE_CHECKING:
    from netglass.run.comparator import ValueComparison

_STUMBLES = ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError


@dataclass(frozen=True)
class Edited:
    model: Model
    """A new model. It reads the weights that did not change from the original's files."""
    changes: list[str]
    """What was done, a line each."""
    findings: list[Finding]
    """The warnings that the original did not have, and with `force` the errors."""
    outputs: list[ValueComparison]
    """With `verify`, how each output compares with the original's value, at its worst."""
    sizes: Sequence[Mapping[str, int]] = ()
    """With `verify`, the sizes of the open dimensions in each run."""
    remaining: Sequence[Finding] = ()
    """After a `Fit`, what its target still refuses or leaves on the CPU, and why."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "changes": self.changes,
            "findings": [Fold(finding, []).to_dict() for finding in self.findings],
            "remaining": [Fold(finding, []).to_dict() for finding in self.remaining],
            "outputs": [output.to_dict() for output in self.outputs],
            "sizes": list(self.sizes),
        }


def apply(
    model: Model,
    edits: Iterable[Edit | tuple[str, str]],
    *,
    force: bool = False,
    verify: bool = False,
    target: str | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    progress: PassProgress | None = None,
) -> Edited:
    """Make the edits, in order, on a copy of the model. The model itself never changes.

    An edit is an object such as `Rename("x", "image")`, or a flag of `netglass edit` with its
    text. If the result has an error that the model did not, raises EditError, unless `force`.
    `target` is what both are checked for, as in `check`.
    `verify` also runs both, at the sizes `dims` and `shapes`, and counts wrong results as errors.
    `progress` is told the name of each pass as it starts.
    """
    parsed = parse(edits)
    if is_fitting := any(isinstance(each, Fit) for each in parsed):
        from netglass.run.staging import has_runtime

        verify, given = verify or has_runtime(), checked_sizes(dims, shapes)
        parsed = [each.with_sizes(*given) if isinstance(each, Fit) else each for each in parsed]
    if (dims or shapes) and not (verify or is_fitting):
        message = "--dim and --shape give the sizes at which --verify runs the model"
        raise UsageError(message, help="to change a size in the model, use --set-dim")
    is_measuring = verify or any(isinstance(each, Float16) and each.measure for each in parsed)
    if not is_measuring and any(isinstance(each, SampleFile) for each in parsed):
        raise UsageError("nothing would run on the --samples", help="add --verify or --float16")
    with _blaming_errors_of(checked(model), target):
        draft = _edited(model, parsed, target, progress)
    if (before := len(external_tensors(model))) and 0 < len(external_tensors(draft.model)) < before:
        compact(draft.model)  # Or the data file would keep the bytes of weights that are gone.
    _refuse_errors(draft.findings, force=force)  # What `check` would add are their echoes.
    fits = (each for each in parsed if isinstance(each, Fit))
    remaining = [f for each in fits for f in each.conclude(draft, is_last=each is parsed[-1])]
    told = {(each.code, each.where) for each in draft.findings}
    findings = draft.findings + [f for f in new_findings(draft) if (f.code, f.where) not in told]
    _refuse_errors(findings, force=force)
    if not verify:
        return Edited(draft.model, draft.changes, findings, [], [], remaining)
    if is_fitting:
        fixed = set(Analysis(model).open_symbols) - set(draft.analysis.open_symbols)
        dims = {name: size for name, size in given[0].items() if name not in fixed}
    outputs, faults, sizes = _verified(draft, parsed, *checked_sizes(dims, shapes))
    _refuse_errors(faults, force=force)
    return Edited(draft.model, draft.changes, findings + faults, outputs, sizes, remaining)


@contextmanager
def _blaming_errors_of(model: Model, target: str | None) -> Iterator[None]:
    """Edits rely on sound nodes. Most get by a faulty one, so the model isn't checked first."""
    try:
        yield
    except NetglassError:
        raise
    except _STUMBLES as cause:
        if errors := _errors(check_analysis(Analysis(model), target=target).findings):
            message = f"the edit can't be made on a model with {plural(len(errors), 'error')}"
            raise _refusal(message, errors, errors[0].fix) from cause
        raise


def _verified(
    draft: Draft, edits: list[Edit], dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
) -> tuple[list[ValueComparison], list[Finding], list[dict[str, int]]]:
    """The outputs, what is wrong, and the sizes tried. A pass that is at fault is named."""
    from netglass.edit.verifying import Verifier

    must_agree = all(edit.keeps_results for edit in edits)
    verifier = Verifier(draft, dims, shapes)
    outputs, faults = verifier.run(must_agree=must_agree)

    def fails_after(effects: int) -> bool:
        partial = _edited(draft.original, edits, draft.target, None, effects)
        return bool(_errors(Verifier(partial, dims, shapes).run(must_agree=must_agree)[1]))

    if _errors(faults) and (count := bisect_left(range(len(draft.effects)), True, key=fails_after)):
        faults = [_blaming(each, draft.effects[count - 1]) for each in faults]
    return outputs, faults, verifier.sizes


def _edited(
    model: Model,
    edits: list[Edit],
    target: str | None,
    progress: PassProgress | None,
    most_effects: int | None = None,
) -> Draft:
    draft = Draft(model, target)
    draft.progress, draft.most_effects = progress, most_effects
    for edit in edits:
        if not edit.is_local:
            draft.commit()
        edit.run(draft)
        if not edit.is_local:
            draft.commit()
    draft.commit(keep_tree=True)
    return draft


def _blaming(finding: Finding, effect: Effect) -> Finding:
    if finding.severity is not Severity.ERROR:
        return finding
    message = f"after the pass {effect.name}, {finding.message}"
    return replace(finding, message=message, fix=f"leave it out with --skip-pass {effect.name}")


def _errors(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def _refuse_errors(findings: list[Finding], *, force: bool) -> None:
    if not force and (errors := _errors(findings)):
        advice = f"{errors[0].fix}; --force (force=True in Python) makes the edit anyway"
        raise _refusal(f"the edit would bring {plural(len(errors), 'new error')}", errors, advice)


def _refusal(message: str, errors: list[Finding], advice: str) -> EditError:
    detail = lines_of([f"{each.where}: {each.message}" for each in errors], most=5)
    error = EditError(message, detail=detail, help=advice)
    error.findings = errors
    return error

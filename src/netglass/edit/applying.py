"""Making edits: on a copy, in order, and only if the result checks no worse than before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from netglass.analysis.infer.inputs import checked_sizes
from netglass.checks.findings import Finding, Fold, Severity
from netglass.checks.runner import check
from netglass.edit.draft import Draft, Edit
from netglass.edit.steps import parse
from netglass.errors import NetglassError, UsageError
from netglass.model.model import Model, checked
from netglass.text import lines_of, plural

if TYPE_CHECKING:
    from netglass.run.comparator import ValueComparison


class EditError(NetglassError):
    """The edited model would be worse than the original. `findings` says how."""

    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Edited:
    model: Model
    """A new model. It reads the weights that did not change from the original's files."""
    changes: list[str]
    """What was done, a line each."""
    findings: list[Finding]
    """The warnings that the original did not have, and with `force` the errors."""
    outputs: list[ValueComparison]
    """With `verify`, how each output compares with the original's value."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "changes": self.changes,
            "findings": [Fold(finding, []).to_dict() for finding in self.findings],
            "outputs": [output.to_dict() for output in self.outputs],
        }


def apply(
    model: Model,
    edits: Iterable[Edit | tuple[str, str]],
    *,
    force: bool = False,
    verify: bool = False,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Edited:
    """Make the edits, in order, on a copy of the model. The model itself never changes.

    An edit is an object such as `Rename("x", "image")`, or a flag of `netglass edit` with its
    text. If the result has an error that the model did not, raises EditError, unless `force`.
    `verify` also runs both, at the sizes `dims` and `shapes`, and counts wrong results as errors.
    """
    parsed = parse(edits)
    if (dims or shapes) and not verify:
        message = "--dim and --shape give the sizes at which --verify runs the model"
        raise UsageError(message, help="to change a size in the model, use --set-dim")
    draft = Draft(checked(model))
    for edit in parsed:
        edit.run(draft)
    _refuse_errors(draft.doubts, force=force)  # What `check` would add are their echoes.
    findings = draft.doubts + _new_findings(model, draft.model)
    _refuse_errors(findings, force=force)
    outputs: list[ValueComparison] = []
    if verify:
        from netglass.edit.verifying import Verifier

        verifier = Verifier(draft, *checked_sizes(dims, shapes))
        outputs, faults = verifier.run(must_agree=all(edit.keeps_results for edit in parsed))
        _refuse_errors(faults, force=force)
        findings += faults
    return Edited(draft.model, draft.changes, findings, outputs)


def _new_findings(original: Model, edited: Model) -> list[Finding]:
    """Edits move and rename what findings mention, so only more of one kind counts as new."""
    after = [finding for finding in check(edited) if finding.severity is not Severity.NOTE]
    before = check(original).findings if after else []
    allowed = Counter((finding.code, finding.severity) for finding in before)
    messages, new = {finding.message for finding in before}, []
    for finding in sorted(after, key=lambda finding: finding.message not in messages):
        allowed[finding.code, finding.severity] -= 1
        if allowed[finding.code, finding.severity] < 0:
            new.append(finding)
    return new


def _refuse_errors(findings: list[Finding], *, force: bool) -> None:
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    if force or not errors:
        return
    error = EditError(
        f"the edit would bring {plural(len(errors), 'new error')}",
        detail=lines_of([f"{each.where}: {each.message}" for each in errors], most=5),
        help=f"{errors[0].fix}; --force (force=True in Python) makes the edit anyway",
    )
    error.findings = errors
    raise error

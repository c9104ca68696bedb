"""Making edits: on a copy, in order, and only if the result checks no worse than before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from netglass.checks.findings import Finding, Severity
from netglass.checks.runner import check
from netglass.edit.draft import Draft, Edit
from netglass.edit.steps import parse
from netglass.errors import NetglassError
from netglass.formats.collector import collector_paused
from netglass.model.model import Model, checked
from netglass.text import lines_of, plural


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


def apply(
    model: Model,
    edits: Iterable[Edit | tuple[str, str]],
    *,
    force: bool = False,
) -> Edited:
    """Make the edits, in order, on a copy of the model. The model itself never changes.

    An edit is an object such as `Rename("x", "image")`, or a flag of `netglass edit` with its
    text. If the result has an error that the model did not, raises EditError, unless `force`.
    """
    parsed = parse(edits)
    with collector_paused():
        draft = Draft(checked(model))
        for edit in parsed:
            edit.run(draft)
        findings = draft.doubts + _new_findings(model, draft.model)
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    if errors and not force:
        raise _refusal(errors)
    return Edited(draft.model, draft.changes, findings)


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


def _refusal(errors: list[Finding]) -> EditError:
    error = EditError(
        f"the edit would bring {plural(len(errors), 'new error')}",
        detail=lines_of([f"{each.where}: {each.message}" for each in errors], most=5),
        help=f"{errors[0].fix}; --force (force=True in Python) makes the edit anyway",
    )
    error.findings = errors
    return error

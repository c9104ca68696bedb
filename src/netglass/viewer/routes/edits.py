"""Making edits, dropping them, and making them again on a new export."""

from __future__ import annotations

from itertools import islice

from netglass.errors import NetglassError, UsageError
from netglass.page.payloads import Row
from netglass.viewer import uploads
from netglass.viewer.advice import for_the_page
from netglass.viewer.command_line import command_line
from netglass.viewer.payloads import EditRequestData, EditsData, SubjectData, VersionId
from netglass.viewer.routes import route
from netglass.viewer.versions import Version
from netglass.viewer.workspace import Workspace

_MOST_OFFERED = 500


@route
def edit(
    workspace: Workspace, subject: SubjectData, request: EditRequestData, model: VersionId
) -> VersionId:
    """The request is about `subject`, which the user saw. `model` may have more edits by now.

    Tidying that finds nothing to do gives `model` back.
    """
    from netglass.viewer.editing import amend, intent_of

    study, version = workspace.study(subject), workspace.version(model)
    version.revision.require_latest()
    if [each.revision for each in study.versions] != [version.revision]:
        raise UsageError("another model was opened before the edit could be made")
    if request["flag"] == "--extract-nodes" and subject["hidden"]:
        advice = "clear Hide operators in the View menu first"
        raise UsageError("the hidden operators would be left out", help=advice)
    other = workspace.version(request["other"]).document if "other" in request else None
    batch = request.get("samples")
    samples = uploads.files_in(uploads.batch_folder(workspace.folder, batch)) if batch else []
    intent = intent_of(study, request, other, samples)
    with workspace.reporting() as report:
        edited, made = amend(workspace.model(version), intent, report)
    if not (made.changes or made.findings or intent.nodes or intent.parts):
        return model
    return workspace.derive(version, (*version.edits, made), previous=version, model=edited).id


@route
def earlier_values(workspace: Workspace, subject: SubjectData, id: str) -> list[str]:
    """Some that a node could read, the nearest first."""
    from netglass.viewer.editing import values_before

    return list(islice(values_before(workspace.study(subject).diagram.item(id)), _MOST_OFFERED))


@route
def passes(workspace: Workspace) -> list[Row]:
    """Those of Simplify, with what each does."""
    from netglass.rewrite.simplifying import PASSES

    return [(each.name, each.summary) for each in PASSES.values()]


@route
def edits(workspace: Workspace, model: VersionId) -> EditsData:
    from netglass.viewer.findings import describe_finding

    version = workspace.version(model)
    return {
        "edits": [
            {
                "changes": list(map(for_the_page, each.changes)),
                "findings": list(map(describe_finding, each.findings)),
            }
            for each in version.edits
        ],
        "command": command_line(version),
    }


@route
def discard(workspace: Workspace, model: VersionId) -> VersionId:
    """The file as it is now. Undo leads back to the edits."""
    version = workspace.version(model)
    return workspace.derive(workspace.latest(version.document), (), previous=version).id


@route
def replay(workspace: Workspace, model: VersionId, may_skip: bool) -> VersionId:
    """The edits of an earlier export, made on the file as it is now."""
    return carry_over(workspace, workspace.version(model), may_skip=may_skip).id


def carry_over(workspace: Workspace, old: Version, *, may_skip: bool = False) -> Version:
    version = workspace.latest(old.document)
    if not old.edits:
        return version
    from netglass.viewer.editing import amend

    model = workspace.model(version)
    for number, former in enumerate(old.edits, 1):
        try:
            with workspace.reporting() as report:
                model, made = amend(model, former.intent, report, is_new_export=True)
        except NetglassError as error:
            if may_skip:
                continue
            message = f"edit {number} of {len(old.edits)} can't be made again: {error.message}"
            raise UsageError(message, detail=error.detail) from None
        version = workspace.derive(version, (*version.edits, made), previous=version, model=model)
    return version

"""Errors in the page's own terms."""

from __future__ import annotations

from netglass.errors import NetglassError
from netglass.viewer.advice import for_the_page
from netglass.viewer.documents import DROP_THE_DATA, OutdatedError, UnopenedError
from netglass.viewer.payloads import ProblemData
from netglass.viewer.workspace import Workspace


def describe_error(workspace: Workspace, error: Exception) -> ProblemData:
    if not isinstance(error, NetglassError):
        return {"message": f"the viewer could not do that ({type(error).__name__}: {error})"}
    if isinstance(error, UnopenedError):
        return {
            "message": error.message,
            "needs": error.needs,
            "members": list(error.members),
            "model": workspace.latest(error.document).id,
        }
    from netglass.edit.draft import EditError

    described: ProblemData = {
        "message": error.message,
        "where": error.place,
        "detail": error.detail.replace("--connect ", ""),
        "help": DROP_THE_DATA if error.needs == "data" else for_the_page(error.help),
    }
    if isinstance(error, OutdatedError):
        described["needs"] = "newer"
    elif isinstance(error, EditError):
        described["needs"] = "force"
    return described

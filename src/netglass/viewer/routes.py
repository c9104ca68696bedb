"""What the page can ask. Each route takes the workspace and a request, and gives plain data."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from netglass import __version__
from netglass.drawing.captions import Captions
from netglass.drawing.diagram import Look
from netglass.drawing.scene.items import Item
from netglass.drawing.sheet import Sheet
from netglass.limits import MAX_UPLOAD_BYTES
from netglass.model.tensor import AnyTensor
from netglass.page import Data
from netglass.page.index import describe_index
from netglass.page.operators import describe_operator
from netglass.page.overview import describe_overview
from netglass.page.sheets import describe_sheet
from netglass.viewer import uploads
from netglass.viewer.documents import Document
from netglass.viewer.folds import Folds
from netglass.viewer.reference import describe_prose
from netglass.viewer.workspace import Workspace

Route: TypeAlias = Callable[[Workspace, Data], object]

ROUTES: dict[str, Route] = {}


def route(function: Route) -> Route:
    ROUTES[function.__name__] = function
    return function


@route
def status(workspace: Workspace, request: Data) -> Data:
    for document in workspace.documents:
        document.follow()
    return {
        "version": __version__,
        "given": workspace.given,
        "dims": workspace.dims,
        "documents": [
            {"name": each.name, "revision": each.revision} for each in workspace.documents
        ],
        "largestUpload": MAX_UPLOAD_BYTES,
    }


@route
def uploaded(workspace: Workspace, request: Data) -> list[int]:
    folder = uploads.batch_folder(workspace.folder, request["batch"])
    current = None if request["doc"] is None else workspace.document(request["doc"])
    return list(map(workspace.add, uploads.open_batch(folder, current)))


@route
def example(workspace: Workspace, request: Data) -> list[int]:
    from netglass.build.example import example_model

    return [workspace.add(Document(example_model()))]


@route
def reopen(workspace: Workspace, request: Data) -> None:
    """The key comes as bytes, so that it is never taken for the path of a file to read."""
    reading = {"key": bytes(request["key"])} if "key" in request else {"member": request["member"]}
    workspace.document(request["doc"]).reopen(**reading)


@route
def overview(workspace: Workspace, request: Data) -> Data:
    study = workspace.study(request["subject"])
    described = describe_overview(study.diagram) | {"name": study.name}
    if study.edited:  # It has no file yet.
        described["rows"] = [row for row in described["rows"] if row[0] != "file size"]
    return described


@route
def sheet(workspace: Workspace, request: Data) -> Data:
    diagram = workspace.study(request["subject"]).diagram
    laid_out, inside, folds = lay_out(workspace, request)
    return describe_sheet(diagram, laid_out, inside) | folds.describe()


def lay_out(workspace: Workspace, request: Data) -> tuple[Sheet, Item, Folds]:
    """The sheet, the group whose inside it shows, and what is open in it."""
    diagram = workspace.study(request["subject"]).diagram
    folds = Folds(diagram, request["start"], request["open"], request["shut"])
    folds.open_within(request["within"])
    folds.reveal(request["reveal"])
    inside = diagram.by_id.get(request["inside"], diagram.root)
    for item in filter(None, map(diagram.by_id.get, request["reveal"])):
        if inside not in diagram.groups_around(item):
            inside = diagram.root
    inside = inside if inside.children else diagram.root
    laid_out = diagram.sheet(folds.opened, look_of(request), inside=inside, framed=folds.chosen)
    return laid_out, inside, folds


def look_of(request: Data) -> Look:
    return Look(request["sideways"], request["color"], Captions(**request["captions"]))


@route
def index(workspace: Workspace, request: Data) -> Data:
    return describe_index(workspace.study(request["subject"]).diagram)


@route
def item(workspace: Workspace, request: Data) -> Data:
    study = workspace.study(request["subject"])
    return study.details.describe(study.diagram.item(request["id"]))


@route
def operator(workspace: Workspace, request: Data) -> Data:
    return describe_operator(*request["operator"]) | describe_prose(*request["operator"])


@route
def weights(workspace: Workspace, request: Data) -> list[Data]:
    return workspace.study(request["subject"]).details.tensors.table()


@route
def tensor(workspace: Workspace, request: Data) -> Data:
    return workspace.study(request["subject"]).details.tensors.describe(request["tensor"])


# What follows is imported only once it is asked for, since it would delay the first picture.
@route
def findings(workspace: Workspace, request: Data) -> Data:
    from netglass.checks.runner import check
    from netglass.viewer.findings import describe_report

    study = workspace.study(request["subject"])
    target, scans = request["target"] or None, request["scan"]
    report = check(
        study.diagram.model, target=target, weights=scans, dims=study.dims, shapes=study.shapes
    )
    return describe_report(study.diagram, report)


@route
def comparison(workspace: Workspace, request: Data) -> Data | None:
    from netglass.page.comparison import describe_comparison

    diagram = workspace.study(request["subject"]).diagram
    return describe_comparison(diagram, diagram.diff) if diagram.diff else None


@route
def edit_for(workspace: Workspace, request: Data) -> tuple[str, str]:
    from netglass.viewer.editing import step_for

    return step_for(workspace.study(request["subject"]), request)


@route
def edited(workspace: Workspace, request: Data) -> Data:
    from netglass.edit.steps import Step
    from netglass.viewer.editing import command_line

    study, steps = workspace.study(request["subject"]), request["subject"]["edits"]
    return {
        "changes": study.edited.changes if study.edited else [],
        "command": command_line(study.document, [Step(*step) for step in steps]),
    }


@route
def statistics(workspace: Workspace, request: Data) -> Data:
    from netglass.viewer.values import describe_statistics

    return describe_statistics(find_tensor(workspace, request)[1])


@route
def window(workspace: Workspace, request: Data) -> Data:
    from netglass.viewer.values import describe_window

    _, found = find_tensor(workspace, request)
    return describe_window(found, request["corner"], request["size"], real=request["real"])


@route
def text(workspace: Workspace, request: Data) -> Data:
    from netglass.viewer.values import describe_text

    return describe_text(find_tensor(workspace, request)[1])


def find_tensor(workspace: Workspace, request: Data) -> tuple[str, AnyTensor]:
    return workspace.study(request["subject"]).details.tensors.find(request["tensor"])

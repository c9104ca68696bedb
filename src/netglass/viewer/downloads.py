"""Files that the page can ask for. Each is written first, so that errors come before bytes."""

from __future__ import annotations

import re
import secrets
from pathlib import Path

from netglass.page import Data
from netglass.picture import Picture
from netglass.viewer.routes import find_tensor, lay_out, look_of, route
from netglass.viewer.workspace import Workspace


@route
def npy(workspace: Workspace, request: Data) -> str:
    from netglass.convert.tensors import export_tensors

    name, tensor = find_tensor(workspace, request)
    export_tensors({name: tensor}, path := _new_path(workspace, name, ".npy"))
    return _offer(workspace, path)


@route
def picture(workspace: Workspace, request: Data) -> str:
    """The layout as `.json`, or the page as `.html`."""
    study = workspace.study(request["subject"])
    is_page = request["suffix"] == ".html"
    sheet, _, _ = lay_out(workspace, request | {"inside": ""} if is_page else request)
    path = _new_path(workspace, Path(study.document.name).stem, ".html" if is_page else ".json")
    Picture(sheet, study.diagram, look_of(request), "light").save(path)
    return _offer(workspace, path)


@route
def model_file(workspace: Workspace, request: Data) -> str:
    """The edited model. With external data, a zip file of the two."""
    from netglass.convert.models import save
    from netglass.viewer.editing import output_name

    study = workspace.study(request["subject"])
    name = Path(output_name(study.document))
    path, *data_files = save(study.diagram.model, _new_path(workspace, name.stem, name.suffix))
    if not data_files:
        return _offer(workspace, path)
    import zipfile

    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        for file in (path, *data_files):
            archive.write(file, file.relative_to(path.parent))
    return _offer(workspace, path.with_suffix(".zip"))


def _new_path(workspace: Workspace, name: str, suffix: str) -> Path:
    (folder := workspace.folder / secrets.token_hex(8)).mkdir()
    stem = re.sub(r"[^\w.-]+", "_", name)[-60:].strip("._")
    return folder / f"{stem or 'unnamed'}{suffix}"


def _offer(workspace: Workspace, path: Path) -> str:
    """The address from which the file can be fetched, once."""
    workspace.offers[address := f"files/{path.parent.name}"] = path
    return address

"""Files that the page can ask for. Each is written first, so that errors come before bytes."""

from __future__ import annotations

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netglass.page.payloads import TensorId
from netglass.viewer.command_line import output_name
from netglass.viewer.folds import Folds
from netglass.viewer.payloads import LayoutData, SubjectData, VersionId
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace
from netglass.wire.atomic import replacing


@route
def npy(workspace: Workspace, subject: SubjectData, tensor: TensorId) -> str:
    from netglass.convert.tensors import export_tensors

    name, found = workspace.study(subject).details.tensors.find(tensor)
    with _new_path(workspace, name, ".npy") as path:
        export_tensors({name: found}, path)
    return _offer(workspace, path)


@route
def layout_file(workspace: Workspace, subject: SubjectData, layout: LayoutData) -> str:
    from netglass.picture import Picture

    study = workspace.study(subject)
    folds = Folds(study.diagram, layout)
    picture = Picture(folds.sheet(), study.diagram, folds.look, "light")
    with _new_path(workspace, Path(study.versions[0].document.name).stem, ".json") as path:
        picture.save(path)
    return _offer(workspace, path)


@route
def page_file(workspace: Workspace, subject: SubjectData, layout: LayoutData, notes: object) -> str:
    from netglass.page.standalone import standalone_page

    study = workspace.study(subject)
    diagram = study.diagram.without_external_values()
    folds = Folds(diagram, {**layout, "inside": ""})
    page = standalone_page(diagram, folds.sheet(), folds.look, "light", notes)
    stem = Path(study.versions[0].document.name).stem
    with _new_path(workspace, stem, ".html") as path, replacing(path) as file:
        file.write(page.encode())
    return _offer(workspace, path)


@route
def model_file(workspace: Workspace, model: VersionId) -> str:
    """With external data, a zip file of the model and its data, both under new names."""
    import zipfile

    from netglass.convert.models import save

    version = workspace.version(model)
    version.revision.require_latest()
    name = Path(output_name(version))
    with _new_path(workspace, name.stem, name.suffix) as path:
        _, *data_files = save(workspace.model(version), path)
        if not data_files:
            return _offer(workspace, path)
        with replacing(path.with_suffix(".zip")) as zipped, zipfile.ZipFile(zipped, "w") as archive:
            for file in (path, *data_files):
                archive.write(file, file.relative_to(path.parent))
    return _offer(workspace, path.with_suffix(".zip"))


@contextmanager
def _new_path(workspace: Workspace, name: str, suffix: str) -> Iterator[Path]:
    """In a folder of its own, which goes if the writing fails or is cancelled."""
    (folder := workspace.folder / secrets.token_hex(8)).mkdir()
    stem = re.sub(r"[^\w.-]+", "_", name)[-60:].strip("._")
    try:
        yield folder / f"{stem or 'unnamed'}{suffix}"
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _offer(workspace: Workspace, path: Path) -> str:
    """The address from which the file can be fetched, once."""
    workspace.offers[address := f"files/{path.parent.name}"] = path
    return address

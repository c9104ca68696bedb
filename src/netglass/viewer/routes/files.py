"""Opening files, and following them."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from netglass import __version__
from netglass.errors import UsageError
from netglass.formats.remote.urls import Url
from netglass.limits import MAX_UPLOAD_BYTES
from netglass.model.model import Model
from netglass.model.walk import bodies
from netglass.viewer import uploads
from netglass.viewer.documents import Document, UnopenedError, missing_data
from netglass.viewer.payloads import (
    FilesData,
    OpenFileData,
    StatusData,
    UploadedData,
    VersionData,
    VersionId,
)
from netglass.viewer.routes import route
from netglass.viewer.routes.edits import carry_over
from netglass.viewer.versions import Version
from netglass.viewer.workspace import Workspace

_WEB_ADDRESS = r"(?is)https?://|hf://(?!.*::)"
"""No other scheme or chain of them, since some lead to the files of this machine."""


@route
def status(workspace: Workspace) -> StatusData:
    def describe_document(document: Document) -> OpenFileData:
        document.follow()
        member = document.reading.get("member") or ""
        return {"name": document.name, "member": member, "latest": workspace.latest(document).id}

    def describe_version(version: Version) -> VersionData:
        return {
            "document": workspace.documents.index(version.document),
            "base": version.base,
            "edits": len(version.edits),
            "previous": version.previous,
        }

    with workspace.lock:
        return {
            "release": __version__,
            "given": len(workspace.given),
            "dims": workspace.dims,
            "documents": list(map(describe_document, workspace.documents)),
            "versions": list(map(describe_version, workspace.versions)),
            "largestUpload": MAX_UPLOAD_BYTES,
            "activity": workspace.activity,
        }


@route
def files(workspace: Workspace, model: VersionId) -> FilesData:
    version = workspace.version(model)
    document, original = version.document, version.revision.model()
    origin, can_reopen = original.origin, not isinstance(document.source, Model)
    if isinstance(document.source, Path) and not document.is_upload:
        marks = [str(document.source.resolve()), origin.member if origin else ""]
    else:
        nodes = (node for body in bodies(original) for node in body.nodes)
        marks = [document.name, *(f"{node.op_type} {node.name} {node.inputs}" for node in nodes)]
    return {
        "identity": hashlib.sha256(ascii(marks).encode()).hexdigest()[:16],
        "missing": missing_data(original),
        "members": list(origin.members) if origin and can_reopen else [],
        "member": origin.member if origin else "",
    }


@route
def uploaded(
    workspace: Workspace, batch: str, shown: list[VersionId], may_open: bool
) -> UploadedData:
    """The models among some files. Data or a key that comes alone is for one of those `shown`."""
    paths = uploads.files_in(uploads.batch_folder(workspace.folder, batch))
    if may_open and (documents := uploads.models_among(paths)):
        return {"opened": [workspace.latest(each).id for each in documents], "completed": None}
    versions = {version.document: version for version in map(workspace.version, shown)}
    for version in versions.values():
        version.revision.require_latest()
    version = versions[uploads.owner_of(paths, list(versions))]
    return {"opened": [], "completed": (version.id, carry_over(workspace, version).id)}


@route
def remote(workspace: Workspace, url: str) -> VersionId:
    """The page asks only for an address that the user has typed into it."""
    if not re.match(_WEB_ADDRESS, url := url.strip()):
        advice = "give any other to `netglass view`, or drop the file on this page"
        raise UsageError("the address must start with https://, http:// or hf://", help=advice)
    document = Document(Url(url))
    if (error := uploads.error_of(document)) and not isinstance(error, UnopenedError):
        raise error
    return workspace.latest(document).id


@route
def example(workspace: Workspace) -> VersionId:
    from netglass.build.example import example_model

    return workspace.latest(Document(example_model())).id


@route
def unlock(workspace: Workspace, model: VersionId, key: list[int]) -> VersionId:
    """The key comes as bytes, so that it is never taken for the path of a file to read."""
    document = workspace.version(model).document
    document.unlock(bytes(key))
    return workspace.latest(document).id


@route
def member(workspace: Workspace, model: VersionId, name: str) -> VersionId:
    """Another member of an archive or pack is another document, with edits of its own."""
    whole = workspace.version(model).document
    reading = whole.reading | {"member": name}
    known = (each for each in workspace.documents if each.source is whole.source)
    document = next((each for each in known if each.reading == reading), None)
    document = document or Document(whole.source, is_upload=whole.is_upload, **reading)
    if (error := uploads.error_of(document)) and error.needs == "member":
        raise UnopenedError(whole, error)
    return workspace.latest(document).id

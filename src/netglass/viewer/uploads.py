"""Files that were dropped on the page or chosen in it. They last as long as the viewer."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from netglass.errors import FileError, LimitError, NetglassError, UsageError, file_errors
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.onnx.external import relative_location
from netglass.limits import MAX_UPLOAD_BYTES
from netglass.text import human_bytes, listing, quoted
from netglass.viewer.documents import Document, UnopenedError, missing_data, tensors_by_location
from netglass.wire.sources import BLOCK_BYTES

FOLDER = "uploads"

_LARGEST_KEY_FILE = 4096
_MOST_TRIED = 100


def batch_folder(root: Path, batch: str) -> Path:
    """Files that come together share a folder, as a model and its data do."""
    if not (batch.isascii() and batch.isalnum() and len(batch) <= 32):
        raise UsageError(f"{quoted(batch)} does not name an upload")
    return root / FOLDER / batch


def receive(folder: Path, name: str, size: int, read: Callable[[int], bytes]) -> None:
    if (relative := relative_location(name)) is None:
        raise UsageError(f"{quoted(name)} is not the name of a file")
    advice = "give its path to `netglass view`, which copies nothing"
    if size > MAX_UPLOAD_BYTES:
        limit = human_bytes(MAX_UPLOAD_BYTES)
        raise LimitError(f"{name} is past the limit of {limit} for an upload", help=advice)
    try:
        with file_errors("keep", name):
            (path := folder / relative).parent.mkdir(parents=True, exist_ok=True)
            if size > shutil.disk_usage(folder).free:
                message = f"there is no room for {name} in the temporary folder"
                raise LimitError(message, help=advice)
            with path.open("xb") as file:
                while size and (block := read(min(size, BLOCK_BYTES))):
                    size -= file.write(block)
        if size:
            raise FileError(f"the upload of {name} stopped early", help="drop it again")
    except NetglassError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def files_in(folder: Path) -> list[Path]:
    if files := sorted(path for path in folder.rglob("*") if path.is_file()):
        return files
    raise UsageError("there was no file to open", help="drop a model, or a folder with one")


def models_among(files: list[Path]) -> list[Document]:
    """Those named as models, or else those that open as one. Each gets its data and its key."""
    named = [path for path in files if path.name.lower().endswith(MODEL_SUFFIXES)]
    documents = [Document(path, is_upload=True) for path in named or files[:_MOST_TRIED]]
    if not named:
        documents = [each for each in documents if (error := error_of(each)) is None or error.needs]
    for document in documents:
        # A browser gives chosen files without the folders that they were in.
        complete(document, files, only_missing=True)
    return documents


def complete(document: Document, files: list[Path], *, only_missing: bool = False) -> bool:
    """Give a model the key or the data that is among the files, and say if there was any."""
    if error := error_of(document):
        return error.needs == "key" and _unlock(document, files)
    if found := _data_among(document, files, only_missing=only_missing):
        document.supply(found)
    return bool(found)


def owner_of(files: list[Path], documents: Sequence[Document]) -> Document:
    """The model whose data or key the files are. They are given to it."""
    lacking = [each for each in documents if _data_among(each, files, only_missing=True)]
    owners = lacking or [each for each in documents if _data_among(each, files)]
    if owners[1:]:
        advice = "drop it together with its model, or use that model's Choose the data"
        raise UsageError(f"both models name {files[0].name} as their data", help=advice)
    for document in owners or documents:
        if complete(document, files):
            return document
    raise _of_no_use(files, documents)


def _of_no_use(files: list[Path], documents: Sequence[Document]) -> NetglassError:
    names = listing([path.name for path in files], most=3, last="or")
    for document in documents:
        if (error := error_of(document)) and error.needs == "key":
            message = f"{names} is not the key of {document.name}"
            return UnopenedError(document, UsageError(message, needs="key", members=error.members))
        if not error and (missing := missing_data(document.latest.model())):
            message = f"{names} is neither a model nor data of {document.name}"
            return UsageError(message, help=f"its data is in {listing(missing, most=3)}")
    if len(files) == 1 and (error := error_of(Document(files[0]))):
        return error
    return UsageError(f"none of {len(files):,} files is a model", detail=names)


def error_of(document: Document) -> NetglassError | None:
    try:
        document.latest.model()
    except NetglassError as error:
        return error
    return None


def _unlock(document: Document, files: list[Path]) -> bool:
    """A file is the key only if the model opens with it."""
    for path in files[:_MOST_TRIED]:
        if path.stat().st_size <= _LARGEST_KEY_FILE:
            reading: dict[str, Any] = document.reading | {"key": path.read_bytes()}
            if error_of(Document(document.source, **reading)) is None:
                document.unlock(reading["key"])
                return True
    return False


def _data_among(
    document: Document, files: list[Path], *, only_missing: bool = False
) -> dict[str, Path]:
    """By location. A file is known by the end of its path, or else by its name."""
    found = {}
    with suppress(NetglassError):
        model = document.latest.model()
        by_name: dict[str, list[Path]] = {}
        for path in files if isinstance(document.source, Path) else ():
            by_name.setdefault(path.name, []).append(path)
        for location in missing_data(model) if only_missing else tensors_by_location(model):
            parts = PurePosixPath(location.replace("\\", "/")).parts
            named = by_name.get(parts[-1], []) if parts else []
            fitting = [path for path in named if path.parts[-len(parts) :] == parts] or named
            if len(fitting) == 1:
                found[location] = fitting[0]
    return found

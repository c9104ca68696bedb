"""Files that were dropped on the page or chosen in it. They last as long as the viewer."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from netglass.errors import FileError, LimitError, NetglassError, UsageError, file_errors
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.onnx.external import relative_location
from netglass.limits import MAX_UPLOAD_BYTES
from netglass.text import human_bytes, quoted
from netglass.viewer.documents import Document, data_locations
from netglass.wire.sources import BLOCK_BYTES

_LARGEST_KEY_FILE = 4096
_COMPANION_SUFFIXES = ("data", ".bin", ".key", ".weights")


def batch_folder(root: Path, batch: str) -> Path:
    """Files that come together share a folder, as a model and its data do."""
    if not (batch.isascii() and batch.isalnum() and len(batch) <= 32):
        raise UsageError(f"{quoted(batch)} does not name an upload")
    return root / "uploads" / batch


def receive(folder: Path, name: str, size: int, read: Callable[[int], bytes]) -> None:
    if (relative := relative_location(name)) is None:
        raise UsageError(f"{quoted(name)} is not the name of a file")
    advice = "give its path to `netglass view`, which copies nothing"
    if size > MAX_UPLOAD_BYTES:
        limit = human_bytes(MAX_UPLOAD_BYTES)
        raise LimitError(f"{name} is past the limit of {limit} for an upload", help=advice)
    with file_errors("keep", name):
        (path := folder / relative).parent.mkdir(parents=True, exist_ok=True)
        if size > shutil.disk_usage(folder).free:
            raise LimitError(f"there is no room for {name} in the temporary folder", help=advice)
        with path.open("xb") as file:
            while size and (block := read(min(size, BLOCK_BYTES))):
                size -= file.write(block)
        if size:
            path.unlink()
            raise FileError(f"the upload of {name} stopped early", help="drop it again")


def open_batch(folder: Path, current: Document | None) -> list[Document]:
    """The models among the files. Data or a key that comes alone goes to the current model."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if not files:
        raise UsageError("there was no file to open", help="drop a model, or a folder with one")
    models = [path for path in files if path.name.lower().endswith(MODEL_SUFFIXES)]
    if not models and current is not None and _complete(current, folder, files):
        return [current]
    others = [path for path in files if not path.name.lower().endswith(_COMPANION_SUFFIXES)]
    models = models or others[:1] or files[:1]
    documents = [Document(path, is_upload=True) for path in models]
    for document in documents:
        _complete(
            document, folder, [file for file in files if file not in models and file.exists()]
        )
    return documents


def _complete(document: Document, folder: Path, files: list[Path]) -> bool:
    """Give a model the key or the data files that it lacks, if they are among `files`."""
    try:
        locations = data_locations(document.model())
    except NetglassError as error:
        keys = [path for path in files if path.stat().st_size <= _LARGEST_KEY_FILE]
        if not keys or error.needs != "key":
            return False
        document.reopen(key=min(keys, key=lambda path: path.suffix != ".key").read_bytes())
        return True
    # A browser gives chosen files without their folders. One in a dropped folder keeps its place.
    loose = {path.name: path for path in files if path.parent == folder}
    found = {at: loose[name] for at in locations if (name := PurePosixPath(at).name) in loose}
    if not found or not isinstance(document.source, Path):
        return False
    # Files are only ever added to a folder of our own, never to one of the user's.
    home = document.source.parent if document.is_upload else folder
    for location, path in found.items():
        with file_errors("keep", location):
            (home / location).parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                path.replace(home / location)
    document.reopen(data_dir=home)
    return True

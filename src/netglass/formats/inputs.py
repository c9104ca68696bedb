"""What a caller can hand to `load`: a path, a URL, bytes, an open file or an onnx message."""

from __future__ import annotations

import io
import itertools
import os
import re
from pathlib import Path
from typing import IO, NamedTuple, Protocol, TypeAlias, cast

from netglass.errors import FileError, NotAModelError, UsageError, file_errors
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.onnx.messages import GRAPH, MODEL, TENSOR
from netglass.formats.onnx.schema import Message
from netglass.formats.remote.urls import Url, is_url
from netglass.text import lines_of, plural, suggestion
from netglass.wire.sources import FileSource, Source, open_source


class Proto(Protocol):
    """A message of the onnx package."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


Input: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Proto

_PROTO_ROOTS = {message.name: message for message in (MODEL, GRAPH, TENSOR)}
_MOST_FOLDERS_SEARCHED = 200


class Opened(NamedTuple):
    source: Source
    name: str
    """What messages call it."""
    path: Path | None
    root: Message | None = None
    """The outermost message, if that is known without looking."""
    member: str | None = None
    """The model to choose inside it."""


def open_input(given: Input, *, mapped: bool, member: str | None = None) -> Opened:
    if isinstance(given, str) and is_url(given):
        return _open_url(Url(given), mapped, member)
    return _open_local(given, mapped)._replace(member=member)


def _open_url(url: Url, mapped: bool, member: str | None) -> Opened:
    if url.startswith("file://"):
        from urllib.request import url2pathname

        path = url2pathname(url.removeprefix("file://").removeprefix("localhost"))
        return _open_path(path, mapped)._replace(member=member)
    from netglass.formats.remote.opening import open_url

    source, member = open_url(url, member)
    return Opened(source, source.name, None, member=member)


def _open_local(given: Input, mapped: bool) -> Opened:
    if isinstance(given, bytes | bytearray | memoryview):
        return Opened(Source(bytes(given)), "the data", None)
    if isinstance(given, str | os.PathLike):
        return _open_path(os.fsdecode(given), mapped)
    if isinstance(given, io.TextIOBase):
        raise UsageError("the file is open in text mode", help='open it with "rb"')
    kind = type(given).__name__
    if kind in _PROTO_ROOTS and hasattr(given, "SerializeToString"):
        return Opened(Source(given.SerializeToString()), f"the {kind}", None, _PROTO_ROOTS[kind])
    if not hasattr(given, "read"):
        raise UsageError(f"can't load from a {kind}", help="give a path, bytes or a binary file")
    return _open_stream(cast(IO[bytes], given), mapped)


def _open_path(name: str, mapped: bool) -> Opened:
    if os.path.isdir(name):
        raise _folder_error(Path(name))
    try:
        source = open_source(name, mapped=mapped)
    except FileError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            error.help = _missing_file_advice(name) or error.help
        raise
    return Opened(source, name, Path(name) if isinstance(source, FileSource) else None)


def _open_stream(stream: IO[bytes], mapped: bool) -> Opened:
    name = getattr(stream, "name", None)
    path = Path(name) if isinstance(name, str) and os.path.isfile(name) else None
    name = name if isinstance(name, str) else "the data"
    try:
        with file_errors("read", name):
            if path and _is_whole_file(stream, path):
                return _open_path(name, mapped)  # So that the weights stay unread.
            return Opened(Source(bytes(stream.read()), name), name, path)
    except (ValueError, TypeError, EOFError) as error:
        raise FileError(f"can't read {name}: {error}", file=name) from None


def _is_whole_file(stream: IO[bytes], path: Path) -> bool:
    if not isinstance(stream, io.BufferedReader | io.FileIO) or stream.tell():
        return False
    return os.path.samestat(os.fstat(stream.fileno()), path.stat())


def _missing_file_advice(name: str) -> str:
    if re.match(r"(https?|hf):[/\\]", name):
        return "give a URL as a str, not as a Path"
    if os.path.islink(name):
        return f"it is a link to {os.readlink(name)}, which is missing"
    folder = os.path.dirname(name)
    try:
        with os.scandir(folder or ".") as entries:
            neighbours = [entry.name for entry in itertools.islice(entries, 2000)]
    except OSError:
        return ""
    return suggestion(os.path.basename(name), neighbours)


def _folder_error(folder: Path) -> NotAModelError:
    models: list[str] = []
    for parent, folders, files in itertools.islice(os.walk(folder), _MOST_FOLDERS_SEARCHED):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found = [name for name in sorted(files) if name.lower().endswith(MODEL_SUFFIXES)]
        models += [os.path.join(parent, name) for name in found]
    if models:
        message = f"{folder} is a folder, with {plural(len(models), 'model')} in it"
        detail = lines_of(models)
        return NotAModelError(message, file=str(folder), detail=detail, help="name the one to open")
    if (folder / "saved_model.pb").exists():
        message = f"{folder} is the folder of a TensorFlow SavedModel, not an ONNX model"
        return NotAModelError(message, file=str(folder), help="convert it with tf2onnx")
    message = f"{folder} is a folder, with no models in it"
    return NotAModelError(message, file=str(folder), help="give the path of a model file")

"""Models inside .gz, .zip and .tar files. Nothing is ever unpacked under a name from an archive."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import posixpath
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from netglass.errors import DecodeError, LimitError, NetglassError, NotAModelError, file_errors
from netglass.formats import foreign
from netglass.formats.detect import Wrapper, detect
from netglass.formats.file_names import stored_name
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.members import choose_member
from netglass.formats.onnx.external import POINT_AT_IT, hidden_file, is_hidden, relative_location
from netglass.formats.onnx.messages import MODEL
from netglass.limits import (
    MAX_ARCHIVE_MEMBERS,
    MAX_TAR_HEADER_BYTES,
    MAX_UNPACKED_BYTES,
    MAX_ZIP_INDEX_BYTES,
)
from netglass.model.tensor import DataFile
from netglass.text import human_bytes, listing, quoted
from netglass.wire.derived import JoinedSource
from netglass.wire.sources import BLOCK_BYTES, FileSource, Source, Span

_IN_MEMORY_BYTES = 16 << 20
_MOST_SNIFFED = 100
_UNPACK_BY_HAND = "unpack it, and open the model inside"
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError, IndexError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)


class Unpacker:
    """Unpacks for one load, within the limit. Large results go to nameless temporary files."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._unpacked = 0

    def decompress(self, source: Source) -> Source:
        return self.unpack(self._decompressor(source), source.name)

    def peek(self, source: Source) -> Source:
        """Enough of the start of a compressed file to tell what it holds."""
        with self.reading():
            return Source(self._decompressor(source).read(BLOCK_BYTES), source.name)

    def _decompressor(self, source: Source) -> IO[bytes]:
        openers: dict[bytes, Any] = {b"\x1f": gzip.open, b"B": bz2.open, b"\xfd": lzma.open}
        with self.reading():
            stream: IO[bytes] = openers[source.read(0, 1)](_Stream(source))
        return stream

    def unpack(self, stream: IO[bytes], name: str, declared_size: int = 0) -> Source:
        self._check(self._unpacked + declared_size)
        with self.reading():
            block = stream.read(_IN_MEMORY_BYTES)
        if len(block) < _IN_MEMORY_BYTES:
            self._count(block)
            return Source(block, name)
        with file_errors("unpack to", tempfile.gettempdir()), tempfile.TemporaryFile() as file:
            while block:
                self._count(block)
                if block == bytes(len(block)):  # A hole costs neither time nor space.
                    file.truncate(file.seek(len(block), os.SEEK_CUR))
                else:
                    file.write(block)
                with self.reading():
                    block = stream.read(BLOCK_BYTES)
            file.flush()
            return FileSource(name, descriptor=os.dup(file.fileno()))

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except NetglassError:
            raise
        except MemoryError:  # An .xz header may ask for gigabytes.
            raise self.too_much("needs more memory to unpack than there is") from None
        except _DAMAGE as error:
            if isinstance(error, RuntimeError):  # zipfile's, for a password or an unknown method.
                state, advice = "encrypted, or packed in an unusual way", _UNPACK_BY_HAND
            else:
                state, advice = "damaged or cut short", "fetch the file again"
            message = f"the archive {self.name} is {state}"
            raise DecodeError(message, file=self.name, detail=str(error), help=advice) from None

    def _count(self, block: bytes) -> None:
        self._unpacked += len(block)
        self._check(self._unpacked)

    def _check(self, size: int) -> None:
        if size > MAX_UNPACKED_BYTES:
            raise self.too_much(f"unpacks past the limit of {human_bytes(MAX_UNPACKED_BYTES)}")

    def capped(self, what: str, most: int) -> Callable[[int], None]:
        """A check on the size of each read from an archive."""

        def check(size: int) -> None:
            if size > most:
                raise self.too_much(f"has {what} past the limit of {human_bytes(most)}")

        return check

    def too_much(self, excess: str) -> LimitError:
        return LimitError(f"{self.name} {excess}", file=self.name, help=_UNPACK_BY_HAND)


class Archive:
    """The regular files in a zip or tar file, by their normalised paths."""

    def __init__(self, source: Source, wrapper: Wrapper, unpacker: Unpacker) -> None:
        self._name = unpacker.name
        self._members: dict[str, Callable[[], Source]] = {}
        self._opened: dict[str, Source] = {}
        with unpacker.reading():
            entries = _zip_members if wrapper is Wrapper.ZIP else _tar_members
            for count, (path, opener) in enumerate(entries(source, unpacker)):
                if count >= MAX_ARCHIVE_MEMBERS:
                    raise unpacker.too_much(f"has more files than the limit of {count:,}")
                path = posixpath.normpath(path.replace("\\", "/"))
                # macOS adds a twin of each file, for its attributes.
                if opener and not posixpath.basename(path).startswith("._"):
                    self._members[path] = opener

    @property
    def models(self) -> list[str]:
        """The members that are named as models."""
        return [path for path in self._members if path.lower().endswith(MODEL_SUFFIXES)]

    def choose(self, member: str | None) -> str:
        """The path of the member asked for, or of the only model."""
        models = self.models
        if not models and member is None:
            if error := foreign.recognise_archive(list(self._members), self._name):
                raise error
            models = list(filter(self._is_model, list(self._members)[:_MOST_SNIFFED]))
        if not models and member is None:
            held = listing(list(map(quoted, self._members))) or "no files"
            message = f"the archive {self._name} holds no model"
            advice = "check that it is the right archive"
            raise NotAModelError(message, file=self._name, detail=f"it has {held}", help=advice)
        return choose_member(self._name, models, member, also=list(self._members))

    def open(self, path: str) -> Source:
        if path not in self._opened:
            self._opened[path] = self._members[path]()
        return self._opened[path]

    def data_file(self, model_path: str, location: str, *, allow_hidden: bool) -> DataFile:
        relative = relative_location(stored_name(location))
        path = posixpath.join(posixpath.dirname(model_path), relative or "")
        if relative is None or path not in self._members:
            problem = f"the data file {quoted(location)} is missing from the archive"
            return DataFile(None, problem, POINT_AT_IT)
        if not allow_hidden and is_hidden(relative, posixpath.basename(model_path)):
            return hidden_file(location)
        return DataFile(self.open(path))

    def _is_model(self, path: str) -> bool:
        source = self.open(path)
        try:
            return detect(source, path).root is MODEL
        except NetglassError:
            return False


_Members = Iterator[tuple[str, Callable[[], Source] | None]]


def _zip_members(source: Source, unpacker: Unpacker) -> _Members:
    file = _Stream(source, unpacker.capped("a list of files", MAX_ZIP_INDEX_BYTES))
    archive = zipfile.ZipFile(file)

    def unpack(entry: zipfile.ZipInfo) -> Source:
        with unpacker.reading():
            stream = archive.open(entry)
        return unpacker.unpack(stream, f"{source.name}/{entry.filename}", entry.file_size)

    for entry in archive.infolist():
        yield entry.filename, None if entry.is_dir() else partial(unpack, entry)


def _tar_members(source: Source, unpacker: Unpacker) -> _Members:
    file = _Stream(source, unpacker.capped("a header", MAX_TAR_HEADER_BYTES))
    with tarfile.TarFile(fileobj=file, encoding="utf-8") as archive:
        for entry in archive:
            name = f"{source.name}/{entry.name}"
            if entry.size < 0 or (entry.isfile() and entry.offset_data + entry.size > source.size):
                raise EOFError(f"it ends inside {entry.name}")
            part = partial(JoinedSource, [Span(source, entry.offset_data, entry.size)], name)
            yield entry.name, part if entry.isfile() and not entry.issparse() else None


class _Stream(io.BytesIO):
    """A source as a file. The base class only keeps the position."""

    def __init__(self, source: Source, check: Callable[[int], None] = lambda size: None) -> None:
        super().__init__()
        self._check = check
        self._source = source

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = (0, self.tell(), self._source.size)[whence]
        if origin + offset < 0:
            raise OSError("an offset lies before the start of the file")
        return super().seek(origin + offset)

    def read(self, size: int | None = -1) -> bytes:
        remaining = max(0, self._source.size - self.tell())
        size = remaining if size is None or size < 0 else min(size, remaining)
        self._check(size)
        data = self._source.read(self.tell(), size)
        self.seek(len(data), os.SEEK_CUR)
        return data

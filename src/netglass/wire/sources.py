"""Where bytes come from, and spans of them that stay unread until asked for."""

from __future__ import annotations

import contextlib
import io
import mmap
import os
import stat
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Any, BinaryIO, Self, TypeAlias

from netglass.errors import FileError, file_errors
from netglass.wire.reads import InputFile, note_read

BLOCK_BYTES = 1 << 20
"""How much is read at a time when streaming."""

_CLONED_BYTES = 32 << 20
"""How much the system is asked to copy at a time. Progress and Ctrl-C come in between."""


class Source:
    """Bytes in memory."""

    is_remote = False

    def __init__(self, data: bytes, name: str = "") -> None:
        self.name = name
        self.size = len(data)
        self._data: bytes | None = data

    def read(self, offset: int, length: int) -> bytes:
        """Copy `length` bytes, or as many as remain."""
        assert self._data is not None
        return self._data[offset : offset + length]

    def view(self, offset: int, length: int) -> memoryview:
        """A read-only view, without a copy where that is possible."""
        assert self._data is not None
        return memoryview(self._data)[offset : offset + length]

    def window(self, offset: int, length: int) -> bytes:
        """As `read`, but it may stop short, after some hundred bytes, where more would be slow."""
        return self.read(offset, length)

    def expect(self, offsets: Iterable[int]) -> None:
        """A hint that a few bytes will soon be read at each of these."""

    def blocks(self, offset: int, length: int, size: int) -> Iterator[bytes]:
        """A stretch, `size` bytes at a time."""
        for start in range(0, length, size):
            yield self.read(offset + start, min(size, length - start))

    def pieces(self, offset: int, length: int) -> Iterator[Blob]:
        """A stretch, as it lies in the sources that hold it."""
        yield Span(self, offset, length)

    def copy_to(self, target: BinaryIO, offset: int, length: int) -> Iterator[int]:
        """Write a stretch to a file. Yields the bytes written by each step."""
        return map(target.write, self.blocks(offset, length, BLOCK_BYTES))

    def is_file(self, path: str | os.PathLike[str]) -> bool:
        """Whether `path` holds these very bytes."""
        return False

    def detach(self) -> None:
        """Read the whole file into memory and let go of it, if there is one."""

    def close(self) -> None:
        """Let go of the file, if there is one."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[type[Source], tuple[bytes, str]]:
        return Source, (self.read(0, self.size), self.name)


class FileSource(Source):
    """A file as it was when opened. Reading fails once another program has changed it.

    A held file stays open, so it can still be read after it is replaced or deleted. One that is
    not held costs no descriptor: it is opened for each read.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, hold: bool = True, descriptor: int | None = None
    ) -> None:
        """With a `descriptor`, which it takes over, `path` is only a name for messages."""
        self._file: io.FileIO | None = None
        self._mapping: mmap.mmap | None = None
        self._data = None
        self._closed = False
        self._lock = Lock()
        self.name = os.fspath(path)
        with file_errors("open", path):
            self.path = os.path.realpath(path) if descriptor is None else ""
            self._file = io.FileIO(path if descriptor is None else descriptor) if hold else None
            status = os.fstat(self._file.fileno()) if self._file else os.stat(path)
        self.size = status.st_size
        self._stamp = _stamp(status)
        self.status = status
        if self.path:
            note_read(InputFile(self.path, status))

    def read(self, offset: int, length: int) -> bytes:
        if self._data is not None:
            return super().read(offset, length)
        length = min(length, self.size - offset)
        with self._open() as file:
            parts = []
            while length > 0 and (part := self._read_at(file, offset, length)):
                parts.append(part)
                offset, length = offset + len(part), length - len(part)
            self._check_unchanged(file)
        return b"".join(parts)

    def view(self, offset: int, length: int) -> memoryview:
        if self._data is not None:
            return super().view(offset, length)
        if self._file is not None and length:
            with self._open() as file:
                self._check_unchanged(file)
                with contextlib.suppress(OSError):  # Not every file system can map.
                    if self._mapping is None:
                        self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                    return memoryview(self._mapping)[offset : offset + length]
        return memoryview(self.read(offset, length))

    def copy_to(self, target: BinaryIO, offset: int, length: int) -> Iterator[int]:
        end = offset + length
        if self._data is None and length >= BLOCK_BYTES and hasattr(os, "copy_file_range"):
            target.flush()
            while count := self._clone(target, offset, min(end - offset, _CLONED_BYTES)):
                offset += count
                yield count
        yield from super().copy_to(target, offset, end - offset)

    def _clone(self, target: BinaryIO, offset: int, length: int) -> int:
        """File systems that can, such as Btrfs and XFS, share the blocks until either changes."""
        count = 0
        with self._open() as file:
            with contextlib.suppress(OSError):  # A plain copy then works, or says why not.
                count = os.copy_file_range(file.fileno(), target.fileno(), length, offset)
            self._check_unchanged(file)
        return count

    def is_file(self, path: str | os.PathLike[str]) -> bool:
        try:
            return _stamp(os.stat(path)) == self._stamp
        except (OSError, ValueError):
            return False

    def detach(self) -> None:
        self._data = self.read(0, self.size)
        self.close()

    def outlive_replacement(self) -> None:
        """Keep these bytes readable after another file has taken the path."""
        if self._closed:
            return
        if os.name == "nt":  # Windows won't replace an open file.
            self.detach()
        elif self._file is None:
            with file_errors("open", self.name):
                self._file = io.FileIO(self.path)

    def close(self) -> None:
        self._closed = True
        self._mapping = None  # Unmapped when the last array that views it goes.
        if self._file is not None:
            self._file.close()

    __del__ = close

    @contextlib.contextmanager
    def _open(self) -> Iterator[io.FileIO]:
        if self._closed:
            raise FileError(
                f"{self.name} has been closed",
                file=self.name,
                help="read weights before closing the model, or load it with mmap=False",
            )
        with file_errors("read", self.name):
            if self._file is not None:
                yield self._file
            else:
                with io.FileIO(self.path) as file:
                    yield file

    def _read_at(self, file: io.FileIO, offset: int, length: int) -> bytes:
        if hasattr(os, "pread"):  # Leaves alone the position, which forked processes share.
            data: bytes = os.pread(file.fileno(), min(length, 1 << 30), offset)
            return data
        with self._lock:
            file.seek(offset)
            return file.read(length)

    def _check_unchanged(self, file: io.FileIO) -> None:
        if _stamp(os.fstat(file.fileno())) != self._stamp:
            raise FileError(
                f"{self.name} has changed since it was opened",
                file=self.name,
                help="another program wrote to it; load the model again",
            )


def _stamp(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def open_source(path: str | os.PathLike[str], *, mapped: bool = True) -> Source:
    """Open a file, or drain a pipe. Small files are read whole, so that they hold no descriptor."""
    with file_errors("open", path):
        if not stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as pipe:
                return Source(pipe.read(), os.fspath(path))
    source = FileSource(path)
    if not mapped or source.size <= 64 << 10:
        source.detach()
    return source


class Span:
    """A stretch of a source."""

    __slots__ = ("length", "offset", "source")

    def __init__(self, source: Source, offset: int, length: int) -> None:
        self.source = source
        self.offset = offset
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Span | bytes):
            return NotImplemented
        if len(other) != self.length:
            return False
        return all(a == b for a, b in zip(blob_blocks(self), blob_blocks(other), strict=True))

    def __repr__(self) -> str:
        return f"<{self.length:,} bytes at {self.offset:,} of {self.source.name or 'memory'}>"


Blob: TypeAlias = bytes | Span
"""Bytes that may or may not have been read."""


def read_blob(blob: Blob) -> bytes:
    return blob.source.read(blob.offset, blob.length) if isinstance(blob, Span) else blob


def view_blob(blob: Blob) -> memoryview:
    if isinstance(blob, Span):
        return blob.source.view(blob.offset, blob.length)
    return memoryview(blob)


def blob_blocks(blob: Blob, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Read in blocks with plain reads, which neither grow the process nor crash it."""
    if isinstance(blob, Span):
        return blob.source.blocks(blob.offset, blob.length, size)
    return (blob[start : start + size] for start in range(0, len(blob), size))


def blob_pieces(blob: Blob) -> Iterator[Blob]:
    return blob.source.pieces(blob.offset, blob.length) if isinstance(blob, Span) else iter([blob])


def files_behind(blobs: Iterable[Blob]) -> list[FileSource]:
    """The files in which the blobs lie."""
    pieces = (piece for blob in blobs for piece in blob_pieces(blob))
    sources = dict.fromkeys(piece.source for piece in pieces if isinstance(piece, Span))
    return [source for source in sources if isinstance(source, FileSource) and source.path]


def copy_blob(blob: Blob, target: BinaryIO) -> Iterator[int]:
    """Write a blob to a file. Yields the bytes written by each step."""
    for piece in blob_pieces(blob):
        if isinstance(piece, Span):
            yield from piece.source.copy_to(target, piece.offset, piece.length)
        else:
            yield from map(target.write, blob_blocks(piece))

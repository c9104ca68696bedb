"""Replacing files so that a failure at any moment leaves the old ones whole."""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self, TypeAlias

from netglass.errors import file_errors
from netglass.wire.sources import Blob, FileSource, Span, blob_blocks

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the bytes written so far and the bytes to write in all."""


class Replacement:
    """New files, written beside their targets and moved into place together.

    Nothing changes before `commit`. Leaving the `with` block removes whatever was not moved.
    """

    def __init__(self, progress: Progress | None = None, total: int = 0) -> None:
        self._progress = progress
        self._total = total
        self._written = 0
        self._drafts: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for draft in self._drafts:
            with contextlib.suppress(OSError):
                draft.unlink()

    @contextlib.contextmanager
    def draft(self, target: Path) -> Iterator[tuple[Path, BinaryIO]]:
        """Open a hidden file beside `target`, with its permissions. It is on disk at the end."""
        with file_errors("write", target):
            mode = _mode_to_keep(target)
            path = self._new_name(target)
            with open(path, "xb") as file:
                if mode is not None:
                    with contextlib.suppress(OSError):  # FAT and some shares have no modes.
                        path.chmod(mode)
                yield path, file
                file.flush()
                os.fsync(file.fileno())

    def write(self, target: Path, blobs: Iterable[Blob]) -> Path:
        """Write a draft for `target`, and give its path."""
        with self.draft(target) as (path, file):
            self.stream(file, blobs)
        return path

    def stream(self, file: BinaryIO, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            for block in blob_blocks(blob):
                file.write(block)
                self._written += len(block)
                if self._progress is not None:
                    self._progress(self._written, max(self._total, self._written))

    def twin(self, draft: Path, target: Path) -> Path:
        """A second name for a draft's bytes: a hard link, or a copy where there are none."""
        path = self._new_name(target)
        try:
            os.link(draft, path)
        except OSError:
            source = FileSource(draft, hold=False)
            return self.write(target, [Span(source, 0, source.size)])
        return path

    def commit(self, moves: Sequence[tuple[Path, Path]], *, needed: Sequence[Path] = ()) -> None:
        """Move drafts onto targets, in order.

        The drafts in `needed` are in use between the first move and the last, so they stay if a
        move in between fails.
        """
        with _uninterrupted():
            for step, (draft, target) in enumerate(moves):
                with file_errors("replace", target):
                    os.replace(draft, target)
                if step == 0:
                    self._drafts = [path for path in self._drafts if path not in needed]
                _sync_folder(target.parent)
            self._drafts += needed

    def _new_name(self, target: Path) -> Path:
        # The name is cut so that a target near the file system's longest still gets a draft.
        self._drafts.append(target.with_name(f".{target.name[:48]}.{os.urandom(4).hex()}.part"))
        return self._drafts[-1]


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `target` if the block succeeds."""
    if is_stream(target):
        with file_errors("write", target), open(target, "wb") as stream:
            yield stream
        return
    target = through_link(target)
    with Replacement() as replacement:
        with replacement.draft(target) as (draft, file):
            yield file
        replacement.commit([(draft, target)])


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must be written to and never replaced."""
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError):
        return False
    is_redirection = path.is_symlink() and path.parent.as_posix().startswith(("/dev", "/proc"))
    return is_redirection or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def through_link(path: Path) -> Path:
    """The file to replace when saving to `path`.

    A link is followed to a file of its own kind. One into a content-addressed store, such as
    Hugging Face's `blobs`, is itself replaced: other links rely on those bytes.
    """
    if not os.path.islink(path):
        return path
    real = Path(os.path.realpath(path))
    return real if real.suffix == path.suffix else path


def _mode_to_keep(target: Path) -> int | None:
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "It is a folder")
    if target.is_symlink():
        return None
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "It is read-only")
    return stat.S_IMODE(mode)


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on systems that can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        signal.raise_signal(signal.SIGINT)

"""The one way to write a file. No input is replaced, and a failure leaves the old file whole."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

from netglass.errors import UsageError, file_errors
from netglass.wire import access
from netglass.wire.reads import InputFile, files_read, identities, identity, reading
from netglass.wire.sources import Blob, FileSource, Span, copy_blob, files_behind

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the bytes written so far and the bytes to write in all."""

Move: TypeAlias = tuple[Path, Path]
"""A draft, and the name that it takes."""

_DRAFT_NAME = r"\..*\.[0-9a-f]{8}\.part"
_LARGEST_COPIED_TWIN = 256 << 20


class Transaction:
    """New files, written beside their targets and moved into place together.

    Nothing changes before `commit`. Leaving the `with` block removes whatever was not moved.
    Of the files that the job has read, only those in `own` may be replaced.
    """

    def __init__(
        self, progress: Progress | None = None, total: int = 0, *, own: Iterable[InputFile] = ()
    ) -> None:
        self._progress = progress
        self._total = total
        self._own = [file.path for file in own]
        self._written = 0
        self._litter: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with _uninterrupted():
            _remove(self._litter)

    def refuse_inputs(self, *targets: Path) -> None:
        inputs = identities(file.path for file in files_read()) - identities(self._own)
        for target in targets:
            if identity(target) in inputs:
                message = f"can't write {target}: it is one of the inputs"
                raise UsageError(message, file=str(target), help="choose another name")

    @contextlib.contextmanager
    def draft(
        self, target: Path, sources: Iterable[os.stat_result] = ()
    ) -> Iterator[tuple[Path, BinaryIO]]:
        """Open a hidden file beside `target`. It is on disk at the end of the block.

        It gets the owner and mode of `target`, and is no more readable than any of `sources` or of
        the files that the job has read.
        """
        limits = [*sources, *(file.status for file in files_read() if file.status)]
        with file_errors("write", target):
            replaced = access.replaced_status(target)
            path = self._new_name(target)
            with access.create(path, replaced, limits) as file:
                yield path, file
                file.flush()
                os.fsync(file.fileno())

    def write(self, target: Path, blobs: Sequence[Blob], *, like: Path | None = None) -> Path:
        """Write a draft for `target` that is no more readable than `like`, and give its path."""
        sources = [source.status for source in files_behind(blobs)]
        if like is not None and os.path.isfile(like):
            with contextlib.suppress(FileNotFoundError):
                sources.append(like.stat())
        with self.draft(target, sources) as (path, file):
            self.stream(file, blobs)
        return path

    def stream(self, file: BinaryIO, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            for count in copy_blob(blob, file):
                if self._progress is not None and self._written < self._total:
                    self._written += count
                    with reading(apart=True):  # The caller's code is no part of this job.
                        self._progress(self._written, self._total)

    def twin(self, draft: Path, target: Path) -> Path:
        """A second draft with the same bytes, for the moment when two names are needed."""
        with reading(apart=True):
            source = FileSource(draft, hold=False)
        # The onnx package refuses a file with two names, so a link only spares a long copy.
        if source.size > _LARGEST_COPIED_TWIN:
            with contextlib.suppress(OSError):
                os.link(draft, path := self._new_name(target))
                return path
        return self.write(target, [Span(source, 0, source.size)])

    def commit(
        self, moves: Sequence[Move], *, first: Sequence[Move] = (), then_remove: Iterable[Path] = ()
    ) -> None:
        """Move drafts onto targets, in order.

        Those in `first` take free names, and are taken back unless the first of `moves` is made.
        """
        self.refuse_inputs(*(target for _, target in (*first, *moves)))
        with _uninterrupted():
            try:
                for draft, target in (*first, *moves):
                    with file_errors("replace", target):
                        os.replace(draft, target)
                    _sync_folder(target.parent)
            except BaseException:
                if moves[0][0].exists():
                    self._litter += [target for draft, target in first if not draft.exists()]
                raise
            _remove(then_remove)  # Now, while the caller may still have the folder locked.

    def _new_name(self, target: Path) -> Path:
        # The name is cut so that a target near the file system's longest still gets a draft.
        self._litter.append(target.with_name(f".{target.name[:48]}.{os.urandom(4).hex()}.part"))
        return self._litter[-1]


@contextlib.contextmanager
def replacing(target: Path, inputs: Iterable[InputFile] = ()) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `target` if the block succeeds.

    `inputs` are the files that its content comes from, beside those that the job has read.
    """
    with reading(inputs), Transaction() as transaction:
        transaction.refuse_inputs(target)
        if is_stream(target):
            with file_errors("write", target), open(target, "wb") as stream:
                yield stream
            return
        target = through_link(target)
        with transaction.draft(target) as (draft, file):
            yield file
        transaction.commit([(draft, target)])


def is_draft(path: Path) -> bool:
    return re.fullmatch(_DRAFT_NAME, path.name, re.DOTALL) is not None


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


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other saves in the folder, and keep them waiting, where the system can."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ImportError):
            import fcntl

            fcntl.flock(stack.enter_context(_opened(folder)), fcntl.LOCK_EX)
        yield


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on systems that can."""
    with contextlib.suppress(OSError), _opened(folder) as descriptor:
        os.fsync(descriptor)


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back the signals that ask the process to end, until the block has."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    held: list[int] = []
    try:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in numbers:
                    if (handler := signal.getsignal(number)) is not None:
                        stack.callback(signal.signal, number, handler)
                        signal.signal(number, lambda number, frame: held.append(number))
            yield
    finally:
        for number in held:
            signal.raise_signal(number)

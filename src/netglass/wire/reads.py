"""A record of the files that a job has read, so that it never writes over one or exposes it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

FileIdentity: TypeAlias = tuple[int, int]


class InputFile(NamedTuple):
    path: str
    """With links resolved."""
    status: os.stat_result | None = None
    """Its owner and mode, if the output holds what it held. A key has none."""


_records: ContextVar[tuple[set[InputFile], ...]] = ContextVar("records", default=())


@contextmanager
def reading(files: Iterable[InputFile] = (), *, apart: bool = False) -> Iterator[set[InputFile]]:
    """Record `files` and all that the block opens. The job around it does too, unless `apart`."""
    record: set[InputFile] = set()
    token = _records.set((record,) if apart else (*_records.get(), record))
    try:
        for file in files:
            note_read(file)
        yield record
    finally:
        _records.reset(token)


def note_read(file: InputFile) -> None:
    for record in _records.get():
        record.add(file)


def note_path(path: str | os.PathLike[str]) -> None:
    """Note a file that is read other than as a Source, such as a key."""
    if os.path.isfile(path):
        note_read(InputFile(os.path.realpath(path)))


def files_read() -> set[InputFile]:
    """By the outermost job, so far."""
    return set().union(*_records.get()[:1])


def identity(path: str | os.PathLike[str]) -> FileIdentity | None:
    """The same for every spelling of a file's path, and every link to it."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def identities(paths: Iterable[str | os.PathLike[str]]) -> set[FileIdentity]:
    return set(filter(None, map(identity, paths)))

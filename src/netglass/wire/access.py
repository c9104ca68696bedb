"""The owner and mode of a new file: those of the file that it replaces, and never more open."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

_OWNER_ONLY = 0o600


def replaced_status(target: Path) -> os.stat_result | None:
    """That of the file at `target`, if there is one. Raises if it must not be replaced."""
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, "It is a folder")
    if not target.is_symlink() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "It is read-only")
    return status


def create(
    path: Path, replaced: os.stat_result | None, sources: Sequence[os.stat_result]
) -> BinaryIO:
    """A new file that only those can read who can read `replaced` and all of `sources`."""
    private = [each for each in sources if not each.st_mode & stat.S_IROTH]
    if replaced is None and not private:
        return open(path, "xb")
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY))  # noqa: SIM115
    # Windows has no such owners and modes, and neither have FAT and some shares.
    if hasattr(os, "fchown") and hasattr(os, "fchmod"):
        with contextlib.suppress(OSError):
            _open_up(file.fileno(), replaced, private)
    return file


def _open_up(
    descriptor: int, replaced: os.stat_result | None, private: Sequence[os.stat_result]
) -> None:
    pattern = replaced or private[0]
    # One at a time: only root may give a file away, and any member may set its group.
    with contextlib.suppress(OSError):
        os.fchown(descriptor, -1, pattern.st_gid)
    group = os.fstat(descriptor).st_gid
    mode = pattern.st_mode & (0o777 if replaced else 0o640) | _OWNER_ONLY
    for limit in (pattern, *private):
        if not limit.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
            if limit.st_gid != group or not limit.st_mode & stat.S_IRGRP:
                mode &= ~stat.S_IRWXG
    os.fchmod(descriptor, mode)
    if replaced:
        os.fchown(descriptor, replaced.st_uid, -1)

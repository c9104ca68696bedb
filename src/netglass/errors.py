"""The errors and warnings that netglass raises on purpose."""

from __future__ import annotations

import errno
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike, fsencode, fspath
from typing import Literal

from netglass.text import printable

_STEPS_SHOWN = 6


class NetglassError(Exception):
    """What went wrong, where, and what to do. Each part is an attribute, empty if unknown.

    `needs` names what the caller could ask the user for, and `members` are those to choose from.
    """

    def __init__(
        self,
        message: str,
        *,
        file: str = "",
        where: str = "",
        offset: int | None = None,
        detail: str = "",
        help: str = "",
        needs: Literal["", "key", "member", "data"] = "",
        members: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.where = where
        self.offset = offset
        self.detail = detail
        self.help = help
        self.needs = needs
        self.members = members

    @property
    def place(self) -> str:
        at_byte = "" if self.offset is None else f"at byte {self.offset:,}"
        return ", ".join(filter(None, (_shortened(self.where), at_byte)))

    def __str__(self) -> str:
        place = self.place
        if self.file and self.file not in self.message:
            place = ": ".join(filter(None, (self.file, place)))
        lines = [self.message]
        if place:
            lines.append(f"  --> {place}")
        lines += [f"      {line}" for line in self.detail.split("\n") if line]
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(map(printable, lines))

    def within(self, step: str) -> None:
        """Put `step` in front of the path, as the error travels out of a nested message."""
        self.where = f"{step}.{self.where}" if self.where else step


def _shortened(path: str) -> str:
    """The path through deeply nested graphs would fill the screen."""
    steps = path.split(".")
    if len(steps) <= 3 * _STEPS_SHOWN:
        return path
    return f"{'.'.join(steps[:_STEPS_SHOWN])} ... {'.'.join(steps[-_STEPS_SHOWN:])}"


class FileError(NetglassError):
    """A file can't be opened, read or written, or has changed since it was opened."""


class NotAModelError(NetglassError):
    """The input is something else than a model. The message says what."""


class DecodeError(NetglassError):
    """The input is damaged, or breaks the rules of its format."""


class TextSyntaxError(DecodeError):
    """A model in a text form is malformed at `line` and `column`, both counted from 1."""

    line = 0
    column = 0


class LimitError(NetglassError):
    """The input passes one of the stated limits."""


class TensorDataError(NetglassError):
    """A tensor's values can't be produced."""


class RunError(NetglassError):
    """onnxruntime could not load or run a model."""


class UsageError(NetglassError, ValueError):
    """An argument, or a value set on a model, is not one that can be used."""


class NetglassWarning(UserWarning):
    """The work was done, but something was left out or needs attention."""


def warn(message: str) -> None:
    warnings.warn(printable(message), NetglassWarning, stacklevel=3)


def install_advice(extra: str) -> str:
    """This very interpreter's pip finds netglass installed, so it fetches only the extra."""
    import shlex

    command = shlex.join([sys.executable, "-m", "pip", "install", f"netglass[{extra}]"])
    return f"install the `{extra}` extra: {command}"


_ADVICE = {
    errno.ENOENT: "check the path, and that its folder exists",
    errno.ENOTDIR: "a part of the path is a file, not a folder",
    errno.EISDIR: "give the name of a file",
    errno.EACCES: "check the permissions of the file and its folder",
    errno.EPERM: "check the permissions of the file and its folder",
    errno.EROFS: "choose a folder that can be written",
    errno.ENOSPC: "free some space or choose another disk; the old files are untouched",
    errno.EDQUOT: "free some of your quota or choose another disk; the old files are untouched",
    errno.EFBIG: "the disk or a limit forbids so large a file; the old files are untouched",
    errno.EMFILE: "close the models that you no longer need",
}


@contextmanager
def file_errors(verb: str, path: str | PathLike[str]) -> Iterator[None]:
    """Turn what the operating system raises inside the block into a FileError."""
    name = fspath(path)
    if "\0" in name:
        raise FileError(f"can't {verb} {name}: a path can't hold a zero byte", file=name)
    try:
        fsencode(name)
    except UnicodeEncodeError:
        message = f"can't {verb} {name}: the locale has no way to spell that name"
        raise FileError(message, file=name, help="set PYTHONUTF8=1") from None
    try:
        yield
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        advice = _ADVICE.get(error.errno or 0, "")
        raise FileError(f"can't {verb} {name}: {reason}", file=name, help=advice) from error

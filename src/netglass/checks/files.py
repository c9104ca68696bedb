"""Checking what a path holds: a model, each model of a pack, or all those in a folder."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from netglass.analysis.infer.inputs import sizes_for
from netglass.checks.findings import Finding, Report, Severity
from netglass.checks.rules.files import UNREADABLE
from netglass.checks.runner import check
from netglass.errors import NetglassError, NetglassWarning, UsageError
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model
from netglass.text import quoted

# In a folder, these two endings are more often Caffe's or TensorFlow's.
_SEARCHED_SUFFIXES = tuple(set(MODEL_SUFFIXES) - {".pbtxt", ".prototxt"})
_SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")


class Checked(NamedTuple):
    path: str
    report: Report
    member: str = ""
    """Of a pack."""
    nodes: int = 0
    format: str = "onnx"

    @property
    def title(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    def to_dict(self, *, unfold: bool) -> dict[str, Any]:
        return {"path": self.path, "member": self.member or None} | self.report.to_dict(
            unfold=unfold
        )


def model_paths(path: str) -> list[str]:
    """The path itself, or the models in and below a folder, hidden folders aside."""
    if not os.path.isdir(path):
        return [path]
    found: list[str] = []
    for parent, folders, files in os.walk(path):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SKIPPED_FOLDERS)
        models = (name for name in sorted(files) if name.lower().endswith(_SEARCHED_SUFFIXES))
        found += (os.path.join(parent, name) for name in models)
    if not found:
        advice = "give a model's path, or a folder with .onnx or .espdl files"
        raise UsageError(f"{path} is a folder, with no models in it", help=advice)
    return found


def check_file(
    source: Input,
    path: str,
    judge: Callable[[Model], Report],
    *,
    member: str | None,
    **reading: Any,
) -> Iterator[Checked]:
    """What can't be read becomes a finding, so that the other files are still checked."""
    pending = [member]
    while pending:
        wanted = pending.pop(0)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", NetglassWarning)  # The rules say it better.
                model = load(source, member=wanted, **reading)
        except NetglassError as error:
            is_first_of_pack = wanted is None and error.members and error.needs != "member"
            if is_first_of_pack and isinstance(source, str | bytes):
                wanted = error.members[0]
                pending += error.members[1:]
            yield Checked(path, _unreadable(error), wanted or "")
            continue
        with model:
            origin = model.origin
            pack = origin.pack if origin else None
            if origin and pack and (wanted is None or origin.in_archive):
                # A stream has been read, and in an archive `member` would choose the pack.
                source = source if isinstance(source, str) and not origin.in_archive else pack.data
                pending += pack.members[1:]
            try:
                report = judge(model)
            except UsageError as error:
                error.file = path
                raise
            except NetglassError as error:
                report = _unreadable(error)
        chosen = pack.member if pack else ""
        nodes = len(model.graph.nodes) if model.graph else 0
        yield Checked(path, report, chosen, nodes, model.format)


class SharedSizes:
    """Sizes for several models. Each takes those that it has a use for."""

    def __init__(self, dims: dict[str, int], shapes: dict[str, list[int]]) -> None:
        self._sizes = dims, shapes
        self._unused = [*dims, *shapes]

    def check(self, model: Model, **asked: Any) -> Report:
        dims, shapes = sizes_for(model, *self._sizes)
        self._unused = [name for name in self._unused if name not in dims | shapes]
        asked.update(dims=dims, shapes=shapes)
        return check(model, **asked)

    def confirm_all_used(self) -> None:
        if self._unused:
            message = f"no model has a dimension or an input named {quoted(self._unused[0])}"
            raise UsageError(message, help="`netglass info` lists a model's inputs")


def _unreadable(error: NetglassError) -> Report:
    message = ": ".join(filter(None, (error.message, error.detail.replace("\n", ", "))))
    where, fix = error.place, error.help or "export it again"
    return Report([Finding(UNREADABLE, Severity.ERROR, message, where, fix)])

"""Checking what a path holds: a model, each model of a pack, or all those in a folder."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from netglass.checks.findings import Finding, Report, Severity
from netglass.checks.rules.files import UNREADABLE
from netglass.errors import NetglassError, NetglassWarning, UsageError
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model

# In a folder, these two endings are more often Caffe's or TensorFlow's.
_SEARCHED_SUFFIXES = tuple(set(MODEL_SUFFIXES) - {".pbtxt", ".prototxt"})
_SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")


class Checked(NamedTuple):
    path: str
    report: Report
    member: str = ""
    """Of a pack."""
    nodes: int = 0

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
    check: Callable[[Model], Report],
    *,
    member: str | None,
    key: str | None,
    data_dir: str | None,
) -> Iterator[Checked]:
    """What can't be read becomes a finding, so that the other files are still checked."""
    members = [member]
    for member in members:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", NetglassWarning)  # The rules say it better.
                model = load(source, member=member, key=key, data_dir=data_dir)
        except NetglassError as error:
            yield Checked(path, _unreadable(error), member or "")
            continue
        with model:
            chosen, others = _pack_members(model)
            if member is None and isinstance(source, str):
                members += others
            try:
                report = check(model)
            except UsageError:
                raise
            except NetglassError as error:
                report = _unreadable(error)
        yield Checked(path, report, chosen, len(model.graph.nodes) if model.graph else 0)


def _pack_members(model: Model) -> tuple[str, list[str]]:
    """The member that the model is, and the others of its pack."""
    if model.format != "espdl":
        return "", []
    from netglass.formats.espdl.containers import read_pack
    from netglass.formats.espdl.files import container_of

    container = container_of(model)
    if container is None or not container.pack:
        return "", []
    return container.member, [
        n for n in read_pack(container.pack, "").members if n != container.member
    ]


def _unreadable(error: NetglassError) -> Report:
    at_byte = "" if error.offset is None else f"at byte {error.offset:,}"
    message = ": ".join(filter(None, (error.message, error.detail.replace("\n", ", "))))
    where, fix = ", ".join(filter(None, (error.where, at_byte))), error.help or "export it again"
    return Report([Finding(UNREADABLE, Severity.ERROR, message, where, fix)])

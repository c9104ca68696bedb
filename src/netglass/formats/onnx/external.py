"""Finding the files of external data, without ever leaving the model's folder."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PureWindowsPath

from netglass.errors import FileError
from netglass.formats.file_names import local_name
from netglass.model.tensor import DataFile, Tensor
from netglass.text import quoted
from netglass.wire.reads import FileIdentity, identity
from netglass.wire.sources import FileSource, Source

# Some exporters write a file per tensor, and a process may have as few as 256 open.
_MOST_HELD_FILES = 16

_OWN_ENDING = r"(\.\d+)?[._]data([._-]?\d+)?"

POINT_AT_IT = "name its folder with --data-dir (data_dir= in Python)"


def location_of(tensor: Tensor) -> str:
    return local_name(tensor.external_data.get("location", ""))


def relative_location(location: str) -> str | None:
    """The location as a plain relative path, or None if it is absolute or climbs out."""
    path = posixpath.normpath(location.replace("\\", "/"))
    if "\0" in path or PureWindowsPath(path).anchor or path.split("/")[0] in (".", ".."):
        return None
    return path


def is_named_after(location: str, model_name: str) -> bool:
    """Whether it is the model's name plus `.data` or `_data`, numbered or not."""
    ending = location.removeprefix(model_name)
    return ending != location and re.fullmatch(_OWN_ENDING, ending, re.ASCII) is not None


def is_hidden(relative: str, model_name: str) -> bool:
    """Secrets lie in such places, and weights don't. A hidden model's own data is no secret."""
    has_dot = any(part.startswith(".") for part in relative.split("/"))
    return has_dot and not is_named_after(relative, model_name)


def hidden_file(location: str) -> DataFile:
    return DataFile(
        None,
        f"its data file {quoted(location)} leads to a hidden file or folder, as secrets do",
        "if you trust the model, give --allow-hidden-data (allow_hidden_data=True in Python)",
        is_hidden=True,
    )


def outside_file(location: str) -> DataFile:
    return DataFile(
        None,
        f"its data file {quoted(location)} lies outside the model's folder",
        f"only files in or below that folder are read; if you have it, {POINT_AT_IT}",
    )


class DataFolder:
    """Where the locations of one model lead. `chosen` folders are searched in place of its own."""

    def __init__(
        self,
        model_path: Path | None,
        chosen: Sequence[Path] = (),
        *,
        follow_link: bool = True,
        allow_hidden: bool = False,
    ) -> None:
        self._opened: dict[FileIdentity | None, DataFile] = {}
        self._is_chosen = bool(chosen)
        self._allow_hidden = allow_hidden
        self._model_name = model_path.name if model_path else ""
        homes = [model_path.parent] if model_path else []
        if model_path is not None and follow_link and os.path.islink(model_path):
            # In Hugging Face's cache, model and data are both links into another folder.
            homes.append(Path(os.path.realpath(model_path)).parent)
        self.searched = list(chosen or homes)
        self._trusted = [os.path.realpath(folder) for folder in (*chosen, *homes)]

    def open(self, location: str) -> DataFile:
        """Every spelling of one file gives the same source."""
        found = self.find(location)
        if isinstance(found, DataFile):
            return found
        if (key := identity(found)) not in self._opened:
            try:
                source = FileSource(found, hold=len(self._opened) < _MOST_HELD_FILES)
            except FileError as error:
                return DataFile(None, error.message, error.help)
            self._opened[key] = DataFile(source)
        return self._opened[key]

    def find(self, location: str) -> Path | DataFile:
        """The file, or a DataFile that says why there is none."""
        if not location:
            return DataFile(None, "it is external, but names no data file")
        relative = relative_location(location)
        if relative is None and self._is_chosen:
            relative = relative_location(PureWindowsPath(location).name)
        if relative is None:
            return outside_file(location)
        if self._refuses(relative):
            return hidden_file(location)
        if not self.searched:
            problem = f"its data is in {quoted(location)}, and the model was not read from a folder"
            return DataFile(None, problem, POINT_AT_IT)
        for folder in self.searched:
            if os.path.isfile(path := folder / relative):
                return self._check_links(path, location)
        return DataFile(
            None,
            f"the data file {self.searched[0] / relative} is missing",
            f"put it there, or {POINT_AT_IT}",
        )

    def _check_links(self, path: Path, location: str) -> Path | DataFile:
        real = Path(os.path.realpath(path))
        routes = [real.relative_to(each) for each in self._trusted if real.is_relative_to(each)]
        if not routes:
            problem = f"the data file {path} is a link that leads outside the model's folder"
            return DataFile(None, problem, f"if you trust the file that it leads to, {POINT_AT_IT}")
        is_refused = all(self._refuses(route.as_posix()) for route in routes)
        return hidden_file(location) if is_refused else path

    def _refuses(self, relative: str) -> bool:
        return not self._allow_hidden and is_hidden(relative, self._model_name)


def attach_data_files(
    tensors: Iterable[Tensor], open_location: Callable[[str], DataFile]
) -> list[Source]:
    """Give each external tensor its data file. A file that can't be had fails only when read."""
    files: dict[str, DataFile] = {}
    for tensor in tensors:
        location = location_of(tensor)
        if location not in files:
            files[location] = open_location(location)
        tensor.data_file = files[location]
    return list(dict.fromkeys(file.source for file in files.values() if file.source is not None))

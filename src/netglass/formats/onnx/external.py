"""Finding the files of external data, without ever leaving the model's folder."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath

from netglass.errors import FileError
from netglass.formats.file_names import local_name
from netglass.model.tensor import DataFile, Tensor
from netglass.text import quoted
from netglass.wire.sources import FileSource, Source

# Some exporters write a file per tensor, and a process may have as few as 256 open.
_MOST_HELD_FILES = 16

_POINT_AT_IT = "name its folder with --data-dir (data_dir= in Python)"


def location_of(tensor: Tensor) -> str:
    return local_name(tensor.external_data.get("location", ""))


def relative_location(location: str) -> str | None:
    """The location as a plain relative path, or None if it is absolute or climbs out."""
    path = posixpath.normpath(location.replace("\\", "/"))
    if "\0" in path or PureWindowsPath(path).anchor or path.split("/")[0] in (".", ".."):
        return None
    return path


class DataFolder:
    """Where the locations of one model lead."""

    def __init__(
        self, model_path: Path | None, data_dir: Path | None = None, *, follow_link: bool = True
    ) -> None:
        self._opened = 0
        self._chosen = data_dir is not None
        self._folders = [] if data_dir is None else [data_dir]
        if model_path is not None:
            self._folders.append(model_path.parent)
        if model_path is not None and follow_link:
            # In Hugging Face's cache, model and data are both links into another folder.
            self._folders.append(Path(os.path.realpath(model_path)).parent)
        self._searched = self._folders[:1] if self._chosen else self._folders

    def open(self, location: str) -> DataFile:
        found = self.find(location)
        if isinstance(found, DataFile):
            return found
        self._opened += 1
        try:
            return DataFile(FileSource(found, hold=self._opened <= _MOST_HELD_FILES))
        except FileError as error:
            return DataFile(None, error.message, error.help)

    def find(self, location: str) -> Path | DataFile:
        """The file, or a DataFile that says why there is none."""
        if not location:
            return DataFile(None, "it is external, but names no data file")
        relative = relative_location(location)
        if relative is None and self._chosen:
            relative = relative_location(PureWindowsPath(location).name)
        if relative is None:
            return DataFile(
                None,
                f"its data file {quoted(location)} lies outside the model's folder",
                f"only files in or below that folder are read; if you have it, {_POINT_AT_IT}",
            )
        if not self._searched:
            problem = f"its data is in {quoted(location)}, and the model was not read from a folder"
            return DataFile(None, problem, _POINT_AT_IT)
        for folder in self._searched:
            if os.path.isfile(path := folder / relative):
                return path if self._contains(path) else self._escapes(path)
        return DataFile(
            None,
            f"the data file {self._searched[0] / relative} is missing",
            f"put it there, or {_POINT_AT_IT}",
        )

    def _contains(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(os.path.realpath(folder)) for folder in self._folders)

    def _escapes(self, path: Path) -> DataFile:
        problem = f"the data file {path} is a link that leads outside the model's folder"
        return DataFile(None, problem, f"if you trust the file that it leads to, {_POINT_AT_IT}")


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
    return [file.source for file in files.values() if file.source is not None]

"""A model that is open in the viewer, and follows its file."""

from __future__ import annotations

import os
import time
from pathlib import Path
from threading import Lock
from typing import Any

from netglass.errors import NetglassError, UsageError
from netglass.formats.loading import load
from netglass.formats.onnx.external import location_of, relative_location
from netglass.model.model import Model
from netglass.model.walk import all_tensors
from netglass.page import Data
from netglass.page.overview import model_name

_SETTLING_SECONDS = 0.3
"""A file that changed more recently than this is probably still being written."""
_MOST_WATCHED_FILES = 64


class OutdatedEditsError(UsageError):
    """An edit may name a node by its position, so it is not replayed on a new file unasked."""


class Document:
    def __init__(self, source: Model | Path, *, is_upload: bool = False, **reading: Any) -> None:
        self.source = source
        self.is_upload = is_upload
        self.reading = reading
        """The options of `load`."""
        self._own_data_dir = reading.get("data_dir")
        self.revision = 0
        self._loaded: Model | NetglassError | None = None
        self._stamps: dict[Path, tuple[int, int, int] | None] = {}
        self._lock = Lock()

    @property
    def name(self) -> str:
        return self.source.name if isinstance(self.source, Path) else model_name(self.source)

    def model(self) -> Model:
        """Loaded at the first call. A file that doesn't open raises until it changes."""
        if isinstance(self.source, Model):
            return self.source
        with self._lock:
            loaded = self._loaded = self._loaded or self._load(self.source)
        if isinstance(loaded, NetglassError):
            raise loaded.with_traceback(None)
        return loaded

    def reopen(self, **reading: Any) -> None:
        with self._lock:
            self.reading |= reading
            self._loaded, self._stamps = None, {}
            self.revision += 1

    def follow(self) -> None:
        """Start a new revision if the model's files have changed and come to rest."""
        before = self._stamps
        changed = {path: now for path in before if (now := _stamp(path)) != before[path]}
        ages = (abs(time.time() - stamp[0] / 1e9) for stamp in changed.values() if stamp)
        if not changed or any(age <= _SETTLING_SECONDS for age in ages):
            return
        if isinstance(self.source, Path) and self.source in changed:
            # Data that was dropped belongs to the model as it was then.
            self.reading["data_dir"] = self._own_data_dir
        self.reopen()

    def _load(self, path: Path) -> Model | NetglassError:
        self._stamps = {path: _stamp(path)}
        try:
            model = self._read(path)
        except NetglassError as error:
            return error
        folder = Path(self.reading.get("data_dir") or path.parent)
        files = [folder / location for location in data_locations(model)[:_MOST_WATCHED_FILES]]
        self._stamps = self._stamps | {file: _stamp(file) for file in files}
        return model

    def _read(self, path: Path) -> Model:
        try:
            return load(path, **self.reading)
        except NetglassError as error:
            if self.is_upload:  # The folder that holds the upload would mean nothing to the user.
                for part in ("message", "file", "detail", "help"):
                    setattr(error, part, getattr(error, part).replace(f"{path.parent}{os.sep}", ""))
            raise


def data_locations(model: Model) -> list[str]:
    """Those of the model's data files that lie in its folder."""
    locations = dict.fromkeys(location_of(t) for t in all_tensors(model) if t.is_external)
    return list(filter(None, map(relative_location, locations)))


def describe_error(error: NetglassError) -> Data:
    """`needs` names what the page should ask about."""
    return {
        "message": error.message,
        "where": error.place,
        "detail": error.detail,
        "help": error.help,
        "needs": "edits" if isinstance(error, OutdatedEditsError) else error.needs,
    }


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino

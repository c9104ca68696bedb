"""A model that is open in the viewer, and follows its file."""

from __future__ import annotations

import time
from pathlib import Path
from threading import Lock
from typing import Any

from netglass.errors import NetglassError, TensorDataError, UsageError
from netglass.formats.loading import load
from netglass.formats.onnx.external import location_of, relative_location
from netglass.formats.remote.urls import Url
from netglass.model.model import Model
from netglass.model.tensor import DataFile, Tensor
from netglass.model.walk import external_tensors
from netglass.page.payloads import model_name
from netglass.wire.sources import FileSource

_SETTLING_SECONDS = 0.3
"""A file that changed more recently than this is probably still being written."""
_MOST_WATCHED_FILES = 64
DROP_THE_DATA = "drop the data file on this page"


class OutdatedError(UsageError):
    """The file is no longer the one that the page knew."""


class UnopenedError(UsageError):
    """A document needs a key or a member. The page has forms for those, so no flag is advised."""

    def __init__(self, document: Document, cause: NetglassError) -> None:
        super().__init__(cause.message, needs=cause.needs, members=cause.members)
        self.document = document


class Document:
    def __init__(
        self, source: Model | Path | Url, *, is_upload: bool = False, **reading: Any
    ) -> None:
        self.source = source
        self.is_upload = is_upload
        self.reading = reading
        """The options of `load`."""
        self.supplied: dict[str, Path] = {}
        """The data files that were dropped on the page, by their locations in the model."""
        self.latest = Revision(self)
        self._open: Revision | None = None

    @property
    def name(self) -> str:
        source = self.source
        return model_name(source) if isinstance(source, Model) else Path(source).name

    def unlock(self, key: bytes) -> None:
        self.reading["key"] = key
        self.latest = Revision(self)

    def supply(self, files: dict[str, Path]) -> None:
        self.supplied |= files
        self.latest = Revision(self)

    def follow(self, *, at_once: bool = False) -> None:
        """Start a new revision if the model's files have changed and come to rest."""
        before = self.latest.stamps
        changed = {path: now for path in before if (now := _stamp(path)) != before[path]}
        ages = (abs(time.time() - stamp[0] / 1e9) for stamp in changed.values() if stamp)
        if not changed or (not at_once and any(age <= _SETTLING_SECONDS for age in ages)):
            return
        if isinstance(self.source, Path) and self.source in changed:
            self.supplied = {}  # They belong to the model as it was.
        self.latest = Revision(self)

    def hold(self, revision: Revision | None) -> None:
        """Only one revision stays open, since an open file that was replaced keeps its space."""
        former, self._open = self._open, revision
        if former is not None:
            former.close()


class Revision:
    """A document's model as it was at one time. It is read when it is first asked for."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.stamps: dict[Path, tuple[int, int, int] | None] = {}
        self.is_closed = False
        self._loaded: Model | NetglassError | None = None
        self._lock = Lock()

    def model(self) -> Model:
        source = self.document.source
        if isinstance(source, Model):
            return source
        with self._lock:
            if self._loaded is None:
                self.require_latest()
            loaded = self._loaded = self._loaded or self._load(source)
        if isinstance(loaded, NetglassError):
            raise loaded.with_traceback(None)
        return loaded

    def require_latest(self) -> None:
        self.document.follow(at_once=True)
        if self is not self.document.latest:
            raise OutdatedError(f"{self.document.name} has changed since it was opened here")

    def close(self) -> None:
        loaded, self._loaded, self.is_closed = self._loaded, None, True
        if isinstance(loaded, Model):
            loaded.close()

    def _load(self, source: Path | Url) -> Model | NetglassError:
        document = self.document
        if isinstance(source, Path):
            self.stamps = {source: _stamp(source)}
        try:
            model = load(source, **document.reading)
            external = tensors_by_location(model)
            _attach(model, external, document.supplied)
        except NetglassError as error:
            return UnopenedError(document, error) if error.needs in ("key", "member") else error
        if isinstance(source, Path):
            folder = Path(document.reading.get("data_dir") or source.parent)
            files = [folder / each for each in filter(None, map(relative_location, external))]
            self.stamps = self.stamps | {file: _stamp(file) for file in files[:_MOST_WATCHED_FILES]}
        document.hold(self)
        return model


def tensors_by_location(model: Model) -> dict[str, list[Tensor]]:
    """Those whose data is external."""
    found: dict[str, list[Tensor]] = {}
    may_have_some = model.origin is None or model.origin.has_external_data
    for tensor in external_tensors(model) if may_have_some else ():
        found.setdefault(location_of(tensor), []).append(tensor)
    return found


def missing_data(model: Model) -> list[str]:
    """The locations whose files are absent, or too short to be the right ones."""
    missing = []
    for location, tensors in tensors_by_location(model).items():
        try:
            for tensor in tensors:
                tensor.external_span()
        except TensorDataError:
            missing.append(location)
    return missing


def _attach(model: Model, external: dict[str, list[Tensor]], supplied: dict[str, Path]) -> None:
    """Give the model the data that was dropped, and for the rest advice that suits a page."""
    assert model.origin is not None
    sources = list(model.origin.sources)
    for location, tensors in external.items():
        file = tensors[0].data_file
        if location in supplied:
            sources.append(source := FileSource(supplied[location], hold=False))
            file = DataFile(source)
        elif file is not None and file.source is None and not file.is_hidden:
            file = file._replace(help=DROP_THE_DATA)
        for tensor in tensors:
            tensor.data_file = file
    model.origin = model.origin._replace(sources=tuple(sources))


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino

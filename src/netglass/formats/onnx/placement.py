"""Deciding where each tensor's bytes go when a model is saved. Nothing here writes."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from netglass.errors import NetglassError, TensorDataError, warn
from netglass.formats.file_names import stored_name
from netglass.formats.onnx.external import DataFolder, location_of, relative_location
from netglass.model.dtypes import DType
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import all_tensors, walk
from netglass.text import listing, plural, quoted
from netglass.wire.scalars import Run
from netglass.wire.sources import Blob, FileSource, Source, Span

SMALLEST_EXTERNAL_BYTES = 1024
"""Smaller tensors stay inline: they are mostly shapes and axes, which tools expect at hand."""

_PAGE_BYTES = 4096
_WINDOWS_MAPPING_BYTES = 65_536
_LARGE_TENSOR_BYTES = 1 << 20
_REWRITTEN_KEYS = ("location", "offset", "length", "checksum", "basepath")


@dataclass
class Placement:
    substitutes: dict[int, Tensor] = field(default_factory=dict)
    """By `id`, the tensors to write in place of the model's own."""
    files: dict[str, list[Blob]] = field(default_factory=dict)
    """The data files to write, by location."""


class DataLayout:
    """The pieces of a data file, each on a boundary at which it can be mapped."""

    def __init__(self) -> None:
        self.blobs: list[Blob] = []
        self.size = 0
        self._offsets: dict[tuple[Source, int, int], int] = {}

    def add(self, data: Blob, *, coarsest_unit: int = _WINDOWS_MAPPING_BYTES) -> int:
        """Gives its offset. Tied weights share their bytes, and go on doing so."""
        key = (data.source, data.offset, data.length) if isinstance(data, Span) else None
        if key in self._offsets:
            return self._offsets[key]
        unit = _WINDOWS_MAPPING_BYTES if len(data) >= _LARGE_TENSOR_BYTES else _PAGE_BYTES
        offset = self.size + -self.size % min(unit, coarsest_unit)
        self.blobs += bytes(offset - self.size), data
        self.size = offset + len(data)
        if key is not None:
            self._offsets[key] = offset
        return offset


def external_tensors(model: Model) -> list[Tensor]:
    return [tensor for tensor in all_tensors(model) if tensor.is_external]


def inlined(model: Model) -> Placement:
    """All data inside the model file."""
    placement = Placement()
    for tensor in external_tensors(model):
        placement.substitutes[id(tensor)] = replace(
            tensor, raw_data=tensor.external_span(), is_external=False, external_data={}
        )
    return placement


def repacked(model: Model, target: Path) -> Placement:
    """All large or already external tensors in one new data file, page-aligned."""
    # Other tools look for external data in neither sparse tensors nor training graphs.
    movable = {id(tensor) for visit in walk(model) for tensor in visit.tensors}
    location = _free_location(model, target)
    placement, layout = Placement(), DataLayout()
    for tensor in all_tensors(model):
        if tensor.is_external:
            data: Blob | None = tensor.external_span()
        else:
            data = _movable_data(tensor) if id(tensor) in movable else None
        if data is not None and id(tensor) not in placement.substitutes:
            entries = external_entries(tensor, location, layout.add(data), len(data))
            placement.substitutes[id(tensor)] = replace(
                tensor, raw_data=None, typed_data={}, is_external=True, external_data=entries
            )
    if layout.blobs:
        placement.files[location] = layout.blobs
    return placement


def kept(model: Model, target: Path) -> Placement:
    """Every tensor as it is, with the data files copied if `target` can't reach them."""
    tensors = external_tensors(model)
    sources: dict[str, Source] = {}
    missing = []
    for tensor in tensors:
        source = tensor.data_file and tensor.data_file.source
        if source is None:
            missing.append(location_of(tensor))
        elif sources.setdefault(location_of(tensor), source) is not source:
            return repacked(model, target)  # Tensors of two models, with one name for two files.
    placement, destination = Placement(), _Destination(target)
    for location, source in sources.items():
        if destination.already_has(location, source):
            continue
        if not destination.may_write(location):
            return repacked(model, target)
        placement.files[location] = [Span(source, 0, source.size)]
    if missing:
        names = listing([quoted(location) for location in dict.fromkeys(missing)])
        warn(
            f"{target} lacks the values of {plural(len(missing), 'tensor')}: "
            f"it still refers to {names}, which could not be read"
        )
    return placement


def relocated(model: Model, placement: Placement, locations: dict[str, str]) -> dict[int, Tensor]:
    """The placement's substitutes, with its data files under other names."""
    substitutes = dict(placement.substitutes)
    for original in all_tensors(model):
        tensor = substitutes.get(id(original), original)
        if tensor.is_external and location_of(tensor) in locations:
            location = stored_name(locations[location_of(tensor)])
            entries = {**tensor.external_data, "location": location}
            substitutes[id(original)] = replace(tensor, external_data=entries)
    return substitutes


class _Destination:
    """The folder of a model about to be saved, and what may be replaced in it."""

    def __init__(self, target: Path) -> None:
        self._target = target
        # A model saved in place of a link no longer reaches into the folder that it led to.
        self._folder = DataFolder(target, follow_link=False)
        self._own_locations: set[str] | None = None

    def already_has(self, location: str, source: Source) -> bool:
        path = self._folder.find(location)
        if not isinstance(path, Path) or _same_path(path, self._target):
            return False
        if source.is_file(path):
            return True
        found = FileSource(path, hold=False)
        return Span(found, 0, found.size) == Span(source, 0, source.size)

    def may_write(self, location: str) -> bool:
        """Whether the place is free, or holds data of the model that is being replaced."""
        path = self._target.parent / location
        if relative_location(location) != location or _same_path(path, self._target):
            return False
        home = os.path.realpath(self._target.parent)
        if not Path(os.path.realpath(path.parent)).is_relative_to(home):
            return False
        if not os.path.lexists(path):
            return True
        if self._own_locations is None:
            self._own_locations = _locations_used_by(self._target)
        return location in self._own_locations and not _neighbours_use(location, self._target)


def _neighbours_use(location: str, target: Path) -> bool:
    """Whether another model in the folder, such as a copy, shares that data file."""
    if not os.path.lexists(target.parent / location):
        return False
    others = (path for path in target.parent.glob("*.onnx") if not _same_path(path, target))
    return any(path.is_file() and location in _locations_used_by(path) for path in others)


def _locations_used_by(path: Path) -> set[str]:
    from netglass.formats.loading import load

    try:
        with load(path) as model:
            return set(map(location_of, external_tensors(model)))
    except NetglassError:
        return set()


def _free_location(model: Model, target: Path) -> str:
    """`NAME.data`, unless a model that stays behind needs that one."""
    origin = model.origin
    stays = origin is not None and origin.path is not None and not _same_path(origin.path, target)
    in_use: Sequence[Source] = origin.sources if origin and stays else ()
    numbered = (f"{target.name}.{number}.data" for number in itertools.count(1))
    return next(
        name
        for name in itertools.chain([f"{target.name}.data"], numbered)
        if not any(source.is_file(target.parent / name) for source in in_use)
        and not _neighbours_use(name, target)
    )


def _same_path(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _movable_data(tensor: Tensor) -> Blob | None:
    """An inline tensor's values as raw data, if they are sound and worth moving out."""
    if tensor.dtype is DType.STRING or tensor.nbytes < SMALLEST_EXTERNAL_BYTES:
        return None
    run = tensor.typed_data.get(tensor.dtype.typed_field)
    if tensor.raw_data is not None:
        data = None if tensor.typed_data else tensor.raw_data
    elif not isinstance(run, Run) or len(tensor.typed_data) > 1:
        data = None
    elif run.scalar.fixed_size:
        data = run.packed()
    else:
        try:
            data = tensor.tobytes()
        except TensorDataError:
            data = None
    return data if data is not None and len(data) == tensor.nbytes else None


def external_entries(tensor: Tensor, location: str, offset: int, length: int) -> dict[str, str]:
    """What a tensor says of its data once that has moved."""
    entries = {"location": stored_name(location), "offset": str(offset), "length": str(length)}
    return entries | {k: v for k, v in tensor.external_data.items() if k not in _REWRITTEN_KEYS}

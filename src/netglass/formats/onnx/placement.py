"""Deciding where each tensor's bytes go when a model is saved. Nothing here writes."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from netglass.errors import TensorDataError, UsageError
from netglass.formats.file_names import stored_name
from netglass.formats.onnx.external import (
    DataFolder,
    is_named_after,
    location_of,
    relative_location,
)
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import all_tensors, bodies, external_tensors, walk
from netglass.wire.derived import ComputedSource
from netglass.wire.scalars import Run
from netglass.wire.sources import Blob, FileSource, Source, Span, blob_pieces

_SMALLEST_EXTERNAL_BYTES = 1024
_PAGE_BYTES = 4096
_WINDOWS_MAPPING_BYTES = 65_536
_LARGE_TENSOR_BYTES = 1 << 20
_REWRITTEN_KEYS = ("location", "offset", "length", "checksum", "basepath")


class NewDataFile:
    """A data file to write, with each tensor on a boundary at which it can be mapped."""

    def __init__(self, name: str) -> None:
        self.name = name
        """The name that it gets unless that is taken."""
        self.blobs: list[Blob] = []
        self.size = 0
        self.entries: list[tuple[Tensor, Mapping[str, str]]] = []
        """Its tensors, each with what will be its `external_data`."""
        self._offsets: dict[object, int] = {}

    def add(self, tensor: Tensor, data: Blob, coarsest_unit: int = _WINDOWS_MAPPING_BYTES) -> None:
        """Tied weights share their bytes, and go on doing so."""
        key = (data.source, data.offset, data.length) if isinstance(data, Span) else id(tensor)
        if key not in self._offsets:
            unit = _WINDOWS_MAPPING_BYTES if len(data) >= _LARGE_TENSOR_BYTES else _PAGE_BYTES
            self._offsets[key] = offset = self.size + -self.size % min(unit, coarsest_unit)
            self.blobs += bytes(offset - self.size), data
            self.size = offset + len(data)
        self.entries.append((tensor, _entries(tensor, self.name, self._offsets[key], len(data))))


@dataclass
class Placement:
    substitutes: dict[int, Tensor] = field(default_factory=dict)
    """By `id`, the tensors to write in place of the model's own, but for those in `files`."""
    files: list[NewDataFile] = field(default_factory=list)
    reused: dict[Path, Source] = field(default_factory=dict)
    """The data files on disk that the saved model goes on using."""
    missing: list[Tensor] = field(default_factory=list)
    """The tensors that keep a reference to a file that could not be read."""

    def substitutes_with(self, names: Sequence[str]) -> dict[int, Tensor]:
        """All substitutes, once `files` have these names."""
        substitutes = dict(self.substitutes)
        for file, name in zip(self.files, map(stored_name, names), strict=True):
            for tensor, entries in file.entries:
                if posixpath.normpath(entries["location"]) != name:
                    entries = {**entries, "location": name}
                if entries is not tensor.external_data:
                    substitutes[id(tensor)] = _external(tensor, entries)
        return substitutes


def by_source(tensors: Iterable[Tensor]) -> dict[Source | None, list[Tensor]]:
    """External tensors by their data file, or None if that could not be read."""
    files: dict[Source | None, list[Tensor]] = {}
    for tensor in tensors:
        files.setdefault(tensor.data_file.source if tensor.data_file else None, []).append(tensor)
    return files


def inlined(model: Model) -> Placement:
    """All data inside the model file."""
    placement = Placement()
    for tensor in external_tensors(model):
        placement.substitutes[id(tensor)] = replace(
            tensor, raw_data=tensor.external_span(), is_external=False, external_data={}
        )
    return placement


def repacked(model: Model, target: Path, moved: Iterable[Tensor], *, share: bool) -> Placement:
    """The external tensors and those in `moved`, in one new data file."""
    placement = Placement()
    file, inline = NewDataFile(f"{target.name}.data"), set(map(id, moved))
    for tensor in all_tensors(model):
        if tensor.is_external:
            if not (share and _share(tensor, target, placement)):
                file.add(tensor, tensor.external_span())
        elif id(tensor) in inline and (data := _as_raw_data(tensor)) is not None:
            file.add(tensor, data)
    if file.entries:
        placement.files.append(file)
    return placement


def kept(model: Model, target: Path, *, in_place: bool, share: bool) -> Placement:
    """Each tensor inline or external as it is, with data files that belong to `target` alone."""
    files = by_source(external_tensors(model))
    placement = Placement(missing=files.pop(None, []))
    for tensor in placement.missing:
        if tensor.data_file and tensor.data_file.is_hidden:
            raise tensor.unreadable(tensor.data_file.problem, tensor.data_file.help)
    was_external = model.origin is not None and model.origin.has_external_data
    computed = list(filter(_is_computed, weights(model))) if was_external else []
    has_clash = len({location_of(users[0]) for users in files.values()}) < len(files)
    if (files and share) or computed or has_clash:
        return repacked(model, target, computed, share=share)

    folder = DataFolder(target, follow_link=False, allow_hidden=True)
    renamed: dict[Source, list[Tensor]] = {}
    for source, users in files.items():
        assert source is not None
        found = [folder.find(each) for each in set(map(location_of, users))] if in_place else []
        name = relative_location(location_of(users[0])) or ""
        if found and all(isinstance(path, Path) and source.is_file(path) for path in found):
            placement.reused |= {path: source for path in found if isinstance(path, Path)}
        elif is_named_after(name, target.name):
            placement.files.append(_copy(name, source, users))
        else:
            renamed[source] = users
    if renamed:
        placement.files.append(_gathered(f"{target.name}.data", renamed))
    return placement


def can_be_external(initializer: Tensor) -> bool:
    """Shape inference reads small tensors and lists of integers, and fails on external ones."""
    is_list = len(initializer.shape) <= 1 and initializer.dtype in (DType.INT32, DType.INT64)
    is_large = initializer.nbytes >= _SMALLEST_EXTERNAL_BYTES
    return is_large and not is_list and initializer.dtype is not DType.STRING


def weights(model: Model) -> list[Tensor]:
    """The tensors that every runtime takes from a data file.

    Some kernels can't read an attribute from one, and no tool looks for the data of sparse tensors
    or training graphs.
    """
    graphs = (body for body in bodies(model) if isinstance(body, Graph))
    return [tensor for graph in graphs for tensor in graph.initializers if can_be_external(tensor)]


def large_tensors(model: Model) -> list[Tensor]:
    """The weights, and for a model that fits no other way, large constants and lists too."""
    held = (tensor for visit in walk(model) for tensor in visit.tensors)
    large = [t for t in held if isinstance(t, Tensor) and t.nbytes >= _LARGE_TENSOR_BYTES]
    return [*weights(model), *large]


def compacted(name: str, source: Source, tensors: Sequence[Tensor]) -> NewDataFile | None:
    """The file without the bytes that no tensor uses, if it has any and can be read."""
    try:
        stored = [(tensor.external_span(), tensor) for tensor in tensors]
    except TensorDataError:
        return None
    file = NewDataFile(name)
    for span, tensor in sorted(stored, key=lambda pair: pair[0].offset):
        # No tensor gets a coarser alignment than it had, so none moves further out.
        file.add(tensor, span, coarsest_unit=span.offset & -span.offset or 1)
    return file if file.size < source.size else None


def _copy(name: str, source: Source, tensors: Sequence[Tensor]) -> NewDataFile:
    file = NewDataFile(name)
    file.blobs, file.size = [Span(source, 0, source.size)], source.size
    file.entries = [(tensor, tensor.external_data) for tensor in tensors]
    return file


def _gathered(name: str, files: Mapping[Source, Sequence[Tensor]]) -> NewDataFile:
    """What the tensors use of these files, and nothing else that is in them."""
    if len(files) == 1:
        [(source, tensors)] = files.items()
        return compacted(name, source, tensors) or _copy(name, source, tensors)
    file = NewDataFile(name)
    for tensors in files.values():
        for tensor in tensors:
            file.add(tensor, tensor.external_span())
    return file


def _share(tensor: Tensor, target: Path, placement: Placement) -> bool:
    """Point a tensor at the file that holds it now. False if its bytes are in no file yet."""
    span = next(blob_pieces(tensor.external_span()), None)
    if not isinstance(span, Span) or not isinstance(source := span.source, FileSource):
        return False
    path = Path(source.path)
    home = os.path.realpath(target.parent)
    if not path.is_relative_to(home) or not source.is_file(path):
        raise UsageError(
            f"{target} can't share {source.name}: runtimes look only in and below a model's folder",
            help="save it beside the data file, or leave out --share-data (share_data= in Python)",
        )
    placement.reused[path] = source
    entries = _entries(tensor, path.relative_to(home).as_posix(), span.offset, len(span))
    is_unchanged = tensor.external_range()[0] == span.offset
    if not is_unchanged or entries["location"] != tensor.external_data["location"]:
        placement.substitutes[id(tensor)] = _external(tensor, entries)
    return True


def _is_computed(tensor: Tensor) -> bool:
    return isinstance(tensor.raw_data, Span) and isinstance(tensor.raw_data.source, ComputedSource)


def _as_raw_data(tensor: Tensor) -> Blob | None:
    """An inline tensor's values as raw data, if they are sound."""
    if tensor.dtype is DType.STRING:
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


def _external(tensor: Tensor, entries: Mapping[str, str]) -> Tensor:
    return replace(tensor, raw_data=None, typed_data={}, is_external=True, external_data=entries)


def _entries(tensor: Tensor, location: str, offset: int, length: int) -> dict[str, str]:
    """What a tensor says of its data once that has moved."""
    entries = {"location": stored_name(location), "offset": str(offset), "length": str(length)}
    return entries | {k: v for k, v in tensor.external_data.items() if k not in _REWRITTEN_KEYS}

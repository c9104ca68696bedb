"""A file of a model for another program to read now: its own if that will do, or a quick copy."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from netglass.errors import file_errors
from netglass.formats.form import WriteRequest
from netglass.formats.forms import BINARY
from netglass.formats.onnx import placement as placements
from netglass.formats.onnx.writer import total_size
from netglass.formats.saving import save
from netglass.limits import MAX_PROTOBUF_BYTES
from netglass.model.model import Model
from netglass.model.walk import external_tensors
from netglass.wire.sources import Blob, Source, Span, copy_blob


def unchanged_file(model: Model) -> Path | None:
    """The file that it was loaded from, if that and its data files hold just this model."""
    origin = model.origin
    if not (origin and origin.path and origin.form == BINARY.name):
        return None
    # Other programs go by the ending, and take only paths that are UTF-8.
    if origin.path.suffix != ".onnx" or not str(origin.path.absolute()).isprintable():
        return None
    if not (source := origin.sources[0]).is_file(origin.path):
        return None
    if not _is_all_of(source, BINARY.write(WriteRequest(model, {})).blobs):
        return None
    if external_tensors(model):
        placement = placements.kept(model, origin.path, in_place=True, share=False)
        if placement.files or placement.missing:
            return None
    return origin.path.absolute()


def _is_all_of(source: Source, blobs: Iterable[Blob]) -> bool:
    """It reads no weight that still lies where it did."""
    offset = 0
    for blob in blobs:
        if offset + len(blob) > source.size:
            return False
        is_in_place = isinstance(blob, Span) and (blob.source, blob.offset) == (source, offset)
        if not is_in_place and Span(source, offset, len(blob)) != blob:
            return False
        offset += len(blob)
    return offset == source.size


def write_temporary_copy(model: Model, path: Path) -> None:
    """Into a private folder, with its weights in a data file, and without a save's flushes."""
    weights = placements.weights(model)
    placement = placements.repacked(model, path, weights, share=False)
    substitutes = placement.substitutes_with([file.name for file in placement.files])
    inlined = placements.inlined(model).substitutes  # Runtimes take only weights from a data file.
    substitutes |= {key: inlined[key] for key in inlined.keys() - set(map(id, weights))}
    blobs = BINARY.write(WriteRequest(model, substitutes)).blobs
    if total_size(blobs) > MAX_PROTOBUF_BYTES:
        save(model, path, BINARY, external_data=True)
        return
    with file_errors("write a copy of the model to", path.parent):
        _write(path, blobs)
        for file in placement.files:
            _write(path.with_name(file.name), file.blobs)


def _write(path: Path, blobs: Iterable[Blob]) -> None:
    with open(path, "wb") as file:
        for blob in blobs:
            for _ in copy_blob(blob, file):
                pass

"""Giving a model's external tensors a data file that holds nothing but them."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from netglass.errors import TensorDataError
from netglass.formats.onnx.external import location_of
from netglass.formats.onnx.placement import DataLayout, external_entries, external_tensors
from netglass.model.model import Model
from netglass.model.tensor import DataFile, Tensor
from netglass.wire.sources import Blob, Source, Span


class _Joined(Source):
    """Pieces of other sources, read as one. It is a data file that no one has written yet."""

    def __init__(self, pieces: list[Blob], name: str) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(map(len, pieces))]
        self.name, self.size, self._data = name, self._starts[-1], None

    def read(self, offset: int, length: int) -> bytes:
        parts, end = [], min(offset + length, self.size)
        while offset < end:
            at = bisect_right(self._starts, offset) - 1
            piece, start = self._pieces[at], offset - self._starts[at]
            count = min(end - offset, len(piece) - start)
            parts.append(
                piece.source.read(piece.offset + start, count)
                if isinstance(piece, Span)
                else piece[start : start + count]
            )
            offset += count
        return b"".join(parts)

    def view(self, offset: int, length: int) -> memoryview:
        return memoryview(self.read(offset, length))


def compact(model: Model) -> int:
    """Close the gaps in the model's data files, as of its next save. Gives the bytes saved.

    No file changes. One that can't be read, or that would not shrink, is left as it is.
    """
    files: dict[Source, list[Tensor]] = {}
    for tensor in external_tensors(model):
        if tensor.data_file and tensor.data_file.source:
            files.setdefault(tensor.data_file.source, []).append(tensor)
    return sum(_compact(source, tensors) for source, tensors in files.items())


def _compact(source: Source, tensors: list[Tensor]) -> int:
    try:
        stored = [(tensor.external_span(), tensor) for tensor in tensors]
    except TensorDataError:
        return 0
    stored.sort(key=lambda pair: pair[0].offset)
    layout = DataLayout()
    # No tensor gets a coarser alignment than it had, so none moves further out.
    offsets = [
        layout.add(span, coarsest_unit=span.offset & -span.offset or 1) for span, _ in stored
    ]
    if layout.size >= source.size:
        return 0
    joined = DataFile(_Joined(layout.blobs, source.name))
    for (span, tensor), offset in zip(stored, offsets, strict=True):
        tensor.external_data = external_entries(tensor, location_of(tensor), offset, len(span))
        tensor.data_file = joined
    return source.size - layout.size

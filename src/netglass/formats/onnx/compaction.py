"""Giving a model's external tensors a data file that holds nothing but them."""

from __future__ import annotations

from netglass.formats.onnx.external import location_of
from netglass.formats.onnx.placement import by_source, compacted
from netglass.model.model import Model
from netglass.model.tensor import DataFile
from netglass.model.walk import external_tensors
from netglass.wire.derived import JoinedSource


def compact(model: Model) -> int:
    """Close the gaps in the model's data files, as of its next save. Gives the bytes saved.

    No file changes. One that can't be read, or that would not shrink, is left as it is.
    """
    saved = 0
    for source, tensors in by_source(external_tensors(model)).items():
        if source is not None and (file := compacted(location_of(tensors[0]), source, tensors)):
            joined = DataFile(JoinedSource(file.blobs, source.name))
            for tensor, entries in file.entries:
                tensor.external_data, tensor.data_file = entries, joined
            saved += source.size - file.size
    return saved

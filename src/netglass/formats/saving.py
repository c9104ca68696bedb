"""Saving a model, whatever the form."""

from __future__ import annotations

import os
from pathlib import Path

from netglass.errors import UsageError
from netglass.formats.collector import collector_paused
from netglass.formats.onnx.placement import inlined
from netglass.formats.onnx.saving import (
    check_size,
    encode_binary,
    save_onnx,
    warn_of_espdl_content,
)
from netglass.formats.onnx.writer import total_size
from netglass.model.model import Model
from netglass.wire.atomic import Progress
from netglass.wire.sources import read_blob


def save(
    model: Model,
    path: str | os.PathLike[str],
    *,
    external_data: bool | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the model, streaming its weights. If that fails, the old files stay whole.

    `external_data=True` moves the weights to one data file, and False brings them all inside. By
    default each tensor stays as it is, its data file is carried along, and a model past 2 GiB gets
    a data file. Gives the paths written: the model's, then its data files'.
    """
    _check_model(model)
    with collector_paused():
        warn_of_espdl_content(model)
        return save_onnx(
            model, Path(path), encode_binary, external_data=external_data, progress=progress
        )


def to_bytes(model: Model, *, inline: bool = False) -> bytes:
    """The bytes of the model's file. External data stays a reference, unless `inline`."""
    _check_model(model)
    with collector_paused():
        warn_of_espdl_content(model)
        blobs = encode_binary(model, inlined(model).substitutes if inline else {})
    check_size(blobs, "save it to a path, so that the weights can go in a data file")
    return b"".join(map(read_blob, blobs))


def byte_size(model: Model) -> int:
    """Exactly `len(to_bytes(model))`, without reading or copying any weights."""
    _check_model(model)
    with collector_paused():
        return total_size(encode_binary(model, {}))


def _check_model(model: object) -> None:
    if not isinstance(model, Model):
        message = f"expected a netglass Model, not a {type(model).__name__}"
        raise UsageError(message, help="the model comes first, as in ng.save(model, path)")

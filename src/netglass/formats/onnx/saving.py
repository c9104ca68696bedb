"""Writing a model and its data files so that what is on disk is whole at every moment."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

from netglass.errors import LimitError, UsageError, file_errors
from netglass.formats.onnx import placement as placements
from netglass.formats.onnx.placement import Placement
from netglass.formats.onnx.writer import total_size
from netglass.limits import MAX_PROTOBUF_BYTES
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.text import human_bytes
from netglass.wire.atomic import Progress, Replacement, is_stream, replacing, through_link
from netglass.wire.sources import Blob, FileSource

Encode: TypeAlias = Callable[[Model, Mapping[int, Tensor]], list[Blob]]
"""Gives the pieces of a model file, with some tensors substituted."""


def check_size(blobs: list[Blob], advice: str) -> None:
    if (size := total_size(blobs)) > MAX_PROTOBUF_BYTES:
        raise LimitError(
            f"the model would take {human_bytes(size)} in one piece, past protobuf's limit of "
            "2 GiB, and no other tool would open it",
            help=advice,
        )


def espdl_content(graphs: list[Graph]) -> list[str]:
    """What the graphs have that no form of ONNX has a place for."""
    holders = (each for g in graphs for each in (g.initializers, g.inputs, g.outputs, g.value_info))
    found = {
        "exponents": any(item.exponents for items in holders for item in items),
        "test vectors": any(graph.test_inputs or graph.test_outputs for graph in graphs),
    }
    return [what for what, present in found.items() if present]


def save_onnx(
    model: Model,
    target: Path,
    encode: Encode,
    *,
    external_data: bool | None,
    progress: Progress | None,
) -> list[Path]:
    """Write the model, and give the paths written: its own, then those of its data files."""
    if is_stream(target):
        return _save_to_stream(model, target, encode, external_data)
    named, linked = target, through_link(target)
    if linked != named and not external_data and not placements.external_tensors(model):
        target = linked  # Data is looked for beside the link, so only a lone file goes through.
    placement, blobs = _place(model, target, encode, external_data)
    files = {target.parent / location: data for location, data in placement.files.items()}
    total = total_size(blobs) + sum(map(total_size, files.values()))
    with Replacement(progress, total) as replacement:
        final = replacement.write(target, blobs)
        drafts = {}
        for path, data in files.items():
            with file_errors("create", path.parent):
                path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = replacement.write(path, data)
        _keep_readable(model, [target, *files])
        if os.path.lexists(target) and any(map(os.path.lexists, files)):
            # The old model needs the old data, and the new one the new. So first move in a model
            # that finds the new data under its draft names; the real names are then free.
            locations = {
                location: posixpath.join(posixpath.dirname(location), drafts[path].name)
                for location, path in zip(placement.files, files, strict=True)
            }
            substitutes = placements.relocated(model, placement, locations)
            interim = replacement.write(target, encode(model, substitutes))
            twins = [(replacement.twin(draft, path), path) for path, draft in drafts.items()]
            moves = [(interim, target), *twins, (final, target)]
            replacement.commit(moves, needed=list(drafts.values()))
        else:
            replacement.commit(
                [*((draft, path) for path, draft in drafts.items()), (final, target)]
            )
    return [named, *files]


def _place(
    model: Model, target: Path, encode: Encode, external_data: bool | None
) -> tuple[Placement, list[Blob]]:
    if external_data is False:
        placement = placements.inlined(model)
        blobs = encode(model, placement.substitutes)
        check_size(blobs, "keep the weights in a data file: use --external-data")
        return placement, blobs
    if external_data is None:
        placement = placements.kept(model, target)
        blobs = encode(model, placement.substitutes)
        if total_size(blobs) <= MAX_PROTOBUF_BYTES:
            return placement, blobs
    placement = placements.repacked(model, target)
    blobs = encode(model, placement.substitutes)
    check_size(blobs, "even with its weights in a data file it is too large; split the model")
    return placement, blobs


def _save_to_stream(
    model: Model, target: Path, encode: Encode, external_data: bool | None
) -> list[Path]:
    if external_data:
        raise UsageError(f"{target} is a pipe or device, so no data file can lie beside it")
    _, blobs = _place(model, target, encode, external_data=False)
    with replacing(target) as stream:
        Replacement().stream(stream, blobs)
    return [target]


def _keep_readable(model: Model, replaced: list[Path]) -> None:
    """Let the model go on reading its weights from files that are about to be replaced."""
    paths = set(map(os.path.realpath, replaced))
    for source in model.origin.sources if model.origin else ():
        if isinstance(source, FileSource) and source.path in paths:
            source.outlive_replacement()

"""Handing a model to another process, without holding its weights in this one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from netglass.errors import UsageError, file_errors, install_advice
from netglass.formats.forms import BINARY
from netglass.formats.onnx.placement import can_be_external
from netglass.formats.saving import save, to_bytes
from netglass.model.arrays import raw_blocks
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import all_tensors
from netglass.run.child import USUAL_SECONDS
from netglass.run.inlining import check_inlined_size

_MOST_BYTES_PIPED = 4 << 20
_MOST_BYTES_HELD = 256 << 20
_LARGEST_INLINE_BYTES = 4096
_ALIGNMENT = 64
_WEIGHT_BYTES_PER_SECOND = 1 << 20
_DATA = "weights.bin"


class StagedModel(NamedTuple):
    source: bytes | str
    """A small model's bytes, or the path of a temporary copy."""
    seconds: float = USUAL_SECONDS
    """How long loading or one run may take before it counts as a hang."""

    @property
    def is_small(self) -> bool:
        return isinstance(self.source, bytes)


def has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


@contextmanager
def staged(model: Model) -> Iterator[StagedModel]:
    """Raises if the model can't be run here, for want of onnxruntime or for its size."""
    if not has_runtime():
        raise UsageError("running a model needs onnxruntime", help=install_advice("run"))
    check_inlined_size(model)
    size = sum(tensor.nbytes for tensor in all_tensors(model))
    if size <= _MOST_BYTES_PIPED:
        yield StagedModel(to_bytes(model, inline=True))
        return
    with TemporaryDirectory(prefix="netglass-") as folder:
        _write_copy(model, path := Path(folder, "model.onnx"), size)
        yield StagedModel(str(path), round(USUAL_SECONDS + size / _WEIGHT_BYTES_PER_SECOND))


def _write_copy(model: Model, path: Path, size: int) -> None:
    """Without the flushes of a real save, unless subgraphs or nodes hold much of the `size`."""
    graph = model.graph or Graph()
    large = [tensor for tensor in graph.initializers if _is_large(tensor)]
    if size - sum(tensor.nbytes for tensor in large) > _MOST_BYTES_HELD:
        save(model, path, BINARY, external_data=True)
        return
    small = [tensor for tensor in graph.initializers if not _is_large(tensor)]
    rest = to_bytes(replace(model, graph=replace(graph, initializers=small)), inline=True)
    with file_errors("write a copy of the model to", path.parent):
        with open(path.with_name(_DATA), "wb") as data:
            moved = [_moved(tensor, data) for tensor in large]
        # Protobuf reads two messages in a row as one, with their lists joined.
        path.write_bytes(rest + to_bytes(Model(Graph(initializers=moved))))


def _is_large(tensor: Tensor) -> bool:
    return can_be_external(tensor) and tensor.nbytes > _LARGEST_INLINE_BYTES


def _moved(tensor: Tensor, data: BinaryIO) -> Tensor:
    data.write(bytes(-data.tell() % _ALIGNMENT))
    entries = {"location": _DATA, "offset": str(data.tell()), "length": str(tensor.nbytes)}
    data.writelines(raw_blocks(tensor))
    return Tensor(tensor.name, tensor.dtype, tensor.shape, external_data=entries, is_external=True)

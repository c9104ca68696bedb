"""Handing a model to another process, without holding its weights in this one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from netglass.errors import UsageError, install_advice
from netglass.formats.handing_over import write_temporary_copy
from netglass.formats.saving import to_bytes
from netglass.model.model import Model
from netglass.model.walk import all_tensors
from netglass.run.child import USUAL_SECONDS
from netglass.run.inlining import check_inlined_size

_MOST_BYTES_PIPED = 4 << 20
_WEIGHT_BYTES_PER_SECOND = 1 << 20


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
        write_temporary_copy(model, path := Path(folder, "model.onnx"))
        yield StagedModel(str(path), round(USUAL_SECONDS + size / _WEIGHT_BYTES_PER_SECOND))

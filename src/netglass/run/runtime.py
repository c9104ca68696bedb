"""The only door to onnxruntime."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from netglass.errors import RunError, UsageError
from netglass.formats.forms import BINARY
from netglass.formats.saving import save, to_bytes
from netglass.model.model import Model
from netglass.model.walk import all_tensors
from netglass.run.inlining import check_inlined_size

_FATAL_ONLY = 4
_MOST_WEIGHT_BYTES_IN_MEMORY = 1 << 30


def has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def run_model(model: Model, inputs: Mapping[str, Any], *, optimize: bool = True) -> dict[str, Any]:
    """The outputs of an ONNX model, by name. Without `optimize`, each node runs as written."""
    if not has_runtime():
        advice = "install netglass with its `run` extra, as in pip install '.[run]'"
        raise UsageError("running a model needs onnxruntime", help=advice)
    check_inlined_size(model)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # This order runs a Size node at once. The usual one may hold its input to the very end.
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    with _loadable(model) as source:
        try:
            # Without `enable_fallback=0`, it prints some errors on stdout and tries again.
            session = onnxruntime.InferenceSession(
                source, options, ["CPUExecutionProvider"], enable_fallback=0
            )
            names = [output.name for output in session.get_outputs()]
            return dict(zip(names, session.run(names, dict(inputs)), strict=True))
        except Exception as error:  # Its errors have no base class of their own.
            raise RunError("onnxruntime can't run the model", detail=str(error)) from error


@contextmanager
def _loadable(model: Model) -> Iterator[bytes | str]:
    """The model's bytes, or the path of a copy if it is too large for one protobuf message."""
    if sum(tensor.nbytes for tensor in all_tensors(model)) < _MOST_WEIGHT_BYTES_IN_MEMORY:
        yield to_bytes(model, inline=True)
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        save(model, path, BINARY, external_data=True)
        yield str(path)

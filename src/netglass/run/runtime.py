"""The only door to onnxruntime."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from netglass.errors import RunError, UsageError
from netglass.formats.saving import to_bytes
from netglass.model.model import Model

_FATAL_ONLY = 4


def has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def run_model(model: Model, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs of an ONNX model, by name."""
    if not has_runtime():
        advice = "install netglass with its `run` extra, as in pip install '.[run]'"
        raise UsageError("running a model needs onnxruntime", help=advice)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    data = to_bytes(model, inline=True)
    try:
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(names, dict(inputs)), strict=True))
    except Exception as error:  # Its errors have no base class of their own.
        raise RunError("onnxruntime can't run the model", detail=str(error)) from error

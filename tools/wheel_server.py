"""Answers questions about whichever onnxruntime is on the path, as pickles over stdin and stdout.

It runs beside old releases and their numpy, so it imports nothing of onnx or netglass.
"""

from __future__ import annotations

import os
import pickle
import sys
from types import SimpleNamespace
from typing import Any

import onnxruntime
from onnxruntime.capi import _pybind_state

CPU = "CPUExecutionProvider"


def listing() -> tuple[list[Any], list[Any]] | None:
    """Its schemas and its CPU kernels. 1.15 was built without these lists."""
    if not hasattr(_pybind_state, "get_all_operator_schema"):
        return None
    schemas = _pybind_state.get_all_operator_schema()
    kernels = [each for each in _pybind_state.get_all_opkernel_def() if each.provider == CPU]
    fields = "domain op_name version_range type_constraints"
    return list(map(_schema, schemas)), [_plain(each, fields) for each in kernels]


def _schema(schema: Any) -> SimpleNamespace:
    plain = _plain(schema, "domain name since_version deprecated min_input min_output")
    plain.inputs = [_plain(port, "typeStr types") for port in schema.inputs]
    plain.output_count = len(schema.outputs)
    plain.attributes = {
        name: SimpleNamespace(type=int(each.type), required=each.required)
        for name, each in schema.attributes.items()
    }
    return plain


def _plain(native: Any, fields: str) -> SimpleNamespace:
    return SimpleNamespace(**{name: getattr(native, name) for name in fields.split()})


def refusal(model: bytes, feeds: dict[str, Any] | None, optimize: bool) -> str:
    """Why it does not load a model, or run it if there are feeds. Empty if it does."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model, options, [CPU])
        if feeds is not None:
            session.run(None, {each.name: feeds[each.name] for each in session.get_inputs()})
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # It prints some errors there.
    onnxruntime.set_default_logger_severity(4)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        name, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(globals()[name](*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()

"""ONNX's node tests, as the installed onnx makes them."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests


def node_tests() -> list[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some overflow on purpose.
        return sorted(load_model_tests(kind="node"), key=lambda case: case.name)


def feeds_of(case: Any) -> dict[str, Any] | None:
    """None if an old wheel's Python can't take a type. The model is then only loaded."""
    values = [
        onnx.numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else each
        for each in case.data_sets[0][0]
    ]
    values = [np.array(each) if isinstance(each, np.generic) else each for each in values]
    arrays = (each for each in values if isinstance(each, np.ndarray))
    if any(each.dtype.isbuiltin != 1 and each.dtype.kind not in "OU" for each in arrays):
        return None
    return dict(zip((value.name for value in case.model.graph.input), values, strict=False))

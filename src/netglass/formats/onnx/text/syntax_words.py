"""The vocabulary of ONNX's textual syntax, as its docs/Syntax.md gives it."""

from __future__ import annotations

import re

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType

DTYPE_WORDS = {dtype: str(dtype) for dtype in DType} | {
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
}
DTYPES = {word: dtype for dtype, word in DTYPE_WORDS.items()}
TYPE_WORDS = {*DTYPES, "seq", "map", "optional", "sparse_tensor", "opaque"}

ATTRIBUTE_TYPES = {kind.name.lower(): kind for kind in AttributeType if kind}

MODEL_HEADER = (
    *("ir_version", "opset_import", "producer_name", "producer_version"),
    *("domain", "model_version", "doc_string", "metadata_props"),
)
FUNCTION_HEADER = ("domain", "overload", "opset_import", "doc_string")

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
NON_FINITE = re.compile(r"inf|infinity|nan", re.IGNORECASE)

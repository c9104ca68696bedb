"""The plain operators behind quantised and fused ones."""

from __future__ import annotations

import re
from functools import cache

_VARIANT = re.compile(
    r"^(QLinear|DynamicQuantize(?!Linear)|NhwcFused|Fused|Nhwc|Q(?=[A-Z]))|"
    r"(Integer|IntegerToFloat|NBits|Bnb4|BlockQuantized)$"
)


@cache
def family(op_type: str) -> str:
    """What an operator does, however it is quantised or fused: `MatMul` for `QGemm`."""
    plain = _VARIANT.sub("", op_type)
    return "MatMul" if plain == "Gemm" else plain

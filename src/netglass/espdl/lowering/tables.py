"""Look-up tables, which stand in for an activation."""

from __future__ import annotations

from typing import Any

import numpy as np

from netglass.errors import UsageError
from netglass.espdl.lowering.context import QUANTIZED, NodeLowering, lowers
from netglass.model.dtypes import DType
from netglass.model.exponents import dequantize
from netglass.text import quoted

# Other operators carry a table in int16 too, but the chip computes them in floats.
_USE_INT16_TABLES = ("LUT", "Gelu")


def look_up(step: NodeLowering) -> Any:
    """The node's result from its table, or None if the chip would use none."""
    name, context, op = step.text("lut"), step.context, step.op
    dtype = step.dtype(0) if name else DType.UNDEFINED
    if dtype not in QUANTIZED or (
        dtype is DType.INT16 and step.node.op_type not in _USE_INT16_TABLES
    ):
        return None
    if name not in context.weights:
        raise UsageError(f"its table {quoted(name)} is missing")
    table, span = context.weights[name], 1 << dtype.bits
    stride = 1 if table.size == span else span // max(table.size - 1, 1)
    if table.size != span and stride * (table.size - 1) != span:
        raise UsageError(f"its table {quoted(name)} has {table.size:,} entries")
    if name not in context.real:
        context.real[name] = step.g.weight(name, dequantize(table).astype(np.float32).ravel())
    places = op.Add(op.Mul(step.real(0), 2.0 ** -context.exponent(step.name(0))), span // 2)
    if stride > 1:
        places = context.rounded(step.g, op.Mul(places, 1 / stride))
    return op.Gather(context.real[name], op.Cast(places, to="int64"))


@lowers("LUT Gelu")
def without_its_table(step: NodeLowering) -> Any:
    raise UsageError("the runtime needs a table for it, and it has none")

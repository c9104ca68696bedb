"""Casts, and quantisation."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion


@down_from(19, "Cast CastLike QuantizeLinear")
def without_float8(site: OpsetSite) -> None:
    """`saturate` is only for those types, and a node that has them is refused for that."""
    site.set(saturate=None)


@down_from(24, "Cast CastLike")
def without_float8e8m0(site: OpsetSite) -> None:
    site.set(round_mode=None)


@expansion("CastLike")
def cast_like(site: OpsetSite) -> Results:
    return site[0].cast(site[1].dtype)


@down_from(13, "QuantizeLinear DequantizeLinear")
def one_scale(site: OpsetSite) -> None:
    site.refuse_unless(site.input(1).size == 1, "a scale for each index of an axis")
    site.set(axis=None)


@down_from(21, "QuantizeLinear")
def type_from_zero_point(site: OpsetSite) -> None:
    site.refuse_unless(not site.integer("block_size"), "a scale for each block")
    if (dtype := site.take("output_dtype")) and not site.has(2):
        site[2] = site.op.Expand(site.op.constant(0, DType(dtype)), site[1].size())


@down_from(23, "DequantizeLinear")
def type_from_scale(site: OpsetSite) -> None:
    if site.integer("output_dtype") == site[1].dtype:
        site.set(output_dtype=None)


@down_from(21, "DequantizeLinear")
def whole_bytes(site: OpsetSite) -> None:
    """Integers of 4 bits or fewer fit in 8, and so stay quantised."""
    dtype = site[0].dtype
    if dtype.is_integer and dtype.bits < 8 and not site.integer("block_size"):
        for position in filter(site.has, (0, 2)):
            site[position] = site[position].cast(DType.INT8 if dtype.kind == "int" else DType.UINT8)


def _for_each_element(site: OpsetSite, position: int) -> TensorRef:
    """A scale or a zero point, as floats that broadcast to the data."""
    x, given = site[0], site[position].cast(DType.FLOAT32)
    if given.fact.size == 1:
        return given.scalar()
    axis = site.axis(x.rank, 1)
    if block := site.integer("block_size", 0):
        return site.op.Gather(given, x.indices(axis) / block, axis=axis)
    return given.unsqueeze(*range(1, x.rank - axis))


@expansion("DequantizeLinear")
def dequantize(site: OpsetSite) -> Results:
    steps = site[0].cast(DType.FLOAT32)
    if site.has(2):
        steps = steps - _for_each_element(site, 2)
    dtype = DType(site.integer("output_dtype", 0)) or site[1].dtype
    return (steps * _for_each_element(site, 1)).cast(dtype)


@expansion("QuantizeLinear")
def quantize(site: OpsetSite) -> Results:
    dtype, op = site.outputs[0].dtype, site.op
    site.refuse_unless(dtype.is_integer, f"the output type {dtype}")
    steps = op.Round(site[0].cast(DType.FLOAT32) / _for_each_element(site, 1))
    if site.has(2):
        steps = steps + _for_each_element(site, 2)
    low = -(2 ** (dtype.bits - 1)) if dtype.kind == "int" else 0
    return op.Clip(steps, low, low + 2**dtype.bits - 1).cast(dtype)

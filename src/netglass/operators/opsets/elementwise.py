"""Arithmetic, comparison and logic."""

from __future__ import annotations

from functools import reduce

from netglass.model.dtypes import DType
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion


@expansion("LessOrEqual GreaterOrEqual")
def or_equal(site: OpsetSite) -> Results:
    """Where there can be a NaN, it is not the opposite of the other comparison."""
    a, b = (site[0], site[1]) if site.node.op_type == "LessOrEqual" else (site[1], site[0])
    return site.op.Not(a > b) if a.dtype.is_integer else (a < b) | site.op.Equal(a, b)


@expansion("Min Max")
def extreme(site: OpsetSite) -> Results:
    """For integers that no float holds."""
    site.refuse_unless(site[0].dtype.is_integer, f"the type {site[0].dtype}")
    sign = 1 if site.node.op_type == "Min" else -1
    operands = filter(None, site.operands)
    return reduce(lambda a, b: site.op.Where(site.op.Less(*(a, b)[::sign]), a, b), operands)


@expansion("Neg")
def negation(site: OpsetSite) -> Results:
    return site[0] * -1


@expansion("Abs")
def magnitude(site: OpsetSite) -> Results:
    site.refuse_unless(site[0].dtype.kind == "float", f"the type {site[0].dtype}")
    return site.op.Relu(site[0]) + site.op.Relu(site.op.Neg(site[0]))


@expansion("Softplus")
def softplus(site: OpsetSite) -> Results:
    """In the form that does not overflow."""
    above, below = site.op.Relu(site[0]), site.op.Relu(site.op.Neg(site[0]))
    return above + site.op.Log(site.op.Exp(site.op.Neg(above + below)) + 1)


@expansion("Reciprocal")
def reciprocal(site: OpsetSite) -> Results:
    return 1 / site[0]


@expansion("Sum Mean")
def total(site: OpsetSite) -> Results:
    result = reduce(site.op.Add, filter(None, site.operands))
    return result / len(site.operands) if site.node.op_type == "Mean" else result


@expansion("IsNaN")
def is_nan(site: OpsetSite) -> Results:
    return site.op.Not(site.op.Equal(site[0], site[0]))


@down_from(12, "Pow")
def power_of_one_type(site: OpsetSite) -> Results | None:
    """Runtimes raise integers to a power as floats too."""
    base, exponent = site[0], site[1]
    if base.dtype.kind == "float" and base.dtype == exponent.dtype:
        return None
    is_enough = base.dtype.kind == "float" and exponent.dtype is not DType.FLOAT64
    dtype = base.widened().dtype if is_enough else DType.FLOAT64
    return site.op.Pow(base.cast(dtype), exponent.cast(dtype)).cast(base.dtype)


@down_from(28, "Mod")
def remainder_of_floats(site: OpsetSite) -> Results | None:
    """With the sign of the divisor, which floats could not have before."""
    if site.integer("fmod") or site[0].dtype.is_integer:
        return None
    divisor, op = site[1], site.op
    rest = op.Mod(site[0], divisor, fmod=1)
    return op.Where(
        ((rest < 0) & (divisor > 0)) | ((rest > 0) & (divisor < 0)), rest + divisor, rest
    )


@down_from(28, "BitShift")
def shift_without_a_sign(site: OpsetSite) -> Results | None:
    """A negative number is shifted right as its complement is, and too long a shift leaves 0."""
    x, amount, op = site[0], site[1], site.op
    if x.dtype.kind != "int":
        return None
    direction, bits = site.text("direction"), x.dtype.bits
    is_inside = (amount > -1) & (amount < bits)
    plain = op.Where(x < 0, -1 - x, x) if direction == "RIGHT" else x
    unsigned = (each.cast(DType.UINT64) for each in (plain, op.Where(is_inside, amount, 0)))
    shifted = op.Where(is_inside, op.BitShift(*unsigned, direction=direction).cast(x.dtype), 0)
    return op.Where(x < 0, -1 - shifted, shifted) if direction == "RIGHT" else shifted


@expansion("BitwiseNot")
def complement(site: OpsetSite) -> Results:
    dtype = site[0].dtype
    return (-1 if dtype.kind == "int" else 2**dtype.bits - 1) - site[0]

"""Arithmetic and indexing on the values of small tensors, where some are symbolic or unknown."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from netglass.model.dtypes import DType
from netglass.operators.facts import MOST_VALUES, Extremes, Fact, Shape
from netglass.operators.sizes import Expr, Size, ceil_divide, larger, lowest
from netglass.wire.floats import round_float

_FINEST_EXACT_FRACTION = 1024


class Ratio(NamedTuple):
    """A size on its way through floats, as in `floor(height * 0.5)`."""

    top: Size
    bottom: int

    @classmethod
    def of(cls, value: Any) -> Ratio | None:
        """None for a float such as 1/3, whose rounding could move a result across an integer."""
        if isinstance(value, float):
            top, bottom = value.as_integer_ratio() if math.isfinite(value) else (0, 2**64)
            return cls(top, bottom) if bottom <= _FINEST_EXACT_FRACTION else None
        return value if isinstance(value, Ratio) else cls(value, 1)

    @property
    def odd_divisor(self) -> int:
        """Unless it is 1, a float holds the ratio rounded, so `h / 7 * 7` need not be `h`."""
        return self.bottom // (self.bottom & -self.bottom)

    def floor(self) -> Size:
        return self.top // self.bottom

    def ceil(self) -> Size:
        return ceil_divide(self.top, self.bottom)


def truncated_quotient(size: Size, divisor: Size) -> Size | None:
    """Division as ONNX does it, towards zero."""
    if isinstance(divisor, int) and divisor < 0:
        size, divisor = -size, -divisor
    if divisor == 0 or lowest(divisor) < 0:
        return None
    if lowest(size) >= 0 or (size // divisor) * divisor == size:
        return size // divisor
    return larger(size, 0) // divisor - larger(-size, 0) // divisor


def cast(value: Any, dtype: DType) -> Any:
    if value is None:
        return None
    if isinstance(value, Ratio):
        if dtype.is_integer:
            return cast(truncated_quotient(*value), dtype)
        return value if dtype in (DType.FLOAT32, DType.FLOAT64) else None
    if isinstance(value, Expr):
        if dtype in (DType.FLOAT32, DType.FLOAT64):
            return Ratio(value, 1)
        if dtype is DType.BOOL:
            return True if value.low > 0 else None
        return value if dtype in (DType.INT32, DType.INT64) else None
    return _cast_number(value, dtype)


def _cast_number(value: float, dtype: DType) -> Any:
    if dtype is DType.BOOL:
        return bool(value)
    if dtype.is_integer:
        low = -(1 << dtype.bits - 1) if dtype.kind == "int" else 0
        return int(value) if low <= value < low + (1 << dtype.bits) else None
    if dtype in (DType.FLOAT32, DType.FLOAT64):
        return round_float(value, dtype.bits // 8)
    return None


def small_shape(shape: Shape | None) -> tuple[int, ...] | None:
    """The shape, if a tensor of it is small enough to follow."""
    sizes = tuple(size for size in shape or () if isinstance(size, int))
    if shape is None or len(sizes) < len(shape) or min(sizes, default=0) < 0:
        return None
    return sizes if max(math.prod(sizes), *sizes, 0) <= MOST_VALUES else None


def values_of(fact: Fact) -> tuple[Any, ...] | None:
    """A small tensor's values, with None for each that is unknown."""
    if fact.values is None and (shape := small_shape(fact.shape)) is not None:
        return (None,) * math.prod(shape)
    return fact.values


def extremes_of(fact: Fact, column: int | None = None) -> tuple[Any, ...]:
    """The least and the greatest number known to be in a tensor, or in one of its columns."""
    width = fact.shape[-1] if fact.shape else 1
    if fact.values is not None:
        some = (
            fact.values
            if column is None or not isinstance(width, int)
            else fact.values[column::width]
        )
        numbers = [each for each in some if isinstance(each, int | float)]
    elif fact.extremes is None or fact.shape is None or min(map(lowest, fact.shape), default=1) < 1:
        numbers = []
    elif column is None:
        numbers = [each for pair in fact.extremes for each in pair]
    else:
        numbers = list(fact.extremes[column]) if len(fact.extremes) == width else []
    return (min(numbers), max(numbers)) if numbers else ()


def overall_extremes(fact: Fact) -> Extremes | None:
    """Those of a tensor of indices, whatever becomes of its axes."""
    found = extremes_of(fact) if fact.dtype in (DType.INT64, DType.INT32) else ()
    return ((found[0], found[1]),) if found else None


def select(
    fact: Fact, picks: Sequence[Sequence[int]], order: Sequence[int] | None = None
) -> tuple[Any, ...] | None:
    """The values at every combination of the indices picked on each axis, in an order of axes."""
    shape = small_shape(fact.shape)
    if fact.values is None or shape is None or math.prod(map(len, picks)) > MOST_VALUES:
        return None
    offsets = [
        [index * math.prod(shape[axis + 1 :]) for index in picks[axis]]
        for axis in order or range(len(shape))
    ]
    return tuple(fact.values[sum(each)] for each in itertools.product(*offsets))


def expanded(fact: Fact, shape: Shape) -> tuple[Any, ...] | None:
    own, target = small_shape(fact.shape), small_shape(shape)
    if fact.values is None or own is None or target is None:
        return None
    if len(fact.values) == 1 or own == target:
        return fact.values * (math.prod(target) // max(len(fact.values), 1))
    own = (1,) * (len(target) - len(own)) + own
    picks = [
        range(size) if has == size else [0] * size for has, size in zip(own, target, strict=True)
    ]
    return select(fact._replace(shape=own), picks)


def combined(
    facts: Sequence[Fact], shape: Shape, operation: Callable[..., Any]
) -> tuple[Any, ...] | None:
    """An operation on each element of broadcast tensors. Unknown elements stay unknown."""
    if any(fact.values is None for fact in facts) or small_shape(shape) is None:
        return None
    results = []
    for operands in zip(*(expanded(fact, shape) or () for fact in facts), strict=True):
        try:
            results.append(None if None in operands else operation(*operands))
        except (ArithmeticError, ValueError):
            results.append(None)
    return tuple(results)

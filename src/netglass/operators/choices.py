"""The values that an attribute or an operand may have. Schemas say that only in prose."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import NamedTuple, TypeAlias

from netglass.model.dtypes import DType
from netglass.text import listing, quoted

DTYPE_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype", "output_datatype"})


class Allowed(NamedTuple):
    values: Container[object]
    description: str
    """Follows `it must be`."""


Settings: TypeAlias = dict[str, Allowed]
"""By the names of attributes, of which a key may have several."""


class _Interval:
    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high


def at_least(low: int) -> Allowed:
    return Allowed(_Interval(low, math.inf), f"{low} or more")


def between(low: int, high: int) -> Allowed:
    return Allowed(_Interval(low, high), f"{low} to {high}")


def one_of(*numbers: int) -> Allowed:
    return Allowed(numbers, listing(list(map(str, numbers)), most=9, last="or"))


def words(text: str) -> Allowed:
    """Those in a text. A space at its end allows the empty word too."""
    choices = text.split(" ")
    shown = listing([quoted(each) for each in choices if each], most=12, last="or")
    return Allowed([each.encode() for each in choices], shown)


def dtypes(*types: DType) -> Allowed:
    return Allowed(types, listing([f"{int(each)} for {each}" for each in types], last="or"))


POSITIVE = Allowed(_Interval(math.ulp(0), math.inf), "above 0")
NEGATIVE = Allowed(_Interval(-math.inf, -math.ulp(0)), "below 0")
FRACTION = Allowed(_Interval(0, math.nextafter(1, 0)), "0 or more, and below 1")
NOT_NEGATIVE = at_least(0)
FLAG = one_of(0, 1)

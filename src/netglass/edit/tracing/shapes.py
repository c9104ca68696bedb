"""Arithmetic on shapes that both tracers need."""

from __future__ import annotations

from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Size, product

TO_THE_END = 2**31 - 1
"""For the end of a Slice, whether its bounds are int32 or int64."""


def resized(fact: Fact, axis: int, size: Size) -> Fact:
    shape = fact.shape or ()
    return fact.with_shape((*shape[:axis], size, *shape[axis + 1 :]))


def quotient(size: Size, divisor: Size) -> Size | None:
    """None unless it is certain to leave no remainder."""
    if divisor == 0:
        return None
    try:
        result = size // divisor
        return result if result * divisor - size == 0 else None
    except OverflowError:  # The expression has grown too long to tell.
        return None


def axes_around(lead: Size, size: Size, shape: Shape) -> list[int]:
    """The axes within which a former axis falls whole, when the same elements take this shape.

    It had that `size`, and the axes before it had `lead` indices together.
    """
    return [
        axis
        for axis in range(len(shape))
        if quotient(lead, product(shape[:axis])) is not None
        and quotient(product(shape[: axis + 1]), lead * size) is not None
    ]

"""Where the rows of a batch lie in a shape."""

from __future__ import annotations

from typing import NamedTuple

from netglass.edit.tracing.shapes import quotient, resized
from netglass.operators.facts import Fact
from netglass.operators.lanes import shape_within
from netglass.operators.sizes import Expr, Size, product, symbol
from netglass.operators.values import Ratio

_NAME = "BATCH"
BATCH = symbol(_NAME)


class Interleaved(Expr):
    """The size of an axis such as `time * batch`, in which `outer` runs of all rows follow."""

    def __init__(self, size: Expr, outer: Size) -> None:
        super().__init__(size.terms)
        self.outer = outer

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and self.outer == getattr(other, "outer", 1)

    def __hash__(self) -> int:
        return hash((self.text, self.outer))


class Rows(NamedTuple):
    axis: int
    per_row: Size
    """The size of that axis at a batch of one."""
    outer: Size
    lead: Size
    """How many runs of all rows the whole tensor has: 1 if the batch comes first."""


class Batching(NamedTuple):
    """What it takes to compare a model's results with those at its former batch size."""

    former_size: int
    size: int | str
    rows: dict[str, Rows]
    shares_scale: bool = False
    """Whether all rows are quantised together, so that only copies of a batch give what it gave."""


def counts_rows(size: object) -> bool:
    """Whether a size, or an element of a small tensor, depends on the batch size."""
    size = size.top if isinstance(size, Ratio) else size
    return isinstance(size, Expr) and _NAME in size.symbols


def is_batched(fact: Fact | None) -> bool:
    return fact is not None and any(map(counts_rows, shape_within(fact) or ()))


def rows_of(fact: Fact) -> Rows | None:
    """None unless just one axis grows with the batch, and in proportion."""
    shape = shape_within(fact) or ()
    axes = [axis for axis, size in enumerate(shape) if counts_rows(size)]
    if len(axes) != 1:
        return None
    [axis] = axes
    per_row, outer = quotient(shape[axis], BATCH), getattr(shape[axis], "outer", 1)
    if per_row is None or counts_rows(per_row):
        return None
    return Rows(axis, per_row, outer, product(shape[:axis]) * outer)


def with_rows(fact: Fact, axis: int, per_row: Size, outer: Size = 1) -> Fact:
    size = BATCH * per_row
    marked = Interleaved(size, outer) if isinstance(size, Expr) and outer != 1 else size
    return resized(fact, axis, marked)

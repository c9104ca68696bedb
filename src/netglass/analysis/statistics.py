"""Statistics and samples of a tensor's values, in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.model.arrays import widened
from netglass.model.dtypes import DType
from netglass.model.sparse import stored_entries
from netglass.model.tensor import AnyTensor, SparseTensor


@dataclass(frozen=True, slots=True)
class Statistics:
    """`min`, `max`, `mean` and `std` are over the finite values, and None if there are none.

    Complex values count by their magnitude. Strings have only a count.
    """

    count: int
    min: int | float | None = None
    max: int | float | None = None
    mean: float | None = None
    std: float | None = None
    zeros: int = 0
    nan: int = 0
    inf: int = 0


def tensor_statistics(tensor: AnyTensor) -> Statistics:
    """Scan all of a tensor's values, a block at a time."""
    scan = _Scan()
    blocks: Iterable[NDArray[Any]]
    if isinstance(tensor, SparseTensor):
        _, stored = stored_entries(tensor)
        blocks = [stored]
        scan.add_zeros(tensor.size - stored.size, is_integer=tensor.dtype.is_integer)
    else:
        blocks = tensor.blocks()
    for block in blocks:
        if tensor.dtype is not DType.STRING:
            scan.add(block)
    return Statistics(tensor.size) if tensor.dtype is DType.STRING else scan.result(tensor.size)


def histogram(tensor: AnyTensor, statistics: Statistics, bins: int) -> list[int]:
    """How many finite values fall in each of up to `bins` equal steps from the least to the most.

    Integers get a whole number of values to a bin, so that the bars don't form a comb.
    """
    low, high = statistics.min, statistics.max
    if low is None or high is None:
        return []
    # Halved, since the range of float64 values may itself overflow.
    step = (high / 2 - low / 2) / bins or 1.0
    if isinstance(low, int) and isinstance(high, int):
        whole = -(-(high - low + 1) // bins)
        bins, step = (high - low) // whole + 1, whole / 2

    def tally(values: NDArray[Any]) -> NDArray[np.intp]:
        values = widened(values)
        values = (np.abs(values) if values.dtype.kind == "c" else values).astype(np.float64)
        steps = (values[np.isfinite(values)] / 2 - low / 2) / step
        return np.bincount(np.clip(steps.astype(np.intp), 0, bins - 1), minlength=bins)

    with np.errstate(all="ignore"):
        if isinstance(tensor, SparseTensor):
            stored = stored_entries(tensor)[1]
            counts = tally(stored) + tally(np.zeros(1)) * (tensor.size - stored.size)
        else:
            counts = sum(map(tally, tensor.blocks()), np.zeros(bins, np.intp))
    return list(counts.tolist())


def values_at(tensor: AnyTensor, positions: NDArray[np.int64]) -> NDArray[Any]:
    """The values at ascending flat positions, in one of numpy's own types."""
    if isinstance(tensor, SparseTensor):
        places, stored = stored_entries(tensor)
        values = np.zeros(len(positions), widened(stored).dtype)
        values[np.isin(positions, places)] = widened(stored[np.isin(places, positions)])
        return values
    parts, start = [], 0
    for block in tensor.blocks():
        first, last = np.searchsorted(positions, [start, start + block.size])
        parts.append(widened(block[positions[first:last] - start]))
        start += block.size
        if last == len(positions):
            break
    return np.concatenate(parts) if parts else np.empty(0)


def first_values(tensor: AnyTensor, count: int) -> NDArray[Any]:
    """Up to `count` values, flat, in one of numpy's own types. Reads little more than those."""
    parts = []
    for block in tensor.blocks():
        parts.append(widened(block[:count]))
        count -= len(parts[-1])
        if not count:
            break
    return np.concatenate(parts) if parts else np.empty(0)


class _Scan:
    """Merges the moments of blocks, which stays accurate where a sum of squares would not."""

    def __init__(self) -> None:
        self.finite = self.zeros = self.nan = self.inf = 0
        self.mean = self.std = 0.0
        self.extremes: list[int | float] = []

    def add_zeros(self, count: int, *, is_integer: bool) -> None:
        if count:
            self.zeros += count
            self.extremes.append(0 if is_integer else 0.0)
            self._merge(count, 0.0, 0.0)

    def add(self, block: NDArray[Any]) -> None:
        with np.errstate(all="ignore"):
            block = widened(block)
            if block.dtype.kind == "c":
                block = np.abs(block)
            elif block.dtype.kind == "b":
                block = block.view(np.uint8)
            if block.dtype.kind == "f" and not (finite := np.isfinite(block)).all():
                nan = int(np.count_nonzero(np.isnan(block)))
                self.nan += nan
                self.inf += block.size - int(np.count_nonzero(finite)) - nan
                block = block[finite]
            if block.size:
                self._add_finite(block)

    def _add_finite(self, block: NDArray[Any]) -> None:
        low, high = block.min().item(), block.max().item()
        self.extremes += low, high
        self.zeros += int(np.count_nonzero(block == 0))
        # A power of two scales exactly, and keeps the largest float64 values from overflowing.
        scale = 2.0 ** (math.frexp(max(-low, high))[1] - 1)
        scaled = np.divide(block, scale, dtype=np.float64)
        self._merge(block.size, float(scaled.mean()) * scale, float(scaled.std()) * scale)

    def _merge(self, count: int, mean: float, std: float) -> None:
        new = count / (self.finite + count)
        old = 1 - new
        spread = math.sqrt(old * new)
        between = mean * spread - self.mean * spread
        self.std = math.hypot(self.std * math.sqrt(old), std * math.sqrt(new), between)
        self.mean = self.mean * old + mean * new
        self.finite += count

    def result(self, count: int) -> Statistics:
        if not self.finite:
            return Statistics(count, nan=self.nan, inf=self.inf)
        low, high = min(self.extremes), max(self.extremes)
        return Statistics(count, low, high, self.mean, self.std, self.zeros, self.nan, self.inf)

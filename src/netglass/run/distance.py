"""How far apart two runs of numbers are, in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Blocks: TypeAlias = Iterable[NDArray[Any]]
"""A tensor's values in order, as flat arrays of any lengths."""

_PIECE_ELEMENTS = 1 << 15  # Three float64 arrays of this length stay in the processor's cache.
_SAFE_POWERS = 1e-20, 1e36  # Between these, squares in float32 neither vanish nor overflow.


class Tolerance(NamedTuple):
    """Two numbers agree if `|a - b| <= atol + rtol * |a|`."""

    atol: float = 0.0
    rtol: float = 0.0


EXACT = Tolerance()


class Distance(NamedTuple):
    """NaNs in the same place are equal. A figure that has no meaning for the values is None."""

    mismatches: int
    total: int
    max_abs: float | None = None
    """Infinite if only one side is finite somewhere."""
    cosine: float | None = None
    snr_db: float | None = None
    """The power of the first side over that of the difference."""
    worst_at: int | None = None
    """The flat position of the largest difference."""
    noise: float | None = None
    """The power of the difference."""

    def text(self, shape: Sequence[int] = ()) -> str:
        """With the tensor's `shape`, a lone difference is located."""
        if not self.mismatches:
            return f"off by up to {self.max_abs:.3g}" if self.max_abs else "equal values"
        is_alone = self.mismatches == 1
        text = f"{self.mismatches:,} of {self.total:,} {'differs' if is_alone else 'differ'}"
        if is_alone and shape and self.worst_at is not None:
            text += f", at [{','.join(map(str, np.unravel_index(self.worst_at, shape)))}],"
        if self.max_abs is not None:
            text += f" {'by' if is_alone else 'by up to'} {self.max_abs:.3g}"
        if self.snr_db is not None and math.isfinite(self.snr_db):
            text += f", SNR {self.snr_db:.1f} dB"
        return text


def badness(distance: Distance | None) -> tuple[float, float]:
    """Sorts the worst last. What could not be measured counts as worst."""
    if distance is None:
        return math.inf, math.inf
    if not distance.mismatches and not distance.max_abs:
        return -math.inf, 0
    return math.inf if distance.snr_db is None else -distance.snr_db, distance.max_abs or 0


def figures(distance: Distance | None) -> dict[str, Any]:
    """For JSON."""
    names = ("max_abs", "cosine", "snr_db", "mismatches", "total")
    return {name: getattr(distance, name, None) for name in names}


FIGURE_TITLES = ("max abs", "cosine", "SNR dB")


def figure_cells(distance: Distance | None) -> list[str]:
    """For a table."""
    numbers = (distance.max_abs, distance.cosine, distance.snr_db) if distance else (None,) * 3
    forms = (".3g", ".6f", ".1f")
    return ["-" if n is None else format(n, form) for n, form in zip(numbers, forms, strict=True)]


def measure(first: Blocks, second: Blocks, tolerance: Tolerance = EXACT) -> Distance:
    sums = _Sums(tolerance)
    with np.errstate(all="ignore"):
        for a, b in in_step(first, second, _PIECE_ELEMENTS):
            sums.add(a, b)
    return sums.result()


def snr_between(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The `snr_db` of `measure` to a few digits, for arrays of one shape, several times sooner."""
    if first.dtype.kind == second.dtype.kind == "f" and max(first.itemsize, second.itemsize) <= 4:
        signal = noise = 0.0
        with np.errstate(all="ignore"):
            for a, b in in_step([first.ravel()], [second.ravel()], _PIECE_ELEMENTS):
                a = a.astype(np.float32, copy=False)
                gaps = a - b
                signal += float(np.einsum("i,i", a, a))
                noise += float(np.einsum("i,i", gaps, gaps))
        if _SAFE_POWERS[0] < signal < _SAFE_POWERS[1] and noise < _SAFE_POWERS[1]:
            return _decibels(signal, noise)
    distance = measure([first.ravel()], [second.ravel()])
    if distance.snr_db is None:
        return -math.inf if distance.mismatches else math.inf
    return distance.snr_db


def _decibels(signal: float, noise: float) -> float:
    ratio = signal / noise if noise else math.inf
    return 10 * math.log10(ratio) if ratio > 0 else -math.inf


def in_step(first: Blocks, second: Blocks, most: int) -> Iterator[tuple[NDArray[Any], ...]]:
    """Pieces of the same length from each side."""
    others, b = iter(second), np.empty(0)
    for a in first:
        while a.size:
            while not b.size:
                b = next(others)
            size = min(a.size, b.size, most)
            yield a[:size], b[:size]
            a, b = a[size:], b[size:]


class _Sums:
    def __init__(self, tolerance: Tolerance) -> None:
        self.tolerance = tolerance
        self.total = self.mismatches = 0
        self.is_numeric = True
        self.largest = 0.0
        self.worst_at: int | None = None
        self.first_power = self.second_power = self.noise = self.product = 0.0

    def add(self, a: NDArray[Any], b: NDArray[Any]) -> None:
        if a.dtype.kind in "OU" or b.dtype.kind in "OU":
            self.is_numeric = False
            self.mismatches += int(np.count_nonzero(a.astype(object) != b.astype(object)))
        else:
            self._add_numbers(a, b)
        self.total += a.size

    def _add_numbers(self, a: NDArray[Any], b: NDArray[Any]) -> None:
        wide = np.complex128 if "c" in (a.dtype.kind, b.dtype.kind) else np.float64
        x, y = a.astype(wide), b.astype(wide)
        gaps = _integer_gaps(a, b) if a.dtype == b.dtype and a.dtype.kind in "iu" else np.abs(x - y)
        noise = _dot(gaps, gaps)
        if not math.isfinite(noise):
            odd = ~(np.isfinite(x) & np.isfinite(y))
            gaps[odd] = np.where((x == y) | (np.isnan(x) & np.isnan(y)), 0, np.inf)[odd]
            x[odd] = y[odd] = 0
            noise = _dot(gaps, gaps)
        atol, rtol = self.tolerance
        self.mismatches += int(np.count_nonzero(gaps > (atol + rtol * np.abs(x) if rtol else atol)))
        if gaps[at := int(gaps.argmax())] > self.largest:
            self.largest, self.worst_at = float(gaps[at]), self.total + at
        self.noise += noise
        self.first_power += _dot(x, x)
        self.second_power += _dot(y, y)
        self.product += _dot(x, y)

    def result(self) -> Distance:
        if not self.is_numeric:
            return Distance(self.mismatches, self.total)
        norms = math.sqrt(self.first_power) * math.sqrt(self.second_power)
        cosine = max(-1.0, min(1.0, self.product / norms)) if 0 < norms < math.inf else None
        if not self.largest:
            return Distance(0, self.total, 0.0, 1.0, math.inf, None, 0.0)
        snr_db = _decibels(self.first_power, self.noise)
        return Distance(
            self.mismatches, self.total, self.largest, cosine, snr_db, self.worst_at, self.noise
        )


def _integer_gaps(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Exact where float64 would round two large integers to one number."""
    gaps: NDArray[Any] = np.maximum(a, b).astype(np.uint64) - np.minimum(a, b).astype(np.uint64)
    return gaps.astype(np.float64)


def _dot(x: NDArray[Any], y: NDArray[Any]) -> float:
    # np.dot would wake a pool of threads for each small piece.
    return float(np.einsum("i,i", x.view(np.float64), y.view(np.float64)))

"""The numbers that a weight stands for, a block at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.compare.weights.scales import Quantization, unpacked
from netglass.model.arrays import widened
from netglass.model.dtypes import DType
from netglass.model.tensor import AnyTensor
from netglass.run.distance import Blocks

_BLOCK_ELEMENTS = 1 << 16
_BAND_ELEMENTS = 1 << 23


class RealValues:
    """Can be read any number of times."""

    def __init__(self, tensor: AnyTensor, quantization: Quantization | None) -> None:
        self._tensor = tensor
        self._quantization = quantization
        self.shape = self._stored_shape = tensor.shape
        if quantization and quantization.packed_bits:
            self.shape = tensor.shape[0], quantization.columns
            self._stored_shape = tensor.shape[0], quantization.scale.shape[1] * quantization.block

    def __iter__(self) -> Iterator[NDArray[Any]]:
        if self._quantization is None:
            return self._tensor.blocks()
        return self._dequantized(self._quantization)

    def _dequantized(self, how: Quantization) -> Iterator[NDArray[Any]]:
        blocks: Blocks = map(widened, self._tensor.blocks())
        if how.packed_bits:
            blocks = (unpacked(block, how.packed_bits) for block in blocks)
        shape, scale, zero = self._stored_shape, how.scale, how.zero
        if len(shape) < 2:  # As a column, so that a row is never the whole tensor.
            shape, scale, zero = (math.prod(shape), 1), scale.reshape(-1, 1), zero.reshape(-1, 1)
        for start, rows in _rows(blocks, shape[-1]):
            places = np.unravel_index(np.arange(start, start + len(rows)), shape[:-1])
            zeros, scales = (_for_rows(each, places, shape, how.block) for each in (zero, scale))
            stored = _quantized(rows, scales, zeros, how.levels) if how.levels else rows
            real = np.subtract(stored, zeros, dtype=np.float64)
            real *= scales
            yield real[:, : how.columns or None].ravel()

    def transposed(self) -> Iterator[NDArray[Any]]:
        """With the last two axes swapped. A large matrix is read once for each band of columns."""
        *batch, height, width = self.shape
        band = max(1, _BAND_ELEMENTS // height)
        for top in range(0, math.prod(batch) * height, height):
            for left in range(0, width, band):
                parts = [
                    rows[
                        max(top - start, 0) : max(top + height - start, 0), left : left + band
                    ].copy()
                    for start, rows in _rows(self, width)
                ]
                yield np.concatenate([part.T for part in parts], axis=1).ravel()


def _quantized(
    rows: NDArray[Any], scales: NDArray[Any], zeros: NDArray[Any], levels: DType
) -> NDArray[Any]:
    ranges: Any = import_module("ml_dtypes")  # Slow to import, and it knows the narrow types.
    with np.errstate(all="ignore"):
        steps: NDArray[Any] = rows / scales
    if levels.is_integer:
        limits = ranges.iinfo(levels.numpy())
        return np.asarray(np.clip(np.rint(steps) + zeros, limits.min, limits.max))
    largest = float(ranges.finfo(levels.numpy()).max)
    return widened(np.clip(steps, -largest, largest).astype(levels.numpy()))


def _rows(blocks: Blocks, width: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """A few whole rows at a time, after the number of the first."""
    start, step = 0, max(1, _BLOCK_ELEMENTS // width)
    rest: NDArray[Any] | None = None
    for block in blocks:
        values = block if rest is None or not rest.size else np.concatenate([rest, block])
        whole = values.size - values.size % width
        rows, rest = values[:whole].reshape(-1, width), values[whole:]
        for at in range(0, len(rows), step):
            yield start + at, rows[at : at + step]
        start += len(rows)


def _for_rows(
    entries: NDArray[Any], places: tuple[NDArray[Any], ...], shape: tuple[int, ...], block: int
) -> NDArray[Any]:
    """The scales or zero points of the rows at `places`, shaped to broadcast over them."""
    steps = [
        1 if count == size else size if count == 1 else block
        for count, size in zip(entries.shape, shape, strict=True)
    ]
    rows: NDArray[Any] = entries[tuple(at // step for at, step in zip(places, steps, strict=False))]
    if entries.shape[-1] in (1, shape[-1]):
        return rows
    return np.repeat(rows, block, axis=-1)[:, : shape[-1]]

"""Seeing a value of one model beside its twin, which may lie in another shape or order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netglass.model.dtypes import DType
from netglass.run.comparator import ValueComparison, compare_values
from netglass.run.distance import Tolerance

# An attention mask hides a score by adding a huge negative number: -3.4e38 or -1e9 in float32,
# which converters turn into -65504, -10000 or -inf. All have the same effect.
_MASK_IN_FLOAT32 = -1e8
_MASK_IN_FLOAT16 = -9e3


class Alignment(NamedTuple):
    axes: tuple[int, ...] | None = None
    """How to transpose the second model's value. Without, it is at most reshaped."""

    def transposed(self, value: Any) -> Any:
        return value.transpose(self.axes) if self.axes else value

    def to_first(self, value: Any, first: Any) -> Any:
        if self.axes:
            return value.transpose(self.axes)
        return value.reshape(first.shape) if _is_reshaped(first, value) else value

    def to_second(self, value: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        if self.axes:
            value = value.transpose(np.argsort(self.axes))
        elif _is_reshaped(value, second):
            value = value.reshape(second.shape)
        with np.errstate(over="ignore"):
            return value.astype(second.dtype, order="C", copy=False)


def alignments(first: Any, second: Any, *, moves_channels: bool) -> Iterator[Alignment]:
    """ESP-DL keeps some values with their channels last, and does not say which."""
    yield Alignment()
    if moves_channels and is_array(first) and is_array(second) and second.ndim > 2:
        last = second.ndim - 1
        for axes in ((0, last, *range(1, last)), (0, *range(2, last + 1), 1)):
            if second.transpose(axes).shape == first.shape:
                yield Alignment(axes)


def compare_outputs(
    name: str, first: Any, second: Any, tolerance: Tolerance, *, moves_channels: bool
) -> ValueComparison:
    """Callers see an output's shape, so only the order of ESP-DL's channels may differ."""
    found = (
        compare_values(name, first, way.transposed(second), tolerance)
        for way in alignments(first, second, moves_channels=moves_channels)
    )
    return max(found, key=lambda each: (each.distance is not None, each.snr_db))


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def is_float(value: Any) -> bool:
    return is_array(value) and DType.of(value.dtype).kind == "float"


def is_comparable(first: Any, second: Any) -> bool:
    """The integers between quantised operators mean nothing beside floats."""
    return type(first) is type(second) and is_float(first) == is_float(second)


def without_masks(first: Any, second: Any) -> tuple[Any, Any]:
    """With zeros where both are masked: those numbers drown the rest, and differ harmlessly."""
    if (is_masked := masked_places(first, second)) is None:
        return first, second
    return np.where(is_masked, np.zeros_like(first), first), np.where(
        is_masked, np.zeros_like(second), second
    )


def masked_places(first: Any, second: Any) -> NDArray[Any] | None:
    if not (is_float(first) and is_float(second) and first.size and first.shape == second.shape):
        return None
    wide = (each for each in (first, second) if each.dtype != np.float16)
    if not any(float(each.min()) <= _MASK_IN_FLOAT32 for each in wide):
        return None
    first, second = first.astype(np.float32), second.astype(np.float32)
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    return np.asarray((lower <= _MASK_IN_FLOAT32) & (upper <= _MASK_IN_FLOAT16))


def _is_reshaped(first: Any, second: Any) -> bool:
    """With its leading axes joined, as for a Gemm, or with axes of size 1 added."""
    if not (is_array(first) and is_array(second)) or first.size != second.size:
        return False
    has_same_rows = first.shape[-1:] == second.shape[-1:]
    return bool(has_same_rows or first.squeeze().shape == second.squeeze().shape)

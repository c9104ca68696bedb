"""A tensor's values for the page: statistics, a histogram, and one window of them at a time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.analysis import display
from netglass.analysis.statistics import first_values, histogram, tensor_statistics, values_at
from netglass.errors import UsageError
from netglass.model.exponents import scales
from netglass.model.tensor import AnyTensor, Tensor
from netglass.viewer.payloads import StatisticsData

_BINS = 48
_LARGEST_WINDOW = 10_000


def describe_statistics(tensor: AnyTensor) -> StatisticsData:
    statistics = tensor_statistics(tensor)
    return {
        "rows": display.statistics_rows(statistics),
        "histogram": histogram(tensor, statistics, _BINS),
        "range": (float(statistics.min or 0), float(statistics.max or 0)),
    }


def window_cells(
    tensor: AnyTensor, corner: list[int], counts: list[int], *, real: bool
) -> list[str]:
    """The block that starts at `corner` and has `counts` elements along each axis, flattened."""
    next(tensor.blocks(), None)  # Says why the values can't be had, before the shape is trusted.
    if not tensor.size:
        return []
    shape = tensor.shape
    spans = [range(at, at + count) for at, count in zip(corner, counts, strict=True)]
    is_inside = all(0 <= s.start < s.stop <= size for s, size in zip(spans, shape, strict=True))
    if not is_inside or math.prod(counts) > _LARGEST_WINDOW:
        raise UsageError(f"{corner} lies outside the shape {list(shape)}")
    positions = np.ravel(np.ravel_multi_index(np.ix_(*spans), shape) if shape else 0)
    return _cells(tensor, values_at(tensor, positions), positions, real=real)


def as_text(tensor: AnyTensor, *, real: bool) -> str:
    values = first_values(tensor, display.MOST_VALUES_SHOWN)
    cells = _cells(tensor, values, np.arange(len(values)), real=real)
    return "\n".join(display.nested_lines(cells, tensor.shape))


def _cells(tensor: AnyTensor, values: Any, positions: NDArray[Any], *, real: bool) -> list[str]:
    """With `real`, ESP-DL's integers are given as the values that they stand for."""
    if real and isinstance(tensor, Tensor):
        values = values * np.broadcast_to(scales(tensor), tensor.shape).flat[positions]
    return list(map(display.format_value, values))

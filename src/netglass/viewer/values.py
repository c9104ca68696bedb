"""A tensor's values for the page: statistics, a histogram, and one window of them at a time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from netglass.analysis import display
from netglass.analysis.statistics import first_values, histogram, tensor_statistics, values_at
from netglass.errors import UsageError
from netglass.espdl.dequantize import scales
from netglass.model.tensor import AnyTensor, Tensor
from netglass.page import Data

_BINS = 48
_LARGEST_WINDOW = 10_000


def describe_statistics(tensor: AnyTensor) -> Data:
    statistics = tensor_statistics(tensor)
    return {
        "rows": display.statistics_rows(statistics),
        "histogram": histogram(tensor, statistics, _BINS),
        "range": [float(statistics.min or 0), float(statistics.max or 0)],
    }


def describe_window(tensor: AnyTensor, corner: list[int], size: list[int], *, real: bool) -> Data:
    """Rows and columns of the last two axes, from the element at `corner`.

    With `real`, ESP-DL's integers are given as the values that they stand for.
    """
    next(tensor.blocks(), None)  # Says why the values can't be had, before the shape is trusted.
    if not tensor.size:
        return {"cells": []}
    shape = tensor.shape
    is_inside = len(corner) == len(shape) and all(
        map(range.__contains__, map(range, shape), corner)
    )
    if not is_inside or not 0 < math.prod(size) <= _LARGEST_WINDOW:
        raise UsageError(f"{corner} lies outside the shape {list(shape)}")
    # A vector is one column, and a scalar one cell.
    shape, corner = (*shape, 1, 1)[: max(len(shape), 2)], [*corner, 0, 0][: max(len(shape), 2)]
    rows, columns = (
        np.arange(start, min(start + count, length))
        for start, count, length in zip(corner[-2:], size, shape[-2:], strict=True)
    )
    index: tuple[Any, ...] = (*corner[:-2], rows[:, np.newaxis], columns)
    values = values_at(tensor, np.ravel_multi_index(index, shape).ravel())
    if real and isinstance(tensor, Tensor):
        values = (
            values * np.broadcast_to(scales(tensor), tensor.shape).reshape(shape)[index].ravel()
        )
    cells = list(map(display.format_value, values))
    return {"cells": [cells[at : at + len(columns)] for at in range(0, len(cells), len(columns))]}


def describe_text(tensor: AnyTensor) -> Data:
    cells = list(map(display.format_value, first_values(tensor, display.MOST_VALUES_SHOWN)))
    return {"text": "\n".join(display.nested_lines(cells, tensor.shape))}

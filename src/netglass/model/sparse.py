"""The dense form of a sparse tensor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from netglass.model.dtypes import DType

if TYPE_CHECKING:
    from netglass.model.tensor import SparseTensor

_BLOCK_ELEMENTS = 1 << 18


def stored_entries(sparse: SparseTensor) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The flat positions of the stored values, ascending, and the values."""
    unreadable = sparse.unreadable
    if sparse.values is None or sparse.indices is None:
        raise unreadable("it is sparse, and lacks its values or its indices")
    if min(sparse.shape, default=0) < 0 or sparse.size >= 2**63:
        raise unreadable(f"its shape {list(sparse.shape)} is impossible")
    if not sparse.indices.dtype.is_integer:
        raise unreadable(f"its indices are {sparse.indices.dtype}, not integers")
    values = sparse.values.numpy().ravel()
    indices = sparse.indices.numpy().astype(np.int64)
    if indices.shape == (values.size,):
        indices, bounds = indices[:, np.newaxis], [sparse.size]
    elif indices.shape == (values.size, len(sparse.shape)):
        bounds = list(sparse.shape)
    else:
        raise unreadable(f"its indices, {sparse.indices.type}, don't match {values.size:,} values")
    positions = np.zeros(values.size, np.int64)
    for column, bound in zip(indices.T, bounds, strict=True):
        if ((column < 0) | (column >= bound)).any():
            raise unreadable(f"an index lies outside its shape {list(sparse.shape)}")
        positions = positions * bound + column
    # Of a position given twice the last counts, as when a runtime fills the dense form.
    positions, last = np.unique(positions[::-1], return_index=True)
    return positions, values[::-1][last]


def dense_blocks(sparse: SparseTensor) -> Iterator[NDArray[Any]]:
    positions, values = stored_entries(sparse)
    for start in range(0, sparse.size, _BLOCK_ELEMENTS):
        block = _zeros(min(_BLOCK_ELEMENTS, sparse.size - start), sparse.dtype)
        first, last = np.searchsorted(positions, [start, start + block.size])
        block[positions[first:last] - start] = values[first:last]
        yield block


def dense_array(sparse: SparseTensor) -> NDArray[Any]:
    positions, values = stored_entries(sparse)
    try:
        dense = _zeros(sparse.size, sparse.dtype).reshape(sparse.shape)
    except (MemoryError, ValueError):
        assert sparse.values is not None
        raise sparse.values.unreadable(
            f"its dense form, {sparse.type}, does not fit in memory",
            "use its values and indices, or blocks()",
        ) from None
    dense.reshape(-1)[positions] = values
    dense.flags.writeable = False
    return dense


def _zeros(count: int, dtype: DType) -> NDArray[Any]:
    return np.full(count, "", object) if dtype is DType.STRING else np.zeros(count, dtype.numpy())

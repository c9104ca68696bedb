"""Weights that are worked out from others only while they are read, as when saving."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.wire.sources import Source, Span

Array: TypeAlias = NDArray[Any]

_MOST_BYTES_HELD = 4096
"""A smaller result is worked out at once."""
_MOST_STEPS = 16
"""So is one that would need more recipes at each read. In a chain that forks, they double."""
_SLAB_BYTES = 1 << 20

_STEPS: WeakKeyDictionary[Source, int] = WeakKeyDictionary()


def derived(
    function: Callable[..., Array],
    *sources: Tensor,
    dtype: DType | None = None,
    shape: Sequence[int] | None = None,
) -> Tensor:
    """`function` of the sources' arrays. By default it has the first one's type and shape."""

    def blocks() -> Iterator[Array]:
        with np.errstate(all="ignore"):
            result = np.atleast_1d(function(*(source.numpy() for source in sources)))
        # By slabs, so that a view, such as a transposed one, is never copied whole.
        rows = max(1, _SLAB_BYTES * len(result) // max(result.nbytes, 1))
        for start in range(0, len(result), rows):
            yield result[start : start + rows]

    first = sources[0]
    return _lazy(dtype or first.dtype, first.shape if shape is None else shape, blocks, sources)


def mapped(
    function: Callable[[Array], Array], source: Tensor, dtype: DType | None = None
) -> Tensor:
    """A function of each element, applied a block at a time."""

    def blocks() -> Iterator[Array]:
        for block in source.blocks():
            with np.errstate(all="ignore"):
                result = function(block)
            yield result

    return _lazy(dtype or source.dtype, source.shape, blocks, [source])


def reshaped(source: Tensor, shape: Sequence[int]) -> Tensor:
    """The same bytes."""
    return replace(source, shape=tuple(shape), metadata={}, doc_string="", spelling=None)


def _lazy(
    dtype: DType,
    shape: Sequence[int],
    blocks: Callable[[], Iterable[Array]],
    sources: Sequence[Tensor],
) -> Tensor:
    def flat_blocks() -> Iterator[Array]:
        for block in blocks():
            with np.errstate(all="ignore"):
                flat = block.astype(dtype.numpy(), copy=False).ravel()
            yield flat

    tensor = Tensor.computed("", dtype, tuple(shape), flat_blocks)
    spans = (each.raw_data for each in sources if isinstance(each.raw_data, Span))
    steps = 1 + sum(_STEPS.get(span.source, 0) for span in spans)
    if tensor.nbytes <= _MOST_BYTES_HELD or steps > _MOST_STEPS:
        tensor.raw_data = tensor.tobytes()
    elif isinstance(tensor.raw_data, Span):
        _STEPS[tensor.raw_data.source] = steps
    return tensor

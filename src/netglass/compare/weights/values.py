"""How the values of paired weights differ."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from netglass.compare.changes import DEQUANTISED, OTHER_LAYOUT, WeightChange
from netglass.compare.contents import exponents_of
from netglass.compare.sides import SampledWeight, WeightPair
from netglass.compare.weights.real_values import RealValues
from netglass.compare.weights.scales import find_quantization, is_read_transposed
from netglass.errors import TensorDataError
from netglass.graph.modules import weight_modules
from netglass.model.arrays import widened
from netglass.model.dtypes import DType
from netglass.model.model import Model
from netglass.model.sparse import stored_entries
from netglass.model.tensor import AnyTensor, SparseTensor
from netglass.run.distance import Blocks, Distance, badness, in_step, measure
from netglass.wire.sources import BLOCK_BYTES

_ODD_NUMBER = 0x9E3779B1
_MOST_TRANSPOSED_MATRICES = 2  # An LSTM has one for each direction.


class WeightComparison(NamedTuple):
    changes: dict[WeightPair, WeightChange]
    """Worst first."""
    unreadable: dict[str, TensorDataError]


def compare_weights(pairs: Iterable[WeightPair], model: Model) -> WeightComparison:
    """`model` is the first."""
    changes, unreadable = {}, {}
    for before, after in pairs:
        try:
            if change := _compare(before, after):
                changes[before, after] = change
        except TensorDataError as error:
            if not _is_stored_alike(before.tensor, after.tensor):
                unreadable[before.name] = error
    modules = weight_modules(model, {before.name for before, _ in changes}) if changes else {}
    changes = {pair: c._replace(module=modules.get(c.name, "")) for pair, c in changes.items()}
    worst_first = sorted(changes.items(), key=lambda item: badness(item[1].distance), reverse=True)
    return WeightComparison(dict(worst_first), unreadable)


def _compare(before: SampledWeight, after: SampledWeight) -> WeightChange | None:
    is_rounded = _is_quantized_in_graph(before) or _is_quantized_in_graph(after)
    is_sampled_alike = before.sample == after.sample and not is_rounded
    if is_sampled_alike and before.is_sampled_whole:
        return None
    first, second = before.tensor, after.tensor
    is_same_type = first.type == second.type and exponents_of(first) == exponents_of(second)
    change = WeightChange(before.name, after.name, first.type, second.type, None)
    if not all(map(before.side.owner.contents.may_read, (first, second))):
        return None if is_same_type else change
    if isinstance(first, SparseTensor) and isinstance(second, SparseTensor):
        change = change._replace(distance=_sparse_distance(first, second))
    elif is_sampled_alike and _has_same_bytes(first, second):
        return None
    else:
        change = _measured(before, after, change)
    is_equal = change.distance and not change.distance.mismatches
    is_equal = is_equal and (not change.notes or (is_rounded and change.notes == (DEQUANTISED,)))
    return None if is_same_type and is_equal else change


def _measured(before: SampledWeight, after: SampledWeight, change: WeightChange) -> WeightChange:
    quantizations = find_quantization(before), find_quantization(after)
    first, second = map(RealValues, (before.tensor, after.tensor), quantizations)
    notes = [DEQUANTISED] if any(quantizations) else []
    values: Blocks = second
    if _is_transposed(first.shape, second.shape, before, after):
        values = second.transposed()
        notes.append("transposed")
    elif _is_blocked(before) != _is_blocked(after) and _checksum(first) == _checksum(second):
        equal = Distance(0, math.prod(first.shape), 0.0, 1.0, math.inf)
        return change._replace(distance=equal, notes=(OTHER_LAYOUT,))
    elif _squeezed(first.shape) != _squeezed(second.shape):
        return change
    return change._replace(distance=measure(first, values), notes=tuple(notes))


def _is_quantized_in_graph(weight: SampledWeight) -> bool:
    return weight.name in weight.side.quantized_names


def _is_blocked(weight: SampledWeight) -> bool:
    """onnxruntime reorders a Conv's weights in blocks of channels that suit the processor."""
    scope = weight.side.scope
    consumers = (scope.nodes[position] for position in scope.consumers.get(weight.name, ()))
    return any(node.domain == "com.microsoft.nchwc" for node in consumers)


def _checksum(blocks: Blocks) -> int:
    """Equal for the same numbers in any order, however they are padded with zeros."""
    total = 0
    for block in blocks:
        bits = widened(block).astype(np.float32).view(np.uint32).astype(np.uint64)
        total += int((bits * (bits + np.uint64(_ODD_NUMBER))).sum())
    return total % 2**64


def _is_transposed(
    first: tuple[int, ...], second: tuple[int, ...], before: SampledWeight, after: SampledWeight
) -> bool:
    if len(first) < 2 or second != (*first[:-2], first[-1], first[-2]) or min(first) < 1:
        return False
    if math.prod(first[:-2]) > _MOST_TRANSPOSED_MATRICES:
        return False
    return first != second or is_read_transposed(before) != is_read_transposed(after)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _has_same_bytes(first: AnyTensor, second: AnyTensor) -> bool:
    pieces = in_step(first.blocks(), second.blocks(), BLOCK_BYTES)
    if first.dtype is DType.STRING:
        return all(np.array_equal(a, b) for a, b in pieces)
    return all(np.array_equal(a.view(np.uint8), b.view(np.uint8)) for a, b in pieces)


def _sparse_distance(first: SparseTensor, second: SparseTensor) -> Distance | None:
    """Over the stored values only, since the dense forms may be vast."""
    if first.shape != second.shape:
        return None
    entries = stored_entries(first), stored_entries(second)
    places = np.union1d(entries[0][0], entries[1][0])
    filled = [np.zeros(places.size, values.dtype) for _, values in entries]
    for dense, (positions, values) in zip(filled, entries, strict=True):
        dense[np.searchsorted(places, positions)] = values
    distance = measure(filled[:1], filled[1:])
    worst_at = None if distance.worst_at is None else int(places[distance.worst_at])
    return distance._replace(total=first.size, worst_at=worst_at)


def _is_stored_alike(first: AnyTensor, second: AnyTensor) -> bool:
    """Two tensors with the same fault in the same bytes are equal. Absent bytes are unknown."""
    parts = first.parts if isinstance(first, SparseTensor) else [first]
    return not any(part.is_external for part in parts) and first == second

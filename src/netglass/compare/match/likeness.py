"""Nodes that are known by weights which are nearly equal: quantised, cast or trained further."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.compare.quantized import CONVERSIONS, plain_inputs
from netglass.compare.sides import SampledWeight, Side
from netglass.compare.weights.real_values import RealValues
from netglass.compare.weights.scales import find_quantization
from netglass.errors import TensorDataError
from netglass.model.arrays import widened
from netglass.operators.variants import family

_FEWEST_VALUES = 32  # Fewer may correlate by chance.
_MOST_VALUES = 512
_MOST_OF_ONE_SHAPE = 1000
_LEAST_CORRELATION = 0.9


def alike_nodes(
    before: Side, after: Side, first: Iterable[int], second: Iterable[int]
) -> Iterator[tuple[int, int]]:
    """Pairs among these positions whose largest weights resemble each other and no others."""
    theirs = _by_kind(after, second)
    for kind, ours in _by_kind(before, first).items():
        others = theirs.get(kind, {})
        if others and max(len(ours), len(others)) <= _MOST_OF_ONE_SHAPE:
            rows, columns = (np.stack([*map(_profile, each.values())]) for each in (ours, others))
            alike = np.einsum("ik,jk->ij", rows, columns) > _LEAST_CORRELATION
            alike &= (alike.sum(axis=0) == 1) & (alike.sum(axis=1, keepdims=True) == 1)
            positions, other_positions = list(ours), list(others)
            yield from ((positions[i], other_positions[j]) for i, j in np.argwhere(alike))


def _by_kind(side: Side, positions: Iterable[int]) -> dict[Hashable, dict[int, SampledWeight]]:
    kinds: dict[Hashable, dict[int, SampledWeight]] = {}
    for position in positions:
        node = side.nodes[position]
        names = () if node.op_type in CONVERSIONS else plain_inputs(node)
        weights = [each for each in map(side.weight_behind, names) if each and each.is_telling]
        largest = max(weights, key=lambda weight: weight.tensor.size, default=None)
        if largest and largest.tensor.size >= _FEWEST_VALUES:
            kinds.setdefault((family(node.op_type), largest.tensor.shape), {})[position] = largest
    return kinds


def _profile(weight: SampledWeight) -> NDArray[Any]:
    """Its first values, centred and of length 1. Zeros if that can't be done."""
    profile = np.zeros(_MOST_VALUES)
    try:
        block = next(iter(RealValues(weight.tensor, find_quantization(weight))))
    except TensorDataError:
        return profile
    with np.errstate(all="ignore"):
        values = widened(block[:_MOST_VALUES]).astype(np.float64)
        values -= values.mean()
        profile[: values.size] = values / np.linalg.norm(values)
    return np.nan_to_num(profile, posinf=0, neginf=0)

"""Values of 2, 4 or 6 bits, packed lowest bits first, to and from a byte each."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray


def unpack_bits(data: bytes | memoryview, bits: int) -> NDArray[np.uint8]:
    group_bytes, group_values = _group(bits)
    groups = _rows(np.frombuffer(data, np.uint8), group_bytes)
    values = np.empty((len(groups), group_values), np.uint8)
    for index in range(group_values):
        byte, shift = divmod(index * bits, 8)
        values[:, index] = groups[:, byte] >> shift
        if shift + bits > 8:
            values[:, index] |= groups[:, byte + 1] << (8 - shift)
    values &= (1 << bits) - 1
    return values.ravel()


def pack_bits(values: NDArray[np.uint8], bits: int) -> bytes:
    group_bytes, group_values = _group(bits)
    groups = _rows(values & np.uint8((1 << bits) - 1), group_values)
    packed = np.zeros((len(groups), group_bytes), np.uint8)
    for index in range(group_values):
        byte, shift = divmod(index * bits, 8)
        packed[:, byte] |= groups[:, index] << shift
        if shift + bits > 8:
            packed[:, byte + 1] |= groups[:, index] >> (8 - shift)
    return packed.ravel()[: (values.size * bits + 7) // 8].tobytes()


def _group(bits: int) -> tuple[int, int]:
    """The fewest bytes that hold whole values, and how many values that is."""
    common = math.lcm(bits, 8)
    return common // 8, common // bits


def _rows(flat: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    if missing := -flat.size % width:
        flat = np.concatenate([flat, np.zeros(missing, np.uint8)])
    return flat.reshape(-1, width)

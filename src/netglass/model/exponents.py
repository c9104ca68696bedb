"""The real values that integers with exponents stand for, as ESP-DL stores them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.model.tensor import Tensor

_WIDEST_EXPONENT = 126


def dequantize(tensor: Tensor) -> NDArray[Any]:
    """`q * 2**e`, exactly: float32 for integers of up to 16 bits, and float64 for wider ones.

    A tensor that has no exponents, or is not of integers, is given as it is.
    """
    values = tensor.numpy()
    if not tensor.exponents or not tensor.dtype.is_integer:
        return values
    dtype = np.float32 if tensor.dtype.bits <= 16 else np.float64
    with np.errstate(over="ignore"):
        real: NDArray[Any] = np.asarray(values.astype(dtype) * scales(tensor).astype(dtype))
    return real


def scales(tensor: Tensor) -> NDArray[np.float64]:
    """`2**e`, shaped to broadcast. Output channels come first in a Conv's weight, else last."""
    exponents = tensor.exponents or (0,)
    if max(map(abs, exponents)) > _WIDEST_EXPONENT:
        raise tensor.unreadable(f"it has an exponent beyond ±{_WIDEST_EXPONENT}")
    factors = 2.0 ** np.array(exponents, np.float64)
    if len(exponents) == 1:
        return factors.reshape(())
    if len(tensor.shape) > 2 and tensor.shape[0] == len(exponents):
        return factors.reshape(-1, *[1] * (len(tensor.shape) - 1))
    if tensor.shape[-1:] != (len(exponents),):
        raise tensor.unreadable(f"its {len(exponents):,} exponents don't fit {tensor.type}")
    return factors

"""Tensors from Python's numbers and from arrays, without silent changes to their values."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from netglass.errors import UsageError
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.text import listing

_FLOATS = (DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.BFLOAT16)
# uint8 leads the narrow types because it is the default of the quantising operators.
_NARROW = (
    DType.UINT8,
    DType.INT8,
    DType.INT32,
    DType.UINT16,
    DType.INT16,
    DType.UINT32,
    DType.UINT64,
)
_SCALARS = {bool: DType.BOOL, int: DType.INT64, float: DType.FLOAT32}
_SAFE_IN_FLOAT32 = 3e38


def literal_tensor(values: Any, dtype: DType | None = None) -> Tensor:
    """Python's floats become float32, unless `dtype` is given. Arrays keep their own type."""
    if hasattr(values, "dtype"):
        return Tensor.from_numpy(values)
    return converted(values, dtype or usual_dtype(values))


def usual_dtype(values: Any) -> DType:
    """The type of Python's values where nothing asks for another."""
    if type(values) in _SCALARS and not abs(values) >= 1 << 63:
        return _SCALARS[type(values)]
    dtype = Tensor.from_numpy(values).dtype
    return DType.FLOAT32 if dtype is DType.FLOAT64 else dtype


def converted(values: Any, dtype: DType) -> Tensor:
    """Floats may round. Values that would wrap, overflow or lose a part are refused."""
    if dtype is DType.FLOAT32 and type(values) in _SCALARS and abs(values) < _SAFE_IN_FLOAT32:
        return Tensor.from_numpy(values, dtype=dtype)
    if dtype is DType.INT64 and type(values) is list and all(map(_is_int64, values)):
        return Tensor("", dtype, (len(values),), struct.pack(f"<{len(values)}q", *values))
    import numpy as np

    from netglass.model.arrays import lost_in_cast

    with np.errstate(all="ignore"):
        tensor, given = Tensor.from_numpy(values, dtype=dtype), np.asarray(values)
    if given.dtype.kind in "SUT":
        return tensor
    lost = lost_in_cast(given, tensor.numpy(), dtype)
    if lost.any():
        message = f"{given[lost][0]} is not of the type {dtype} that is needed here"
        raise UsageError(message, help="round and clip the values first, or use another type")
    return tensor


def _is_int64(value: object) -> bool:
    return type(value) is int and abs(value) < 1 << 63


def shared_dtype(literals: Sequence[Any], allowed: Collection[DType]) -> DType:
    """The most usual of the `allowed` types that holds all of these Python values."""
    usual = [usual_dtype(each) for each in literals]
    widest = max(usual, key=lambda dtype: (dtype is DType.FLOAT32, dtype is not DType.BOOL))
    if widest in allowed or not allowed:
        return widest
    integers = () if widest is DType.FLOAT32 else (DType.INT64,)
    for dtype in (*integers, *_FLOATS, DType.INT64, *_NARROW, *sorted(allowed, key=str)):
        if dtype in allowed:
            with suppress(UsageError):
                for each in literals:
                    converted(each, dtype)
                return dtype
    message = f"{literals[0]!r:.60} fits none of the types that are allowed here"
    raise UsageError(message, help=f"they are {listing(sorted(map(str, allowed)), most=20)}")


def exact_tensor(values: Any) -> Tensor:
    """Python's values for a cast to a type that is not known yet, so with all their digits."""
    tensor = Tensor.from_numpy(values)
    if tensor.dtype is DType.FLOAT64:
        with suppress(UsageError):
            narrow = converted(values, DType.FLOAT32)
            if (narrow.numpy() == tensor.numpy()).all():
                return narrow
    return tensor

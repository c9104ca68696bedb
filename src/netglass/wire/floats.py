"""Little-endian floats to Python's and back, with every NaN keeping its bits.

The processor sets the quiet bit of a NaN that it converts, so NaNs move between widths by hand.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence

from netglass.wire.varint import Buffer

_EXTRA_MANTISSA_BITS = 52 - 23
_MANTISSA32 = 2**23 - 1
_QUIET32 = 2**22
_SMALLEST_OVERFLOW32 = 2.0**128 - 2.0**103


def decode_floats(data: Buffer, size: int) -> tuple[float, ...]:
    """Decode floats of `size` bytes each."""
    count = len(data) // size
    if size == 8:
        return struct.unpack(f"<{count}d", data)
    values = struct.unpack(f"<{count}f", data)
    if not any(map(math.isnan, values)):
        return values
    patterns = struct.unpack(f"<{count}I", data)
    return tuple(
        _widen_nan(bits) if math.isnan(value) else value
        for value, bits in zip(values, patterns, strict=True)
    )


def round_float(value: float, size: int) -> float:
    """The value as a float of `size` bytes holds it."""
    return decode_floats(encode_floats([value], size), size)[0]


def encode_floats(values: Sequence[float], size: int) -> bytes:
    """Encode floats in `size` bytes each. Those too large for float32 become infinite."""
    if size == 8:
        return struct.pack(f"<{len(values)}d", *values)
    if sum(map(math.fabs, values)) < _SMALLEST_OVERFLOW32:  # Never true with a NaN.
        return struct.pack(f"<{len(values)}f", *values)
    return b"".join(map(_encode_float32, values))


def _widen_nan(bits: int) -> float:
    wide = (bits >> 31) << 63 | 0x7FF << 52 | (bits & _MANTISSA32) << _EXTRA_MANTISSA_BITS
    value: float = struct.unpack("<d", wide.to_bytes(8, "little"))[0]
    return value


def _encode_float32(value: float) -> bytes:
    if math.isnan(value):
        wide = int.from_bytes(struct.pack("<d", value), "little")
        mantissa = (wide >> _EXTRA_MANTISSA_BITS) & _MANTISSA32 or _QUIET32
        return ((wide >> 63) << 31 | 0xFF << 23 | mantissa).to_bytes(4, "little")
    if math.fabs(value) >= _SMALLEST_OVERFLOW32:
        value = math.copysign(math.inf, value)
    return struct.pack("<f", value)

"""Varints: integers in groups of seven bits, lowest first, the top bit saying that more follow."""

from __future__ import annotations

from operator import index
from typing import TypeAlias

from netglass.errors import UsageError
from netglass.wire.errors import TruncatedVarintError, VarintTooLongError

Buffer: TypeAlias = bytes | bytearray | memoryview

MAX_VARINT_BYTES = 10
_UINT64_MASK = 2**64 - 1
_ONE_BYTE = [bytes([value]) for value in range(0x80)]


def encode_varint(value: int) -> bytes:
    """Encode an integer. A negative one takes 10 bytes, as two's complement."""
    if 0 <= value < 0x80:
        return _ONE_BYTE[value]
    value = index(value)
    if not -(2**63) <= value <= _UINT64_MASK:
        raise UsageError(f"{value} does not fit in the 64 bits of a varint")
    value &= _UINT64_MASK
    groups = []
    while value >= 0x80:
        groups.append(value & 0x7F | 0x80)
        value >>= 7
    groups.append(value)
    return bytes(groups)


def decode_varint(data: Buffer, position: int = 0) -> tuple[int, int]:
    """Decode the varint at `position`. Give it, unsigned, and the position after it."""
    value = shift = 0
    for byte in data[position : position + MAX_VARINT_BYTES]:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value & _UINT64_MASK, position + shift // 7
    seen = shift // 7
    if seen == MAX_VARINT_BYTES:
        raise VarintTooLongError(f"a varint runs on past {seen} bytes", offset=position)
    raise TruncatedVarintError(
        "a varint is cut off", offset=position, needed=seen + 1, remaining=seen
    )


def to_signed(value: int, bits: int = 64) -> int:
    """Read the low `bits` of a decoded value as two's complement, as int32 and int64 fields do."""
    value &= (1 << bits) - 1
    return value - (1 << bits) if value >> (bits - 1) else value

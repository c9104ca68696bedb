"""Protobuf's scalar types, and runs of numbers that stay encoded until they are needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from netglass.errors import UsageError
from netglass.wire.fields import FIXED32, FIXED64, LENGTH_DELIMITED, VARINT
from netglass.wire.floats import decode_floats, encode_floats
from netglass.wire.sources import Blob, read_blob
from netglass.wire.varint import decode_varint, encode_varint, to_signed


class Scalar(NamedTuple):
    name: str
    wire_type: int
    bits: int = 0
    signed: bool = True

    @property
    def fixed_size(self) -> int:
        """Bytes per value, or 0 if that varies."""
        return self.bits // 8 if self.wire_type in (FIXED32, FIXED64) else 0

    def from_varint(self, value: int) -> int:
        return to_signed(value, self.bits) if self.signed and value >> 31 else value

    def check(self, value: int) -> int:
        """Give back an integer that fits this type."""
        low = -(1 << self.bits - 1) if self.signed else 0
        if not low <= value < low + (1 << self.bits):
            raise UsageError(f"{value} does not fit in {self.name}")
        return value

    def pack(self, values: Sequence[Any]) -> bytes:
        """Encode numbers one after another, without tags."""
        if self.wire_type == VARINT:
            return b"".join([encode_varint(self.check(value)) for value in values])
        return encode_floats(values, self.fixed_size)


INT32 = Scalar("int32", VARINT, 32)
INT64 = Scalar("int64", VARINT, 64)
UINT64 = Scalar("uint64", VARINT, 64, signed=False)
FLOAT = Scalar("float", FIXED32, 32)
DOUBLE = Scalar("double", FIXED64, 64)
STRING = Scalar("string", LENGTH_DELIMITED)
BYTES = Scalar("bytes", LENGTH_DELIMITED)

_VARINT_PATTERN = rb"[\x80-\xff]{0,9}+[\x00-\x7f]"


@cache
def run_pattern(tag: bytes, fixed_size: int) -> re.Pattern[bytes]:
    """Matches consecutive numbers that each carry `tag`, far faster than a Python loop."""
    value = b".{%d}" % fixed_size if fixed_size else _VARINT_PATTERN
    # Eight at a time is twice as fast. Without the inner atomic groups, Python before 3.11.5 takes
    # half of a number that is cut off.
    one = re.escape(tag) + value
    return re.compile(b"(?>%s)*+(?>%s)*+" % (one * 8, one), re.DOTALL)


class Run:
    """The numbers of a repeated field as the file holds them: packed, or each behind `tag`."""

    __slots__ = ("data", "scalar", "tag")

    def __init__(self, scalar: Scalar, data: Blob, tag: bytes = b"") -> None:
        self.scalar = scalar
        self.data = data
        self.tag = tag

    @classmethod
    def of(cls, scalar: Scalar, values: Sequence[Any]) -> Run:
        return cls(scalar, scalar.pack(values))

    @classmethod
    def join(cls, runs: Sequence[Run]) -> Run:
        first = runs[0]
        if len(runs) == 1:
            return first
        if all(run.tag == first.tag for run in runs):
            return cls(first.scalar, b"".join([read_blob(run.data) for run in runs]), first.tag)
        return cls(first.scalar, b"".join([read_blob(run.packed()) for run in runs]))

    def packed(self) -> Blob:
        """The numbers without tags."""
        if not self.tag:
            return self.data
        data, size = read_blob(self.data), self.scalar.fixed_size
        if not size:
            return b"".join(re.findall(b"%s(%s)" % (re.escape(self.tag), _VARINT_PATTERN), data))
        stride = len(self.tag) + size
        packed = bytearray(len(data) // stride * size)
        for byte in range(size):
            packed[byte::size] = data[len(self.tag) + byte :: stride]
        return bytes(packed)

    def values(self) -> tuple[Any, ...]:
        if size := self.scalar.fixed_size:
            return decode_floats(read_blob(self.packed()), size)
        data = read_blob(self.data)
        if data.isascii() and len(self.tag) < 2:  # Every varint is one byte.
            return tuple(data[1::2] if self.tag else data)
        values, position, skip = [], 0, len(self.tag)
        while position < len(data):
            value, position = decode_varint(data, position + skip)
            values.append(self.scalar.from_varint(value))
        return tuple(values)

    def __bool__(self) -> bool:
        return len(self.data) > 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Run):
            return NotImplemented
        return self.scalar == other.scalar and self.packed() == other.packed()

    def __repr__(self) -> str:
        return f"<{self.scalar.name} values in {len(self.data):,} bytes>"

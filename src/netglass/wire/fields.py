"""Fields: a tag that holds a number and a wire type, then a value."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from netglass.errors import LimitError, UsageError
from netglass.limits import MAX_NESTING
from netglass.wire.errors import (
    FieldNumberError,
    LengthPastEndError,
    TruncatedError,
    TruncatedFixedError,
    WireError,
    WireTypeError,
)
from netglass.wire.floats import encode_floats
from netglass.wire.varint import MAX_VARINT_BYTES, Buffer, decode_varint, encode_varint

MAX_FIELD_NUMBER = 2**29 - 1
MAX_HEADER_BYTES = 2 * MAX_VARINT_BYTES


class WireType(IntEnum):
    VARINT = 0
    FIXED64 = 1
    LENGTH_DELIMITED = 2
    START_GROUP = 3
    END_GROUP = 4
    FIXED32 = 5


# Plain integers, since looking up an enum member costs as much as decoding a short field.
VARINT, FIXED64, LENGTH_DELIMITED, START_GROUP, END_GROUP, FIXED32 = range(6)


class Field(NamedTuple):
    """A decoded field. Varints and fixed values are unsigned integers; the rest are bytes."""

    number: int
    wire_type: WireType
    value: int | bytes


def encode_tag(number: int, wire_type: int) -> bytes:
    """Encode the tag that starts a field."""
    if not 1 <= number <= MAX_FIELD_NUMBER:
        raise UsageError(f"field number {number} is not between 1 and {MAX_FIELD_NUMBER:,}")
    if not VARINT <= wire_type <= FIXED32:
        raise UsageError(f"wire type {wire_type} is not between 0 and 5")
    return encode_varint(number << 3 | wire_type)


def encode_varint_field(number: int, value: int) -> bytes:
    """Encode an integer, boolean or enum field."""
    return encode_tag(number, VARINT) + encode_varint(value)


def encode_fixed32_field(number: int, value: int | float) -> bytes:
    """Encode a float as float32, or an integer as 32 bits."""
    return encode_tag(number, FIXED32) + _encode_fixed(value, 4)


def encode_fixed64_field(number: int, value: int | float) -> bytes:
    """Encode a float as float64, or an integer as 64 bits."""
    return encode_tag(number, FIXED64) + _encode_fixed(value, 8)


def _encode_fixed(value: int | float, size: int) -> bytes:
    if not isinstance(value, int):
        return encode_floats([value], size)
    try:
        return value.to_bytes(size, "little", signed=value < 0)
    except OverflowError:
        raise UsageError(f"{value} does not fit in {8 * size} bits") from None


def encode_bytes_field(number: int, value: Buffer | str) -> bytes:
    """Encode a length-delimited field: text, bytes, packed numbers or an encoded message."""
    payload = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else bytes(value)
    return encode_tag(number, LENGTH_DELIMITED) + encode_varint(len(payload)) + payload


def decode_field(data: Buffer, position: int = 0) -> tuple[Field, int]:
    """Decode the field at `position`. Give it and the position after it."""
    cursor = Cursor(data)
    tag, value, start, stop = cursor.header(position, len(data))
    number, wire_type = tag >> 3, WireType(tag & 7)
    if wire_type == VARINT:
        return Field(number, wire_type, value), stop
    if wire_type in (FIXED32, FIXED64):
        return Field(number, wire_type, int.from_bytes(data[start:stop], "little")), stop
    return Field(number, wire_type, bytes(data[start : start + value])), stop


def iter_fields(data: Buffer) -> Iterator[Field]:
    """Decode each field of a message, in order. Nested messages stay bytes."""
    position = 0
    while position < len(data):
        field, position = decode_field(data, position)
        yield field


class Cursor:
    """Finds the bounds of fields in `window`, which holds the input from offset `base` on."""

    def __init__(self, window: Buffer) -> None:
        self.window = window
        self.base = 0

    def seek(self, position: int) -> None:
        """Bring a header's worth of bytes at `position` into the window."""

    def header(self, position: int, end: int) -> tuple[int, int, int, int]:
        """Give the tag, value, payload start and end of the field at `position`.

        The value is a varint's own, or else the payload's length. Nothing may pass `end`.
        """
        tag, value, start, stop = self._step(position, end)
        if tag & 7 == START_GROUP:
            return self._group(tag, start, end)
        if tag & 7 == END_GROUP:
            raise WireTypeError(f"group {tag >> 3} ends, but never began", offset=position)
        return tag, value, start, stop

    def _step(self, position: int, end: int) -> tuple[int, int, int, int]:
        self.seek(position)
        tag, start = self._varint(position, end)
        wire_type = tag & 7
        if not 1 <= tag >> 3 <= MAX_FIELD_NUMBER:
            raise FieldNumberError(f"{tag >> 3:,} is not a field number", offset=position)
        if wire_type == VARINT:
            value, stop = self._varint(start, end)
            return tag, value, start, stop
        if wire_type == LENGTH_DELIMITED:
            length, start = self._varint(start, end)
            if length > end - start:
                raise _past_end(LengthPastEndError, "a field", start, length, end)
        elif wire_type in (FIXED32, FIXED64):
            length = 4 if wire_type == FIXED32 else 8
            if length > end - start:
                raise _past_end(TruncatedFixedError, "a fixed value", start, length, end)
        elif wire_type in (START_GROUP, END_GROUP):
            length = 0
        else:
            raise WireTypeError(f"wire type {wire_type} is invalid", offset=position)
        return tag, length, start, start + length

    def _varint(self, position: int, end: int) -> tuple[int, int]:
        index = position - self.base
        if position < end and (byte := self.window[index]) < 0x80:
            return byte, position + 1
        try:
            value, size = decode_varint(
                self.window[index : index + min(MAX_VARINT_BYTES, end - position)]
            )
        except WireError as error:
            error.offset = position
            raise
        return value, position + size

    def _group(self, tag: int, start: int, end: int) -> tuple[int, int, int, int]:
        open_groups = [tag >> 3]
        position = stop = start
        while open_groups:
            position = stop
            inner, _, _, stop = self._step(position, end)
            if inner & 7 == START_GROUP:
                open_groups.append(inner >> 3)
            elif inner & 7 == END_GROUP and open_groups.pop() != inner >> 3:
                raise WireTypeError(f"group {inner >> 3} ends, but never began", offset=position)
            if len(open_groups) > MAX_NESTING:
                raise LimitError(f"groups nest past the limit of {MAX_NESTING}", offset=position)
        return tag, position - start, start, stop


def _past_end(
    kind: type[TruncatedError], what: str, start: int, needed: int, end: int
) -> TruncatedError:
    remaining = end - start
    message = f"{what} needs {needed:,} bytes and {remaining:,} remain"
    return kind(message, offset=start, needed=needed, remaining=remaining)

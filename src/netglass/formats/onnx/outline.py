"""The top-level fields of what may be a protobuf message, for telling one kind from another."""

from __future__ import annotations

from typing import NamedTuple

from netglass.errors import NetglassError
from netglass.formats.onnx.schema import Message
from netglass.wire.errors import LengthPastEndError
from netglass.wire.fields import LENGTH_DELIMITED, VARINT
from netglass.wire.varint import MAX_VARINT_BYTES, decode_varint
from netglass.wire.windows import SourceCursor

_MOST_FIELDS = 10_000


class FieldExtent(NamedTuple):
    start: int
    stop: int


class Outline:
    """The first field with each tag, in order. A field that the end cuts short counts too."""

    def __init__(self, cursor: SourceCursor, extent: FieldExtent | None = None) -> None:
        self._cursor = cursor
        self.first: dict[int, FieldExtent] = {}
        self.whole = True
        """Whether all that was looked at is sound protobuf."""
        position, end = extent or (0, cursor.source.size)
        try:
            for _ in range(_MOST_FIELDS):
                if position >= end:
                    break
                tag, _, start, position = cursor.header(position, end)
                self.first.setdefault(tag, FieldExtent(start, position))
        except LengthPastEndError as error:
            tag, _ = decode_varint(cursor.take(position, position + MAX_VARINT_BYTES))
            self.first.setdefault(tag, FieldExtent(error.offset or end, end))
            self.whole = False
        except NetglassError:
            self.whole = False

    def has_varint(self, number: int) -> bool:
        return number << 3 | VARINT in self.first

    def has_bytes(self, number: int) -> bool:
        return number << 3 | LENGTH_DELIMITED in self.first

    def child(self, number: int) -> Outline:
        """The outline of the first such field; an empty one if that is absent or no message."""
        nothing = FieldExtent(0, 0)
        child = Outline(self._cursor, self.first.get(number << 3 | LENGTH_DELIMITED, nothing))
        return child if child.whole or not self.whole else Outline(self._cursor, nothing)

    def word(self, number: int) -> str:
        """The first such field if it is an identifier, such as an operator's name."""
        start, stop = self.first.get(number << 3 | LENGTH_DELIMITED, (0, 0))
        text = self._cursor.take(start, min(stop, start + 256)).decode("latin-1")
        return text if text.isascii() and text.isidentifier() else ""

    def misfits(self, message: Message) -> list[int]:
        """The numbers that `message` knows, but with another wire type."""
        known = {field.number for field in message.fields}
        return [tag >> 3 for tag in self.first if tag >> 3 in known and tag not in message.by_tag]

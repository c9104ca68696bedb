"""FlatBuffers: tables described by rows, read with every offset checked, and written."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from netglass.errors import DecodeError, LimitError, NetglassError
from netglass.wire.derived import PagedSource
from netglass.wire.sources import Source, Span

TEXT = "text"
"""A kind of slot. The others are a `struct` code, a Table, Boxed, Vector, Blocks and Union."""

UNREAD = None
"""The kind of a slot that is passed over."""

_DEEPEST_TABLES = 256
_TABLE_COST = 4
_U32, _I32, _U16 = (struct.Struct(code).unpack for code in ("<I", "<i", "<H"))


class Boxed(NamedTuple):
    """A struct of one scalar. Unlike a bare scalar, it is written even when it is 0."""

    code: str


class Vector(NamedTuple):
    item: Any


class Blocks(NamedTuple):
    """A vector of opaque, aligned blocks, which is read as a span."""

    size: int


class Union(NamedTuple):
    """A table of the kind that the slot before it numbers, from 1."""

    kind_slot: str
    tables: list[Table]


class Table:
    def __init__(self, **slots: Any) -> None:
        self.slots = slots
        """The kind of each slot, by name and in order."""


Row: TypeAlias = dict[str, Any]
"""The slots that are present in one table."""


class FlatReader:
    def __init__(self, source: Source, *, block_size: int | None = None) -> None:
        """`block_size` overrides that of every vector of blocks."""
        self._source = source
        self._read = source.read if type(source) is Source else PagedSource(source).read
        self._size = source.size
        self._block_size = block_size
        self._plans: dict[tuple[int, Table], list[tuple[str, Any, int]]] = {}
        self._texts: dict[int, str] = {}
        # Offsets can lead many times to one place, so the work is bounded and not just each read.
        self._budget = 2 * source.size + 4096

    def root(self, table: Table) -> Row:
        try:
            return self._table(table, self._follow(0), 0)
        except struct.error:
            raise DecodeError("an offset leads past the end") from None

    def _follow(self, position: int) -> int:
        offset: int = _U32(self._read(position, 4))[0]
        if not 4 <= offset <= self._size - position - 4:
            raise DecodeError(f"the offset {offset:,} leads outside the data", offset=position)
        return position + offset

    def _table(self, table: Table, position: int, depth: int) -> Row:
        if depth > _DEEPEST_TABLES:
            raise LimitError(f"tables nest past the limit of {_DEEPEST_TABLES} levels")
        self._spend(_TABLE_COST, position)
        vtable = position - _I32(self._read(position, 4))[0]
        plan = self._plans.get((vtable, table))
        row: Row = {}
        for name, kind, offset in self._plan(table, vtable, position) if plan is None else plan:
            try:
                if kind is TEXT:
                    row[name] = self._text(position + offset)
                else:
                    row[name] = self._value(kind, position + offset, row, depth)
            except NetglassError as error:
                error.within(name)
                raise
        return row

    def _plan(self, table: Table, vtable: int, position: int) -> list[tuple[str, Any, int]]:
        size = _U16(self._read(vtable, 2))[0] if 0 <= vtable <= self._size - 4 else 0
        if size < 4 or size % 2 or vtable + size > self._size:
            raise DecodeError("a table has no valid layout", offset=position)
        count = min(size // 2 - 2, len(table.slots))
        offsets = struct.unpack(f"<{count}H", self._read(vtable + 4, 2 * count))
        slots = zip(table.slots.items(), offsets, strict=False)
        plan = [(name, kind, at) for (name, kind), at in slots if at and kind is not UNREAD]
        self._plans[vtable, table] = plan
        return plan

    def _value(self, kind: Any, position: int, row: Row, depth: int) -> Any:
        if type(kind) is str or type(kind) is Boxed:
            return struct.unpack_from(f"<{kind[0]}", self._read(position, 8))[0]
        if type(kind) is Table:
            return self._table(kind, self._follow(position), depth + 1)
        if type(kind) is Union:
            number = row.get(kind.kind_slot, 0)
            if not 1 <= number <= len(kind.tables):
                return None
            return self._table(kind.tables[number - 1], self._follow(position), depth + 1)
        if type(kind) is Blocks:
            size = self._block_size or kind.size
            start, count = self._vector(position, size)
            return Span(self._source, start, count * size)
        return self._items(kind.item, position, depth)

    def _items(self, item: Any, position: int, depth: int) -> Any:
        if item is not TEXT and type(item) is str:
            start, count = self._vector(position, size := struct.calcsize(f"<{item}"))
            data = self._read(start, count * size)
            return data if item == "B" else struct.unpack(f"<{count}{item}", data)
        start, count = self._vector(position, 4)
        places = range(start, start + 4 * count, 4)
        if item is TEXT:
            return list(map(self._text, places))
        tables = list(map(self._follow, places))
        self._source.expect(tables)
        return [self._table(item, table, depth + 1) for table in tables]

    def _vector(self, position: int, item_size: int) -> tuple[int, int]:
        start = self._follow(position) + 4
        count: int = _U32(self._read(start - 4, 4))[0]
        if (size := count * item_size) > self._size - start:
            message = f"a list needs {size:,} bytes and {self._size - start:,} remain"
            raise DecodeError(message, offset=start)
        self._spend(size, start)
        return start, count

    def _text(self, position: int) -> str:
        target = position + _U32(self._read(position, 4))[0]
        if (text := self._texts.get(target)) is None:
            start, count = self._vector(position, 1)
            text = self._read(start, count).decode("utf-8", "surrogateescape")
            self._texts[target] = text
        return text

    def _spend(self, cost: int, position: int) -> None:
        self._budget -= cost
        if self._budget < 0:
            raise DecodeError("its offsets lead to the same data again and again", offset=position)


def write_flat(table: Table, row: Mapping[str, Any]) -> bytes:
    """A FlatBuffer with `row` at its root. Slots that are absent or None are left out."""
    import flatbuffers

    builder = flatbuffers.Builder(1024)
    builder.Finish(_write_table(builder, table, row))
    return bytes(builder.Output())


_SCALAR_NAMES = {"b": "Int8", "B": "Uint8", "i": "Int32", "q": "Int64", "f": "Float32"}


def _write_table(builder: Any, table: Table, row: Mapping[str, Any]) -> int:
    present = [
        (slot, kind, row[name])
        for slot, (name, kind) in enumerate(table.slots.items())
        if row.get(name) is not None
    ]
    inline = [each for each in present if each[1] is not TEXT and type(each[1]) in (str, Boxed)]
    children = [
        (slot, _write_child(builder, kind, value, row))
        for slot, kind, value in present
        if kind is TEXT or type(kind) not in (str, Boxed)
    ]
    builder.StartObject(len(table.slots))
    for slot, offset in children:
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    for slot, kind, value in inline:
        default = None if type(kind) is Boxed else 0
        getattr(builder, f"Prepend{_SCALAR_NAMES[kind[0]]}Slot")(slot, value, default)
    return int(builder.EndObject())


def _write_child(builder: Any, kind: Any, value: Any, row: Mapping[str, Any]) -> int:
    if kind is TEXT:
        return int(builder.CreateString(value, errors="surrogateescape"))
    if type(kind) is Table:
        return _write_table(builder, kind, value)
    if type(kind) is Union:
        return _write_table(builder, kind.tables[row[kind.kind_slot] - 1], value)
    if type(kind) is Blocks:
        return _write_bytes(builder, value + bytes(-len(value) % kind.size), kind.size)
    if kind.item is not TEXT and type(kind.item) is str:
        data = struct.pack(f"<{len(value)}{kind.item}", *value)
        return _write_bytes(builder, data, struct.calcsize(f"<{kind.item}"))
    offsets = [_write_child(builder, kind.item, item, row) for item in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())


def _write_bytes(builder: Any, data: bytes, item_size: int) -> int:
    builder.StartVector(item_size, len(data) // item_size, item_size)
    builder.head -= len(data)
    builder.Bytes[builder.head : builder.head + len(data)] = data
    return int(builder.EndVector())

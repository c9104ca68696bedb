"""Binary ONNX to the model. Reads any message that the table describes, however it is written."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from netglass.errors import DecodeError, LimitError, NetglassError
from netglass.formats.onnx.adapters import check_rank
from netglass.formats.onnx.census import has_more_nodes
from netglass.formats.onnx.fast_reader import FastReader
from netglass.formats.onnx.messages import DIMENSION, MODEL, NODE, TENSOR
from netglass.formats.onnx.schema import FieldDef, Message, Nesting, Record
from netglass.limits import MAX_NODES
from netglass.model.graph import NodeRun
from netglass.model.tensor import Tensor
from netglass.wire.fields import LENGTH_DELIMITED, VARINT
from netglass.wire.floats import decode_floats
from netglass.wire.scalars import BYTES, STRING, Run, run_pattern
from netglass.wire.sources import Source
from netglass.wire.windows import SourceCursor

_NODES_BEFORE_CENSUS = 150_000


class Reader(SourceCursor):
    """Reads one source. `fast=False` leaves out the shortcuts, which change no result."""

    def __init__(self, source: Source, *, fast: bool = True) -> None:
        super().__init__(source)
        self.external_tensors: list[Tensor] = []
        self._shortcuts = (
            FastReader(self, _read_fragment, self.external_tensors).by_kind if fast else {}
        )
        self._nesting = Nesting()
        self._nodes = 0
        self._root: Message = MODEL

    def read_all(self, message: Message) -> Any:
        self._root = message
        try:
            return self.read(message, [(0, self.source.size)])
        finally:
            self._shortcuts = {}  # They refer back to the reader, which would keep the file open.

    def read(self, message: Message, ranges: Sequence[tuple[int, int]]) -> Any:
        """Read a message. Several ranges are one field seen several times, and they merge."""
        if message.nests:
            self._nesting.enter(message)
        record = Record()
        unknown: list[tuple[int, bytes]] = []
        for position, end in ranges:
            while position < end:
                tag, value, start, stop = self.header(position, end)
                field = message.by_tag.get(tag)
                if field is None or (field.enum and value not in field.enum):
                    unknown.append((len(record), self.take(position, stop)))
                elif field.is_number_list:
                    stop = self._read_numbers(field, record, tag, position, start, stop, end)
                elif field.repeated:
                    stop = self._read_items(field, record, position, start, stop, end)
                else:
                    self._read_singular(message, field, record, value, start, stop)
                position = stop
        self._finish(message, record, unknown)
        if message.nests:
            self._nesting.leave(message)
        item = message.build(record)
        if message is TENSOR and item.is_external:
            self.external_tensors.append(item)
        return item

    def _finish(self, message: Message, record: Record, unknown: list[tuple[int, bytes]]) -> None:
        """Complete the fields that could have come in pieces, and note any unusual order."""
        numbers = []
        for name, pieces in record.items():
            field = message.by_name[name]
            numbers.append(field.number)
            if field.is_number_list:
                if bool(pieces[0].tag) == field.packed:
                    record.repacked |= {name}
                record[name] = Run.join(pieces)
            elif field.message is not None and not field.repeated:
                try:
                    record[name] = self.read(field.message, pieces)
                except NetglassError as error:
                    error.within(name)
                    raise
        if unknown or numbers != sorted(numbers):
            # The sort is stable, so an unknown field stays ahead of the one that followed it.
            places: list[tuple[int, int | bytes]] = [*unknown, *enumerate(numbers)]
            record.order = tuple(entry for _, entry in sorted(places, key=itemgetter(0)))

    def _read_singular(
        self, message: Message, field: FieldDef, record: Record, value: int, start: int, stop: int
    ) -> None:
        if field.oneof:
            for rival in message.fields:
                if rival.oneof and rival is not field:
                    record.pop(rival.name, None)
        if field.message is not None:
            record.setdefault(field.name, []).append((start, stop))
        elif field.wire_type == VARINT:
            record[field.name] = field.scalar.from_varint(value)
        else:
            record[field.name] = self._read_payload(field, start, stop)

    def _read_payload(self, field: FieldDef, start: int, stop: int) -> Any:
        if field.kind is STRING:
            return self.take(start, stop).decode("utf-8", "surrogateescape")
        if field.kind is BYTES:
            return self.blob(start, stop) if field.lazy else self.take(start, stop)
        return decode_floats(self.take(start, stop), stop - start)[0]

    def _read_items(
        self, field: FieldDef, record: Record, position: int, start: int, stop: int, end: int
    ) -> int:
        """Read an item of a list of strings or messages, or many if a shortcut can."""
        items = record.setdefault(field.name, [])
        before = len(items)
        if (shortcut := self._shortcuts.get(field.kind)) and field.tag < 0x80:
            self.seek(position)
            limit = min(end - self.base, len(self.window))
            reached = self.base + shortcut(field.tag, position - self.base, limit, items)
            stop = max(stop, reached)
        if len(items) == before:
            try:
                if field.message is None:
                    items.append(self._read_payload(field, start, stop))
                else:
                    items.append(self.read(field.message, [(start, stop)]))
            except NetglassError as error:
                error.within(f"{field.name}[{_count(items)}]")
                raise
        if field.message is NODE:
            self._count_nodes(_count(items[before:]))
        elif field.message is DIMENSION:
            check_rank(len(items))
        return stop

    def _read_numbers(
        self,
        field: FieldDef,
        record: Record,
        tag: int,
        position: int,
        start: int,
        stop: int,
        end: int,
    ) -> int:
        scalar, runs = field.scalar, record.setdefault(field.name, [])
        if tag & 7 == LENGTH_DELIMITED:
            self._check_packed(field, start, stop)
            runs.append(Run(scalar, (self.blob if field.lazy else self.take)(start, stop)))
            return stop
        self.seek(position)
        pattern = run_pattern(field.tag_bytes, scalar.fixed_size)
        run = pattern.match(self.window, position - self.base, end - self.base)
        data = run[0] if run else b""
        runs.append(Run(scalar, data or field.tag_bytes + self.take(start, stop), field.tag_bytes))
        return position + len(data) if data else stop

    def _check_packed(self, field: FieldDef, start: int, stop: int) -> None:
        size = field.scalar.fixed_size
        if size and (leftover := (stop - start) % size):
            message = f"packed {field.scalar.name} values have {leftover} bytes left over"
            raise DecodeError(message, where=field.name, offset=start)
        if not size and stop > start and self.take(stop - 1, stop)[0] >= 0x80:
            raise DecodeError("packed integers end inside one", where=field.name, offset=start)

    def _count_nodes(self, added: int) -> None:
        is_time_to_look_ahead = self._nodes <= _NODES_BEFORE_CENSUS < self._nodes + added
        self._nodes += added
        if self._nodes > MAX_NODES or (
            is_time_to_look_ahead and has_more_nodes(self.source, self._root, MAX_NODES)
        ):
            raise LimitError(f"the model has more nodes than the limit of {MAX_NODES:,}")


def _count(items: list[Any]) -> int:
    return sum(len(item.templates) if isinstance(item, NodeRun) else 1 for item in items)


def _read_fragment(message: Message, data: bytes) -> Any:
    try:
        return Reader(Source(data), fast=False).read_all(message)
    except NetglassError:
        return None

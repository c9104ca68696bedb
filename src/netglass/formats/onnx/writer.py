"""The model to binary ONNX, as a list of pieces in which weights are still unread."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, cast

from netglass.errors import NetglassError, UsageError
from netglass.formats.onnx.fast_writer import FastWriter
from netglass.formats.onnx.messages import GRAPH, TENSOR
from netglass.formats.onnx.node_runs import WireNodes
from netglass.formats.onnx.schema import FieldDef, Message, Nesting, Record, number_list
from netglass.model.graph import Graph, Node
from netglass.model.tensor import Tensor
from netglass.wire.fields import LENGTH_DELIMITED
from netglass.wire.scalars import STRING, Run
from netglass.wire.sources import Blob, Span, read_blob
from netglass.wire.varint import decode_varint, encode_varint

_LARGEST_COPIED_BYTES = 1 << 16
_WRONG_VALUE = (TypeError, ValueError, AttributeError, OverflowError, struct.error)


def total_size(blobs: Sequence[Blob]) -> int:
    return sum(map(len, blobs))


class Writer:
    """`substitutes` gives, by `id`, tensors to write in place of the model's own."""

    def __init__(
        self, substitutes: Mapping[int, Tensor] | None = None, *, fast: bool = True
    ) -> None:
        self._substitutes = substitutes or {}
        self._shortcuts = FastWriter(self._substitutes, _write_fragment) if fast else None
        self._nesting = Nesting()
        self.graphs: list[Graph] = []
        """Those written so far, which saves the caller a walk through every node."""

    def encode(self, message: Message, item: Any) -> list[Blob]:
        if message is TENSOR:
            item = self._substitutes.get(id(item), item)
        elif message is GRAPH:
            self.graphs.append(item)
            if self._shortcuts and type(item) is Graph and (stored := item.deferred_nodes):
                item = replace(item, nodes=cast(list[Node], stored))
        if message.nests:
            self._nesting.enter(message)
        out: list[Blob] = []
        try:
            record = message.split(item)
        except _WRONG_VALUE as error:
            raise _unwritable(error) from None
        for entry in _in_order(message, record):
            if isinstance(entry, bytes):
                out.append(entry)
            else:
                self._write_field(entry, record, out)
        if message.nests:
            self._nesting.leave(message)
        return _joined(out)

    def _write_field(self, field: FieldDef, record: Record, out: list[Blob]) -> None:
        value, index = record[field.name], -1
        try:
            if field.is_number_list:
                _write_numbers(field, value, field.packed != (field.name in record.repacked), out)
                return
            if field.repeated and isinstance(value, str | bytes):
                raise TypeError(f"expected a list, not {type(value).__name__}")
            items, index = list(value) if field.repeated else [value], 0
            while (index := self._take_shortcut(field, items, index, out)) < len(items):
                # Not a method of its own: the deepest models leave no room on Python's stack.
                if field.message is None:
                    _write_scalar(field, items[index], out)
                elif isinstance(run := items[index], WireNodes):
                    out.append(run.data)
                else:
                    pieces = self.encode(field.message, items[index])
                    out += field.tag_bytes + encode_varint(total_size(pieces)), *pieces
                index += 1
        except (NetglassError, *_WRONG_VALUE) as cause:
            error = _unwritable(cause)
            error.within(f"{field.name}[{index}]" if field.repeated and index >= 0 else field.name)
            raise error from None

    def _take_shortcut(self, field: FieldDef, items: list[Any], start: int, out: list[Blob]) -> int:
        return self._shortcuts.items(field, items, start, out) if self._shortcuts else start


def _write_fragment(message: Message, item: Any) -> bytes:
    return b"".join(map(read_blob, Writer(fast=False).encode(message, item)))


def _joined(pieces: list[Blob]) -> list[Blob]:
    """The same bytes in fewer pieces. Weights are neither read nor copied."""
    if Span not in map(type, pieces) and max(map(len, pieces), default=0) <= _LARGEST_COPIED_BYTES:
        return [b"".join(cast(list[bytes], pieces))]
    joined: list[Blob] = []
    for is_small, run in groupby(pieces, _is_small):
        alike = list(run)
        joined += [b"".join(cast(list[bytes], alike))] if is_small else alike
    return joined


def _is_small(piece: Blob) -> bool:
    return type(piece) is bytes and len(piece) <= _LARGEST_COPIED_BYTES


def _unwritable(cause: BaseException) -> NetglassError:
    if isinstance(cause, NetglassError):
        return cause
    return UsageError("the model holds a value that ONNX can't store", detail=str(cause))


def _in_order(message: Message, record: Record) -> list[FieldDef | bytes]:
    """The record's fields and unknown fields: as they were read, and otherwise by number."""
    fields = sorted(map(message.by_name.__getitem__, record), key=_number)
    if not record.order:
        return list(fields)
    unplaced = {field.number: field for field in fields}
    entries: list[FieldDef | bytes] = [
        entry if isinstance(entry, bytes) else unplaced.pop(entry)
        for entry in record.order
        if isinstance(entry, bytes) or entry in unplaced
    ]
    for field in unplaced.values():
        later = (index for index, entry in enumerate(entries) if _number(entry) > field.number)
        entries.insert(next(later, len(entries)), field)
    return entries


def _number(entry: FieldDef | bytes) -> int:
    return decode_varint(entry)[0] >> 3 if isinstance(entry, bytes) else entry.number


def _write_scalar(field: FieldDef, value: Any, out: list[Blob]) -> None:
    if field.wire_type != LENGTH_DELIMITED:
        out.append(field.tag_bytes + field.scalar.pack([value]))
        return
    expected = str if field.kind is STRING else (bytes, Span)
    if not isinstance(value, expected):
        wanted = "str" if field.kind is STRING else "bytes"
        raise TypeError(f"expected {wanted}, not {type(value).__name__}")
    payload: Any = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
    out += field.tag_bytes + encode_varint(len(payload)), payload


def _write_numbers(field: FieldDef, numbers: Any, packed: bool, out: list[Blob]) -> None:
    if packed:
        data = numbers.packed() if isinstance(numbers, Run) else field.scalar.pack(numbers)
        out += encode_varint(field.packed_tag) + encode_varint(len(data)), data
    elif isinstance(numbers, Run) and numbers.tag == field.tag_bytes:
        out.append(numbers.data)
    else:
        tag, pack = field.tag_bytes, field.scalar.pack
        out.append(b"".join([tag + pack([number]) for number in number_list(numbers)]))

"""Shortcuts through the long lists of a graph: nodes, weights, value types and strings.

Each takes as many consecutive items as are written the usual way and lie in the window, and gives
the index where it stopped. None raises: the general reader takes the odd item, with its errors.

Apart from their names, most items repeat an earlier one. So a shortcut decodes only the names,
has the general reader make a template from the rest once, and copies that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from netglass.formats.onnx.messages import ENTRY, NODE, TENSOR, VALUE_INFO
from netglass.formats.onnx.schema import Message, Record
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node, ValueInfo
from netglass.model.tensor import Tensor
from netglass.wire.scalars import BYTES, Scalar
from netglass.wire.sources import Blob, Span
from netglass.wire.windows import SMALL_BLOB_BYTES, SourceCursor

Shortcut: TypeAlias = Callable[[int, int, int, list[Any]], int]

_LONGEST_TEMPLATE_BYTES = 256
_TWO_BYTE_LENGTHS = 1 << 14
_IMMUTABLE_VALUES = {
    *(AttributeType.FLOAT, AttributeType.INT, AttributeType.STRING),
    *(AttributeType.FLOATS, AttributeType.INTS, AttributeType.STRINGS),
}

_INPUT, _OUTPUT, _NODE_NAME, _OP_TYPE = (
    NODE[name].tag for name in ("input", "output", "name", "op_type")
)
_TENSOR_NAME, _RAW_DATA = TENSOR["name"].tag, TENSOR["raw_data"].tag
_VALUE_NAME = VALUE_INFO["name"].tag
_KEY, _VALUE = ENTRY["key"].tag, ENTRY["value"].tag
_NOT_THE_USUAL_WAY = (IndexError, UnicodeDecodeError)

# Filling the slots of a blank object takes half the time of calling `__init__`.
_new = object.__new__


class _Templates(dict[bytes, Any]):
    """What the general reader makes of a fragment, or None if copies of that won't do."""

    def __init__(self, read: Callable[[bytes], Any], accept: Callable[[Any], bool]) -> None:
        self._read = read
        self._accept = accept

    def __missing__(self, fragment: bytes) -> Any:
        if len(fragment) > _LONGEST_TEMPLATE_BYTES:
            return None
        item = self._read(fragment)
        self[fragment] = template = item if item is not None and self._accept(item) else None
        return template


class FastReader:
    def __init__(self, cursor: SourceCursor, read: Callable[[Message, bytes], Any]) -> None:
        self._cursor = cursor
        self._node_tails = _Templates(lambda data: read(NODE, data), _is_node_tail)
        self._tensor_heads = _Templates(lambda data: read(TENSOR, data), _is_tensor_head)
        self._value_tails = _Templates(lambda data: read(VALUE_INFO, data), _is_value_tail)

    @property
    def by_kind(self) -> dict[Message | Scalar, Shortcut]:
        return {
            NODE: self.nodes,
            TENSOR: self.tensors,
            VALUE_INFO: self.values,
            ENTRY: self.entries,
            BYTES: self.byte_strings,
        }

    def nodes(self, tag: int, at: int, limit: int, out: list[Node]) -> int:
        window, tails = self._cursor.window, self._node_tails
        try:
            while window[at] == tag:
                start, size = at + 2, window[at + 1]
                if size >= 0x80:
                    start, size = at + 3, size - 0x80 + (window[start] << 7)
                if (stop := start + size) > limit or size >= _TWO_BYTE_LENGTHS:
                    break
                body, i = window[start:stop], 0
                text = body.decode("latin-1")  # Slices of this are right for ASCII names.
                node = _new(Node)
                node.inputs = names = []
                while body[i] == _INPUT and (size := body[i + 1]) < 0x80:
                    names.append(text[i + 2 : (i := i + 2 + size)])
                node.outputs = names = []
                while body[i] == _OUTPUT and (size := body[i + 1]) < 0x80:
                    names.append(text[i + 2 : (i := i + 2 + size)])
                if body[i] == _NODE_NAME and 0 < (size := body[i + 1]) < 0x80:
                    node.name = text[i + 2 : (i := i + 2 + size)]
                else:
                    node.name = ""
                if body[i] != _OP_TYPE or (like := tails[body[i:]]) is None:
                    break
                if not text.isascii() and not body[:i].isascii():
                    _decode_names(node)
                node.op_type, node.domain, node.spelling = like.op_type, like.domain, like.spelling
                node.overload = node.doc_string = ""
                node.metadata, node.device_configurations = {}, ()
                node.attributes = (
                    [*map(_copy_attribute, like.attributes)] if like.attributes else []
                )
                out.append(node)
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def tensors(self, tag: int, at: int, limit: int, out: list[Tensor]) -> int:
        cursor, window, heads = self._cursor, self._cursor.window, self._tensor_heads
        try:
            while window[at] == tag:
                start, stop = at + 2, at + 2 + window[at + 1]
                if stop - start >= 0x80:
                    start, stop = _bounds(window, at)
                # A dimension can hold this byte too, but then what is before it is no template.
                name_at = window.find(_TENSOR_NAME, start, stop)
                if stop > limit or name_at < 0 or not 0 < (size := window[name_at + 1]) < 0x80:
                    break
                raw_at = name_at + 2 + size
                raw_start, raw_stop = raw_at + 2, raw_at + 2 + window[raw_at + 1]
                if raw_stop - raw_start >= 0x80:
                    raw_start, raw_stop = _bounds(window, raw_at)
                if window[raw_at] != _RAW_DATA or raw_stop != stop:
                    break
                if (like := heads[window[start:name_at]]) is None:
                    break
                name = window[name_at + 2 : raw_at].decode()
                raw: Blob
                if stop - raw_start <= SMALL_BLOB_BYTES:
                    raw = window[raw_start:stop]
                else:
                    raw = Span(cursor.source, cursor.base + raw_start, stop - raw_start)
                out.append(_copy_tensor(like, name, raw))
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def values(self, tag: int, at: int, limit: int, out: list[ValueInfo]) -> int:
        window, tails = self._cursor.window, self._value_tails
        try:
            while window[at] == tag:
                start, stop = _bounds(window, at)
                name_start, name_stop = _bounds(window, start)
                if window[start] != _VALUE_NAME or not name_start < name_stop <= stop <= limit:
                    break
                if (like := tails[window[name_stop:stop]]) is None:
                    break
                out.append(ValueInfo(window[name_start:name_stop].decode(), like.type))
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def entries(self, tag: int, at: int, limit: int, out: list[Record]) -> int:
        window = self._cursor.window
        try:
            while window[at] == tag:
                start, stop = _bounds(window, at)
                key_start, key_stop = _bounds(window, start)
                value_start, value_stop = _bounds(window, key_stop)
                if window[start] != _KEY or window[key_stop] != _VALUE:
                    break
                if not value_stop == stop <= limit:
                    break
                key, value = window[key_start:key_stop], window[value_start:stop]
                out.append(Record(key=key.decode(), value=value.decode()))
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def byte_strings(self, tag: int, at: int, limit: int, out: list[bytes]) -> int:
        window = self._cursor.window
        while at + 1 < limit and window[at] == tag:
            size = window[at + 1]
            stop = at + 2 + size
            if size >= 0x80 or stop > limit:
                break
            out.append(window[at + 2 : stop])
            at = stop
        return at


def _bounds(window: bytes, at: int) -> tuple[int, int]:
    """The payload of the length-delimited field with a one-byte tag at `at`, if under 16 KiB."""
    size = window[at + 1]
    if size < 0x80:
        return at + 2, at + 2 + size
    high = window[at + 2]
    if high >= 0x80:
        raise IndexError
    return at + 3, at + 3 + size - 0x80 + (high << 7)


def _decode_names(node: Node) -> None:
    node.name = node.name.encode("latin-1").decode()
    node.inputs = [name.encode("latin-1").decode() for name in node.inputs]
    node.outputs = [name.encode("latin-1").decode() for name in node.outputs]


def _is_node_tail(node: Node) -> bool:
    rare = node.doc_string or node.overload or node.metadata or node.device_configurations
    reordered = node.spelling is not None and node.spelling.order
    return not rare and not reordered and all(map(_is_copyable, node.attributes))


def _is_copyable(attribute: Attribute) -> bool:
    if attribute.spelling is not None and attribute.spelling.extra:
        return False
    if attribute.type is AttributeType.TENSOR and (tensor := attribute.stored) is not None:
        rare = tensor.doc_string or tensor.metadata or tensor.segment
        return not (rare or tensor.is_external or tensor.external_data)
    return attribute.type in _IMMUTABLE_VALUES


def _copy_attribute(like: Attribute) -> Attribute:
    copy, value = _new(Attribute), like.stored
    copy.name, copy.type, copy.spelling = like.name, like.type, like.spelling
    copy.reference, copy.doc_string = like.reference, like.doc_string
    copy.stored = (
        _copy_tensor(value, value.name, value.raw_data) if type(value) is Tensor else value
    )
    return copy


def _copy_tensor(like: Tensor, name: str, raw: Blob | None) -> Tensor:
    copy = _new(Tensor)
    copy.name, copy.raw_data, copy.typed_data = name, raw, like.typed_data
    copy.dtype, copy.shape, copy.spelling = like.dtype, like.shape, like.spelling
    copy.external_data, copy.is_external, copy.data_file = like.external_data, False, None
    copy.metadata, copy.doc_string = {}, ""
    copy.segment, copy.exponents = None, ()
    return copy


def _is_tensor_head(tensor: Tensor) -> bool:
    spelling = tensor.spelling
    plain = spelling is None or not (spelling.order or spelling.explicit)
    return plain and tensor == Tensor("", tensor.dtype, tensor.shape)


def _is_value_tail(value: ValueInfo) -> bool:
    return value.spelling is None and value == ValueInfo("", value.type)

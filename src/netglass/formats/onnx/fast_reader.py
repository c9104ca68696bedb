"""Shortcuts through the long lists of a graph: nodes, weights, value types and strings.

Each takes as many consecutive items as are written the usual way and lie in the window, and gives
the index where it stopped. None raises: the general reader takes the odd item, with its errors.

Apart from their names, most items repeat an earlier one. So a shortcut decodes only the names,
has the general reader make a template from the rest once, and copies that. For nodes, even that
waits until they are asked for.

The loops over bytes are in `fast_split`, which wheels compile.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from netglass.formats.onnx.fast_split import (
    find_tail,
    skim_nodes,
    split_entry,
    split_float,
    split_metadata,
    split_strings,
    split_tensor,
    split_value,
)
from netglass.formats.onnx.messages import ENTRY, NODE, TENSOR, VALUE_INFO
from netglass.formats.onnx.node_runs import WireNodes, copy_attribute, copy_tensor
from netglass.formats.onnx.schema import Message, Record
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node, NodeRun, ValueInfo
from netglass.model.tensor import Tensor
from netglass.wire.floats import decode_floats
from netglass.wire.scalars import BYTES, Scalar
from netglass.wire.sources import Blob, Span
from netglass.wire.windows import SMALL_BLOB_BYTES, SourceCursor

Shortcut: TypeAlias = Callable[[int, int, int, list[Any]], int]

_LONGEST_TEMPLATE_BYTES = 256
_IMMUTABLE_VALUES = {
    *(AttributeType.FLOAT, AttributeType.INT, AttributeType.STRING),
    *(AttributeType.FLOATS, AttributeType.INTS, AttributeType.STRINGS),
}
_NOT_THE_USUAL_WAY = (LookupError, UnicodeDecodeError)


class _Templates:
    """What the general reader makes of fragments of a message."""

    def __init__(self, read: Callable[[bytes], Any], accept: Callable[[Any], bool]) -> None:
        self.known: dict[bytes, Any] = {}
        self._read = read
        self._accept = accept

    def of(self, fragment: bytes) -> Any:
        """Raises LookupError if copies of a template won't do."""
        if len(fragment) <= _LONGEST_TEMPLATE_BYTES and fragment not in self.known:
            item = self._read(fragment)
            self.known[fragment] = item if item is not None and self._accept(item) else None
        if (template := self.known[fragment]) is None:
            raise LookupError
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

    def nodes(self, tag: int, start: int, limit: int, out: list[Node | NodeRun]) -> int:
        window, known, at = self._cursor.window, self._node_tails.known, start
        templates: list[Node] = []
        metadata: dict[int, dict[str, str]] = {}
        with suppress(*_NOT_THE_USUAL_WAY):
            while window[at := skim_nodes(window, tag, at, limit, known, templates)] == tag:
                tail_start, stop = find_tail(window, at, limit)
                # PyTorch gives each node a stack trace of its own.
                tail, entries = split_metadata(window[tail_start:stop])
                templates.append(known.get(tail) or self._node_like(tail))
                if entries:
                    metadata[len(templates) - 1] = entries
                at = stop
        if templates:
            out.append(WireNodes(window, slice(start, at), templates, metadata))
        return at

    def _node_like(self, tail: bytes) -> Node:
        """Layers may differ in no more than a scale or an epsilon."""
        zeroed, value = split_float(tail)
        like: Node = self._node_tails.of(zeroed)
        if tail != zeroed:
            attributes = list(map(copy_attribute, like.attributes))
            [attributes[-1].stored] = decode_floats(value, 4)
            like = Node(like.op_type, attributes=attributes, spelling=like.spelling)
            self._node_tails.known[tail] = like
        return like

    def tensors(self, tag: int, at: int, limit: int, out: list[Tensor]) -> int:
        cursor, window, heads = self._cursor, self._cursor.window, self._tensor_heads
        raw: Blob
        try:
            while window[at] == tag:
                head, name, start, stop = split_tensor(window, at, limit)
                if stop - start <= SMALL_BLOB_BYTES:
                    raw = window[start:stop]
                else:
                    raw = Span(cursor.source, cursor.base + start, stop - start)
                out.append(copy_tensor(heads.known.get(head) or heads.of(head), name, raw))
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def values(self, tag: int, at: int, limit: int, out: list[ValueInfo]) -> int:
        window = self._cursor.window
        try:
            while window[at] == tag:
                name, tail, stop = split_value(window, at, limit)
                out.append(ValueInfo(name, self._value_tails.of(tail).type))
                at = stop
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def entries(self, tag: int, at: int, limit: int, out: list[Record]) -> int:
        window = self._cursor.window
        try:
            while window[at] == tag:
                key, value, at = split_entry(window, at, limit)
                out.append(Record(key=key, value=value))
        except _NOT_THE_USUAL_WAY:
            pass
        return at

    def byte_strings(self, tag: int, at: int, limit: int, out: list[bytes]) -> int:
        return split_strings(self._cursor.window, tag, at, limit, out)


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


def _is_tensor_head(tensor: Tensor) -> bool:
    spelling = tensor.spelling
    plain = spelling is None or not (spelling.order or spelling.explicit)
    return plain and tensor == Tensor("", tensor.dtype, tensor.shape)


def _is_value_tail(value: ValueInfo) -> bool:
    return value.spelling is None and value == ValueInfo("", value.type)

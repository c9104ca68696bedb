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
from typing import Any, TypeAlias, cast

from netglass.formats.onnx.fast_split import (
    find_metadata,
    find_tail,
    skim_nodes,
    split_entry,
    split_float,
    split_strings,
    split_tensor,
    split_type,
    split_value,
)
from netglass.formats.onnx.messages import ENTRY, NODE, TENSOR, VALUE_INFO
from netglass.formats.onnx.node_runs import WireNodes, copy_attribute
from netglass.formats.onnx.schema import Message, Record
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Node, NodeRun, ValueInfo
from netglass.model.tensor import Tensor, copied_tensor
from netglass.model.types import TensorType, Type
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

# Filling the slots of a blank object takes half the time of calling `__init__`.
_new = object.__new__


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
    def __init__(
        self, cursor: SourceCursor, read: Callable[[Message, bytes], Any], external: list[Tensor]
    ) -> None:
        """The external tensors that it reads are added to `external`."""
        self._cursor = cursor
        self._external = external
        self._types: dict[bytes, Type] = {}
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
        has_metadata = False
        with suppress(*_NOT_THE_USUAL_WAY):
            while True:
                some_have, at = skim_nodes(window, tag, at, limit, known, templates)
                has_metadata |= some_have
                if window[at] != tag:
                    break
                tail_start, stop = find_tail(window, at, limit)
                self._learn_tail(window[tail_start : find_metadata(window, tail_start, stop)])
        if templates:
            out.append(WireNodes(window, slice(start, at), templates, has_metadata=has_metadata))
        return at

    def _learn_tail(self, tail: bytes) -> None:
        """Give it a template, or raise. Layers may differ in no more than a scale or an epsilon."""
        zeroed, value = split_float(tail)
        like: Node = self._node_tails.of(zeroed)
        if tail != zeroed:
            attributes = list(map(copy_attribute, like.attributes))
            [attributes[-1].stored] = decode_floats(value, 4)
            self._node_tails.known[tail] = Node(
                like.op_type, attributes=attributes, spelling=like.spelling
            )

    def tensors(self, tag: int, at: int, limit: int, out: list[Tensor]) -> int:
        cursor, window, heads = self._cursor, self._cursor.window, self._tensor_heads
        raw: Blob
        with suppress(*_NOT_THE_USUAL_WAY):
            while window[at] == tag:
                head, name, external, start, stop = split_tensor(window, at, limit)
                if stop - start <= SMALL_BLOB_BYTES:
                    raw = window[start:stop]
                else:
                    raw = Span(cursor.source, cursor.base + start, stop - start)
                tensor = copied_tensor(heads.known.get(head) or heads.of(head), name)
                tensor.raw_data = raw
                if external is not None:
                    tensor.raw_data, tensor.is_external, tensor.external_data = None, True, external
                    self._external.append(tensor)
                out.append(tensor)
                at = stop
        return at

    def values(self, tag: int, at: int, limit: int, out: list[ValueInfo]) -> int:
        window = self._cursor.window
        with suppress(*_NOT_THE_USUAL_WAY):
            while window[at] == tag:
                name, tail, stop = split_value(window, at, limit)
                value = _new(ValueInfo)
                value.name, value.type = name, self._types.get(tail) or self._type_in(tail)
                value.doc_string, value.metadata, value.exponents = "", {}, ()
                value.spelling = None
                out.append(value)
                at = stop
        return at

    def _type_in(self, tail: bytes) -> Type | None:
        """onnx's inference makes up a name for each size that it lacks, so types may all differ."""
        try:
            number, dims = split_type(tail)
        except _NOT_THE_USUAL_WAY:
            return cast(ValueInfo, self._value_tails.of(tail)).type
        found = self._types[tail] = TensorType(DType(number), None if dims is None else tuple(dims))
        return found

    def entries(self, tag: int, at: int, limit: int, out: list[Record]) -> int:
        window = self._cursor.window
        with suppress(*_NOT_THE_USUAL_WAY):
            while window[at] == tag:
                key, value, at = split_entry(window, at, limit)
                out.append(Record(key=key, value=value))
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

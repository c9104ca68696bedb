"""Shortcuts for writing the usual node, attribute, small tensor and string.

Each gives the bytes that the general writer would, or None to leave the item, and any error, to it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from netglass.formats.onnx.messages import ATTRIBUTE, NODE, TENSOR
from netglass.formats.onnx.schema import Field, Message
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.wire.floats import encode_floats
from netglass.wire.scalars import BYTES, INT32, INT64, Scalar
from netglass.wire.varint import encode_varint
from netglass.wire.windows import SMALL_BLOB_BYTES

_NOT_THE_USUAL_WAY = (TypeError, ValueError, AttributeError, OverflowError)


class Headers(dict[int, bytes]):
    """A field's tag and length, by length."""

    def __init__(self, field: Field) -> None:
        self._tag = field.tag_bytes

    def __missing__(self, length: int) -> bytes:
        header = self._tag + encode_varint(length)
        if length < 4096:
            self[length] = header
        return header

    def field(self, payload: bytes) -> bytes:
        return self[len(payload)] + payload


_INPUT, _OUTPUT, _NODE_NAME, _OP_TYPE, _ATTRIBUTE, _DOMAIN = (
    Headers(NODE[name]) for name in ("input", "output", "name", "op_type", "attribute", "domain")
)
_TENSOR_NAME, _RAW_DATA = Headers(TENSOR["name"]), Headers(TENSOR["raw_data"])
_ATTRIBUTE_NAME, _S, _T = (Headers(ATTRIBUTE[name]) for name in ("name", "s", "t"))
_DIMS, _DATA_TYPE = TENSOR["dims"].tag_bytes, TENSOR["data_type"].tag_bytes
_F, _I, _INTS = (ATTRIBUTE[name].tag_bytes for name in ("f", "i", "ints"))
_INT = AttributeType.INT
_TYPES = {kind: ATTRIBUTE["type"].tag_bytes + encode_varint(kind) for kind in AttributeType}


class FastWriter:
    def __init__(self, substitutes: Mapping[int, Tensor]) -> None:
        self._substitutes = substitutes
        self._tensor_heads: dict[tuple[int, tuple[int, ...]], bytes] = {}
        self._integer_attributes: dict[tuple[str, int], bytes | None] = {}
        self._values: dict[AttributeType, Callable[[Any], bytes | None]] = {
            AttributeType.FLOAT: lambda value: _F + encode_floats([value], 4),
            AttributeType.INT: lambda value: _I + _int64(value),
            AttributeType.INTS: lambda values: _tagged(_INTS, values),
            AttributeType.STRING: lambda value: _S.field(value) if type(value) is bytes else None,
            AttributeType.TENSOR: lambda value: (data := self.tensor(value)) and _T.field(data),
        }

    @property
    def by_kind(self) -> dict[Message | Scalar, Callable[[Any], bytes | None]]:
        return {NODE: self.node, TENSOR: self.tensor, BYTES: _short_bytes}

    def node(self, node: Node) -> bytes | None:
        try:
            if node.spelling or node.metadata or node.doc_string or node.overload:
                return None
            if node.device_configurations or not type(node.inputs) is type(node.outputs) is list:
                return None
            parts: list[bytes] = []
            for name in node.inputs:
                parts += _INPUT[len(data := name.encode())], data
            for name in node.outputs:
                parts += _OUTPUT[len(data := name.encode())], data
            if data := node.name.encode():
                parts += _NODE_NAME[len(data)], data
            if data := node.op_type.encode():
                parts += _OP_TYPE[len(data)], data
            for attribute in node.attributes:
                if (encoded := self._attribute(attribute)) is None:
                    return None
                parts.append(encoded)
            if node.domain:
                parts.append(_DOMAIN.field(node.domain.encode()))
            return b"".join(parts)
        except _NOT_THE_USUAL_WAY:
            return None

    def _attribute(self, attribute: Attribute) -> bytes | None:
        if attribute.spelling or attribute.reference or attribute.doc_string or not attribute.name:
            return None
        if attribute.type is not _INT or type(attribute.stored) is not int:
            return self._attribute_field(attribute)
        key = attribute.name, attribute.stored
        if key not in self._integer_attributes:
            self._integer_attributes[key] = self._attribute_field(attribute)
        return self._integer_attributes[key]

    def _attribute_field(self, attribute: Attribute) -> bytes | None:
        encode = self._values.get(attribute.type)
        if encode is None or not (value := encode(attribute.stored)):
            return None
        name = _ATTRIBUTE_NAME.field(attribute.name.encode())
        return _ATTRIBUTE.field(name + value + _TYPES[attribute.type])

    def tensor(self, tensor: Tensor) -> bytes | None:
        try:
            raw = _short_bytes(tensor.raw_data)
            if raw is None or tensor.spelling or tensor.typed_data or tensor.doc_string:
                return None
            if tensor.metadata or tensor.external_data or tensor.is_external or tensor.segment:
                return None
            if not tensor.dtype or id(tensor) in self._substitutes:
                return None
            key = tensor.dtype, tensor.shape
            if (head := self._tensor_heads.get(key)) is None:
                head = _tagged(_DIMS, tensor.shape) + _DATA_TYPE + INT32.pack([tensor.dtype])
                self._tensor_heads[key] = head
            name = _TENSOR_NAME.field(tensor.name.encode()) if tensor.name else b""
            return head + name + _RAW_DATA[len(raw)] + raw
        except _NOT_THE_USUAL_WAY:
            return None


@lru_cache(maxsize=4096, typed=True)
def _int64(number: int) -> bytes:
    return encode_varint(INT64.check(number))


def _tagged(tag: bytes, numbers: tuple[int, ...]) -> bytes:
    return b"".join([tag + _int64(number) for number in numbers])


def _short_bytes(value: object) -> bytes | None:
    return value if type(value) is bytes and len(value) <= SMALL_BLOB_BYTES else None

"""Shortcuts for writing the long lists of a graph: nodes, small tensors, value types and strings.

Each gives the bytes that the general writer would, and leaves to it the odd item and any error.
The loops over names are in `fast_join`, which wheels compile.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from netglass.errors import NetglassError
from netglass.formats.onnx.fast_join import (
    Framer,
    join_external,
    join_metadata,
    join_node,
    join_tensor,
    join_value,
)
from netglass.formats.onnx.messages import (
    ATTRIBUTE,
    DIMENSION,
    NODE,
    SHAPE,
    TENSOR,
    TENSOR_TYPE,
    TYPE,
    VALUE_INFO,
)
from netglass.formats.onnx.schema import FieldDef, Message
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node, ValueInfo
from netglass.model.spelling import Spelling
from netglass.model.tensor import Tensor
from netglass.model.types import Dim, TensorType, Type
from netglass.wire.floats import encode_floats
from netglass.wire.scalars import BYTES, INT32, INT64, Scalar
from netglass.wire.sources import Blob
from netglass.wire.varint import encode_varint
from netglass.wire.windows import SMALL_BLOB_BYTES

_NOT_THE_USUAL_WAY = (
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
    NetglassError,
)
_BATCH = 2048
"""Joining so many items at a time reuses their memory, which is faster than asking for more."""

_framer = cache(Framer)
_ATTRIBUTE, _DOMAIN = (Framer(NODE[name]) for name in ("attribute", "domain"))
_ATTRIBUTE_NAME, _S, _T = (Framer(ATTRIBUTE[name]) for name in ("name", "s", "t"))
_DIMS, _DATA_TYPE = TENSOR["dims"].tag_bytes, TENSOR["data_type"].tag_bytes
_F, _I, _INTS = (ATTRIBUTE[name].tag_bytes for name in ("f", "i", "ints"))
_TENSOR_TYPE, _SHAPE = Framer(TYPE["tensor_type"]), Framer(TENSOR_TYPE["shape"])
_DIM, _DIM_PARAM = Framer(SHAPE["dim"]), Framer(DIMENSION["dim_param"])
_ELEMENT_TYPE, _DIM_VALUE = TENSOR_TYPE["elem_type"].tag_bytes, DIMENSION["dim_value"].tag_bytes
_TYPES = {kind: ATTRIBUTE["type"].tag_bytes + encode_varint(kind) for kind in AttributeType}
_EMPTY_DOMAIN_WRITTEN = Spelling(explicit=frozenset({"domain"}))


class FastWriter:
    """`write` is the general writer."""

    def __init__(
        self, substitutes: Mapping[int, Tensor], write: Callable[[Message, Any], bytes]
    ) -> None:
        self._substitutes = substitutes
        self._write = write
        self._tensor_heads: dict[tuple[int, tuple[int, ...]], bytes] = {}
        self._types: dict[int, tuple[Type, bytes]] = {}
        self._attributes: dict[tuple[str, AttributeType, int], tuple[object, bytes]] = {}
        self._encoders: dict[Message | Scalar, Callable[[Any], bytes]] = {
            NODE: self._node,
            TENSOR: self._tensor,
            VALUE_INFO: self._value,
            BYTES: _short_bytes,
        }

    def items(self, field: FieldDef, items: list[Any], index: int, out: list[Blob]) -> int:
        """Write consecutive items from `index` on. Give the index of the first that is left."""
        encode = self._encoders.get(field.kind)
        while encode is not None and index < len(items):
            payloads = []
            try:
                for position in range(index, min(index + _BATCH, len(items))):
                    payloads.append(encode(items[position]))
            except _NOT_THE_USUAL_WAY:
                encode = None
            out.append(_framer(field).frame_all(payloads))
            index += len(payloads)
        return index

    def _node(self, node: Node) -> bytes:
        if node.doc_string or node.overload or node.device_configurations:
            raise LookupError
        if not type(node.inputs) is type(node.outputs) is list:
            raise TypeError
        data = join_node(node.inputs, node.outputs, node.name, node.op_type)
        if node.attributes:
            data += b"".join(map(self._attribute, node.attributes))
        if node.spelling is not None and node.spelling != _EMPTY_DOMAIN_WRITTEN:
            raise LookupError
        if node.domain or node.spelling is not None:
            data += _DOMAIN.frame(node.domain.encode())
        return data + join_metadata(node.metadata) if node.metadata else data

    def _attribute(self, attribute: Attribute) -> bytes:
        name, kind, value = attribute.name, attribute.type, attribute.stored
        if attribute.spelling or attribute.reference or attribute.doc_string or not name:
            raise LookupError
        if type(value) is Tensor:
            return self._encode_attribute(name, kind, value)
        # Attributes that were read alike share one value. Equality would take -0.0 for 0.0.
        key = name, kind, id(value)
        if (known := self._attributes.get(key)) is None:
            known = value, self._encode_attribute(name, kind, value)
            if len(self._attributes) < _BATCH:
                self._attributes[key] = known
        return known[1]

    def _encode_attribute(self, name: str, kind: AttributeType, value: Any) -> bytes:
        if kind is AttributeType.TENSOR:
            data = _T.frame(self._tensor(value))
        elif kind is AttributeType.INT:
            data = _I + _int64(value)
        elif kind is AttributeType.INTS and type(value) is tuple:
            data = _tagged(_INTS, value)
        elif kind is AttributeType.FLOAT:
            data = _F + encode_floats([value], 4)
        elif kind is AttributeType.STRING:
            data = _S.frame(_short_bytes(value))
        else:
            raise LookupError
        return _ATTRIBUTE.frame(_ATTRIBUTE_NAME.frame_text(name) + data + _TYPES[kind])

    def _tensor(self, tensor: Tensor) -> bytes:
        if self._substitutes:
            tensor = self._substitutes.get(id(tensor), tensor)
        if tensor.spelling or tensor.typed_data or tensor.doc_string or tensor.metadata:
            raise LookupError
        if tensor.segment or not tensor.dtype:
            raise LookupError
        key = tensor.dtype, tensor.shape
        if (head := self._tensor_heads.get(key)) is None:
            head = _tagged(_DIMS, tensor.shape) + _DATA_TYPE + INT32.pack([tensor.dtype])
            self._tensor_heads[key] = head
        if not (tensor.is_external or tensor.external_data):
            return join_tensor(head, tensor.name, _short_bytes(tensor.raw_data))
        if tensor.is_external is not True or tensor.raw_data is not None:
            raise LookupError
        return join_external(head, tensor.name, dict(tensor.external_data))

    def _value(self, value: ValueInfo) -> bytes:
        if value.spelling or value.doc_string or value.metadata or value.type is None:
            raise LookupError
        # Values that were read alike share one type. Equal types may be spelt differently.
        if (known := self._types.get(id(value.type))) is None:
            known = self._types[id(value.type)] = value.type, self._type(value.type)
        return join_value(value.name, known[1])

    def _type(self, item: Type) -> bytes:
        if type(item) is not TensorType or item.as_read is not None:
            return self._write(TYPE, item)
        if item.denotation or item.dim_denotations or not item.dtype:
            return self._write(TYPE, item)
        data = _ELEMENT_TYPE + _int64(int(item.dtype))
        if item.shape is not None:
            data += _SHAPE.frame(_DIM.frame_all(list(map(_dim, item.shape))))
        return _TENSOR_TYPE.frame(data)


def _dim(dim: Dim) -> bytes:
    if isinstance(dim, str):
        return _DIM_PARAM.frame(dim.encode())
    return b"" if dim is None else _DIM_VALUE + _int64(dim)


@lru_cache(maxsize=4096, typed=True)
def _int64(number: int) -> bytes:
    return encode_varint(INT64.check(number))


def _tagged(tag: bytes, numbers: tuple[int, ...]) -> bytes:
    return b"".join([tag + _int64(number) for number in numbers])


def _short_bytes(value: object) -> bytes:
    if type(value) is not bytes or len(value) > SMALL_BLOB_BYTES:
        raise LookupError
    return value

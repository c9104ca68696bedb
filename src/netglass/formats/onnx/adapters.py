"""The messages whose shape differs from the model's: tensors, attributes and types."""

from __future__ import annotations

from typing import Any

from netglass.errors import LimitError, UsageError
from netglass.formats.onnx.schema import FieldDef, Mapped, Message, Record
from netglass.limits import MAX_RANK
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, NodeRun, nodes_from
from netglass.model.spelling import Spelling
from netglass.model.tensor import Tensor
from netglass.model.types import (
    Dim,
    MapType,
    OpaqueType,
    OptionalType,
    SequenceType,
    SparseTensorType,
    TensorType,
    Type,
)
from netglass.wire.fields import MAX_HEADER_BYTES
from netglass.wire.scalars import BYTES, FLOAT, Run

_SHORT_RUN_BYTES = 256


def check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise LimitError(f"a shape has more dimensions than the limit of {MAX_RANK} on rank")


class ShapedMessage(Mapped):
    """A dense or sparse tensor."""

    def build(self, record: Record) -> Any:
        if isinstance(dims := record.get("dims"), Run):  # Before millions of them are decoded.
            check_rank(len(dims.data) // MAX_HEADER_BYTES)
        tensor = super().build(record)
        check_rank(len(tensor.shape))
        return tensor


class BodyMessage(Mapped):
    """A graph or function. Its nodes may come in runs, and a graph keeps those for later."""

    def build(self, record: Record) -> Any:
        body = super().build(record)
        if not isinstance(body, Graph):
            body.nodes = nodes_from(body.nodes)
        elif any(isinstance(each, NodeRun) for each in body.nodes):
            body.defer_nodes(body.nodes)
        return body


class TensorMessage(ShapedMessage):
    """Gathers the six typed fields into `Tensor.typed_data`."""

    def maps(self, field: FieldDef) -> bool:
        return field.attr != "typed_data"

    def build(self, record: Record) -> Tensor:
        tensor: Tensor = super().build(record)
        typed: dict[str, Run | tuple[bytes, ...]] = {}
        for name, values in record.items():
            field = self.by_name[name]
            if self.maps(field) or not values:
                continue
            if field.kind is BYTES:
                typed[name] = tuple(values)
            else:
                is_run = isinstance(values, Run)
                typed[name] = values if is_run else Run.of(field.scalar, values)
        tensor.typed_data = typed
        return tensor

    def split(self, item: Any) -> Record:
        record = super().split(item)
        record.update(item.typed_data)
        return record


VALUE_FIELDS = {
    AttributeType.FLOAT: "f",
    AttributeType.INT: "i",
    AttributeType.STRING: "s",
    AttributeType.TENSOR: "t",
    AttributeType.GRAPH: "g",
    AttributeType.FLOATS: "floats",
    AttributeType.INTS: "ints",
    AttributeType.STRINGS: "strings",
    AttributeType.TENSORS: "tensors",
    AttributeType.GRAPHS: "graphs",
    AttributeType.SPARSE_TENSOR: "sparse_tensor",
    AttributeType.SPARSE_TENSORS: "sparse_tensors",
    AttributeType.TYPE_PROTO: "tp",
    AttributeType.TYPE_PROTOS: "type_protos",
}
_TYPE_OF_FIELD = {name: kind for kind, name in VALUE_FIELDS.items()}
ZERO_VALUES: dict[str, Any] = {"f": 0.0, "i": 0, "s": b""}


class AttributeMessage(Mapped):
    """Folds the fourteen value fields into one. The declared type decides which counts."""

    def maps(self, field: FieldDef) -> bool:
        return field.attr != "value"

    def build(self, record: Record) -> Attribute:
        attribute: Attribute = super().build(record)
        values = {name: value for name, value in record.items() if name in _TYPE_OF_FIELD}
        omitted = set()
        if not attribute.type and values:
            filled = [name for name, value in values.items() if value]
            attribute.type = _TYPE_OF_FIELD[(filled or list(values))[0]]
            omitted.add("type")
        name = VALUE_FIELDS.get(attribute.type, "")
        if name in values:
            attribute.value = self._held(name, values.pop(name))
        elif not attribute.reference and attribute.type.is_list:
            attribute.value = ()
        elif not attribute.reference and name in ZERO_VALUES:  # proto3 writers leave zeros out.
            attribute.value = ZERO_VALUES[name]
            omitted.add(name)
        if omitted or values:
            spelling = attribute.spelling or Spelling()
            attribute.spelling = spelling._replace(
                omitted=frozenset(omitted), extra=tuple(values.items())
            )
        return attribute

    def _held(self, name: str, value: Any) -> Any:
        if isinstance(value, Run):
            return value if len(value.data) > _SHORT_RUN_BYTES else value.values()
        if name == "floats":  # From text, and so not yet rounded to float32.
            return Run.of(FLOAT, value).values()
        return tuple(value) if self.by_name[name].repeated else value

    def split(self, item: Any) -> Record:
        record = super().split(item)
        name, value = VALUE_FIELDS.get(item.type, ""), item.stored
        if value is not None and not name:
            raise UsageError(f"attribute {item.name!r} has a value but no type")
        spelling = item.spelling or _NO_SPELLING
        record.update(spelling.extra)
        if value is None:
            present = False
        elif item.type.is_list:
            present = isinstance(value, Run) or len(value) > 0
        else:  # repr tells -0.0 from 0.0.
            present = name not in spelling.omitted or repr(value) != repr(ZERO_VALUES[name])
        if present:
            record[name] = value
        if "type" in spelling.omitted and name in record:
            record["type"] = 0
            if "type" not in spelling.explicit:
                del record["type"]
        return record


_NO_SPELLING = Spelling()


class TypeMessage(Message):
    """Flattens a TypeProto and the messages within it into one immutable Type."""

    nests = "types"

    def build(self, record: Record) -> Type:
        built = _type_from(record)
        object.__setattr__(built, "as_read", record)
        return built

    def split(self, item: Any) -> Record:
        if not isinstance(item, Type):
            raise TypeError(f"expected a Type, not {type(item).__name__}")
        if isinstance(item.as_read, Record):
            return item.as_read
        return _present(denotation=item.denotation or None, **_type_fields(item))


def _type_from(record: Record) -> Type:
    denotation = record.get("denotation", "")
    for name, cls in (("tensor_type", TensorType), ("sparse_tensor_type", SparseTensorType)):
        if (inner := record.get(name)) is not None:
            dims = inner["shape"].get("dim", []) if "shape" in inner else []
            check_rank(len(dims))
            shape = tuple(dim.get("dim_value", dim.get("dim_param")) for dim in dims)
            denotations = tuple(dim.get("denotation", "") for dim in dims)
            return cls(
                DType(inner.get("elem_type", 0)),
                shape if "shape" in inner else None,
                denotation=denotation,
                dim_denotations=denotations if any(denotations) else (),
            )
    if (inner := record.get("sequence_type")) is not None:
        return SequenceType(inner.get("elem_type"), denotation=denotation)
    if (inner := record.get("optional_type")) is not None:
        return OptionalType(inner.get("elem_type"), denotation=denotation)
    if (inner := record.get("map_type")) is not None:
        key = DType(inner.get("key_type", 0))
        return MapType(key, inner.get("value_type"), denotation=denotation)
    if (inner := record.get("opaque_type")) is not None:
        return OpaqueType(inner.get("domain", ""), inner.get("name", ""), denotation=denotation)
    return Type(denotation=denotation)


def _type_fields(item: Type) -> dict[str, Record]:
    match item:
        case TensorType():
            name = "sparse_tensor_type" if isinstance(item, SparseTensorType) else "tensor_type"
            return {name: _present(elem_type=item.dtype or None, shape=_shape_record(item))}
        case SequenceType():
            return {"sequence_type": _present(elem_type=item.element)}
        case OptionalType():
            return {"optional_type": _present(elem_type=item.element)}
        case MapType():
            return {"map_type": _present(key_type=item.key or None, value_type=item.value)}
        case OpaqueType():
            return {"opaque_type": _present(domain=item.domain or None, name=item.name or None)}
    return {}


def _shape_record(item: TensorType) -> Record | None:
    if item.shape is None:
        return None
    denotations = item.dim_denotations or [""] * len(item.shape)
    dims = [_dim_record(*pair) for pair in zip(item.shape, denotations, strict=True)]
    return _present(dim=dims or None)


def _dim_record(dim: Dim, denotation: str) -> Record:
    key = "dim_param" if isinstance(dim, str) else "dim_value"
    return _present(**{key: dim, "denotation": denotation or None})


def _present(**fields: Any) -> Record:
    return Record({name: value for name, value in fields.items() if value is not None})

"""What ESP-DL and .ort share: FlatBuffers tables after ONNX's messages, and reading their rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from netglass.errors import DecodeError, LimitError
from netglass.formats.onnx.adapters import VALUE_FIELDS, ZERO_VALUES, check_rank
from netglass.limits import MAX_NESTING
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import Dim, MapType, OptionalType, SequenceType, TensorType, Type
from netglass.wire.flat import TEXT, Row, Table, Vector

TENSOR_KIND, SEQUENCE_KIND, MAP_KIND, OPTIONAL_KIND = range(1, 5)
SIZE_DIM, SYMBOL_DIM = 1, 2

NAMES = Vector(TEXT)
ENTRIES = Vector(Table(key=TEXT, value=TEXT))
OPSETS = Vector(Table(domain=TEXT, version="q"))

_DIMENSION = Table(value=Table(dim_type="b", dim_value="q", dim_param=TEXT), denotation=TEXT)


def type_kinds(inner: Table) -> list[Table]:
    """The table of each kind of type, given that of the types within them."""
    return [
        Table(elem_type="i", shape=Table(dim=Vector(_DIMENSION))),
        Table(elem_type=inner),
        Table(key_type="i", value_type=inner),
        Table(elem_type=inner),
    ]


class NodeReader:
    """Nodes and their attributes, given what each format does its own way."""

    def __init__(
        self,
        attribute_types: Mapping[int, AttributeType],
        tensor: Callable[[Row], Tensor],
        graph: Callable[[Row], Graph],
    ) -> None:
        self._attribute_types = attribute_types
        self._item_readers: dict[str, Callable[[Any], Any]] = {
            "strings": encoded,
            **dict.fromkeys(("t", "tensors"), tensor),
            **dict.fromkeys(("g", "graphs"), graph),
            **dict.fromkeys(("tp", "type_protos"), _type),
        }

    def node(self, row: Row) -> Node:
        return Node(
            row.get("op_type", ""),
            row.get("input", []),
            row.get("output", []),
            row.get("name", ""),
            each(self.attribute, row, "attribute"),
            domain=row.get("domain", ""),
            doc_string=row.get("doc_string", ""),
        )

    def attribute(self, row: Row) -> Attribute:
        kind = self._attribute_types.get(row.get("attr_type", 0))
        if kind is None:
            raise DecodeError(f"an attribute has the unknown type {row['attr_type']}")
        slot, reference = VALUE_FIELDS.get(kind, ""), row.get("ref_attr_name", "")
        value = row.get(slot)
        if value is None:
            value = None if reference else () if kind.is_list else ZERO_VALUES.get(slot)
        elif convert := self._item_readers.get(slot):
            value = tuple(map(convert, value)) if kind.is_list else convert(value)
        return Attribute(row.get("name", ""), kind, value, reference, row.get("doc_string", ""))


def model(row: Row, graph: Graph) -> Model:
    return Model(
        graph,
        opsets(row),
        row.get("ir_version", 0),
        row.get("producer_name", ""),
        row.get("producer_version", ""),
        row.get("domain", ""),
        model_version=row.get("model_version", 0),
        doc_string=row.get("doc_string", ""),
        metadata=entries(row, "metadata_props"),
    )


def each(convert: Callable[[Row], Any], row: Row, slot: str) -> list[Any]:
    return list(map(convert, row.get(slot, ())))


def entries(row: Row, slot: str) -> dict[str, str]:
    return {entry.get("key", ""): entry.get("value", "") for entry in row.get(slot, ())}


def opsets(row: Row) -> list[Opset]:
    return each(lambda o: Opset(o.get("domain", ""), o.get("version", 0)), row, "opset_import")


def value_info(row: Row) -> ValueInfo:
    name, doc_string = row.get("name", ""), row.get("doc_string", "")
    return ValueInfo(name, _type(row.get("type")), doc_string, {}, row.get("exponents", ()))


def _type(row: Row | None, depth: int = 0) -> Type | None:
    if row is None:
        return None
    if depth > MAX_NESTING:
        raise LimitError(f"types nest past the limit of {MAX_NESTING} levels")
    inner, denotation = row.get("value"), row.get("denotation", "")
    if inner is None:
        return Type(denotation=denotation)
    if row["kind"] == MAP_KIND:
        key = DType(inner.get("key_type", 0))
        return MapType(key, _type(inner.get("value_type"), depth + 1), denotation=denotation)
    if row["kind"] != TENSOR_KIND:
        cls = SequenceType if row["kind"] == SEQUENCE_KIND else OptionalType
        return cls(_type(inner.get("elem_type"), depth + 1), denotation=denotation)
    dims = inner.get("shape", {}).get("dim", ())
    check_rank(len(dims))
    denotations = tuple([dim.get("denotation", "") for dim in dims])
    return TensorType(
        DType(inner.get("elem_type", 0)),
        tuple(map(_dim, dims)) if "shape" in inner else None,
        denotation=denotation,
        dim_denotations=denotations if any(denotations) else (),
    )


def _dim(row: Row) -> Dim:
    value = row.get("value", {})
    if value.get("dim_type") == SYMBOL_DIM:
        return str(value.get("dim_param", ""))
    return int(value.get("dim_value", 0)) if value.get("dim_type") == SIZE_DIM else None


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")

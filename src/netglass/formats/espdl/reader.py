"""An ESP-DL FlatBuffer to the model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from netglass.errors import DecodeError, LimitError
from netglass.formats.espdl import tables
from netglass.formats.espdl.layouts import LogicalOrder, laid_out_weights
from netglass.formats.onnx.adapters import VALUE_FIELDS, check_rank
from netglass.formats.onnx.messages import TENSOR
from netglass.limits import MAX_NESTING
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, Opset, QuantizationAnnotation, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import Dim, MapType, OptionalType, SequenceType, TensorType, Type
from netglass.wire.flat import FlatReader, Row
from netglass.wire.scalars import Run
from netglass.wire.sources import Span

_ATTRIBUTE_TYPES = {
    number: AttributeType(tables.TYPE_ATTRIBUTES.get(number, number)) for number in range(13)
}
_ZEROS: dict[str, Any] = {"f": 0.0, "i": 0, "s": b""}


def read_payload(payload: bytes, name: str, *, counts_bytes: bool) -> Model:
    """EDL1 `counts_bytes` of raw data, where EDL2 counts blocks."""
    row = FlatReader(payload, name, block_size=1 if counts_bytes else None).root(tables.MODEL)
    if "graph" not in row:
        raise DecodeError("it holds no graph")
    return Model(
        _graph(row["graph"]),
        _opsets(row),
        row.get("ir_version", 0),
        row.get("producer_name", ""),
        row.get("producer_version", ""),
        row.get("domain", ""),
        model_version=row.get("model_version", 0),
        doc_string=row.get("doc_string", ""),
        metadata=_entries(row, "metadata_props"),
        functions=_each(_function, row, "functions"),
        format="espdl",
    )


def _texts(row: Row, *slots: str) -> Any:
    return [row.get(slot, "") for slot in slots]


def _each(convert: Callable[[Row], Any], row: Row, slot: str) -> list[Any]:
    return list(map(convert, row.get(slot, ())))


def _entries(row: Row, slot: str) -> dict[str, str]:
    return dict(_texts(entry, "key", "value") for entry in row.get(slot, ()))


def _opsets(row: Row) -> list[Opset]:
    return _each(lambda o: Opset(o.get("domain", ""), o.get("version", 0)), row, "opset_import")


def _graph(row: Row) -> Graph:
    graph = Graph(
        row.get("name", ""),
        _each(_node, row, "node"),
        _each(_value, row, "input"),
        _each(_value, row, "output"),
        _each(_tensor, row, "initializer"),
        value_info=_each(_value, row, "value_info"),
        quantization_annotations=_each(_annotation, row, "quantization_annotation"),
        doc_string=row.get("doc_string", ""),
        test_inputs=_each(_tensor, row, "test_inputs_value"),
        test_outputs=_each(_tensor, row, "test_outputs_value"),
    )
    for tensor, layout in laid_out_weights(graph):
        shape = layout.logical_shape(tensor.shape)
        if shape is not None and tensor.size:
            source = LogicalOrder(replace(tensor), layout, shape)
            # A size past the stored data fails when read, and must not overflow before that.
            tensor.raw_data = Span(source, 0, min(source.size, 2**62))
            tensor.shape, tensor.typed_data = shape, {}
    return graph


def _annotation(row: Row) -> QuantizationAnnotation:
    return QuantizationAnnotation(row.get("tensor_name", ""), _entries(row, "parameters"))


def _function(row: Row) -> Function:
    return Function(
        row.get("name", ""),
        row.get("domain", ""),
        inputs=row.get("input", []),
        outputs=row.get("output", []),
        attribute_names=row.get("attribute", []),
        attribute_defaults=_each(_attribute, row, "attribute_proto"),
        nodes=_each(_node, row, "node"),
        opsets=_opsets(row),
        doc_string=row.get("doc_string", ""),
    )


def _node(row: Row) -> Node:
    return Node(
        row.get("op_type", ""),
        row.get("input", []),
        row.get("output", []),
        row.get("name", ""),
        _each(_attribute, row, "attribute"),
        domain=row.get("domain", ""),
        doc_string=row.get("doc_string", ""),
    )


def _attribute(row: Row) -> Attribute:
    kind = _ATTRIBUTE_TYPES.get(row.get("attr_type", 0))
    if kind is None:
        raise DecodeError(f"an attribute has the unknown type {row['attr_type']}")
    slot, reference = VALUE_FIELDS.get(kind, ""), row.get("ref_attr_name", "")
    value = row.get(slot)
    if value is None:
        value = None if reference else () if kind.is_list else _ZEROS.get(slot)
    elif convert := _ITEM_READERS.get(slot):
        value = tuple(map(convert, value)) if kind.is_list else convert(value)
    return Attribute(row.get("name", ""), kind, value, reference, row.get("doc_string", ""))


def _value(row: Row) -> ValueInfo:
    name, doc_string = _texts(row, "name", "doc_string")
    return ValueInfo(name, _type(row.get("type")), doc_string, {}, row.get("exponents", ()))


def _type(row: Row | None, depth: int = 0) -> Type | None:
    if row is None:
        return None
    if depth > MAX_NESTING:
        raise LimitError(f"types nest past the limit of {MAX_NESTING} levels")
    inner, denotation = row.get("value"), row.get("denotation", "")
    if inner is None:
        return Type(denotation=denotation)
    if row["kind"] == tables.MAP_KIND:
        key = DType(inner.get("key_type", 0))
        return MapType(key, _type(inner.get("value_type"), depth + 1), denotation=denotation)
    if row["kind"] != tables.TENSOR_KIND:
        cls = SequenceType if row["kind"] == tables.SEQUENCE_KIND else OptionalType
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
    if value.get("dim_type") == tables.SYMBOL_DIM:
        return str(value.get("dim_param", ""))
    return int(value.get("dim_value", 0)) if value.get("dim_type") == tables.SIZE_DIM else None


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _tensor(row: Row) -> Tensor:
    check_rank(len(row.get("dims", ())))
    typed: dict[str, Any] = {
        slot: Run.of(TENSOR[slot].scalar, row[slot]) for slot in tables.TYPED_DATA if row.get(slot)
    }
    if row.get("string_data"):
        typed["string_data"] = tuple(map(_encoded, row["string_data"]))
    tensor = Tensor(
        row.get("name", ""),
        DType(row.get("data_type", 0)),
        row.get("dims", ()),
        typed_data=typed,
        external_data=_entries(row, "external_data"),
        doc_string=row.get("doc_string", ""),
        is_external=row.get("data_location") == 1,
        exponents=row.get("exponents", ()),
    )
    if raw := row.get("raw_data"):
        is_padded = tensor.dtype.bits and 0 < tensor.nbytes <= raw.length
        tensor.raw_data = Span(raw.source, raw.offset, tensor.nbytes if is_padded else raw.length)
    return tensor


_ITEM_READERS: dict[str, Callable[[Any], Any]] = {
    "strings": _encoded,
    **dict.fromkeys(("t", "tensors"), _tensor),
    **dict.fromkeys(("g", "graphs"), _graph),
    **dict.fromkeys(("tp", "type_protos"), _type),
}

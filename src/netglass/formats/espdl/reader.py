"""An ESP-DL FlatBuffer to the model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from netglass.errors import DecodeError
from netglass.formats import flat_rows as rows
from netglass.formats.espdl import tables
from netglass.formats.espdl.layouts import LogicalOrder, laid_out_weights
from netglass.formats.onnx.adapters import check_rank
from netglass.formats.onnx.messages import TENSOR
from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, QuantizationAnnotation
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.wire.flat import FlatReader, Row
from netglass.wire.scalars import Run
from netglass.wire.sources import Source, Span

_ATTRIBUTE_TYPES = {
    number: AttributeType(tables.TYPE_ATTRIBUTES.get(number, number)) for number in range(13)
}


def read_payload(payload: bytes, name: str, *, counts_bytes: bool) -> Model:
    """EDL1 `counts_bytes` of raw data, where EDL2 counts blocks."""
    reader = FlatReader(Source(payload, name), block_size=1 if counts_bytes else None)
    row = reader.root(tables.MODEL)
    if "graph" not in row:
        raise DecodeError("it holds no graph")
    model = rows.model(row, _graph(row["graph"]))
    model.functions, model.format = rows.each(_function, row, "functions"), "espdl"
    return model


def _graph(row: Row) -> Graph:
    graph = Graph(
        row.get("name", ""),
        rows.each(_NODES.node, row, "node"),
        rows.each(rows.value_info, row, "input"),
        rows.each(rows.value_info, row, "output"),
        rows.each(_tensor, row, "initializer"),
        value_info=rows.each(rows.value_info, row, "value_info"),
        quantization_annotations=rows.each(_annotation, row, "quantization_annotation"),
        doc_string=row.get("doc_string", ""),
        test_inputs=rows.each(_tensor, row, "test_inputs_value"),
        test_outputs=rows.each(_tensor, row, "test_outputs_value"),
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
    return QuantizationAnnotation(row.get("tensor_name", ""), rows.entries(row, "parameters"))


def _function(row: Row) -> Function:
    return Function(
        row.get("name", ""),
        row.get("domain", ""),
        inputs=row.get("input", []),
        outputs=row.get("output", []),
        attribute_names=row.get("attribute", []),
        attribute_defaults=rows.each(_NODES.attribute, row, "attribute_proto"),
        nodes=rows.each(_NODES.node, row, "node"),
        opsets=rows.opsets(row),
        doc_string=row.get("doc_string", ""),
    )


def _tensor(row: Row) -> Tensor:
    check_rank(len(row.get("dims", ())))
    typed: dict[str, Any] = {
        slot: Run.of(TENSOR[slot].scalar, row[slot]) for slot in tables.TYPED_DATA if row.get(slot)
    }
    if row.get("string_data"):
        typed["string_data"] = tuple(map(rows.encoded, row["string_data"]))
    tensor = Tensor(
        row.get("name", ""),
        DType(row.get("data_type", 0)),
        row.get("dims", ()),
        typed_data=typed,
        external_data=rows.entries(row, "external_data"),
        doc_string=row.get("doc_string", ""),
        is_external=row.get("data_location") == 1,
        exponents=row.get("exponents", ()),
    )
    if raw := row.get("raw_data"):
        is_padded = tensor.dtype.bits and 0 < tensor.nbytes <= raw.length
        tensor.raw_data = Span(raw.source, raw.offset, tensor.nbytes if is_padded else raw.length)
    return tensor


_NODES = rows.NodeReader(_ATTRIBUTE_TYPES, _tensor, _graph)

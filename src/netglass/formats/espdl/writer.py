"""The model to the FlatBuffer of an EDL2 file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from netglass.errors import UsageError, warn
from netglass.formats import flat_rows
from netglass.formats.espdl import tables
from netglass.formats.espdl.layouts import BlockLayout, laid_out_weights
from netglass.formats.onnx.adapters import VALUE_FIELDS
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.writer import Writer
from netglass.model import types
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.text import listing, quoted
from netglass.wire.flat import Row, write_flat

_ATTRIBUTE_NUMBERS = {ours: theirs for theirs, ours in tables.TYPE_ATTRIBUTES.items()}
_NO_PLACE_FOR = {
    "metadata": "metadata below the model's own",
    "overload": "overloads",
    "device_configurations": "device configurations",
    "training_info": "training info",
    "sparse_initializers": "sparse initializers",
}


def write_payload(model: Model) -> bytes:
    Writer().encode(MODEL, model)  # It finds values of the wrong kind, and says where they are.
    rows = _TableRows()
    payload = write_flat(tables.MODEL, rows.model(model))
    if rows.losses:
        warn(f"left out, since ESP-DL can't hold them: {listing(sorted(rows.losses), most=20)}")
    return payload


class _TableRows:
    def __init__(self) -> None:
        self.losses: set[str] = set()

    def _row(self, item: Any, same: str, **slots: Any) -> Row:
        """The slots, and those that are the item's attributes of the `same` names."""
        for name, what in _NO_PLACE_FOR.items():
            if getattr(item, name, None) and not (name == "metadata" and isinstance(item, Model)):
                self.losses.add(what)
        return {name: getattr(item, name) for name in same.split()} | slots

    def model(self, model: Model) -> Row:
        return self._row(
            model,
            "ir_version producer_name producer_version domain model_version doc_string",
            opset_import=_opsets(model.opsets),
            graph=self._graph(model.graph or Graph()),
            metadata_props=_entries(model.metadata),
            functions=list(map(self._function, model.functions)),
        )

    def _graph(self, graph: Graph) -> Row:
        layouts = {id(tensor): layout for tensor, layout in laid_out_weights(graph)}
        annotations = graph.quantization_annotations
        return self._row(
            graph,
            "name doc_string",
            node=list(map(self._node, graph.nodes)),
            initializer=[self._tensor(each, layouts.get(id(each))) for each in graph.initializers],
            input=list(map(self._value, graph.inputs)),
            output=list(map(self._value, graph.outputs)),
            value_info=list(map(self._value, graph.value_info)),
            quantization_annotation=[
                self._row(each, "tensor_name", parameters=_entries(each.parameters))
                for each in annotations
            ],
            test_inputs_value=list(map(self._tensor, graph.test_inputs)),
            test_outputs_value=list(map(self._tensor, graph.test_outputs)),
        )

    def _function(self, function: Function) -> Row:
        self.losses.update(["the types in functions"] if function.value_info else [])
        return self._row(
            function,
            "name domain doc_string",
            input=function.inputs,
            output=function.outputs,
            attribute=function.attribute_names,
            attribute_proto=list(map(self._attribute, function.attribute_defaults)),
            node=list(map(self._node, function.nodes)),
            opset_import=_opsets(function.opsets),
        )

    def _node(self, node: Node) -> Row:
        attributes = list(map(self._attribute, node.attributes))
        same = "name op_type domain doc_string"
        return self._row(node, same, input=node.inputs, output=node.outputs, attribute=attributes)

    def _attribute(self, attribute: Attribute) -> Row:
        kind, value = attribute.type, attribute.value
        if kind.item is AttributeType.SPARSE_TENSOR:
            raise UsageError(f"ESP-DL can't hold the sparse attribute {quoted(attribute.name)}")
        writers: dict[AttributeType, Any] = {
            AttributeType.TENSOR: self._tensor,
            AttributeType.GRAPH: self._graph,
            AttributeType.TYPE_PROTO: self._type,
        }
        if value is not None and (write := writers.get(kind.item)):
            value = list(map(write, value)) if kind.is_list else write(value)
        number = _ATTRIBUTE_NUMBERS.get(kind, int(kind))
        row = self._row(attribute, "name doc_string", attr_type=number)
        return row | {
            "ref_attr_name": attribute.reference or None,
            VALUE_FIELDS.get(kind, ""): value,
        }

    def _value(self, value: ValueInfo) -> Row:
        return self._row(value, "name doc_string exponents", type=self._type(value.type))

    def _type(self, declared: types.Type | None) -> Row | None:
        inner: Row | None
        match declared:
            case None:
                return None
            case types.SparseTensorType() | types.OpaqueType():
                raise UsageError(f"ESP-DL has no type {declared}")
            case types.TensorType():
                kind, inner = flat_rows.TENSOR_KIND, _tensor_type(declared)
            case types.SequenceType():
                kind, inner = flat_rows.SEQUENCE_KIND, {"elem_type": self._type(declared.element)}
            case types.OptionalType():
                kind, inner = flat_rows.OPTIONAL_KIND, {"elem_type": self._type(declared.element)}
            case types.MapType():
                value = self._type(declared.value)
                kind, inner = (
                    flat_rows.MAP_KIND,
                    {"key_type": int(declared.key), "value_type": value},
                )
            case _:
                kind, inner = 0, None
        return {"kind": kind, "value": inner, "denotation": declared.denotation or None}

    def _tensor(self, tensor: Tensor, layout: BlockLayout | None = None) -> Row:
        if tensor.dtype > DType.UINT64:
            message = f"ESP-DL has no {tensor.dtype}, the type of {quoted(tensor.name)}"
            raise UsageError(message, help="cast it first")
        row = self._row(tensor, "name doc_string exponents", data_type=int(tensor.dtype))
        if tensor.dtype is DType.STRING:
            return row | {"dims": tensor.shape, "string_data": tensor.strings}
        if layout is not None and (dims := layout.file_dims(tensor.shape)) and tensor.size:
            return row | {"dims": dims, "raw_data": layout.stored(tensor.numpy()).tobytes()}
        return row | {"dims": tensor.shape, "raw_data": tensor.tobytes()}


def _tensor_type(declared: types.TensorType) -> Row:
    dims = []
    for index, dim in enumerate(declared.shape or ()):
        value: Row = {}
        if isinstance(dim, str):
            value = {"dim_type": flat_rows.SYMBOL_DIM, "dim_param": dim}
        elif dim is not None:
            value = {"dim_type": flat_rows.SIZE_DIM, "dim_value": dim}
        denotation = declared.dim_denotations[index] if declared.dim_denotations else None
        dims.append({"value": value, "denotation": denotation})
    shape = None if declared.shape is None else {"dim": dims}
    return {"elem_type": int(declared.dtype), "shape": shape}


def _entries(mapping: Mapping[str, str]) -> list[Row]:
    return [{"key": key, "value": value} for key, value in mapping.items()]


def _opsets(opsets: list[Opset]) -> list[Row]:
    return [{"domain": opset.domain, "version": opset.version} for opset in opsets]

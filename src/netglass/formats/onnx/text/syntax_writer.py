"""Writing ONNX's textual syntax, in a form that the onnx package's parser reads."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from netglass.formats.onnx.adapters import VALUE_FIELDS
from netglass.formats.onnx.messages import (
    ATTRIBUTE,
    FUNCTION,
    GRAPH,
    MODEL,
    NODE,
    TENSOR,
    TYPE,
    VALUE_INFO,
)
from netglass.formats.onnx.schema import Message, Record, number_list
from netglass.formats.onnx.text import syntax_words as words
from netglass.formats.onnx.text.numbers import number_texts
from netglass.formats.onnx.text.output import TextOutput
from netglass.model import types
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import GRAPH_TYPES
from netglass.wire.scalars import FLOAT, INT64, Run
from netglass.wire.sources import Blob, read_blob

_INDENT = "   "
_WHAT_IS_LOST = {
    "doc_string": "doc strings below the model's own",
    "metadata_props": "metadata below the model's own",
    "sparse_initializer": "sparse initializers",
    "quantization_annotation": "quantisation annotations",
    "training_info": "training info",
    "configuration": "device configurations",
    "device_configurations": "device configurations",
    "segment": "tensor segments",
    "denotation": "denotations",
}


def write(model: Model, substitutes: Mapping[int, Tensor]) -> TextOutput:
    writer = _SyntaxWriter(substitutes)
    writer.model(model)
    return writer


class _SyntaxWriter(TextOutput):
    def carried(self, message: Message, item: Any, kept: Collection[str] = ()) -> Record:
        """An item's fields. Those that the syntax has no place for are noted as lost."""
        record = self.fields_of(message, item)
        lost = (name for name in record if name in _WHAT_IS_LOST and name not in kept)
        self.losses.update(_WHAT_IS_LOST[name] for name in lost if record[name])
        return record

    def model(self, model: Model) -> None:
        header, graph = self.carried(MODEL, model, words.MODEL_HEADER), model.graph or Graph()
        self._header(header, words.MODEL_HEADER)
        self._graph(graph, _name(graph.name), "")
        self.write("\n")
        for function in model.functions:
            self.write("\n")
            self._function(function)

    def _header(self, record: Record, keys: Sequence[str]) -> None:
        lines = []
        for key in keys:
            if (value := record.get(key)) is None:
                continue
            if key == "opset_import":
                text = f"[{', '.join(f'{_quote(each.domain)} : {each.version}' for each in value)}]"
            elif key == "metadata_props":
                text = _entries(value)
            else:
                text = _quote(value) if isinstance(value, str) else str(value)
            lines.append(f"{_INDENT}{key}: {text}")
        self.write("<\n" + ",\n".join(lines) + "\n>\n" if lines else "")

    def _graph(self, graph: Graph, name: str, indent: str) -> None:
        self.carried(GRAPH, graph)
        self.write(f"{name} ({self._values(graph.inputs)}) => ({self._values(graph.outputs)})")
        inner = indent + _INDENT
        declared: list[Tensor | ValueInfo] = [*graph.initializers, *graph.value_info]
        for index, item in enumerate(declared):
            self.write(f",\n{inner} " if index else f"\n{inner}<")
            if isinstance(item, Tensor):
                self._tensor(item, f" {_name(item.name)} = ")
            else:
                self.write(self._values([item]))
        self.write(f">\n{indent}" if graph.initializers or graph.value_info else " ")
        self._nodes(graph.nodes, indent)

    def _function(self, function: Function) -> None:
        self._header(self.carried(FUNCTION, function, ["doc_string"]), words.FUNCTION_HEADER)
        self.write(_name(function.name))
        self._attributes(function.attribute_defaults, "", function.attribute_names)
        self.write(f" ({_names(function.inputs)}) => ({_names(function.outputs)})")
        if function.value_info:
            self.write(f"\n{_INDENT}<{self._values(function.value_info)}>")
        self.write("\n")
        self._nodes(function.nodes, "")
        self.write("\n")

    def _nodes(self, nodes: list[Node], indent: str) -> None:
        self.write("{\n")
        for node in nodes:
            label = f"[{_name(node.name)}] " if "name" in self.carried(NODE, node) else ""
            op = (f"{_dotted(node.domain)}." if node.domain else "") + _name(node.op_type)
            op += f":{_name(node.overload)}" if node.overload else ""
            self.write(f"{indent}{_INDENT}{label}{_names(node.outputs)} = {op}")
            # Subgraphs are long, so they follow the inputs.
            has_graph = any(
                a.type in GRAPH_TYPES and a.items and not a.reference for a in node.attributes
            )
            self._attributes([] if has_graph else node.attributes, indent + _INDENT)
            self.write(f" ({_names(node.inputs)})")
            self._attributes(node.attributes if has_graph else [], indent + _INDENT)
            self.write("\n")
        self.write(f"{indent}}}")

    def _attributes(
        self, attributes: list[Attribute], indent: str, bare: Sequence[str] = ()
    ) -> None:
        writable = [attribute for attribute in attributes if self._is_writable(attribute)]
        if not writable and not bare:
            return
        self.write(f" <{_names(bare)}")
        for index, attribute in enumerate(writable):
            declared = f": {attribute.type.name.lower()}" if attribute.type else ""
            self.write(f"{', ' if index or bare else ''}{_name(attribute.name)}{declared} = ")
            if attribute.reference:
                self.write(f"@{_name(attribute.reference)}")
                continue
            self.write("[" if attribute.type.is_list else "")
            self._items(attribute, indent)
            self.write("]" if attribute.type.is_list else "")
        self.write(">")

    def _is_writable(self, attribute: Attribute) -> bool:
        present = self.carried(ATTRIBUTE, attribute).keys() & VALUE_FIELDS.values()
        if present - {None if attribute.reference else VALUE_FIELDS.get(attribute.type)}:
            self.losses.add("attribute values that contradict their declared type")
        if attribute.reference:
            return True
        if attribute.type.item is AttributeType.SPARSE_TENSOR:
            self.losses.add("sparse tensor attributes")
            return False
        is_type = attribute.type.item is AttributeType.TYPE_PROTO
        if attribute.stored is None or (is_type and not all(map(self._type, attribute.items))):
            self.losses.add("attributes without a value")
            return False
        return True

    def _items(self, attribute: Attribute, indent: str) -> None:
        kind = attribute.type.item
        if kind in (AttributeType.INT, AttributeType.FLOAT):
            scalar = INT64 if kind is AttributeType.INT else FLOAT
            self.write(", ".join(number_texts(scalar, attribute.items, self.losses)))
            return
        for index, item in enumerate(attribute.items):
            self.write(", " if index else "")
            if kind is AttributeType.GRAPH:
                self._graph(item, self._bare(item.name, "subgraph"), indent)
            elif kind is AttributeType.TENSOR:
                self._tensor(
                    item, f" {self._bare(item.name, 'constant')} = " if item.name else " = "
                )
            else:
                self.write(_quote(item) if kind is AttributeType.STRING else self._type(item))

    def _bare(self, name: str, what: str) -> str:
        """A name in a place where onnx's parser takes no quotes."""
        bare = re.sub(r"\W", "_", name, flags=re.ASCII)
        reads_as_number = what == "subgraph" and words.NON_FINITE.fullmatch(bare.partition("_")[0])
        if not words.IDENTIFIER.fullmatch(bare) or reads_as_number or bare in words.TYPE_WORDS:
            bare = f"_{bare}"
        if bare != name:
            self.losses.add(f"the exact names of some {what}s")
        return bare

    def _values(self, values: Iterable[ValueInfo]) -> str:
        texts = []
        for value in values:
            self.carried(VALUE_INFO, value)
            texts.append(f"{self._type(value.type)} {_name(value.name)}".lstrip())
        return ", ".join(texts)

    def _type(self, declared: types.Type | None) -> str:
        if declared is not None:
            self.carried(TYPE, declared)
        match declared:
            case types.TensorType():
                self.losses.update(["denotations"] if declared.dim_denotations else [])
                text = self._dtype(declared.dtype) + _shape(declared.shape)
                is_sparse = isinstance(declared, types.SparseTensorType)
                return f"sparse_tensor({text})" if is_sparse else text
            case types.SequenceType():
                return f"seq({self._type(declared.element)})"
            case types.OptionalType():
                return f"optional({self._type(declared.element)})"
            case types.MapType():
                return f"map({self._dtype(declared.key)}, {self._type(declared.value)})"
            case types.OpaqueType():
                domain = f"{_dotted(declared.domain)}," if declared.domain else ""
                return f"opaque({domain}{_dotted(declared.name) if declared.name else ''})"
        return ""

    def _dtype(self, dtype: DType) -> str:
        if dtype not in words.DTYPE_WORDS:
            self.losses.add("unknown element types")
        return words.DTYPE_WORDS.get(dtype, "undefined")

    def _tensor(self, tensor: Tensor, label: str) -> None:
        record, dtype = self.carried(TENSOR, tensor), tensor.dtype
        self.write(self._dtype(dtype) + _shape(number_list(record.get("dims", ()))) + label)
        if record.get("data_location") and "external_data" in record:
            self.write(_entries(record["external_data"]))
            return
        stored = [name for name in record if TENSOR[name].lazy or name == "string_data"]
        used = "raw_data" if "raw_data" in record and dtype.bits else dtype.typed_field
        values: Any = (
            _typed(record[used], dtype, tensor.size) if used == "raw_data" else record.get(used)
        )
        if not dtype.known or (values is None and used in record):
            used, values = "", None
        if any(name != used and record[name] for name in stored):
            self.losses.add("tensor data that does not match its element type")
        if dtype is DType.STRING:
            texts = list(map(_quote, values or ()))
        else:
            texts = number_texts(TENSOR[dtype.typed_field].scalar, values or (), self.losses)
        self.write(f"{{{', '.join(texts)}}}")


def _typed(raw: Blob, dtype: DType, count: int) -> Run | list[int] | None:
    """Raw data as the entries of its typed field: bit patterns, for the narrow floats."""
    import numpy as np

    from netglass.model.bitpacking import unpack_bits

    scalar, size = TENSOR[dtype.typed_field].scalar, dtype.byte_size(1)
    if len(raw) % size:
        return None
    if scalar.fixed_size:
        return Run(scalar, raw)
    if dtype.bits == 6:
        entries = unpack_bits(read_blob(raw), 6)[:count]
    else:
        sign = "i" if dtype.kind == "int" and dtype.bits >= 8 else "u"
        entries = np.frombuffer(read_blob(raw), f"<{sign}{size}")
    return list(entries.tolist())


def _quote(text: str | bytes) -> str:
    text = text if isinstance(text, str) else text.decode("utf-8", "surrogateescape")
    # A zero byte straight after the first quote would make the file look like UTF-16.
    return '"' + re.sub(r'["\\\0]', r"\\\g<0>", text) + '"'


def _name(name: str) -> str:
    is_bare = words.IDENTIFIER.fullmatch(name) and name not in words.TYPE_WORDS
    return name if is_bare else _quote(name)


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(_name, names))


def _dotted(name: str) -> str:
    return name if all(map(words.IDENTIFIER.fullmatch, name.split("."))) else _quote(name)


def _shape(shape: types.Shape | None) -> str:
    if shape == ():
        return ""
    dims = ("?" if d is None else _name(d) if isinstance(d, str) else str(d) for d in shape or ())
    return f"[{','.join(dims)}]"


def _entries(entries: list[Record]) -> str:
    pairs = (f"{_quote(each.get('key', ''))}: {_quote(each.get('value', ''))}" for each in entries)
    return f"[{', '.join(pairs)}]"

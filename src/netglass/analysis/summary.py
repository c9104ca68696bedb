"""The overview of a model. It reads no weights."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from netglass.analysis.parameters import parameter_count
from netglass.errors import TensorDataError
from netglass.formats.forms import form_named
from netglass.graph.constants import constant_value
from netglass.graph.dialect import dialect_of
from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, ValueInfo, node_templates
from netglass.model.model import Model, checked
from netglass.model.part import Part, frozen_part
from netglass.model.tensor import AnyTensor, Tensor
from netglass.model.types import SparseTensorType, TensorType, Type, known_dim
from netglass.model.walk import dense_tensors, walk

_LARGEST_KEPT = 20
_NUMBERS = (AttributeType.FLOAT, AttributeType.INT)


class Tally(NamedTuple):
    tensors: int
    parameters: int
    bytes: int


class DataFileUse(NamedTuple):
    """A file of external data, and why some of its tensors can't be read, if so."""

    location: str
    tensors: int
    bytes: int
    unreadable: int
    problem: str
    help: str


@frozen_part
class Summary(Part):
    """What `netglass info` shows. Counts cover the main graph, its subgraphs and the functions."""

    format: str
    ir_version: int
    opsets: dict[str, int]
    producer_name: str
    producer_version: str
    domain: str
    model_version: int
    doc_string: str
    metadata: dict[str, str]
    graph_name: str | None
    """None if the model has no graph."""
    graph_doc_string: str
    nodes: int
    """In the main graph alone."""
    total_nodes: int
    subgraphs: int
    functions: int
    ops: dict[str, int]
    """Most frequent first."""
    inputs: list[ValueInfo]
    outputs: list[ValueInfo]
    initializers: int
    parameters: int
    weight_bytes: int
    by_dtype: dict[DType, Tally]
    """The initializers, most bytes first."""
    largest: list[AnyTensor]
    constants: Tally
    data_files: list[DataFileUse]
    espdl: dict[str, Any]
    """The container, chip hints, layouts and test vectors; empty for ONNX."""

    @property
    def producer(self) -> str:
        return f"{self.producer_name} {self.producer_version}".strip()

    @property
    def opset(self) -> int | None:
        """The version of the default domain."""
        return self.opsets.get("")

    @property
    def operators(self) -> list[str]:
        return sorted(self.ops)

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain data, with the keys of `netglass info --json`."""
        plain = (
            "format ir_version opsets producer producer_name producer_version domain model_version "
            "doc_string metadata graph_name nodes total_nodes subgraphs functions initializers "
            "parameters weight_bytes ops"
        )
        return (
            {key: getattr(self, key) for key in plain.split()}
            | self.espdl
            | {
                "inputs": list(map(_describe_port, self.inputs)),
                "outputs": list(map(_describe_port, self.outputs)),
                "by_dtype": {str(dtype): tally._asdict() for dtype, tally in self.by_dtype.items()},
                "largest": [describe_tensor(tensor.name, tensor) for tensor in self.largest],
                "constants": self.constants._asdict(),
                "data_files": [use._asdict() for use in self.data_files],
            }
        )


def summarize(model: Model) -> Summary:
    """The model's overview: versions, interface, operators and weights."""
    checked(model)
    graph = model.graph or Graph()
    visits = walk(model, templates=True)
    everywhere = [visit.body for visit in visits]
    graphs = [body for body in everywhere if isinstance(body, Graph)]
    weights = _group_alike(itertools.chain.from_iterable(each.weights for each in graphs))
    by_dtype = _tally_by_dtype(weights)
    total = _sum(by_dtype.values())
    templates = list(map(node_templates, everywhere))
    by_op = _group_by_operator(templates)
    constants = _group_constants(by_op.get("Constant", []))
    return Summary(
        format=_format_of(model),
        ir_version=model.ir_version,
        opsets=model.opset_versions,
        producer_name=model.producer_name,
        producer_version=model.producer_version,
        domain=model.domain,
        model_version=model.model_version,
        doc_string=model.doc_string,
        metadata=dict(model.metadata),
        graph_name=graph.name if model.graph else None,
        graph_doc_string=graph.doc_string,
        nodes=len(templates[0]) if model.graph else 0,
        total_nodes=sum(map(len, templates)),
        subgraphs=len(graphs) - (model.graph is not None),
        functions=len(model.functions),
        ops={op: len(nodes) for op, nodes in by_op.items()},
        inputs=graph.required_inputs,
        outputs=list(graph.outputs),
        initializers=total.tensors,
        parameters=total.parameters,
        weight_bytes=total.bytes,
        by_dtype=by_dtype,
        largest=_largest(weights),
        constants=_sum(_tally_by_dtype(constants).values()),
        data_files=_data_files(dense_tensors(visits)),
        espdl=dialect_of(model).facts(model),
    )


def describe_value(name: str, declared: Type | None) -> dict[str, Any]:
    """`{name, dtype, shape}`, as all JSON output gives a value."""
    if not isinstance(declared, TensorType):
        return {"name": name, "dtype": declared and str(declared), "shape": None}
    shape = None if declared.shape is None else list(map(known_dim, declared.shape))
    dtype = declared if isinstance(declared, SparseTensorType) else declared.dtype
    return {"name": name, "dtype": str(dtype), "shape": shape}


def describe_tensor(name: str, tensor: AnyTensor) -> dict[str, Any]:
    sizes = {"parameters": parameter_count(tensor), "bytes": tensor.nbytes}
    described = describe_value(name, tensor.type) | sizes
    if isinstance(tensor, Tensor) and tensor.exponents:
        described |= {"exponents": list(tensor.exponents), "layout": tensor.layout or None}
    return described


def _describe_port(value: ValueInfo) -> dict[str, Any]:
    exponents = {"exponents": list(value.exponents)} if value.exponents else {}
    return describe_value(value.name, value.type) | exponents


def _group_by_operator(everywhere: list[list[Node]]) -> dict[str, list[Node]]:
    """The most frequent first."""
    groups: defaultdict[str, list[Node]] = defaultdict(list)
    for node in itertools.chain.from_iterable(everywhere):
        groups[node.op if node.domain else node.op_type].append(node)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def _group_alike(tensors: Iterable[AnyTensor]) -> list[list[AnyTensor]]:
    """Tensors of equal type and size. Deep models have many tensors but few shapes."""
    groups: defaultdict[object, list[AnyTensor]] = defaultdict(list)
    for tensor in tensors:
        sized_by_shape = type(tensor) is Tensor and tensor.dtype.bits
        groups[(tensor.dtype, tensor.shape) if sized_by_shape else id(tensor)].append(tensor)
    return list(groups.values())


def _group_constants(nodes: list[Node]) -> list[list[AnyTensor]]:
    # Making a tensor of a plain number is slow, and all of one type have the same size.
    scalars: defaultdict[AttributeType, list[Node]] = defaultdict(list)
    others = []
    for node in nodes:
        if node.attributes and node.attributes[0].type in _NUMBERS:
            scalars[node.attributes[0].type].append(node)
        else:
            others.append(node)
    groups = _group_alike(filter(None, map(constant_value, others)))
    for alike in scalars.values():
        groups.append([constant_value(alike[0]) or Tensor()] * len(alike))
    return groups


def _largest(groups: list[list[AnyTensor]]) -> list[AnyTensor]:
    by_size = sorted(groups, key=lambda group: -group[0].nbytes)
    return list(itertools.islice(itertools.chain(*by_size), _LARGEST_KEPT))


def _tally_by_dtype(groups: list[list[AnyTensor]]) -> dict[DType, Tally]:
    parts: dict[DType, list[Tally]] = {}
    for group in groups:
        count, one = len(group), group[0]
        tally = Tally(count, count * parameter_count(one), count * one.nbytes)
        parts.setdefault(one.dtype, []).append(tally)
    totals = {dtype: _sum(tallies) for dtype, tallies in parts.items()}
    return dict(sorted(totals.items(), key=lambda item: -item[1].bytes))


def _sum(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip((0, 0, 0), *tallies, strict=True)))


def _format_of(model: Model) -> str:
    """The text forms are spellings of ONNX. An .ort file holds ONNX too, but is its own format."""
    form = model.origin and form_named(model.origin.form)
    return form.name if form and not form.is_text and form.dialect == model.format else model.format


def _data_files(tensors: list[Tensor]) -> list[DataFileUse]:
    by_location: dict[str, list[Tensor]] = {}
    for tensor in tensors:
        if tensor.is_external:
            by_location.setdefault(tensor.external_data.get("location", ""), []).append(tensor)
    return [_data_file_use(location, tensors) for location, tensors in by_location.items()]


def _data_file_use(location: str, tensors: list[Tensor]) -> DataFileUse:
    unreadable, problem, advice = 0, "", ""
    for tensor in tensors:
        try:
            tensor.external_span()
        except TensorDataError as error:
            unreadable, problem, advice = unreadable + 1, error.detail, error.help
    size = sum(tensor.nbytes for tensor in tensors)
    return DataFileUse(location, len(tensors), size, unreadable, problem, advice)

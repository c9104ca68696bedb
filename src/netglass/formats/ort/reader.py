"""An .ort file to the ONNX model that it stands for."""

from __future__ import annotations

from netglass.errors import DecodeError
from netglass.formats import flat_rows as rows
from netglass.formats.onnx.adapters import check_rank
from netglass.formats.ort import tables
from netglass.graph.order import run_order
from netglass.graph.scope import ScopeTree
from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import SparseTensor, Tensor
from netglass.wire.flat import FlatReader, Row
from netglass.wire.sources import Source, Span


def read_model(source: Source) -> Model:
    row = FlatReader(source).root(tables.SESSION).get("model", {})
    if "graph" not in row:
        raise DecodeError("it holds no graph")
    graph = _graph(row["graph"], "main_graph")
    graph.doc_string = row.get("graph_doc_string", "")
    model = rows.model(row, graph)
    scopes = list(ScopeTree(model).walk())
    for scope in scopes:  # The optimiser adds its nodes at the end.
        scope.nodes[:] = [scope.nodes[position] for position in run_order(scope).positions]
    # It lists every domain that the runtime knew, at versions that an older one would refuse.
    used = {"", *(canonical_domain(node.domain) for scope in scopes for node in scope.nodes)}
    opsets = (opset for opset in model.opsets if canonical_domain(opset.domain) in used)
    model.opsets = sorted(opsets, key=lambda opset: opset.domain)
    return model


def _graph(row: Row, name: str = "subgraph") -> Graph:
    """The format keeps no graph's name, and ONNX demands one."""
    values = {value.name: value for value in rows.each(rows.value_info, row, "node_args")}
    nodes = rows.each(_NODES.node, row, "nodes")
    inputs, outputs = (
        [values.pop(name, None) or ValueInfo(name) for name in row.get(slot, ())]
        for slot in ("inputs", "outputs")
    )
    made = (name for node in nodes for name in node.outputs if name in values)
    return Graph(
        name,
        nodes,
        inputs,
        outputs,
        rows.each(_tensor, row, "initializers"),
        sparse_initializers=rows.each(_sparse_tensor, row, "sparse_initializers"),
        value_info=[values[name] for name in made if values[name].type is not None],
    )


def _tensor(row: Row) -> Tensor:
    check_rank(len(row.get("dims", ())))
    strings = tuple(map(rows.encoded, row.get("string_data", ())))
    raw: Span | None = row.get("raw_data")
    return Tensor(
        row.get("name", ""),
        DType(row.get("data_type", 0)),
        row.get("dims", ()),
        raw_data=raw,
        typed_data={"string_data": strings} if strings else {},
        doc_string=row.get("doc_string", ""),
    )


def _sparse_tensor(row: Row) -> SparseTensor:
    check_rank(len(row.get("dims", ())))
    values, indices = (_tensor(row[at]) if at in row else None for at in ("values", "indices"))
    return SparseTensor(values, indices and _as_int64(indices), row.get("dims", ()))


def _as_int64(indices: Tensor) -> Tensor:
    """onnxruntime stores them in the narrowest type that will do, and ONNX allows only int64."""
    is_sound = indices.dtype.is_integer and len(indices.raw_data or b"") == indices.nbytes
    if not is_sound or indices.dtype is DType.INT64:
        return indices
    return Tensor.computed(indices.name, DType.INT64, indices.shape, indices.blocks)


_NODES = rows.NodeReader({number: AttributeType(number) for number in range(11)}, _tensor, _graph)

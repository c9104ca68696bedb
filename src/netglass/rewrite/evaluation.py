"""Computing nodes on constants: as recipes where numpy can, and else in onnxruntime."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from netglass.errors import RunError, file_errors
from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.operators.facts import MOST_VALUES
from netglass.operators.versions import lowest_ir_version
from netglass.rewrite import recipes
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.recipes import Array
from netglass.wire.sources import FileSource, Span

Results: TypeAlias = dict[str, Tensor]

_BATCH_BYTES = 32 << 20
"""Of the weights that go to onnxruntime at once."""
_MOST_BYTES_HELD = 8 << 20
"""Of one batch's results. More go to a temporary file."""

_FLOATS = (DType.FLOAT32, DType.FLOAT64)
_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Neg": np.negative,
    "Abs": np.abs,
    "Sqrt": np.sqrt,
    "Reciprocal": np.reciprocal,
    "Exp": np.exp,
    "Log": np.log,
}
_FIRST_OPSET_WITH_BROADCASTING = 7


def _filled(node: Node, shape: list[int], _: Array) -> Array:
    return np.broadcast_to(fill.numpy().ravel()[0] if (fill := node.get("value")) else 0, shape)


def _joined(node: Node, shape: list[int], *parts: Array) -> Array:
    """onnxruntime lets a part without elements have any shape."""
    filled = [part for part in parts if part.size]
    return np.concatenate(filled, node.get("axis")) if filled else np.empty(shape)


_MOVES: dict[str, Callable[..., Array]] = {
    "Transpose": lambda node, shape, values: values.transpose(node.get("perm") or None),
    "Expand": lambda node, shape, values, _: np.broadcast_to(values, shape),
    "ConstantOfShape": _filled,
    "Concat": _joined,
}
"""Each takes the node, the shape of its output, and its inputs."""


def evaluate(graph: GraphEditor, groups: list[list[Node]]) -> Iterator[tuple[list[Node], Results]]:
    """Each group that can be computed, with the values that it gives to other nodes."""
    batch: list[list[Node]] = []
    size = 0
    for group in groups:
        if (results := _as_recipes(graph, group)) is not None:
            yield group, results
            continue
        batch.append(group)
        size += sum(tensor.nbytes for tensor in _operands(graph, group).values())
        if size > _BATCH_BYTES:
            yield from _by_runtime(graph, batch)
            batch, size = [], 0
    if batch:
        yield from _by_runtime(graph, batch)


def _operands(graph: GraphEditor, nodes: Sequence[Node]) -> Results:
    names = (name for node in nodes for name in node.inputs if name)
    return {name: tensor for name in names if (tensor := graph.constant(name))}


def _as_recipes(graph: GraphEditor, group: list[Node]) -> Results | None:
    known = _operands(graph, group)
    for node in group:
        tensor = _recipe(graph, node, [known[name] for name in node.inputs if name])
        if tensor is None:
            return None
        known[node.outputs[0]] = tensor
    return {name: known[name] for name in graph.leaving(group)}


def _recipe(graph: GraphEditor, node: Node, inputs: list[Tensor]) -> Tensor | None:
    fact = graph.fact(node.outputs[0])
    shape = [size for size in fact.shape or () if isinstance(size, int)]
    if fact.shape != tuple(shape) or not inputs or not fact.dtype or len(node.outputs) > 1:
        return None
    first, op = inputs[0], node.op_type
    if op in ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"):
        return recipes.reshaped(first, shape) if first.size == fact.size else None
    if fact.dtype is DType.STRING or graph.opset < _FIRST_OPSET_WITH_BROADCASTING:
        return None
    if op == "Cast" and _converts_alike(first.dtype, fact.dtype):
        return recipes.mapped(lambda block: block, first, fact.dtype)
    if op in _MOVES:
        function = partial(_MOVES[op], node, shape)
    elif op in _ARITHMETIC and all(each.dtype is fact.dtype in _FLOATS for each in inputs):
        function = partial(_ARITHMETIC[op])
    else:
        return None
    return recipes.derived(function, *inputs, dtype=fact.dtype, shape=shape)


def _converts_alike(old: DType, new: DType) -> bool:
    """Whether numpy is sure to convert as a runtime does. A float past an integer's range isn't."""
    is_plain = all(each.known and not each.ml_dtypes_name for each in (old, new))
    kinds = {old.kind, new.kind}
    if not is_plain or not kinds <= {"float", "int", "uint", "bool"}:
        return False
    return old.kind != "float" or not new.is_integer


def _by_runtime(
    graph: GraphEditor, groups: list[list[Node]]
) -> Iterator[tuple[list[Node], Results]]:
    """What onnxruntime refuses is found by halving, and stays."""
    from netglass.run.session import run_model
    from netglass.run.staging import has_runtime

    nodes = [node for group in groups for node in group]
    if not has_runtime():
        graph.editor.unfoldable.update((id(node), node) for node in nodes)
        return
    try:
        arrays = run_model(_model_of(graph, nodes), {}, optimize=False)
    except RunError:
        half = len(groups) // 2
        for part in (groups[:half], groups[half:]) if half else ():
            yield from _by_runtime(graph, part)
        if not half:
            graph.editor.unfoldable.update((id(node), node) for node in nodes)
        return
    results = _stored(arrays)
    for group, names in [(group, graph.leaving(group)) for group in groups]:
        yield group, {name: results[name] for name in names}


def _model_of(graph: GraphEditor, nodes: list[Node]) -> Model:
    weights = [replace(tensor, name=name) for name, tensor in _operands(graph, nodes).items()]
    outputs = list(map(ValueInfo, graph.leaving(nodes)))
    nameless = [replace(node, name="") for node in nodes]
    model = Model(Graph("constants", nameless, [], outputs, weights), [Opset("", graph.opset)])
    model.ir_version = max(lowest_ir_version(model), FIRST_IR_WITH_DEFAULTS)
    return model


def _stored(arrays: dict[str, Any]) -> Results:
    """As tensors. Large ones lie in a temporary file that has no name, until they are saved."""
    results = {name: Tensor.from_numpy(arrays.pop(name)) for name in list(arrays)}
    large = [each for each in results.values() if each.size > MOST_VALUES and each.raw_data]
    if sum(tensor.nbytes for tensor in large) <= _MOST_BYTES_HELD:
        return results
    with file_errors("write weights to", tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        file.writelines(tensor.tobytes() for tensor in large)
        file.flush()
        source = FileSource("folded weights", descriptor=os.dup(file.fileno()))
    offset = 0
    for tensor in large:
        tensor.raw_data = Span(source, offset, tensor.nbytes)
        offset += tensor.nbytes
    return results

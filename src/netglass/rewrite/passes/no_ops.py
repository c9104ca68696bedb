"""Removing nodes that give what they are given."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass

_NEUTRAL = {"Add": 0, "Sub": 0, "Or": 0, "Xor": 0, "Mul": 1, "Div": 1, "Pow": 1, "And": 1}
_ONLY_ON_THE_RIGHT = ("Sub", "Div", "Pow")
_FIRST_OPSET_WITHOUT_IS_TEST = 7


@graph_pass("remove-no-ops")
def remove_no_ops(graph: GraphEditor) -> None:
    """Remove Identity and Dropout, and any node that leaves its input as it is."""
    graph.infer_all()
    for node in graph.nodes(*_PASSED_ON):
        if not node.outputs[0] or (len(node.outputs) > 1 and _has_second_result(graph, node)):
            continue
        source = _PASSED_ON[node.op_type](graph, node)
        if source and (node.op != "Identity" or not graph.needs_identity(node.outputs[0], source)):
            graph.replace(node, source)


def _has_second_result(graph: GraphEditor, node: Node) -> bool:
    return any(graph.is_used(name) for name in node.outputs[1:] if name)


def _first_if(test: Callable[[GraphEditor, Node], object]) -> Callable[[GraphEditor, Node], str]:
    return lambda graph, node: node.inputs[0] if test(graph, node) else ""


def _keeps_shape(graph: GraphEditor, node: Node, slot: int = 0) -> bool:
    shape = graph.fact(node.inputs[slot]).shape
    return shape is not None and shape == graph.fact(node.outputs[0]).shape


def _keeps_dtype(graph: GraphEditor, node: Node) -> bool:
    dtype = graph.fact(node.inputs[0]).dtype
    return bool(dtype) and dtype is graph.fact(node.outputs[0]).dtype


def _is_all(tensor: Tensor | None, number: int) -> bool:
    if tensor is None or tensor.dtype is DType.STRING:
        return False
    raw = None if tensor.is_external else tensor.raw_data
    if type(raw) is bytes and not raw.startswith(_first_bytes(tensor.dtype, number)):
        return False
    return tensor.size > 0 and all((block == number).all() for block in tensor.blocks())


@cache
def _first_bytes(dtype: DType, number: int) -> tuple[bytes, ...]:
    """What raw data can start with if it holds that number. Most biases are told by this alone."""
    if dtype not in (DType.FLOAT16, DType.FLOAT32, DType.FLOAT64):
        return (b"",)
    equal = (number,) if number else (0.0, -0.0)
    return tuple(Tensor.from_numpy(each, dtype=dtype).tobytes() for each in equal)


def _is_off(graph: GraphEditor, node: Node) -> bool:
    if graph.opset < _FIRST_OPSET_WITHOUT_IS_TEST:
        return bool(node.get("is_test"))
    return not any(node.inputs[2:]) or _is_all(graph.constant(node.inputs[2]), 0)


def _takes_all(graph: GraphEditor, node: Node) -> bool:
    steps = graph.integers(node, "steps", absent=())
    return steps is not None and all(step > 0 for step in steps) and _keeps_shape(graph, node)


def _gathers_all(graph: GraphEditor, node: Node) -> bool:
    indices = graph.fact(node.inputs[1])
    in_order = indices.values and indices.values == tuple(range(len(indices.values)))
    return bool(in_order) and len(indices.shape or ()) == 1 and _keeps_shape(graph, node)


def _keeps_order(graph: GraphEditor, node: Node) -> bool:
    if order := node.get("perm"):
        return list(order) == list(range(len(order)))
    return (shape := graph.fact(node.inputs[0]).shape) is not None and len(shape) < 2


def _pads_nothing(graph: GraphEditor, node: Node) -> bool:
    return (pads := graph.integers(node, "pads")) is not None and not any(pads)


def _pools_nothing(graph: GraphEditor, node: Node) -> bool:
    sizes = {*node.get("kernel_shape"), *node.get("strides", ())}
    return sizes == {1} and not any(node.get("pads", ()))


def _other_of_neutral(graph: GraphEditor, node: Node) -> str:
    for slot in (0,) if node.op_type in _ONLY_ON_THE_RIGHT else (0, 1):
        constant = graph.constant(node.inputs[1 - slot])
        if constant is not None and _is_all(constant, _NEUTRAL[node.op_type]):
            is_neutral = not constant.shape or _keeps_shape(graph, node, slot)
            return node.inputs[slot] if is_neutral else ""
    return ""


def _chosen(graph: GraphEditor, node: Node) -> str:
    for slot, condition in ((1, 1), (2, 0)):
        if _is_all(graph.constant(node.inputs[0]), condition) and _keeps_shape(graph, node, slot):
            return node.inputs[slot]
    return ""


def _before_inverse(graph: GraphEditor, node: Node) -> str:
    inner = graph.producer(node.inputs[0], node.op_type)
    return inner.inputs[0] if inner else ""


_PASSED_ON: dict[str, Callable[[GraphEditor, Node], str]] = {
    op_type: find
    for op_types, find in {
        "Identity": _first_if(lambda graph, node: True),
        "Dropout": _first_if(_is_off),
        "Cast CastLike": _first_if(_keeps_dtype),
        "Reshape Flatten Squeeze Unsqueeze Expand Tile": _first_if(_keeps_shape),
        "Slice": _first_if(_takes_all),
        "Gather": _first_if(_gathers_all),
        "Transpose": _first_if(_keeps_order),
        "Pad": _first_if(_pads_nothing),
        "MaxPool AveragePool": _first_if(_pools_nothing),
        "Concat Sum Mean Min Max": _first_if(lambda graph, node: len(node.inputs) == 1),
        "Split": _first_if(lambda graph, node: len(node.outputs) == 1),
        "Relu Abs Floor Ceil Round": _first_if(lambda g, n: g.producer(n.inputs[0], n.op_type)),
        "Not Neg": _before_inverse,
        "Where": _chosen,
        " ".join(_NEUTRAL): _other_of_neutral,
    }.items()
    for op_type in op_types.split()
}
"""By operator: finds the value that a node merely passes on, if there is one."""

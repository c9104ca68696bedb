"""Folding what scales and shifts each channel into the layer before it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.passes.phases import feeding_a_phase
from netglass.rewrite.recipes import Array, derived, mapped
from netglass.rewrite.runner import graph_pass

_DTYPES = (DType.FLOAT32, DType.FLOAT64)
"""In a narrower type, rounding the folded weights would change the results."""
_LARGEST_FACTOR = 1e6
"""Far from what could take a weight out of its type's range."""


_Operand: TypeAlias = tuple[Node, int, Tensor]
"""A node, the slot at which it reads a constant, and that."""


class _Affine(NamedTuple):
    """`x * scale + shift`, with a number for each channel."""

    scale: Array
    shift: Array


def _free_to_round(graph: GraphEditor, *ops: str) -> Iterator[Node]:
    exact = feeding_a_phase(graph)
    return (node for node in graph.nodes(*ops) if not exact or graph.position(node) not in exact)


@graph_pass("fuse-gemm", since=7)
def fuse_gemm(graph: GraphEditor) -> None:
    """Make a Gemm of a MatMul of matrices and the bias after it."""
    products = (node.outputs[0] for node in graph.nodes("MatMul"))
    matrices = [name for name in products if len(graph.fact(name).shape or ()) == 2]
    consumers = {at for name in matrices for at in graph.scope.consumers.get(name, ())}
    adds = consumers.intersection(graph.operators.positions("Add")) - feeding_a_phase(graph)
    for node in graph.nodes_at(adds):
        for product, bias in (node.inputs, node.inputs[::-1]):
            matmul = graph.producer(product, "MatMul")
            if matmul is None or not graph.is_private(product, node) or not graph.constant(bias):
                continue
            *operands, before, after = map(graph.fact, (*matmul.inputs, product, node.outputs[0]))
            are_matrices = all(len(each.shape or ()) == 2 for each in operands)
            if are_matrices and before.shape == after.shape and after.dtype in _DTYPES:
                graph.replace(node, graph.at(node).Gemm(*matmul.inputs, bias))
                break


@graph_pass("fold-scales", since=7)
def fold_scales(graph: GraphEditor) -> None:
    """Fold BatchNormalization, scales and biases into Conv, ConvTranspose and Gemm."""
    for layer in _free_to_round(graph, "Conv", "ConvTranspose", "Gemm"):
        while (consumers := graph.consumers(layer.outputs[0])) and not consumers[1:]:
            if graph.is_output(layer.outputs[0]) or not _fold(graph, layer, consumers[0]):
                break


@graph_pass("fold-factors", since=7)
def fold_factors(graph: GraphEditor) -> None:
    """Fold one factor for all elements into a MatMul's weight and bias, also across Reshapes."""
    for node in _free_to_round(graph, "Mul", "Div"):
        for slot in (0, 1) if node.op == "Mul" else (0,):
            number = graph.constant(node.inputs[1 - slot])
            if number is None or number.size != 1 or number.dtype not in _DTYPES:
                continue
            value = number.numpy().item()
            keeps_rank = len(graph.fact(node.inputs[slot]).shape or ()) >= len(number.shape)
            if not keeps_rank or not 1 / _LARGEST_FACTOR < abs(value) < _LARGEST_FACTOR:
                continue
            if weights := _weights_before(graph, node, node.inputs[slot]):
                scale = partial(np.multiply, value if node.op == "Mul" else 1 / value)
                for layer, at, tensor in weights:
                    _put(graph, layer, at, mapped(scale, tensor), layer.inputs[at])
                graph.unnamed.add(node.inputs[slot])
                graph.replace(node, node.inputs[slot])
                break


def _weights_before(graph: GraphEditor, consumer: Node, name: str) -> list[_Operand]:
    """The constants of a MatMul and of any Add after it, if only `consumer` sees their result."""
    found = []
    while graph.is_private(name, consumer) and consumer.inputs.count(name) == 1:
        node = graph.producer(name, "MatMul", "Add", "Reshape", "Transpose")
        if node is None or not graph.stands_before(node, consumer):
            break
        slot = 1
        if node.op in ("MatMul", "Add"):
            slot = 1 if graph.constant(node.inputs[1]) else 0
            tensor = graph.constant(node.inputs[slot])
            if tensor is None or not graph.is_private(node.inputs[slot], node):
                break
            found.append((node, slot, tensor))
            if node.op == "MatMul":
                return found
        consumer, name = node, node.inputs[1 - slot]
    return []


def _fold(graph: GraphEditor, layer: Node, follower: Node) -> bool:
    weight, bias_name = graph.constant(layer.inputs[1]), "".join(layer.inputs[2:])
    bias = graph.constant(bias_name) if bias_name else None
    if weight is None or weight.dtype not in _DTYPES or (bias_name and bias is None):
        return False
    channels = _channels(layer, weight)
    affine = channels and _affine(graph, follower, layer.outputs[0], channels, len(weight.shape))
    if not affine or (bias and bias.shape not in ((channels,), (1, channels))):
        return False
    scales = bool((affine.scale != 1).any())
    if scales and not graph.is_private(weight_name := layer.inputs[1], layer):
        return False  # The file would hold the weight twice.
    shift = affine.shift
    if bias is not None:
        shift = shift + bias.numpy().ravel() * layer.get("beta", 1.0) * affine.scale
    with np.errstate(over="ignore"):
        if not np.isfinite(np.array([affine.scale, shift], weight.dtype.numpy())).all():
            return False
    if scales:
        _put(graph, layer, 1, _scaled(layer, weight, affine.scale), weight_name)
    if bias is not None or shift.any():
        name = bias_name or f"{layer.inputs[1].removesuffix('.weight')}.bias"
        _put(graph, layer, 2, Tensor.from_numpy(shift, dtype=weight.dtype), name)
        graph.set_attributes(layer, [each for each in layer.attributes if each.name != "beta"])
    graph.unnamed.add(layer.outputs[0])
    graph.replace(follower, layer.outputs[0])
    return True


def _put(graph: GraphEditor, layer: Node, slot: int, tensor: Tensor, name: str) -> None:
    """A weight that is no longer needed leaves its name to the new one."""
    was_own = graph.is_private(name, layer) and layer.inputs.count(name) == 1
    graph.set_input(layer, slot, new := graph.add_constant(tensor, name))
    if was_own:
        graph.rename(new, name)


def _channels(layer: Node, weight: Tensor) -> int:
    """Of the output. 0 if the weight does not suit the layer."""
    if layer.op == "Gemm":
        return weight.shape[0 if layer.get("transB") else 1] if len(weight.shape) == 2 else 0
    groups: int = layer.get("group", 1)
    if len(weight.shape) < 3 or groups < 1 or weight.shape[0] % groups:
        return 0
    return weight.shape[0] if layer.op == "Conv" else weight.shape[1] * groups


def _scaled(layer: Node, weight: Tensor, scale: Array) -> Tensor:
    factors = scale.astype(weight.dtype.numpy())
    if layer.op == "ConvTranspose":  # Its weight is [inputs, outputs of one group, ...].
        groups = layer.get("group", 1)
        factors = factors.reshape(groups, -1).repeat(weight.shape[0] // groups, axis=0)
    elif layer.op == "Gemm" and not layer.get("transB"):
        factors = factors[None]
    factors = factors.reshape(factors.shape + (1,) * (len(weight.shape) - factors.ndim))
    return derived(lambda values: values * factors, weight)


def _affine(graph: GraphEditor, node: Node, value: str, channels: int, rank: int) -> _Affine | None:
    """What the node does to a value whose channels are on axis 1, if it is no more than that."""
    if graph.is_op(node, "BatchNormalization") and node.inputs[0] == value:
        return _normalization(graph, node, channels)
    if not graph.is_op(node, "Add", "Sub", "Mul", "Div"):
        return None
    is_first = node.inputs[0] == value
    other = graph.constant(node.inputs[1 if is_first else 0])
    if other is None or len(other.shape) > rank or (node.op == "Div" and not is_first):
        return None
    shape = (1,) * (rank - len(other.shape)) + other.shape
    if other.size != shape[1] or shape[1] not in (1, channels):
        return None
    numbers = np.broadcast_to(other.numpy().astype(float).ravel(), channels)
    ones, zeros = np.ones(channels), np.zeros(channels)
    if node.op in ("Add", "Sub"):
        sign = -1 if node.op == "Sub" else 1
        return _Affine(ones, sign * numbers) if is_first else _Affine(sign * ones, numbers)
    return _Affine(numbers if node.op == "Mul" else 1 / numbers, zeros) if numbers.all() else None


def _normalization(graph: GraphEditor, node: Node, channels: int) -> _Affine | None:
    tensors = [graph.constant(name) for name in node.inputs[1:]]
    if node.get("training_mode") or any(node.outputs[1:]) or not node.get("spatial", 1):
        return None
    arrays = [each.numpy().astype(float) for each in tensors if each and each.shape == (channels,)]
    if len(arrays) < len(tensors):
        return None
    gamma, beta, mean, variance = arrays
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance + graph.setting(node, "epsilon"))
        return _Affine(scale, beta - mean * scale)

"""Merging and cancelling Transposes."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass

_OF_EACH_ELEMENT = (
    *("Add", "Sub", "Mul", "Div", "Pow", "Neg", "Not", "Abs", "Sign", "Cast", "Clip"),
    *("Ceil", "Floor", "Round", "Reciprocal", "Sqrt", "Exp", "Log", "Sin", "Cos", "Tanh", "Erf"),
    *("Relu", "LeakyRelu", "Elu", "Selu", "Gelu", "Sigmoid", "HardSigmoid", "HardSwish"),
    *("Softplus", "Softsign"),
)


@graph_pass("merge-transposes", since=7)
def merge_transposes(graph: GraphEditor) -> None:
    """Make one Transpose of two, or none, also across functions of each element."""
    for node in graph.nodes("Transpose"):
        consumer, slot = node, 0
        while (step := _elementwise_before(graph, consumer, slot)) is not None:
            consumer, slot = step
        first = graph.producer(consumer.inputs[slot], "Transpose")
        before, after = order_of(graph, first) if first else None, order_of(graph, node)
        if first is None or before is None or after is None or len(before) != len(after):
            continue
        order = [before[axis] for axis in after]
        cancels = order == sorted(order)
        if not cancels and not graph.is_private(first.outputs[0], consumer):
            continue
        source = first.inputs[0]
        if consumer is not node:
            _forget_shapes_between(graph, consumer, node)
            graph.set_input(consumer, slot, source)
            source = node.inputs[0]
        graph.replace(node, source if cancels else graph.at(node).Transpose(source, perm=order))


@graph_pass("unfold-batch-axes", since=5)
def unfold_batch_axes(graph: GraphEditor) -> None:
    """Drop the Reshapes that join the leading axes around a Transpose of the others."""
    for node in graph.nodes("Reshape"):
        middle = graph.producer(node.inputs[0], "Transpose")
        first = middle and graph.producer(middle.inputs[0], "Reshape")
        if not (middle and first and graph.is_private(middle.outputs[0], node)):
            continue
        before, joined, after = (
            graph.fact(name).shape for name in (first.inputs[0], first.outputs[0], node.outputs[0])
        )
        order = order_of(graph, middle)
        if not (before and joined and after and order) or len(order) != len(joined):
            continue
        moved = len(order) - next((at for at, axis in enumerate(order) if at != axis), 0)
        shift = len(before) - len(joined)
        if moved > len(before) or before[-moved:] != joined[-moved:]:
            continue
        whole = [*range(len(before) - moved), *(axis + shift for axis in order[-moved:])]
        if after == tuple(before[axis] for axis in whole):
            graph.replace(node, graph.at(middle).Transpose(first.inputs[0], perm=whole))


def order_of(graph: GraphEditor, node: Node) -> list[int] | None:
    """None if it is not known, or no order."""
    order = node.get("perm")
    if order is None:
        shape = graph.fact(node.inputs[0]).shape
        return None if shape is None else list(range(len(shape)))[::-1]
    return list(order) if order and sorted(order) == list(range(len(order))) else None


def _elementwise_before(graph: GraphEditor, consumer: Node, slot: int) -> tuple[Node, int] | None:
    """The node that makes an input for this consumer alone, from one tensor and scalars."""
    node = graph.producer(consumer.inputs[slot], *_OF_EACH_ELEMENT)
    if node is None or not graph.is_private(node.outputs[0], consumer):
        return None
    slots = [at for at, name in enumerate(node.inputs) if name and graph.fact(name).shape != ()]
    is_earlier = graph.stands_before(node, consumer)
    return (node, slots[0]) if len(slots) == 1 and is_earlier else None


def _forget_shapes_between(graph: GraphEditor, first: Node, last: Node) -> None:
    while first is not last:
        graph.mentions.forget(first.outputs[0])
        [first] = graph.consumers(first.outputs[0])

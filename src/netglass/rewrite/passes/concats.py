"""Merging Concats."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass


@graph_pass("merge-concats", since=4)
def merge_concats(graph: GraphEditor) -> None:
    """Make one Concat of several along an axis, and leave out parts that are empty."""
    for node in graph.nodes("Concat"):
        if _is_absorbed(graph, node):
            continue
        axis, whole = _axis(graph, node), graph.fact(node.outputs[0]).shape
        parts, pending = [], node.inputs[::-1]
        while pending:
            name = pending.pop()
            inner, shape = graph.producer(name, "Concat"), graph.fact(name).shape
            if inner and _is_absorbed(graph, inner):
                pending += reversed(inner.inputs)
            elif not (shape and whole and len(shape) == len(whole) > axis >= 0 == shape[axis]):
                parts.append(name)
        if parts and parts != node.inputs:
            graph.replace(node, graph.at(node).Concat(*parts, axis=node.get("axis")))


def _is_absorbed(graph: GraphEditor, node: Node) -> bool:
    """Whether all that its result is for is to be one part of a Concat along the same axis."""
    positions = graph.scope.consumers.get(node.outputs[0], ())
    if len(positions) != 1 or graph.is_output(node.outputs[0]):
        return False
    outer = graph.scope.nodes[positions[0]]
    return graph.is_op(outer, "Concat") and _axis(graph, outer) == _axis(graph, node)


def _axis(graph: GraphEditor, node: Node) -> int:
    """Counted from the front, if the rank is known."""
    axis: int = node.get("axis")
    return axis + len(graph.fact(node.outputs[0]).shape or ()) if axis < 0 else axis

"""Merging Concats."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass


@graph_pass("merge-concats", since=4)
def merge_concats(graph: GraphEditor) -> None:
    """Make one Concat of several along an axis, and leave out parts that are empty."""
    for node in graph.nodes("Concat"):
        axis, whole = _axis(graph, node), graph.fact(node.outputs[0]).shape
        parts: list[str] = []
        for name in node.inputs:
            inner, shape = graph.producer(name, "Concat"), graph.fact(name).shape
            is_alone = graph.is_private(name, node) and node.inputs.count(name) == 1
            if inner and is_alone and _axis(graph, inner) == axis:
                parts += inner.inputs
            elif not (shape and whole and len(shape) == len(whole) > axis >= 0 == shape[axis]):
                parts.append(name)
        if parts and parts != node.inputs:
            graph.replace(node, graph.at(node).Concat(*parts, axis=node.get("axis")))


def _axis(graph: GraphEditor, node: Node) -> int:
    """Counted from the front, if the rank is known."""
    axis: int = node.get("axis")
    return axis + len(graph.fact(node.outputs[0]).shape or ()) if axis < 0 else axis

"""Merging the operators that change only a tensor's shape."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.operators.facts import Shape
from netglass.operators.sizes import lowest
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.graph_view import Named
from netglass.rewrite.passes.shape_operands import constant_target
from netglass.rewrite.passes.transposes import order_of
from netglass.rewrite.runner import graph_pass

_RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand")


@graph_pass("merge-reshapes", since=5)
def merge_reshapes(graph: GraphEditor) -> None:
    """Make one node, or none, of a row of Reshape, Flatten, Squeeze and Unsqueeze."""
    for node in graph.nodes(*_RESHAPING):
        inner = graph.producer(node.inputs[0], *_RESHAPING)
        if inner is None or not _only_reshapes(graph, inner) or not _only_reshapes(graph, node):
            continue
        source = inner.inputs[0]
        before, after = graph.fact(source).shape, graph.fact(node.outputs[0]).shape
        if before is not None and before == after:
            graph.replace(node, source)
        elif not graph.is_private(inner.outputs[0], node):
            continue
        elif before is not None and after is not None and (new := _direct(graph, node, source)):
            graph.replace(node, new)
        elif node.op == "Reshape" and _copies_no_size(graph, node):
            graph.set_input(node, 0, source)


def _only_reshapes(graph: GraphEditor, node: Node) -> bool:
    """A Transpose or Expand does if it moves or adds only axes of size 1."""
    if node.op not in ("Transpose", "Expand"):
        return True
    before, after = graph.fact(node.inputs[0]).shape, graph.fact(node.outputs[0]).shape
    if before is None or after is None:
        return False
    if node.op == "Expand":
        return after == (1,) * (len(after) - len(before)) + before
    order = order_of(graph, node)
    moved = [axis for axis in order or () if before[axis] != 1]
    return order is not None and moved == sorted(moved)


def _direct(graph: GraphEditor, node: Node, source: str) -> Named | None:
    """One node that gives `source` the shape of the node's output, by constants alone."""
    before, after = graph.fact(source).shape or (), graph.fact(node.outputs[0]).shape or ()
    op, new = graph.at(node), None
    if (axes := _added_ones(before, after)) is not None:
        new = op.Unsqueeze(source, axes=axes)
    elif (axes := _added_ones(after, before)) is not None:
        new = op.Squeeze(source, axes=axes)
    elif target := constant_target(before, after):
        new = op.Reshape(source, target)
    return new


def _added_ones(short: Shape, long: Shape) -> list[int] | None:
    """The axes of size 1 that make one shape the other."""
    rest, axes = list(short), []
    for axis, size in enumerate(long):
        if rest and rest[0] == size:
            del rest[0]
        elif size == 1:
            axes.append(axis)
        else:
            return None
    return None if rest else axes


def _copies_no_size(graph: GraphEditor, node: Node) -> bool:
    """A 0 in a Reshape's target stands for a size of its input, so the input's shape matters."""
    target = graph.fact(node.inputs[1]).values
    if node.get("allowzero") or target is None:
        return bool(node.get("allowzero"))
    return all(size is not None and (size == -1 or lowest(size) > 0) for size in target)

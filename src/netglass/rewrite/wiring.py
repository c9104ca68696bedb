"""Keeping a scope's producers and consumers as a fresh reading of its body would give them.

Consumers stay in the order of their positions, so one is found at once among thousands.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

from netglass.graph.dialect import ONNX
from netglass.graph.scope import Scope
from netglass.model.graph import Node

GAP = Node()
"""Stands where a node was erased, so that the others keep their positions."""


def append_node(scope: Scope, node: Node) -> int:
    """Gives its position."""
    position = len(scope.nodes)
    scope.nodes.append(node)
    scope.link([node])
    if scope.holder:
        update_captures(scope, [*scope.reads[position], *node.outputs])
    return position


def remove_node(scope: Scope, position: int) -> None:
    nodes, producer = scope.nodes, scope.producer
    node, nodes[position] = nodes[position], GAP
    reads, scope.reads[position] = scope.reads[position], ()
    scope.children.pop(position, None)
    for name in reads:
        _remove_consumer(scope, name, position)
    if scope.holder:
        update_captures(scope, reads)
    for name in node.outputs:
        if producer.get(name) == position:
            del producer[name]
            if scope.redefiners.get(name):
                producer[name] = scope.redefiners[name].pop(0)
        elif position in scope.redefiners.get(name, ()):
            scope.redefiners[name].remove(position)


def rename_result(scope: Scope, old: str, new: str) -> list[int]:
    """Enter the nodes that make a value under its new name, and give their positions."""
    if old in scope.redefiners:
        scope.redefiners[new] = scope.redefiners.pop(old)
    if old not in scope.producer:
        return scope.redefiners.get(new, [])
    position = scope.producer[new] = scope.producer.pop(old)
    if new in scope.consumers and scope.consumers[new][0] <= position:
        scope.is_surely_sorted = False
    return [position, *scope.redefiners.get(new, ())]


def update_read(scope: Scope, position: int, name: str) -> None:
    """After a change to a node or its subgraphs: list it once for each time it reads a value."""
    node, reads = scope.nodes[position], scope.reads[position]
    count = node.inputs.count(name)
    if scope.tree.dialect is not ONNX:
        count += scope.tree.dialect.implicit_inputs(node).count(name)
    for child in scope.children.get(position, ()):
        count += child.is_used(name) and not child.defines(name)
    if not (missing := count - reads.count(name)):
        return
    if missing > 0:
        scope.reads[position] = reads + (name,) * missing
        consumers = scope.consumers.setdefault(name, [])
        at = bisect_left(consumers, position)
        consumers[at:at] = [position] * missing
        if scope.producer.get(name, -1) >= position:
            scope.is_surely_sorted = False
    else:
        scope.reads[position] = tuple(filter(name.__ne__, reads)) + (name,) * count
        for _ in range(-missing):
            _remove_consumer(scope, name, position)
    if scope.holder:
        update_read(scope.holder.scope, scope.holder.position, name)


def update_captures(scope: Scope, names: Iterable[str]) -> None:
    """Tell the graphs around a scope that it may have begun or ceased to take these from them."""
    if scope.holder:
        for name in filter(None, names):
            update_read(scope.holder.scope, scope.holder.position, name)


def _remove_consumer(scope: Scope, name: str, position: int) -> None:
    consumers = scope.consumers[name]
    del consumers[bisect_left(consumers, position)]
    if not consumers:
        del scope.consumers[name]

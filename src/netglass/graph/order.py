"""The order in which nodes can run."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from netglass.graph.scope import Scope


class Order(NamedTuple):
    positions: Sequence[int]
    """All of them. A cycle is entered at its first."""
    stuck: Sequence[int] = ()
    """Those in or after a cycle."""


def topological_order(count: int, edges: Iterable[tuple[int, int]]) -> Order:
    """The numbers below `count`, each after its sources, and else as near their own order."""
    waiting, successors = [0] * count, [list[int]() for _ in range(count)]
    for source, target in edges:
        waiting[target] += 1
        successors[source].append(target)
    ready = [each for each in range(count) if not waiting[each]]
    blocked = (each for each in range(count) if waiting[each] > 0)
    order, first_stuck = list[int](), count
    while len(order) < count:
        if not ready:
            first_stuck = min(first_stuck, len(order))
        order.append(position := heapq.heappop(ready) if ready else next(blocked))
        waiting[position] = 0
        for target in successors[position]:
            waiting[target] -= 1
            if not waiting[target]:
                heapq.heappush(ready, target)
    return Order(order, order[first_stuck:])


def run_order(scope: Scope) -> Order:
    """An order that can run, as near the file's as can be."""
    positions = range(len(scope.nodes))
    if first_early_read(scope) is None:
        return Order(positions)
    edges = ((source, target) for target in positions for source in scope.predecessors(target))
    return topological_order(len(positions), edges)


def first_early_read(scope: Scope) -> tuple[int, str] | None:
    """A node that reads a value before it is made, and that value."""
    for name, position in () if scope.is_surely_sorted else scope.producer.items():
        if (consumers := scope.consumers.get(name)) and (first := min(consumers)) <= position:
            return first, name
    return None

"""Layers, chosen so that links are short."""

from __future__ import annotations

from netglass.drawing.layout.graph import FIRST, LAST, Dag

_LARGEST_CLUSTER = 48


def rank(dag: Dag) -> list[int]:
    """The layer of each box, from 0, with none empty."""
    ranks = [0] * len(dag.boxes)
    for box in dag.order:
        ranks[box] = max([ranks[dag.sources[link]] + 1 for link in dag.ins[box]], default=0)
    for _ in range(2):
        for box in reversed(dag.order):
            _sink(dag, ranks, box)
    ends = {FIRST: -1, LAST: max(ranks, default=0) + 1}
    ranks = [ends.get(box.pin, layer) for box, layer in zip(dag.boxes, ranks, strict=True)]
    numbers = {layer: number for number, layer in enumerate(sorted(set(ranks)))}
    return [numbers[layer] for layer in ranks]


def _sink(dag: Dag, ranks: list[int], first: int) -> None:
    """Move a box down, with those that it would push, if that makes links no longer in all."""
    cluster, pending, pull = {first}, [first], 0
    while pending:
        box = pending.pop()
        pull += len(dag.outs[box]) - len(dag.ins[box])
        for link in dag.outs[box]:
            target = dag.targets[link]
            if ranks[target] == ranks[box] + 1 and target not in cluster:
                cluster.add(target)
                pending.append(target)
        if len(cluster) > _LARGEST_CLUSTER or (len(cluster) > 1 and dag.ins[first]):
            return
    leaving = ((box, dag.targets[link]) for box in cluster for link in dag.outs[box])
    room = min((ranks[to] - ranks[box] - 1 for box, to in leaving if to not in cluster), default=0)
    for box in cluster if pull >= 0 else ():
        ranks[box] += room

"""A body as vertices and edges, with hashes that tell a node by its surroundings."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from netglass.compare.quantized import plain_inputs
from netglass.compare.sides import Side
from netglass.graph.order import run_order
from netglass.operators.variants import family

Edges: TypeAlias = list[dict[int, int]]
"""For each vertex, its neighbours on one side, each with a number for the ports that join them."""

_UNORDERED = -1  # The slot of a scale, or of a value that a subgraph takes from outside.


class Wiring:
    """The vertices are the nodes, then the terminals: what enters the body and what leaves it.

    `entry` gives a value from outside a token, and `exits` give the outputs theirs, by position.
    Terminals of two bodies correspond if their tokens are equal.
    """

    def __init__(
        self, side: Side, entry: Callable[[str], Hashable], exits: Mapping[int, Hashable]
    ) -> None:
        self.side = side
        self.nodes = side.nodes
        self.labels = list(side.labels)
        self.families = [family(node.op_type) for node in side.nodes]
        self.terminals: dict[Hashable, int] = {}
        self.sources: Edges = [{} for _ in side.nodes]
        self.consumers: Edges = [{} for _ in side.nodes]
        self._entry = entry
        for position, node in enumerate(side.nodes):
            operands = plain_inputs(node)
            for slot, name in enumerate(operands):
                self._connect(name, position, slot)
            if operands is not node.inputs or position in side.subgraphs:
                for name in dict.fromkeys(side.scope.reads[position]):
                    if name not in operands:
                        self._connect(name, position, _UNORDERED)
        for position, name in enumerate(side.scope.outputs):
            self._connect(name, self._terminal(("exit", exits.get(position))), 0)

    @cached_property
    def history(self) -> list[int]:
        """Equal for nodes that compute the same from the inputs."""
        return self._hashes(self._order, self.sources)

    @cached_property
    def future(self) -> list[int]:
        """Equal for nodes whose results go the same way to the outputs."""
        return self._hashes(self._order[::-1], self.consumers)

    @cached_property
    def _order(self) -> Sequence[int]:
        return run_order(self.side.scope).positions

    def _terminal(self, token: Hashable) -> int:
        if token not in self.terminals:
            self.terminals[token] = len(self.labels)
            self.labels.append(self.side.owner.contents.number(token))
            self.sources.append({})
            self.consumers.append({})
        return self.terminals[token]

    def _connect(self, name: str, consumer: int, slot: int) -> None:
        source, output = self.side.scope.producer.get(name), 0
        if source is not None:
            outputs = self.nodes[source].outputs
            output = outputs.index(name) if len(outputs) > 1 else 0
        elif not name or self.side.weight(name):
            return  # A weight is part of the label.
        else:
            source = self._terminal(("entry", self._entry(name)))
        ports = self.sources[consumer].get(source, 0) + hash((slot, output))
        self.sources[consumer][source] = self.consumers[source][consumer] = ports

    def _hashes(self, order: Sequence[int], edges: Edges) -> list[int]:
        hashes = list(self.labels)
        for vertex in order:
            around = 0
            for other, ports in edges[vertex].items():
                around += hash((hashes[other], ports))
            hashes[vertex] = hash((hashes[vertex], around))
        return hashes

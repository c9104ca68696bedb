"""Who makes and who reads each value of one graph."""

from __future__ import annotations

import heapq

from netglass.model.graph import Body, Function, Graph, Node
from netglass.model.walk import subgraphs


def given_names(body: Body) -> list[str]:
    """The values that a body has before any node runs: its inputs, then its initializers."""
    if isinstance(body, Function):
        return list(body.inputs)
    return [value.name for value in body.inputs] + [weight.name for weight in body.weights]


def output_names(body: Body) -> list[str]:
    return [output if isinstance(output, str) else output.name for output in body.outputs]


def reads(node: Node) -> list[str]:
    """The values that a node needs: its inputs, then those that its subgraphs take from outside."""
    names = [name for name in node.inputs if name]
    for _, _, graph in subgraphs(node) if node.attributes else ():
        names += captures(graph)
    return names


def captures(graph: Graph) -> list[str]:
    """The values that a subgraph uses and does not define."""
    defined = {"", *given_names(graph), *(name for node in graph.nodes for name in node.outputs)}
    used = [name for node in graph.nodes for name in reads(node)] + output_names(graph)
    return [name for name in dict.fromkeys(used) if name not in defined]


class GraphIndex:
    """A snapshot: make a new one after changing the graph. Nodes go by their positions."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.given = set(given_names(body))
        self.reads = [reads(node) for node in body.nodes]
        self.producer: dict[str, int] = {}
        """The first node that makes each value."""
        self.consumers: dict[str, list[int]] = {}
        for position, node in enumerate(body.nodes):
            for name in node.outputs:
                if name and name not in self.given:
                    self.producer.setdefault(name, position)
            for name in self.reads[position]:
                self.consumers.setdefault(name, []).append(position)

    def defines(self, name: str) -> bool:
        return name in self.producer or name in self.given

    def predecessors(self, position: int) -> list[int]:
        return [self.producer[name] for name in self.reads[position] if name in self.producer]

    def first_early_read(self) -> tuple[int, str] | None:
        """The first node that reads a value before it is made, and that value."""
        for name, position in self.producer.items():
            if name in self.consumers and self.consumers[name][0] <= position:
                return self.consumers[name][0], name
        return None

    def run_order(self) -> list[int]:
        """An order that can run, as near the file's as can be. Omits nodes in or after a cycle."""
        if self.first_early_read() is None:
            return list(range(len(self.reads)))
        waiting = [len(self.predecessors(position)) for position in range(len(self.reads))]
        ready = [position for position, count in enumerate(waiting) if not count]
        order = []
        while ready:
            order.append(position := heapq.heappop(ready))
            for name in set(self.body.nodes[position].outputs):
                for reader in (
                    self.consumers.get(name, ()) if self.producer.get(name) == position else ()
                ):
                    waiting[reader] -= 1
                    if not waiting[reader]:
                        heapq.heappush(ready, reader)
        return order

"""Inference that follows a changing graph: facts are worked out when asked for, and forgotten."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.analysis.infer.engine import Engine, Frame
from netglass.analysis.infer.inputs import input_facts
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, Node
from netglass.model.tensor import AnyTensor
from netglass.operators.facts import UNKNOWN, Fact, from_tensor
from netglass.rewrite.wiring import GAP


class LiveFrame(Frame):
    """Its facts hold for every input that a caller may feed, and in a function for every call."""

    def __init__(self, engine: Engine, scope: Scope, outer: LiveFrame | None = None) -> None:
        super().__init__(engine, scope, outer=outer)
        self._subgraphs: dict[int, dict[Scope, LiveFrame]] = {}
        """By the position of the node that holds them."""
        self._is_blank = True
        if outer is not None:
            self.enter(outer._inputs_of(scope))
        elif isinstance(scope.body, Graph):
            self.enter(input_facts(engine, {}, {}, for_any_feed=True))
        else:
            self.enter([UNKNOWN] * len(scope.inputs))

    def of_subgraph(self, scope: Scope) -> LiveFrame:
        assert scope.holder is not None
        if (frame := self.known_subgraph(scope)) is None:
            frame = LiveFrame(self.engine, scope, self)
            self._subgraphs.setdefault(scope.holder.position, {})[scope] = frame
        return frame

    def known_subgraph(self, scope: Scope) -> LiveFrame | None:
        assert scope.holder is not None
        frames = self._subgraphs.get(scope.holder.position)
        return frames.get(scope) if frames else None

    def _inputs_of(self, subgraph: Scope) -> list[Fact]:
        """What holds in every turn of a loop, as inference of the whole loop found it."""
        if not subgraph.inputs or subgraph.holder is None:
            return []
        if not all(name in self.facts for name in subgraph.holder.node.outputs if name):
            self._work_out(subgraph.holder.position)
        runs = self.children.get(subgraph.holder.position, ())
        settled = next((run for run in runs if run.scope is subgraph), None)
        return [settled.fact(name) for name in subgraph.inputs] if settled else []

    def fact(self, name: str) -> Fact:
        if (found := self.facts.get(name)) is not None:
            return found
        if name in self.scope.producer:
            self._work_out(self.scope.producer[name])
            return self.facts.get(name, UNKNOWN)
        return self.outer.fact(name) if self.outer else UNKNOWN

    def infer_all(self) -> None:
        """Where it has not begun, and the nodes are stored in an order that can run."""
        scope = self.scope
        if self._is_blank and scope.is_surely_sorted:
            self._infer([at for at, node in enumerate(scope.nodes) if node is not GAP])

    def _work_out(self, position: int) -> None:
        """Infer a node after all that it needs. No recursion, since graphs are deep."""
        scope, facts = self.scope, self.facts
        nodes, reads, producer = scope.nodes, scope.reads, scope.producer
        pending, entered, order = [position], set(), []
        while pending:
            position = pending.pop()
            if position < 0:  # All that it needs has been listed.
                order.append(~position)
            elif position not in entered:
                entered.add(position)
                pending.append(~position)
                for name in nodes[position].outputs:
                    if name:
                        facts[name] = UNKNOWN  # So that a cycle ends here.
                for name in reads[position]:
                    if name not in facts and name in producer:
                        pending.append(producer[name])
        self._infer(order)

    def _infer(self, positions: list[int]) -> None:
        self._is_blank = False
        if self.scope.function:
            positions = [each for each in positions if not has_references(self.scope, each)]
        self.infer_nodes(positions)

    def add_constant(self, name: str, tensor: AnyTensor) -> None:
        self.facts[name] = self._shared(from_tensor(tensor))

    def drop(self, position: int, *, with_subgraphs: bool = True) -> list[str]:
        """Drop what is known of one node. Gives those of its outputs that were known."""
        self.objections.pop(position, None)
        if with_subgraphs:
            self._subgraphs.pop(position, None)
        outputs = self.scope.nodes[position].outputs
        return [name for name in outputs if self.facts.pop(name, None) is not None]

    def forget(self, positions: Iterable[int], *, with_subgraphs: bool = True) -> None:
        """Drop what is known of some nodes, and of all that follows from them."""
        names = [n for at in positions for n in self.drop(at, with_subgraphs=with_subgraphs)]
        while names:
            for position in self.scope.consumers.get(names.pop(), ()):
                names += self.drop(position)


def has_references(scope: Scope, position: int) -> bool:
    """Whether a node in a function, or one in its subgraphs, takes an attribute from the caller."""
    nodes: list[Node] = [scope.nodes[position]]
    for child in scope.children.get(position, ()):
        nodes += (node for inner in child.walk() for node in inner.nodes)
    return any(each.reference for node in nodes for each in node.attributes)

"""Inference that follows a changing graph: facts are worked out when asked for, and forgotten."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.analysis.infer.engine import Engine, Frame
from netglass.analysis.infer.inputs import input_facts
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, Node
from netglass.model.tensor import AnyTensor
from netglass.operators.facts import UNKNOWN, Fact, from_tensor


class LiveFrame(Frame):
    """Its facts hold for every input that a caller may feed, and in a function for every call."""

    def __init__(self, engine: Engine, scope: Scope, outer: LiveFrame | None = None) -> None:
        super().__init__(engine, scope, outer=outer)
        self._subgraphs: dict[int, dict[Scope, LiveFrame]] = {}
        """By the position of the node that holds them."""
        if outer is not None:
            self.enter(outer._inputs_of(scope))
        elif isinstance(scope.body, Graph):
            self.enter(input_facts(engine, {}, {}, for_any_feed=True))
        else:
            self.enter([UNKNOWN] * len(scope.inputs))

    def of_subgraph(self, scope: Scope, *, create: bool = True) -> LiveFrame | None:
        assert scope.holder is not None
        frames = self._subgraphs.setdefault(scope.holder.position, {})
        if create and scope not in frames:
            frames[scope] = LiveFrame(self.engine, scope, self)
        return frames.get(scope)

    def _inputs_of(self, subgraph: Scope) -> list[Fact]:
        """What holds in every turn of a loop, as inference of the whole loop found it."""
        if not subgraph.inputs or subgraph.holder is None:
            return []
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

    def _work_out(self, position: int) -> None:
        """Infer a node after all that it needs. No recursion, since graphs are deep."""
        scope, facts = self.scope, self.facts
        pending, entered = [position], set[int]()
        while pending:
            position = pending[-1]
            outputs = [name for name in scope.nodes[position].outputs if name]
            if position in entered:
                entered.remove(pending.pop())
                if not (scope.function and has_references(scope, position)):
                    self.infer_nodes([position])
            elif all(name in facts for name in outputs):
                pending.pop()
            else:
                entered.add(position)
                facts.update(dict.fromkeys(outputs, UNKNOWN))  # So that a cycle ends here.
                missing = (name for name in scope.reads[position] if name not in facts)
                pending += (scope.producer[name] for name in missing if name in scope.producer)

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

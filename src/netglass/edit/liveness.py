"""Which nodes, weights and functions no output depends on, and removing them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from netglass.edit.references import (
    forget_values,
    remove_weights,
    table_name,
    table_of,
    trained_names,
    training_graphs,
)
from netglass.model.graph import Body, Function, Graph, Node
from netglass.model.index import given_names, output_names
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import GRAPH_TYPES, bodies, subgraphs
from netglass.text import human_bytes, listing, plural


class Unneeded:
    """What a model computes its outputs without. Parts whose `id` is `spared` count as needed."""

    def __init__(self, model: Model, spared: Collection[int] = ()) -> None:
        self._model = model
        self._spared = spared
        self._uncalled = {function.key: function for function in model.functions}
        self._called = [each for each in model.functions if id(each) in spared]
        self.nodes: list[Node] = []
        self.weights: list[AnyTensor] = []
        for graph in training_graphs(model):
            self._trace(graph, [name for node in graph.nodes for name in node.outputs])
        self.nodes, self.weights = [], []
        if model.graph is not None:
            self._trace(model.graph, trained_names(model))
        while self._called:
            self._trace(self._called.pop())
        self.functions = [each for each in self._uncalled.values() if id(each) not in spared]

    @property
    def ids(self) -> set[int]:
        return set(map(id, (*self.nodes, *self.weights, *self.functions)))

    def _trace(self, body: Body, wanted: Iterable[str] = ()) -> set[str]:
        """Follow a body back from its outputs. Gives what it then needs from outside."""
        makers: dict[str, list[Node]] = {}
        for node in body.nodes:
            for name in node.outputs:
                makers.setdefault(name, []).append(node)
        waiting, needed = [*output_names(body), *wanted], {""}
        live = {id(node) for node in body.nodes if id(node) in self._spared}
        waiting += (name for node in body.nodes if id(node) in live for name in self._reads(node))
        while waiting:
            if (name := waiting.pop()) not in needed:
                needed.add(name)
                for node in makers.get(name, ()):
                    if id(node) not in live:
                        live.add(id(node))
                        waiting += self._reads(node)
        self.nodes += (node for node in body.nodes if id(node) not in live)
        if isinstance(body, Graph):
            self.weights += self._unread_weights(body, needed)
        return needed.difference(makers, given_names(body))

    def _reads(self, node: Node) -> list[str]:
        names = list(node.inputs)
        for _, _, graph in subgraphs(node) if node.attributes else ():
            names += self._trace(graph)
        if table := table_of(self._model, node):
            names.append(table_name(table))
        if (function := self._uncalled.pop(node.key, None)) and id(function) not in self._spared:
            self._called.append(function)
            for default in function.attribute_defaults:
                for graph in default.items if default.type in GRAPH_TYPES else ():
                    self._trace(graph)
        return names

    def _unread_weights(self, graph: Graph, needed: set[str]) -> list[AnyTensor]:
        notes = (each for each in graph.quantization_annotations if each.tensor_name in needed)
        kept = needed.union(*(each.parameters.values() for each in notes))
        if graph is not self._model.graph:  # A subgraph takes its inputs by position.
            kept.update(value.name for value in graph.inputs)
        return [w for w in graph.weights if w.name not in kept and id(w) not in self._spared]

    def remove(self) -> None:
        gone = self.ids
        self._model.functions = [each for each in self._model.functions if id(each) not in gone]
        for body in bodies(self._model) if gone else ():
            names = {name for node in body.nodes if id(node) in gone for name in node.outputs}
            body.nodes = [node for node in body.nodes if id(node) not in gone]
            if not isinstance(body, Function):
                weights = {weight.name for weight in body.weights if id(weight) in gone}
                remove_weights(body, weights)
                names |= weights
            forget_values(body, names - {""})

    def __bool__(self) -> bool:
        return bool(self.nodes or self.weights or self.functions)

    def __str__(self) -> str:
        counts = {
            plural(len(self.nodes), "node"): self.nodes,
            weight_count(self.weights): self.weights,
            plural(len(self.functions), "function"): self.functions,
        }
        return listing([count for count, parts in counts.items() if parts])


def weight_count(weights: Collection[AnyTensor]) -> str:
    return f"{plural(len(weights), 'weight')} ({human_bytes(sum(w.nbytes for w in weights))})"


@contextmanager
def leftovers_removed(model: Model, changes: list[str]) -> Iterator[None]:
    """Remove what the block leaves unneeded. What was unneeded before it stays."""
    before = Unneeded(model)
    yield
    if leftovers := Unneeded(model, before.ids):
        leftovers.remove()
        changes.append(f"removed {leftovers} that nothing needs any more")

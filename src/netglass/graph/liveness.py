"""What a model's outputs depend on, and what they don't."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from netglass.graph.constants import is_constant
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Function, Graph, Node
from netglass.model.tensor import AnyTensor
from netglass.model.walk import GRAPH_TYPES


def upstream(scope: Scope, positions: Iterable[int], reached: set[int] | None = None) -> set[int]:
    """Some nodes and all that they need, added to `reached`. It stops at those already there."""
    pending, reached = list(positions), set() if reached is None else reached
    while pending:
        if (position := pending.pop()) not in reached:
            reached.add(position)
            pending += scope.predecessors(position)
    return reached


def derived_from_weights(
    scope: Scope, through: Callable[[Node], bool] | None = None, among: Iterable[int] | None = None
) -> list[int]:
    """The Constants, and the nodes that read only weights and the results of such nodes.

    `through` narrows the latter to some operators. `among` may be the result without that.
    """
    nodes, reads, derived, found = scope.nodes, scope.reads, set(scope.initializers), []
    for position in range(len(nodes)) if among is None else among:
        for name in reads[position]:
            if name not in derived:
                break
        else:
            if through is None or is_constant(node := nodes[position]) or through(node):
                derived.update(nodes[position].outputs)
                found.append(position)
    return found


def called_functions(tree: ScopeTree) -> set[Scope]:
    """Those that the main graph calls, directly or through others, from live nodes or dead."""
    called: set[Scope] = set()
    pending = tree.callees(tree.main) if tree.functions else []
    while pending:
        if (function := pending.pop()) not in called:
            called.add(function)
            pending += tree.callees(function)
    return called


def trained_names(tree: ScopeTree) -> set[str]:
    """The values of the main graph that training reads or sets."""
    names = {name for scope in tree.training for name in scope.captures}
    for info in tree.model.training_info:
        names.update(info.initialization_binding, info.update_binding, info.update_binding.values())
    return names


class DeadCode(NamedTuple):
    """What a model computes its outputs without. A dead node stands for its subgraphs too."""

    nodes: list[tuple[Scope, int]]
    weights: list[tuple[Scope, AnyTensor]]
    functions: list[Scope]


def dead_code(tree: ScopeTree, spared: Collection[int] = ()) -> DeadCode:
    """Nodes, weights and functions whose `id` is `spared` count as live."""
    tracer = _LivenessTracer(tree, spared)
    for scope in tree.training:
        tracer.called.update(tree.callees(scope))
    tracer.called.update(each for each in tree.functions if id(each.body) in spared)
    tracer.pending += tracer.called
    tracer.trace(tree.main, trained_names(tree))
    while tracer.pending:
        tracer.trace_function(tracer.pending.pop())
    dead_functions = [each for each in tree.functions if each not in tracer.called]
    return DeadCode(tracer.nodes, tracer.weights, dead_functions)


class _LivenessTracer:
    def __init__(self, tree: ScopeTree, spared: Collection[int]) -> None:
        self.tree = tree
        self.spared = spared
        self.called: set[Scope] = set()
        self.pending: list[Scope] = []
        self.nodes: list[tuple[Scope, int]] = []
        self.weights: list[tuple[Scope, AnyTensor]] = []

    def trace(self, scope: Scope, wanted: Iterable[str] = ()) -> set[str]:
        """Follow a scope back from its outputs. Gives what it then needs from outside."""
        live = {at for at, node in enumerate(scope.nodes) if id(node) in self.spared}
        waiting, needed = [*scope.outputs, *wanted], {""}
        waiting += (name for position in live for name in self._reads(scope, position))
        while waiting:
            if (name := waiting.pop()) in needed:
                continue
            needed.add(name)
            for position in (scope.producer.get(name), *scope.redefiners.get(name, ())):
                if position is not None and position not in live:
                    live.add(position)
                    waiting += self._reads(scope, position)
        self.nodes += ((scope, at) for at in range(len(scope.nodes)) if at not in live)
        if isinstance(scope.body, Graph):
            self._note_unread_weights(scope, scope.body, needed)
        return {name for name in needed if not scope.defines(name)}

    def trace_function(self, scope: Scope) -> None:
        self.trace(scope)
        defaults = scope.body.attribute_defaults if isinstance(scope.body, Function) else []
        for graph in (g for each in defaults if each.type in GRAPH_TYPES for g in each.items):
            self._call(*self.tree.callees(Scope(self.tree, graph, scope.address)))

    def _reads(self, scope: Scope, position: int) -> Sequence[str]:
        node = scope.nodes[position]
        if callee := self.tree.callee(node):
            self._call(callee)
        if position not in scope.children:
            return scope.reads[position]
        # What only the dead nodes of a subgraph read is not needed.
        inner = (name for child in scope.children[position] for name in self.trace(child))
        return [*node.inputs, *inner]

    def _call(self, *functions: Scope) -> None:
        self.pending += (each for each in functions if each not in self.called)
        self.called.update(functions)

    def _note_unread_weights(self, scope: Scope, graph: Graph, needed: set[str]) -> None:
        notes = (each for each in graph.quantization_annotations if each.tensor_name in needed)
        kept = needed.union(*(each.parameters.values() for each in notes))
        # A subgraph takes its inputs by position, and a caller may feed an input with a default.
        kept.update(scope.defaults if scope.is_main else scope.inputs)
        self.weights += (
            (scope, weight)
            for weight in graph.weights
            if weight.name not in kept and id(weight) not in self.spared
        )

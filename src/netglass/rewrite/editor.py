"""Changing a model at the cost of what each change touches."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Self

from netglass.build.names import Names
from netglass.errors import UsageError
from netglass.graph.liveness import called_functions
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Body, Function, Node
from netglass.model.model import Model, checked
from netglass.model.tensor import AnyTensor, Tensor
from netglass.rewrite.empty_sizes import ExactEngine
from netglass.rewrite.facts import LiveFrame
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import human_bytes, listing, plural


class Removed:
    """An account of what was taken out of a model."""

    def __init__(self) -> None:
        self.nodes = self.weights = self.weight_bytes = self.functions = 0

    def add_weight(self, weight: AnyTensor) -> None:
        self.weights += 1
        self.weight_bytes += weight.nbytes

    def __bool__(self) -> bool:
        return bool(self.nodes or self.weights or self.functions)

    def __str__(self) -> str:
        parts = [
            (self.nodes, plural(self.nodes, "node")),
            (self.weights, f"{plural(self.weights, 'weight')} ({human_bytes(self.weight_bytes)})"),
            (self.functions, plural(self.functions, "function")),
        ]
        return listing([text for count, text in parts if count])


class Editor:
    """Changes a model in place, through a `GraphEditor` for each graph and function.

    The model is whole again after `commit`, or at the end of a `with` block. Until then its lists
    have gaps and are out of order, and it must not be changed by other means.
    """

    def __init__(self, model: Model) -> None:
        if checked(model).graph is None:
            raise UsageError("the model has no graph to edit", help="export it again")
        self.model = model
        self.changes = 0
        """Grows with each change, so a caller can tell whether there was one."""
        self.node_balance = 0
        """The nodes inserted, less those erased."""
        self.weight_balance = 0
        self.unfoldable: dict[int, Node] = {}
        """By `id`, nodes on constants that were tried in vain."""
        self.leftovers = Removed()
        """What went because nothing needed it any more."""
        self.former_names: dict[str, str] = {}
        """What each renamed value was first called."""
        self.digests: dict[tuple[int, bool], tuple[Tensor, Hashable]] = {}
        """Of the weights that were read for comparing, whole or not, by `id`."""
        self._committed_changes = 0
        self._tree: ScopeTree | None = None
        self._graphs: dict[Scope, GraphEditor] = {}
        self._frames: dict[Scope, LiveFrame] = {}
        self._called: list[Function] = []
        self._names: Names | None = None
        self._nodes_by_name: dict[str, list[tuple[GraphEditor, Node]]] | None = None

    @property
    def tree(self) -> ScopeTree:
        if self._tree is None:
            self._tree = tree = ScopeTree(self.model)
            self._called = [each.function for each in called_functions(tree) if each.function]
        return self._tree

    @property
    def is_open(self) -> bool:
        """Whether there are changes to commit."""
        return self.changes > self._committed_changes

    @property
    def main(self) -> GraphEditor:
        return self.graph(self.tree.main)

    def graph(self, scope: Scope) -> GraphEditor:
        if scope not in self._graphs:
            if scope.tree is not self._tree:
                raise _void_graph()
            self._graphs[scope] = GraphEditor(self, scope)
        return self._graphs[scope]

    def release(self, graph: GraphEditor) -> None:
        """A subgraph has left the model with its node. It is made whole, to be used elsewhere."""
        self.node_balance -= len(graph.order())
        self.weight_balance -= len(graph.scope.initializers)
        del self._graphs[graph.scope]
        graph.commit()

    def graphs(self) -> Iterator[GraphEditor]:
        """The main graph and the functions, each followed by its subgraphs."""
        for root in (self.tree.main, *self.tree.functions):
            yield from self.graph(root).walk()

    @property
    def names(self) -> Names:
        """Gives out names that nothing in the model has, or had before it was renamed."""
        if self._names is None:
            self._names = names = Names()
            values = names.chosen.claimed
            values.update(self.former_names, self.former_names.values())
            for scope in self.tree.walk(training=True):
                names.nodes.claimed.update([node.name for node in scope.nodes])
                values.update(scope.given, scope.producer, scope.consumers, scope.outputs)
                values.update([value.name for value in scope.body.value_info])
        return self._names

    def fresh_name(self, base: str) -> str:
        """A name that no value has: `base`, or that with a number."""
        return self.names.chosen.fresh(base)

    def nodes_named(self, name: str) -> list[tuple[GraphEditor, Node]]:
        if self._nodes_by_name is None:
            self._nodes_by_name = {}
            for graph in self.graphs():
                for node in graph.scope.nodes:
                    if node.name:
                        self._nodes_by_name.setdefault(node.name, []).append((graph, node))
        return [
            (graph, node)
            for graph, node in self._nodes_by_name.get(name, ())
            if node.name == name and node in graph and graph.scope in self._graphs
        ]

    def note_names(self, graph: GraphEditor, node: Node) -> None:
        """Enter the names of a node that is new or was renamed."""
        self.names.nodes.claimed.add(node.name)
        self.names.chosen.claimed.update(node.outputs)
        if node.name and self._nodes_by_name is not None:
            others = [each for each in self.nodes_named(node.name) if each[1] is not node]
            self._nodes_by_name[node.name] = [*others, (graph, node)]

    def note_rename(self, old: str, new: str) -> None:
        if self._names is not None:
            self._names.chosen.claimed.add(new)
        self.former_names[new] = self.former_names.get(old, old)

    def forget_facts(self) -> None:
        self._frames = {}

    def frame(self, scope: Scope) -> LiveFrame:
        if (frame := self._frames.get(scope)) is None:
            if scope.parent is not None:
                return self.frame(scope.parent).of_subgraph(scope)
            frame = self._frames[scope] = LiveFrame(ExactEngine(self.tree), scope)
        return frame

    def known_frame(self, scope: Scope) -> LiveFrame | None:
        """None if nobody has asked for a fact there since it last changed."""
        if scope.parent is None:
            return self._frames.get(scope)
        outer = self.known_frame(scope.parent)
        return outer and outer.known_subgraph(scope)

    def note_change(self, scope: Scope) -> None:
        """What holds or calls a scope may now give other results."""
        if scope.tree is not self._tree:
            raise _void_graph()
        self.changes += 1
        while scope.holder is not None:
            if frame := self.known_frame(scope.holder.scope):
                frame.forget([scope.holder.position], with_subgraphs=False)
            scope = scope.holder.scope
        if type(scope.body) is Function:
            self._frames = {scope: self._frames[scope]} if scope in self._frames else {}

    def commit(self, *, keep_tree: bool = False) -> None:
        """Close the gaps and put the nodes in order. Earlier `GraphEditor`s are then void.

        `keep_tree` promises that the model was changed by no other means. If no node or weight
        has come, gone or been rewired either, then its scopes need not be read again.
        """
        if keep_tree and all(graph.is_only_renamed for graph in self._graphs.values()):
            self._committed_changes = self.changes
            return
        for graph in self._graphs.values():
            graph.commit()
        was_called, self._called, self._graphs, self._frames = self._called, [], {}, {}
        self._tree = self._names = self._nodes_by_name = None
        self._committed_changes = self.changes
        if was_called:
            live = {id(each.body) for each in called_functions(ScopeTree(self.model))}
            uncalled = [each for each in was_called if id(each) not in live]
            self.leftovers.functions += self.remove_functions(uncalled)

    def remove_functions(self, functions: Iterable[Body]) -> int:
        """Gives how many of them the model still had."""
        gone, former = set(map(id, functions)), self.model.functions
        self.model.functions = [each for each in former if id(each) not in gone]
        self.node_balance -= sum(len(each.nodes) for each in former if id(each) in gone)
        self.changes += (count := len(former) - len(self.model.functions))
        return count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.commit()


def _void_graph() -> UsageError:
    advice = "after a commit, take it anew from the editor's `main` or `graphs()`"
    return UsageError("this graph is from before the editor's last commit", help=advice)

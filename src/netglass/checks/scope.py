"""One graph or function body as a rule sees it: with its place, its index and what surrounds it."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.model.graph import Body, Function, Graph, opset_versions
from netglass.model.index import GraphIndex
from netglass.model.model import Model
from netglass.model.walk import subgraphs
from netglass.text import quoted


class Scope:
    def __init__(
        self, model: Model, body: Body, path: str, parent: Scope | None = None, holder: int = 0
    ) -> None:
        self.model = model
        self.body = body
        self.path = path
        self.parent = parent
        self.holder = holder
        """The position, in the parent, of the node that holds this graph."""
        self.index = GraphIndex(body)
        own = body.opsets if isinstance(body, Function) else model.opsets
        self.opsets: dict[str, int] = parent.opsets if parent else opset_versions(own)

    @property
    def main_graph(self) -> Graph | None:
        """The body, if it is the model's main graph."""
        return self.model.graph if self.body is self.model.graph else None

    def defines(self, name: str) -> bool:
        return self.index.defines(name) or (self.parent is not None and self.parent.defines(name))

    def inherits(self, name: str) -> bool:
        """Whether an outer graph has defined the name by the time that this one runs."""
        if self.parent is None:
            return False
        outer = self.parent.index
        defined = name in outer.given or outer.producer.get(name, self.holder) < self.holder
        return defined or self.parent.inherits(name)

    def visible_names(self) -> list[str]:
        outer = self.parent.visible_names() if self.parent else []
        return [*sorted(self.index.given), *self.index.producer, *outer]

    def node_place(self, position: int) -> str:
        name = self.body.nodes[position].name
        return f"{self.path}.node[{position}]{f' {quoted(name)}' if name else ''}"

    def node_label(self, position: int) -> str:
        node = self.body.nodes[position]
        return quoted(node.name) if node.name else f"{node.op_type} node {position}"

    def with_nested(self) -> Iterator[Scope]:
        yield self
        for position, node in enumerate(self.body.nodes):
            for step, _, graph in subgraphs(node) if node.attributes else ():
                path = f"{self.path}.node[{position}].{step}"
                yield from Scope(self.model, graph, path, self, position).with_nested()


def scopes(model: Model) -> Iterator[Scope]:
    if model.graph is not None:
        yield from Scope(model, model.graph, "graph").with_nested()
    for position, function in enumerate(model.functions):
        yield from Scope(model, function, f"functions[{position}]").with_nested()

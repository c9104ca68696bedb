"""The builder's checked operators, adding their nodes to a graph that is being edited."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from netglass.build.body import BodyBuilder
from netglass.build.operators import Operators
from netglass.build.values import Value
from netglass.model.graph import Node
from netglass.model.tensor import Tensor

if TYPE_CHECKING:
    from netglass.rewrite.graph_editor import GraphEditor


class Inserter(BodyBuilder):
    """A builder whose nodes go before `anchor` and into its module, or else at the end."""

    op: Operators

    def __init__(self, graph: GraphEditor, anchor: Node | None) -> None:
        super().__init__("", graph.scope.opsets)
        self._names = graph.editor.names
        self._edited = graph
        self._anchor = anchor
        self._module = anchor.name.rpartition("/")[0] if anchor else ""

    def _add(self, domain: str, op_type: str, name: str | None, *others: Any, **more: Any) -> Any:
        outer, self._names.scope = self._names.scope, self._names.scope or self._module
        try:
            result = super()._add(domain, op_type, name, *others, **more)
        finally:
            self._names.scope = outer
        self._make_nodes()
        [node], anchor = self._graph.nodes, self._anchor
        if anchor is not None:
            node.metadata.update(anchor.metadata)
            if name is None and "/" not in anchor.name:
                node.name = anchor.name and self._names.nodes.fresh(op_type)
        self._calls.clear()
        self._dtypes.clear()
        self._edited.insert(node, before=anchor)
        if name is None:
            self._edited.unnamed.update(node.outputs)
        return result

    def _hold(self, tensor: Tensor, value: Value) -> Value:
        del self._dtypes[value.name]
        self._edited.add_constant(tensor, value.name, exactly=True)
        return value

    def _find(self, name: str) -> Value | None:
        if name in self._dtypes or not self._edited.scope.definer(name):
            return super()._find(name)
        return Value(name, self, self._edited.fact(name).dtype or None)

    def _resolve(self, value: Value | str) -> Value:
        """Values go by name here, whichever builder gave them."""
        return super()._resolve(value.name if isinstance(value, Value) else value)

"""Removing a node, and closing the gap."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.declarations import declarations
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_node, node_label, within
from netglass.errors import UsageError
from netglass.model.graph import Node
from netglass.operators.facts import Fact
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import listing, quoted


@dataclass(frozen=True)
class RemoveNode(Edit):
    """Remove a node, and what only it needed. Its consumers get its input instead.

    Of several inputs, that is the first that is computed and of the output's type, if one is.
    """

    node: str
    keeps_results = False
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.expect_new_types()
        graph, node = find_node(draft.editor, self.node)
        used = [name for name in node.outputs if name and graph.is_used(name)]
        if used[1:] or (used and not any(node.inputs)):
            raise UsageError(
                f"can't remove {node_label(node)}: "
                f"no input of it can stand in for {listing([quoted(name) for name in used])}",
                help="remove their consumers first, or cut the model with --inputs or --outputs",
            )
        removed = f"removed {node_label(node)}{within(graph.scope)}"
        if not used:
            draft.say(removed)
            graph.erase(node)
            return
        output, source = used[0], _stand_in(graph, node, used[0])
        draft.say(f"{removed}; {quoted(source)} takes the place of {quoted(output)}")
        if graph.needs_identity(output, source):
            _leave_identity(draft, graph, node, source, output)
        else:
            graph.replace(node, *(source if name == output else None for name in node.outputs))
        draft.drop_test_vectors()


def _stand_in(graph: GraphEditor, node: Node, output: str) -> str:
    given = [name for name in node.inputs if name]
    source, *others = candidates = [n for n in given if graph.scope.stored(n) is None] or given
    if others:
        wanted = graph.fact(output)
        source = max(candidates, key=lambda name: _likeness(graph.fact(name), wanted))
    values = declarations(graph.scope.body) if graph.scope.tree.dialect.is_compiled else []
    scales = {value.name: (getattr(value.type, "dtype", 0), value.exponents) for value in values}
    if scales.get(source) != scales.get(output):
        raise UsageError(
            f"can't remove {node_label(node)}: {quoted(source)} and {quoted(output)} are "
            "quantised differently",
            help="remove it from the ONNX source, then export that again with esp-ppq",
        )
    return source


def _likeness(fact: Fact, wanted: Fact) -> tuple[bool, bool]:
    return fact.dtype == wanted.dtype, fact.shape == wanted.shape


def _leave_identity(draft: Draft, graph: GraphEditor, node: Node, source: str, output: str) -> None:
    if node.op == "Identity":
        raise UsageError(
            f"can't remove {node_label(node)}: {quoted(source)} and the output {quoted(output)} "
            "both have to keep their names"
        )
    dialect = graph.scope.tree.dialect
    tables = dialect.value_attributes(node)
    kept = [a for a in node.attributes if a.name in dialect.own_attributes and a not in tables]
    graph.substitute(node, Node("Identity", [source], [output], node.name, kept))
    draft.say(f"an Identity keeps the name of the output {quoted(output)}")

"""Renaming a node."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_node, node_label, within
from netglass.errors import UsageError
from netglass.graph.dialect import dialect_of
from netglass.text import quoted


@dataclass(frozen=True)
class RenameNode(Edit):
    """Give a node, found by its id or its path, another name. An empty one leaves it nameless."""

    node: str
    new: str
    is_local = True

    def run(self, draft: Draft) -> None:
        graph, node = find_node(draft.editor, self.node)
        if not isinstance(self.new, str):
            raise UsageError(f"a node's name is text, not {self.new!r:.60}")
        if node.name == self.new:
            return
        if any(other is graph for other, _ in draft.editor.nodes_named(self.new)):
            raise UsageError(
                f"can't rename {node_label(node)}: another node is named {quoted(self.new)}",
                help="choose another name, or rename that node first",
            )
        if not self.new and (dialect := dialect_of(draft.model)).is_compiled:
            raise UsageError(f"{dialect.title} finds a node by its name, so it can't be empty")
        draft.say(f"renamed {node_label(node)} to {quoted(self.new)}{within(graph.scope)}")
        graph.rename_node(node, self.new)

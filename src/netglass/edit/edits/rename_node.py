"""Renaming a node."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.places import NodeFinder, node_label, places
from netglass.errors import UsageError
from netglass.text import quoted


@dataclass(frozen=True)
class RenameNode(Edit):
    """Give a node, found by its id or its path, another name. An empty one leaves it nameless."""

    node: str
    new: str

    def run(self, draft: Draft) -> None:
        place, node = NodeFinder(places(draft.model)).find(self.node)
        if not isinstance(self.new, str):
            raise UsageError(f"a node's name is text, not {self.new!r:.60}")
        if node.name == self.new:
            return
        if self.new and any(other.name == self.new for other in place.body.nodes):
            raise UsageError(
                f"can't rename {node_label(node)}: another node is named {quoted(self.new)}",
                help="choose another name, or rename that node first",
            )
        if not self.new and draft.is_espdl:
            raise UsageError("ESP-DL finds a node by its name, so it can't be empty")
        draft.say(f"renamed {node_label(node)} to {quoted(self.new)}{place.mention}")
        node.name = self.new

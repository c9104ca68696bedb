"""Renaming a value."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.rename_node import RenameNode
from netglass.edit.lookup import node_names, nodes_meant, unknown, value_names, values_named, within
from netglass.errors import UsageError
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import quoted


@dataclass(frozen=True)
class Rename(Edit):
    """Rename a value wherever it is mentioned. If no value is called `old`, rename that node."""

    old: str
    new: str
    is_local = True

    def run(self, draft: Draft) -> None:
        if not self.new or not isinstance(self.new, str):
            raise UsageError(f"a value needs a name, and {self.new!r:.60} is none")
        editor = draft.editor
        if found := values_named(editor, self.old):
            for graph, old in found:
                self._rename(draft, graph, old)
        elif self.old and any(graph.is_used(self.old) for graph in editor.graphs()):
            for graph in editor.graphs():  # Nothing defines it, so this mends a dangling input.
                graph.replace_uses(self.old, self.new)
                graph.rename_output(self.old, self.new)
            draft.say(f"the consumers of {quoted(self.old)} now read {quoted(self.new)}")
        elif nodes_meant(editor, self.old):
            RenameNode(self.old, self.new).run(draft)
        else:
            known = [*node_names(editor), *value_names(editor)]
            raise unknown("value or node", self.old, known, "`netglass info` lists the inputs")

    def _rename(self, draft: Draft, graph: GraphEditor, old: str) -> None:
        if old == self.new:
            return
        scope = graph.scope
        reach = [scope, *(scope.tree.training if scope.is_main else ())]
        is_taken_within = any(inner.defines(self.new) for each in reach for inner in each.walk())
        if is_taken_within or scope.definer(self.new):
            raise UsageError(
                f"can't rename {quoted(old)}: another value is named {quoted(self.new)}",
                help="choose another name, or rename that value first",
            )
        graph.rename(old, self.new)
        if scope.is_main:
            draft.former_names[self.new] = draft.former_names.pop(old, old)
        draft.say(f"renamed {quoted(old)} to {quoted(self.new)}{within(scope)}")

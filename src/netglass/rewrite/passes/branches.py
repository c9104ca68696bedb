"""Inlining an If whose condition is known."""

from __future__ import annotations

from collections import Counter

from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.inlining import inline_branch
from netglass.rewrite.runner import graph_pass


@graph_pass("inline-if")
def inline_if(graph: GraphEditor) -> None:
    """Put the branch that always runs in place of its If."""
    definitions: Counter[str] = Counter()
    for node in graph.nodes("If"):
        condition = graph.fact(node.inputs[0]).values
        if condition not in ((True,), (False,)):
            continue
        branch = node.get("then_branch" if condition == (True,) else "else_branch")
        if branch.sparse_initializers or branch.inputs or len(branch.outputs) != len(node.outputs):
            continue
        if not definitions:
            scopes = graph.editor.tree.walk()
            definitions.update(name for scope in scopes for name in scope.defined_names)
        inline_branch(graph, node, branch, lambda name: definitions[name] == 1)

"""Removing what no output needs."""

from __future__ import annotations

from netglass.graph.liveness import dead_code
from netglass.rewrite.editor import Editor, Removed


def remove_dead_code(editor: Editor) -> Removed:
    """Nodes, weights and functions. Inputs stay."""
    dead, removed = dead_code(editor.tree), Removed()
    for scope, position in dead.nodes:
        if (node := scope.nodes[position]) in (graph := editor.graph(scope)):
            graph.discard(node)
            removed.nodes += 1
    for scope, weight in dead.weights:
        if scope.initializers.get(weight.name) is weight:
            editor.graph(scope).discard_weight(weight.name)
            removed.add_weight(weight)
    removed.functions = editor.remove_functions([each.body for each in dead.functions])
    return removed

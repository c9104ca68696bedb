"""Passes over the whole model's weights and dead code."""

from __future__ import annotations

from itertools import chain, filterfalse

from netglass.rewrite.dead_code import remove_dead_code
from netglass.rewrite.editor import Editor
from netglass.rewrite.equal_weights import merge_equal_weights
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import Pass, graph_pass


def _remove_dead_nodes(editor: Editor) -> None:
    if editor.model.functions or any(map(_has_loose_end, editor.graphs())):
        remove_dead_code(editor)


def _has_loose_end(graph: GraphEditor) -> bool:
    """Without one, all nodes and weights of a graph that has no cycle lead to its outputs."""
    scope = graph.scope
    names = chain(scope.producer, scope.initializers)
    if not scope.output_set.issuperset(filterfalse(scope.consumers.__contains__, names)):
        return True
    return len(set(scope.producer.values())) < len(graph.order())  # A node makes nothing.


remove_dead_nodes = Pass(
    "remove-dead-nodes",
    _remove_dead_nodes,
    "Remove nodes, weights and functions that nothing needs.",
)
merge_weights = Pass(
    "merge-weights",
    merge_equal_weights,
    "Keep one of each set of equal weights.",
    enables=("remove-duplicates",),  # To the others, a constant is its values and not its name.
)


@graph_pass("constants-to-weights")
def constants_to_weights(graph: GraphEditor) -> None:
    """Turn Constant nodes into initializers."""
    for node in graph.nodes("Constant") if graph.takes_initializers else ():
        if (tensor := graph.constant(node.outputs[0])) and not graph.is_output(node.outputs[0]):
            graph.make_initializer(node, tensor)

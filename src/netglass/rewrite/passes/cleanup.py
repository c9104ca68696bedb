"""Passes over the whole model's weights and dead code."""

from __future__ import annotations

from netglass.rewrite.dead_code import remove_dead_code
from netglass.rewrite.equal_weights import merge_equal_weights
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import Pass, graph_pass

remove_dead_nodes = Pass(
    "remove-dead-nodes", remove_dead_code, "Remove nodes, weights and functions that nothing needs."
)

merge_weights = Pass("merge-weights", merge_equal_weights, "Keep one of each set of equal weights.")


@graph_pass("constants-to-weights")
def constants_to_weights(graph: GraphEditor) -> None:
    """Turn Constant nodes into initializers."""
    for node in graph.nodes("Constant") if graph.takes_initializers else ():
        if (tensor := graph.constant(node.outputs[0])) and not graph.is_output(node.outputs[0]):
            graph.replace(node, tensor)

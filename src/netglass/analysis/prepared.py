"""Nodes that only give a weight another type or layout, so that their results are weights too."""

from __future__ import annotations

from netglass.model.graph import Body, Graph

_PREPARING = {
    *("Cast", "Identity", "QuantizeLinear", "DequantizeLinear"),
    *("Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
}


def weight_nodes(body: Body) -> list[int]:
    """The positions of those nodes, and of the Constants."""
    fixed = {"", *(weight.name for weight in (body.weights if isinstance(body, Graph) else ()))}
    found = []
    for position, node in enumerate(body.nodes):
        op_type = node.op_type
        if op_type == "Constant" or (op_type in _PREPARING and fixed.issuperset(node.inputs)):
            fixed.update(node.outputs)
            found.append(position)
    return found

"""Fusions: what onnxruntime's optimiser makes of a valid model must run too."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_node, node_label
from netglass.checks.registry import Problem, rule
from netglass.checks.subject import When
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.text import quoted

# The optimiser fuses these without looking at the scales, and the fused kernels take only one.
_ACTIVATION_INPUTS = {
    **dict.fromkeys(("Conv", "Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool"), (0,)),
    "Where": (1, 2),
}


@rule("per-channel-activation", Severity.WARNING, When.RUNTIME)
def per_channel_activation(scope: Scope) -> Iterator[Problem]:
    """A quantised node has a scale per channel on an activation, and fails once it is fused.

    It runs only with onnxruntime's extended optimisations off.
    """
    for position, node in enumerate(scope.nodes):
        if node.op_type not in _ACTIVATION_INPUTS or not node.outputs:
            continue
        slots = _ACTIVATION_INPUTS[node.op_type]
        before = [scope.producer_of(node.inputs[at]) for at in slots if at < len(node.inputs)]
        after = [scope.nodes[at] for at in scope.consumers.get(node.outputs[0], ())]
        if not (_are_all(before, "DequantizeLinear") and _are_all(after, "QuantizeLinear")):
            continue
        scales = (name for each in (*before, *after) if each for name in each.inputs[1:2])
        if wide := [name for name in scales if (held := scope.stored(name)) and held.size > 1]:
            yield Problem(
                at_node(scope, position),
                f"onnxruntime fuses {node_label(scope, position)} into a kernel that takes one "
                f"scale for an activation, and {quoted(wide[0])} has one for each channel",
                "quantise activations per tensor; only weights may be per channel",
            )


def _are_all(nodes: list[Node] | list[Node | None], op_type: str) -> bool:
    return bool(nodes) and all(each is not None and each.op_type == op_type for each in nodes)

"""ESP-DL's sharing: what the runtime changes in place, while another node still needs it."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import OPERATORS, rewritten_weights
from netglass.graph.liveness import upstream
from netglass.targets.espressif import ESP32_S3
from netglass.targets.target import When
from netglass.text import plural, quoted


@chip_rule("espdl-shared-weight", Severity.ERROR, When.ESPDL)
def espdl_shared_weight(network: Network) -> Iterator[Problem]:
    """Nodes share a weight that one of them rewrites in place, as the ESP32-S3 repacks a bias.

    A warning if the chip may be another, and for negative axes or sizes of 0, which are shared
    only with `param_copy=false`.
    """
    reported = set()
    for layer in network.layers:
        for name in rewritten_weights(layer.node):
            count, index = len(network.scope.consumers[name]), layer.node.inputs.index(name)
            is_bias = layer.op in ("Conv", "Gemm")
            is_rewritten = ESP32_S3 in network.chips if is_bias else _is_relative(layer, index)
            if count < 2 or name not in network.weights or name in reported or not is_rewritten:
                continue
            reported.add(name)
            harm = "esp32s3 repacks it for each" if is_bias else f"this {layer.op} rewrites it"
            yield Problem(
                layer.at(input=index, value=name),
                f"{plural(count, 'node')} share {quoted(name)}, and {harm} in place",
                "give each node its own copy, as the exporter does",
                None if is_bias and len(network.chips) == 1 else Severity.WARNING,
            )


def _is_relative(layer: Layer, index: int) -> bool:
    values = layer.integers(index) or ()
    return 0 in values if layer.op == "Reshape" else min(values, default=0) < 0


@chip_rule("espdl-overwritten", Severity.ERROR, When.CHIP)
def espdl_overwritten(network: Network) -> Iterator[Problem]:
    """A node overwrites a reshaped value, and with it the original, which is still needed.

    The runtime's planner looks for later readers only under the name that the node reads. A
    warning in an ONNX model, and if it depends on the order in which the runtime takes the nodes.
    """
    scope, aliases = network.scope, _aliases(network)
    steps = {layer.position: step for step, layer in enumerate(network.layers)}
    for step, layer in enumerate(network.layers):
        if not (name := _overwritten_input(layer, steps)) or name not in aliases:
            continue
        for other in aliases[name]:
            later = [at for at in scope.consumers.get(other, ()) if steps.get(at, 0) > step]
            if other == name or not (later or other in scope.output_set):
                continue
            is_certain = not later or layer.position in upstream(scope, later)
            yield Problem(
                layer.at(input=layer.node.inputs.index(name), value=name),
                f"{layer.op} overwrites {quoted(name)}, which shares its memory with "
                f"{quoted(other)}, and that is still needed",
                f"apply the {layer.op} before reshaping, or let all later nodes read one shape",
                None if is_certain and network.is_exported else Severity.WARNING,
            )
            break


def _aliases(network: Network) -> dict[str, list[str]]:
    """For the result of each view, all the values that share its memory."""
    families: dict[str, list[str]] = {}
    found = {}
    for layer in network.layers:
        source, operator = layer.input(0), OPERATORS.get(layer.op)
        if not operator or not operator.is_view or source in network.scope.output_set:
            continue
        # The exporter drops an Identity, and copies an image to put its channels first again.
        is_copied = layer.op == "Identity" or source in network.channels_last
        if source not in network.constants and (network.is_exported or not is_copied):
            family = families.setdefault(source, [source])
            family.append(layer.output)
            families[layer.output] = found[layer.output] = family
    return found


def _overwritten_input(layer: Layer, steps: dict[int, int]) -> str:
    """The first computed input that is large enough, unless it has a view or a later consumer."""
    network, scope, operator = layer.network, layer.scope, OPERATORS.get(layer.op)
    needed = network.byte_size(layer.output)
    if not operator or not operator.overwrites or len(layer.node.outputs) != 1 or needed is None:
        return ""
    for name in layer.node.inputs:
        is_free = name not in network.constants and name not in scope.output_set
        if is_free and (network.byte_size(name) or 0) >= needed:
            consumers = scope.consumers[name]
            is_last = max(steps.get(at, 0) for at in consumers) == steps[layer.position]
            views = (OPERATORS.get(scope.nodes[at].op) for at in consumers)
            return name if is_last and not any(each and each.is_view for each in views) else ""
    return ""

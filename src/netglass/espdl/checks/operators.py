"""ESP-DL's operators: the runtime has each node's operator, for its type and settings."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body
from netglass.checks.registry import Problem
from netglass.espdl import operators as espdl
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import EXPORTER, OPERATORS, RUNTIME
from netglass.model.types import TensorType
from netglass.targets.target import When
from netglass.text import listing, quoted

# esp-ppq, or the simplifier that it runs first, turns these into other operators or drops them.
_REWRITTEN = ("BatchNormalization", "ConvTranspose", "Dropout", "Upsample")
_INSTEAD = {
    "Max": "Relu or Clip, if one side is a constant",
    "Min": "Clip, if one side is a constant",
    "GlobalMaxPool": "ReduceMax, or a MaxPool over the whole image",
    "Erf": "Gelu, which PyTorch writes as one node from opset 20",
    "Sum": "Add",
    "Softplus": "Exp, Add and Log",
    "Abs": "Relu(x) + Relu(-x)",
    "Einsum": "MatMul and Transpose",
    "Reciprocal": "Div",
}


@chip_rule("espdl-operator", Severity.ERROR, When.CHIP)
def espdl_operator(network: Network) -> Iterator[Problem]:
    """The runtime has no such operator. In an ONNX model, what esp-ppq folds or rewrites passes."""
    for layer in network.layers:
        if layer.op in OPERATORS or _is_rewritten(layer):
            continue
        if network.is_exported and layer.op in espdl.LATER_OPERATORS:
            continue
        fix = "replace it, do that step outside the model, or register it in the firmware"
        if layer.op in _INSTEAD:
            fix = f"use {_INSTEAD[layer.op]}"
        elif _calls_function(layer):
            fix = "inline the model's functions before quantising"
        yield Problem(layer.at(), f"{RUNTIME} has no operator {layer.op}", fix)


def _calls_function(layer: Layer) -> bool:
    return layer.scope.tree.callee(layer.node) is not None


def _is_rewritten(layer: Layer) -> bool:
    scope = layer.scope
    if layer.network.is_exported:
        return False
    if layer.op == "Cast":
        return layer.dtype(0) == layer.network.fact(layer.output).dtype
    if layer.op == "Expand":  # As PyTorch writes `normalize`, which becomes LpNormalization.
        producer = scope.producer.get(layer.input(0))
        consumers = {node.op for node in layer.consumers()}
        return producer is not None and scope.nodes[producer].op == "Clip" and consumers == {"Div"}
    return layer.op in _REWRITTEN


@chip_rule("espdl-type", Severity.ERROR, When.CHIP)
def espdl_type(network: Network) -> Iterator[Problem]:
    """The runtime has the operator, but not for this type. In an ONNX model, the inputs' types."""
    if not network.is_exported:
        yield from _not_float32(network)
        return
    for layer in network.layers:
        operator, kind = OPERATORS.get(layer.op), layer.quant_type
        if operator and kind not in (*operator.quant_types, espdl.LATER_QUANT_TYPE):
            what = f"in {quoted(kind)}" if kind else "without a quant_type"
            fix = f"quantise that layer as {listing(operator.quant_types, last='or')}"
            message = f"{RUNTIME} can't run {layer.op} {what}"
            yield Problem(layer.at(attribute="quant_type"), message, fix)


def _not_float32(network: Network) -> Iterator[Problem]:
    for position, value in enumerate(network.graph.inputs):
        declared = value.type
        if value.name in network.weights or not isinstance(declared, TensorType):
            continue
        if declared.dtype and str(declared.dtype) != "float32":
            yield Problem(
                at_body(network.scope, "input", position, value=value.name),
                f"input {quoted(value.name)} is {declared.dtype}, and esp-ppq quantises float32",
                "export the model in float32, and prepare the input in the firmware",
                Severity.WARNING,
            )


@chip_rule("espdl-later-runtime", Severity.WARNING, When.CHIP)
def espdl_later_runtime(network: Network) -> Iterator[Problem]:
    """A node uses what esp-ppq already writes, and only a runtime later than ESP-DL 3.3.9 has.

    In an ONNX model it is a note, since an older esp-ppq avoids that.
    """
    for layer in network.layers:
        if not network.is_exported and layer.op == "MatMul" and layer.is_computed(1):
            message = f"{EXPORTER} writes a MatMul of two computed values that {RUNTIME} misreads"
            fix = "update ESP-DL in the firmware, or export with esp-ppq 1.3.5"
            yield Problem(layer.at(), message, fix, Severity.NOTE)
        for is_used, what in (
            (layer.op in espdl.LATER_OPERATORS, f"the operator {layer.op}"),
            (layer.quant_type == espdl.LATER_QUANT_TYPE, f"the type {layer.quant_type}"),
            (layer.node.get("input1_layout") == espdl.LATER_MATMUL_LAYOUT, "the layout native_kn"),
        ):
            if is_used:
                fix = "update ESP-DL in the firmware, or export the model without it"
                yield Problem(layer.at(), f"{what} needs a runtime later than {RUNTIME}", fix)


@chip_rule("espdl-dynamic-shape", Severity.WARNING, When.CHIP)
def espdl_dynamic_shape(network: Network) -> Iterator[Problem]:
    """An input has no fixed shape, which the runtime needs to plan memory. In ESP-DL, an error."""
    for position, value in enumerate(network.graph.inputs):
        shape = network.fact(value.name).shape
        if value.type and (shape is None or not all(isinstance(size, int) for size in shape)):
            yield Problem(
                at_body(network.scope, "input", position, value=value.name),
                f"input {quoted(value.name)} is {value.type}, and a chip needs fixed sizes",
                "fix them with `netglass edit --set-dim`, or give them here with --dim or --shape",
                Severity.ERROR if network.is_exported else None,
            )

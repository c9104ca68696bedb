"""ESP-DL's exponents: the chip adds and copies integers as they are, so their scales must agree."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import COMPARISONS, OPERATORS
from netglass.targets.espressif import ESP32, ESP32_P4
from netglass.targets.target import When
from netglass.text import listing, quoted

_COPYING = (
    "Concat Split Slice Transpose Pad MaxPool InsertZeros Gather DepthToSpace SpaceToDepth "
    "ScatterND ReverseSequence StreamingCache ReduceMax ReduceMin Neg"
)
_VIEWS = " ".join(op_type for op_type, operator in OPERATORS.items() if operator.is_view)
_VERBS = {"Add": "adds", "Sub": "subtracts", "Neg": "negates"} | dict.fromkeys(
    [*COMPARISONS.split(), "Clip"], "compares"
)


def _product_exponents(layer: Layer) -> list[int]:
    """Those of the first input times the second: one, or one for each output channel."""
    first = layer.exponents(0)
    return [first[0] + each for each in layer.exponents(1)] if first and _is_integer(layer) else []


def _is_integer(layer: Layer) -> bool:
    return layer.quant_type != "F32" and layer.dtype(0).is_integer


@chip_rule("espdl-bias-exponent", Severity.ERROR, When.ESPDL)
def espdl_bias_exponent(network: Network) -> Iterator[Problem]:
    """A bias's exponent is not the input's plus the weight's, and the chip adds it as it is."""
    for layer in network.layers_of("Conv Gemm"):
        bias, wanted = layer.weight(2), _product_exponents(layer)
        if bias is None or not wanted:
            continue
        found = bias.exponents or (0,)
        pairs = zip(found * len(wanted), wanted * len(found), strict=True)
        if wrong := next(((a, b) for a, b in pairs if a != b), None):
            yield Problem(
                layer.at(input=2, value=bias.name),
                f"the bias {quoted(bias.name)} has the exponent {wrong[0]}, "
                f"and the input's plus the weight's is {wrong[1]}",
                "quantise it again, and leave the bias's scale to esp-ppq",
            )


@chip_rule("espdl-negative-shift", Severity.WARNING, When.ESPDL)
def espdl_negative_shift(network: Network) -> Iterator[Problem]:
    """A product's output has a finer scale than its integers, and the chip only shifts right."""
    for layer in network.layers_of("Conv Gemm MatMul Mul"):
        output, product = network.exponents(layer.output), _product_exponents(layer)
        if output and product and output[0] < max(product):
            yield Problem(
                layer.at(output=0),
                f"the output's exponent {output[0]} is below the product's {max(product)}, "
                f"so {layer.op} would shift by {output[0] - max(product)}",
                "calibrate on more typical data, or quantise that layer as int16",
            )


@chip_rule("espdl-exponent-mismatch", Severity.WARNING, When.ESPDL)
def espdl_exponent_mismatch(network: Network) -> Iterator[Problem]:
    """An operator takes integers as they are, though their exponents differ.

    Only the simulator rescales them, so the chip gives other results than the test vectors.
    """
    for layer in network.layers_of(f"Add Sub Clip PRelu {COMPARISONS} {_COPYING} {_VIEWS}"):
        found = {name: network.exponents(name)[:1] for name in _on_one_scale(layer) if name}
        if _is_integer(layer) and len(set(filter(None, found.values()))) > 1:
            shown = listing([f"{each[0]} for {quoted(n)}" for n, each in found.items() if each])
            verb = _VERBS.get(layer.op, "copies")
            message = f"{layer.op} {verb} integers as they are, but the exponents are {shown}"
            yield Problem(layer.at(), message, "quantise it again, with those scales aligned")


def _on_one_scale(layer: Layer) -> list[str]:
    """The values that the module takes to have the same exponent."""
    op, inputs, outputs = layer.op, layer.node.inputs, layer.node.outputs
    if layer.has_table:
        return []
    if op == "Clip" or op in COMPARISONS.split():
        return inputs
    if op == "PRelu":  # Its vector code rescales, and the plain C does not.
        is_plain = {ESP32, ESP32_P4} if layer.quant_type == "S16" else {ESP32}
        return [*inputs[:1], *outputs] if is_plain.issuperset(layer.network.chips) else []
    if op in ("Pad", "ScatterND"):
        inputs = [layer.input(0), layer.input(2)]
    elif op not in ("Add", "Sub", "Concat"):
        inputs = inputs[:1]
    return [*inputs, *outputs]

"""The limits of GRU and LSTM."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.espdl.checks.limits.rule import Breach, export_limit, only_with, runtime_limit
from netglass.espdl.checks.limits.windows import ONE_AT_A_TIME
from netglass.espdl.checks.network import Layer

_LENGTHS, _INITIAL_STATE, _PEEPHOLES = 4, 5, 7


@runtime_limit("GRU LSTM")
def recurrent(layer: Layer) -> Iterator[Breach]:
    yield from only_with(layer, "direction", "forward", "bidirectional")
    yield from only_with(layer, "layout", 0)
    yield from only_with(layer, "input_forget", 0)
    if layer.op == "GRU" and not layer.setting("linear_before_reset", 0):
        fix = "train it with linear_before_reset=1, as PyTorch does and Keras's reset_after"
        yield Breach("GRU with linear_before_reset 0", fix, "linear_before_reset")
    if layer.node.attribute("clip"):
        yield Breach(f"{layer.op} with clip, which it ignores", "train it without", "clip")
    if layer.input(_PEEPHOLES):
        yield Breach("LSTM with peepholes", "train it without", input=_PEEPHOLES)
    yield from _all_outputs(layer)
    if layer.rank(0) == 3 and not layer.setting("layout", 0):
        steps, batch, _ = layer.shape(0) or ()
        if isinstance(batch, int) and batch > 1:
            what = f"{layer.op} on a batch of {batch}: it takes the rows for steps"
            yield Breach(what, ONE_AT_A_TIME, input=0)
        exponent, *_ = layer.exponents(_LENGTHS) or [0]  # The exporter quantises even these.
        lengths = {each * 2.0 ** min(exponent, 0) for each in layer.integers(_LENGTHS) or ()}
        if layer.input(_LENGTHS) and lengths != {steps}:
            what = f"{layer.op} with sequence lengths, which it ignores"
            yield Breach(what, "cut the sequence to its length", input=_LENGTHS)


def _all_outputs(layer: Layer) -> Iterator[Breach]:
    count = 3 if layer.op == "LSTM" else 2
    if sum(map(bool, layer.node.outputs)) < count:
        what = f"a {layer.op} that does not name all its {count} outputs"
        fix = "name the last states too, though nothing reads them"
        yield Breach(what, fix, severity=layer.network.unless_filled_in)


@export_limit("GRU LSTM")
def recurrent_export(layer: Layer) -> Iterator[Breach]:
    for name in ("activations", "activation_alpha", "activation_beta"):
        if layer.node.attribute(name):
            yield Breach(f"{layer.op} with {name}", "use the default ones, and drop it", name)
    if not layer.input(_INITIAL_STATE) or layer.is_zero(_INITIAL_STATE):
        # Its simplifier drops a state of zeros, and its alignment of scales then looks for it.
        what = f"{layer.op} without an initial state, or with zeros, under its default settings"
        fix = "make the initial state an input of the model"
        yield Breach(what, fix, severity=Severity.WARNING)

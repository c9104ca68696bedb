"""ESP-DL's limits: ranks, groups, modes, and operands that must be constants."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import OPERATORS, RUNTIME
from netglass.model.dtypes import DType
from netglass.targets.target import When
from netglass.text import listing, quoted

_WITH_CONSTANT_OPERANDS = "Reshape Squeeze Unsqueeze Slice Split Gather Pad Resize"
_NEEDED_ATTRIBUTES = {"Conv": ("strides", "dilations"), "Pad": ("mode",)}
_SETTINGS: dict[str, dict[str, tuple[Any, ...]]] = {
    "Pad": {"mode": ("constant", "edge", "reflect")},
    "Resize": {"mode": ("nearest", "linear")},
    "LSTM": {"input_forget": (0,)},
}
# esp-ppq transposes Gemm's weight itself, and stops at a factor.
_EXPORTED_SETTINGS = _SETTINGS | {"Gemm": {"transA": (0,), "transB": (0,)}}
_SOURCE_SETTINGS = _SETTINGS | {"Gemm": {"transA": (0,), "alpha": (1.0,), "beta": (1.0,)}}


class _Breach(NamedTuple):
    what: str
    """What the runtime can't run."""
    fix: str
    attribute: str | None = None
    severity: Severity | None = None


@chip_rule("espdl-limit", Severity.ERROR, When.CHIP)
def espdl_limit(network: Network) -> Iterator[Problem]:
    """A node passes a limit of the runtime, such as a Conv in groups that is not depthwise."""
    finders = [
        _rank,
        _operands,
        _groups,
        _settings,
        _explicit,
        *[_as_exported] * network.is_exported,
    ]
    for layer in network.layers:
        for what, fix, attribute, severity in (
            breach for find in finders for breach in find(layer)
        ):
            yield Problem(
                layer.at(attribute=attribute), f"{RUNTIME} can't run {what}", fix, severity
            )


def _rank(layer: Layer) -> Iterator[_Breach]:
    operator = OPERATORS.get("Conv" if layer.op == "ConvTranspose" else layer.op)
    if highest := operator and operator.highest_rank:
        rank = max((len(layer.shape(at) or ()) for at in range(len(layer.node.inputs))), default=0)
        if rank > highest:
            yield _Breach(f"{layer.op} at rank {rank}", f"merge axes, down to rank {highest}")


def _operands(layer: Layer) -> Iterator[_Breach]:
    for name in layer.node.inputs[1:] if layer.op in _WITH_CONSTANT_OPERANDS.split() else ():
        if name not in layer.network.constants and layer.scope.definer(name):
            yield _Breach(
                f"{layer.op} with {quoted(name)} computed at run time", "make it constant"
            )


def _groups(layer: Layer) -> Iterator[_Breach]:
    group, weights = layer.setting("group", 1), layer.shape(1) or ()
    if layer.op == "Conv" and group > 1 and len(weights) > 2 and weights[:2] != (group, 1):
        yield _Breach(
            f"a Conv with group {group} that is not depthwise, and would run it as if it were",
            "use group 1, a depthwise Conv that keeps the channels, or a Conv for each group",
            "group",
        )


def _settings(layer: Layer) -> Iterator[_Breach]:
    settings = _EXPORTED_SETTINGS if layer.network.is_exported else _SOURCE_SETTINGS
    for name, allowed in settings.get(layer.op, {}).items():
        if (value := layer.setting(name, allowed[0])) not in allowed:
            fix = f"use {listing(list(map(str, allowed)), last='or')}"
            yield _Breach(f"{layer.op} with {name} {value}", fix, name)
    mapping = "coordinate_transformation_mode"
    if layer.op == "Resize" and layer.setting(mapping, "") == "tf_crop_and_resize":
        yield _Breach("Resize with a region of interest", "crop with Slice first", mapping)


def _explicit(layer: Layer) -> Iterator[_Breach]:
    names = _NEEDED_ATTRIBUTES.get(layer.op, ())
    if missing := [name for name in names if layer.node.attribute(name) is None]:
        # Before the export, a tool on the way may yet fill them in.
        severity = None if layer.network.is_exported else Severity.WARNING
        fix = "state the defaults in the ONNX model, since the runtime has none"
        yield _Breach(f"{layer.op} without {listing(missing)}", fix, severity=severity)


def _as_exported(layer: Layer) -> Iterator[_Breach]:
    """What only shows once the exporter has done its work."""
    op, data = layer.op, layer.shape(0)
    if op == "Concat" and len(layer.node.inputs) < 2:
        yield _Breach("a Concat of one input", "remove the node")
    if op == "Pad" and layer.dtype(1) not in (DType.INT64, DType.UNDEFINED):
        yield _Breach(f"Pad with {layer.dtype(1)} pads", "give them as int64")
    ranks = len(data or ()), len(layer.shape(1) or ())
    if op == "PRelu" and not layer.setting("lut", "") and all(ranks) and ranks != (4, 3):
        yield _Breach("PRelu at these ranks", "give it an image, and a slope of [C,1,1]")
    if op == "StreamingCache" and data and set(data[: layer.setting("frame_axis", 1)]) - {1}:
        yield _Breach(
            "a StreamingCache after axes that are not 1", "use a batch of 1", "frame_axis"
        )

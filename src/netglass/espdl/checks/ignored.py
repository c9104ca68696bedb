"""ESP-DL's blind spots: attributes that the runtime does not read."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import RUNTIME
from netglass.targets.target import When
from netglass.text import quoted


@chip_rule("espdl-ignored-attribute", Severity.WARNING, When.CHIP)
def espdl_ignored_attribute(network: Network) -> Iterator[Problem]:
    """The runtime ignores an attribute, so the chip's result differs from the simulator's."""
    for layer in network.layers_of("Conv MaxPool AveragePool Gemm Resize Mod"):
        for name, assumed in _ignored(layer):
            message = f"{RUNTIME} ignores {quoted(name)}, and runs this {layer.op} {assumed}"
            fix = "export the layer so that it means just that"
            yield Problem(layer.at(attribute=name), message, fix)


def _ignored(layer: Layer) -> Iterator[tuple[str, str]]:
    """The attributes that are set so that they matter, and what the runtime does instead."""
    op, setting = layer.op, layer.setting
    kernel = setting("kernel_shape", ()) or (layer.shape(1) or ())[2:]
    is_same = setting("auto_pad", "").startswith("SAME") and layer.network.is_exported
    if is_same and any(size != 1 for size in kernel or [0]):  # The exporter turns it into pads.
        yield "auto_pad", "with its pads alone"
    if op.endswith("Pool") and any(each != 1 for each in setting("dilations", ())):
        yield "dilations", "without them"
    if op.endswith("Pool") and setting("ceil_mode", 0) and _has_partial_window(layer):
        yield "ceil_mode", "with its size rounded down"
    if op == "AveragePool" and _is_padded(layer) and not setting("count_include_pad", 0):
        yield "count_include_pad", "with the padding counted"
    if op == "Gemm" and layer.network.is_exported:
        yield from ((name, "with it at 1") for name in ("alpha", "beta") if setting(name, 1.0) != 1)
    if op == "Mod" and not setting("fmod", 0):
        yield "fmod", "with fmod=1"
    if op == "Resize":
        yield from _ignored_in_resize(layer)


def _is_padded(layer: Layer) -> bool:
    if not layer.setting("auto_pad", "").startswith("SAME"):
        return any(layer.setting("pads", ()))
    kernel, strides = layer.setting("kernel_shape", ()), layer.setting("strides", ())
    return kernel != strides or _has_partial_window(layer)


def _has_partial_window(layer: Layer) -> bool:
    shape, kernel = layer.shape(0), layer.setting("kernel_shape", ())
    if shape is None:
        return True
    sizes, pads = (
        shape[1:-1] if layer.network.is_exported else shape[2:],
        layer.setting("pads", ()),
    )
    return any(
        not isinstance(size, int)
        or (size + sum(pads[axis :: len(kernel)]) - reach) % max(stride, 1)
        for axis, (size, reach, stride) in enumerate(
            zip(sizes, kernel, layer.setting("strides", ()), strict=False)
        )
    )


def _ignored_in_resize(layer: Layer) -> Iterator[tuple[str, str]]:
    name = "coordinate_transformation_mode"
    is_old = layer.opset < 11
    mapping = layer.setting(name, "asymmetric" if is_old else "half_pixel")
    rounding = layer.setting("nearest_mode", "floor" if is_old else "round_prefer_floor")
    if layer.setting("mode", "nearest") != "nearest":
        if mapping not in ("half_pixel", "pytorch_half_pixel", "align_corners"):
            yield name, "as half_pixel"
        elif mapping == "pytorch_half_pixel" and _shrinks_to_one(layer):
            yield name, "as half_pixel, which differs for a result of one pixel"
    elif (mapping, rounding) != ("asymmetric", "floor"):
        # Enlarging by whole factors around pixel centres repeats each pixel, as the runtime does.
        is_centred = "half_pixel" in mapping and rounding.startswith("round")
        if not (is_centred and _enlarges_evenly(layer)):
            yield name if mapping != "asymmetric" else "nearest_mode", "as asymmetric and floor"


def _shrinks_to_one(layer: Layer) -> bool:
    pairs = zip(layer.shape(0) or (), layer.output_shape() or (), strict=False)
    return any(old != 1 and new == 1 for old, new in pairs)


def _enlarges_evenly(layer: Layer) -> bool:
    before, after = layer.shape(0), layer.output_shape()
    pairs = zip(before or [0], after or [0], strict=False)
    return all(old != 0 and new // old * old == new for old, new in pairs)

"""ESP-DL's order of axes: the exporter puts an image's channels last, and leaves constants be."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import BROADCASTING
from netglass.operators.facts import Shape, show_shape
from netglass.targets.target import When
from netglass.text import quoted


@chip_rule("espdl-constant-layout", Severity.ERROR, When.CHIP)
def espdl_constant_layout(network: Network) -> Iterator[Problem]:
    """A constant meets an image whose channels the exporter has put last, and keeps its own order.

    One with a value per channel then lands on the rows. A warning if it broadcasts all the same,
    or in an ONNX model.
    """
    for layer, index in itertools.product(network.layers_of(BROADCASTING), (0, 1)):
        name, constant, image = layer.input(index), layer.shape(index), layer.shape(1 - index)
        if name not in network.constants or layer.input(1 - index) not in network.channels_last:
            continue
        if not constant or not image or len(constant) > len(image):
            continue
        constant = (1,) * (len(image) - len(constant)) + constant
        if network.is_exported:
            # After a Transpose that was merged away, a constant may rightly have its channels last.
            is_misplaced = _is_per_channel(constant) and len(image) == 4
        else:
            is_misplaced = set(constant[1:]) != {1} and not _is_fused(layer, index, constant)
        if is_misplaced:
            is_fatal = network.is_exported and image[1] not in (1, constant[1])
            yield Problem(
                layer.at(input=index, label="has its channels first", value=name),
                f"the constant {quoted(name)} {show_shape(layer.shape(index) or ())} has its "
                f"channels first, but on the chip the image has them last, so {layer.op} "
                "applies it to other axes",
                "fold it into a Conv, or use a depthwise 1x1 Conv in its place"
                if _is_per_channel(constant)
                else "put a Transpose on each side of the node, or make it an input",
                None if is_fatal else Severity.WARNING,
            )


def _is_per_channel(constant: Shape) -> bool:
    return [axis for axis, size in enumerate(constant) if size != 1] == [1]


def _is_fused(layer: Layer, index: int, constant: Shape) -> bool:
    """The simplifier folds a factor into the Conv before it, and makes a term its first bias."""
    source = layer.sole_source(1 - index)
    while source and source.op in ("Mul", "BatchNormalization"):
        if source.op == "BatchNormalization" and layer.op == "Add":
            return False
        source = source.sole_source(0) or source.sole_source(1)
    if source is None or source.op != "Conv" or not _is_per_channel(constant):
        return False
    return layer.op == "Mul" or (layer.op == "Add" and not source.input(2))

"""The limits of the operators on images."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.espdl.checks.limits.rule import (
    Breach,
    constant,
    export_limit,
    only_with,
    runtime_limit,
    stated,
)
from netglass.espdl.checks.network import Layer

_MAPPING = "coordinate_transformation_mode"
ONE_AT_A_TIME = "export it with a batch of 1, or set that with `netglass edit --batch 1`"


@runtime_limit("Conv ConvTranspose MaxPool AveragePool GlobalAveragePool Resize")
def image(layer: Layer) -> Iterator[Breach]:
    if (shape := layer.shape(0)) is None:
        return
    if len(shape) not in (3, 4):
        yield Breach(
            f"{layer.op} at rank {len(shape)}", "give it a batch, channels and 1 or 2 axes"
        )
    elif isinstance(shape[0], int) and shape[0] > 1:
        what = f"{layer.op} on a batch of {shape[0]}: it computes only the first"
        yield Breach(what, ONE_AT_A_TIME, input=0)


@runtime_limit("Conv ConvTranspose")
def weights_and_groups(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, 1)
    group, weights = layer.setting("group", 1), layer.shape(1) or ()
    if group > 1 and len(weights) > 2 and weights[:2] != (group, 1):
        yield Breach(
            f"a {layer.op} with group {group} that is not depthwise: it would take it for one",
            "use group 1, a depthwise Conv that keeps the channels, or a Conv for each group",
            "group",
        )


@runtime_limit("Conv")
def convolution(layer: Layer) -> Iterator[Breach]:
    yield from stated(layer, "strides", "dilations", severity=layer.network.unless_filled_in)
    yield from only_with(layer, "activation", "Linear", "Relu")
    kernel, pads = (layer.sizes(1) or ())[2:], layer.setting("pads", ())
    dilations = layer.setting("dilations", (1,) * len(kernel))
    reaches = [size * dilation for size, dilation in zip(kernel, dilations, strict=False)]
    is_pointwise = set(kernel) == {1} and layer.setting("group", 1) == 1
    if any(pad > (0 if is_pointwise else far) for pad, far in zip(pads, reaches * 2, strict=False)):
        what = "a 1x1 Conv with pads" if is_pointwise else "a Conv whose pads exceed its kernel"
        yield Breach(what, "pad the result, or use a larger kernel", "pads")


@export_limit("Conv ConvTranspose Gemm")
def bias(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, 2)


@export_limit("Conv Gemm MatMul")
def fused_output(layer: Layer) -> Iterator[Breach]:
    consumers = layer.consumers()
    if layer.output in layer.scope.output_set and [each.op for each in consumers] == ["Relu"]:
        what = f"the output of this {layer.op}, which it drops to fuse the Relu that follows"
        yield Breach(what, "make the Relu's result the output")


@export_limit("ConvTranspose")
def transposed_convolution(layer: Layer) -> Iterator[Breach]:
    """It becomes InsertZeros and a Conv whose pads are `kernel - 1 - pads`."""
    kernel = (layer.sizes(1) or ())[2:]
    dilations, pads = layer.setting("dilations", ()), layer.setting("pads", ())
    if any(size > 1 and step > 1 for size, step in zip(kernel, dilations, strict=False)):
        yield Breach("ConvTranspose with dilations", "put the zeros in the kernel", "dilations")
    if any(pad >= size for pad, size in zip(pads, kernel * 2, strict=False)):
        yield Breach("ConvTranspose with pads as wide as its kernel", "crop with Slice", "pads")
    if layer.node.attribute("output_shape") or layer.setting("auto_pad", "").startswith("SAME"):
        name = "output_shape" if layer.node.attribute("output_shape") else "auto_pad"
        if _lacks_pads(layer, kernel):
            yield Breach(f"ConvTranspose with {name}, which it ignores", "give the pads", name)


def _lacks_pads(layer: Layer, kernel: tuple[int, ...]) -> bool:
    """Whether the attributes that the exporter reads give another size than ONNX's."""
    before, after, rank = layer.sizes(0), layer.output_sizes(), len(kernel)
    if before is None or after is None:
        return True
    strides = layer.setting("strides", (1,) * rank)
    pads, extras = layer.setting("pads", ()), layer.setting("output_padding", (0,) * rank)
    axes = enumerate(zip(before[2:], strides, kernel, extras, strict=False))
    return after[2:] != tuple(
        (size - 1) * stride + reach + extra - sum(pads[axis::rank])
        for axis, (size, stride, reach, extra) in axes
    )


@runtime_limit("MaxPool AveragePool")
def pool(layer: Layer) -> Iterator[Breach]:
    yield from stated(layer, "strides")


@runtime_limit("MaxPool")
def max_pool(layer: Layer) -> Iterator[Breach]:
    if any(map(layer.scope.is_used, layer.node.outputs[1:])):
        yield Breach("a MaxPool that gives its indices", "drop that output")


@runtime_limit("Resize")
def resize(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, 2, 3)
    yield from only_with(layer, "mode", "nearest", "linear")
    yield from stated(layer, "mode", severity=Severity.WARNING)
    if layer.setting(_MAPPING, "") == "tf_crop_and_resize":
        yield Breach("Resize with a region of interest", "crop with Slice first", _MAPPING)
    before, after = layer.shape(0) or (), layer.output_shape() or ()
    if layer.setting("antialias", 0) and not layer.keeps_or_grows():
        what = "Resize with antialias, and would shrink the image without it"
        yield Breach(what, "use AveragePool, or train with antialias off", "antialias")
    channels = -1 if layer.network.is_exported else 1
    if len(before) == len(after) > 2 and any(before[i] != after[i] for i in (0, channels)):
        what = "a Resize of the batch or the channels"
        yield Breach(what, "transpose the axes to resize into the last two places")


@export_limit("Resize")
def resize_export(layer: Layer) -> Iterator[Breach]:
    if layer.opset < 11:
        yield Breach(f"Resize at opset {layer.opset}", "export the model for opset 18")
    if layer.node.attribute("axes"):
        yield Breach("Resize with axes", "give a scale or a size for every axis", "axes")
    if layer.input(3):
        yield from only_with(layer, "keep_aspect_ratio_policy", "stretch")
    is_nearest = layer.setting("mode", "nearest") == "nearest"
    if is_nearest and layer.setting(_MAPPING, "") == "align_corners":
        yield Breach("nearest Resize with align_corners", "use asymmetric", _MAPPING)


@export_limit("Upsample")
def upsample(layer: Layer) -> Iterator[Breach]:
    yield Breach("Upsample", "export the model for opset 18, where it is Resize")


@runtime_limit("DepthToSpace")
def depth_to_space(layer: Layer) -> Iterator[Breach]:
    """In mode DCR, the module takes the block's size for the number of output channels."""
    shape, block = layer.sizes(0), layer.setting("blocksize", 1)
    if shape and len(shape) == 4 and layer.setting("mode", "DCR") == "DCR":
        channels = shape[-1 if layer.network.is_exported else 1]
        if channels != block**3:
            what = f"DepthToSpace in mode DCR on {channels} channels: it misplaces them"
            yield Breach(what, "use mode CRD, with the channels before it reordered", "mode")


@export_limit("SpaceToDepth")
def space_to_depth(layer: Layer) -> Iterator[Breach]:
    if (layer.shape(0) or ())[1:2] != (1,) and layer.setting("blocksize", 1) > 1:
        what = "SpaceToDepth as ONNX means it: it orders the channels as pixel_unshuffle does"
        yield Breach(what, "write it as Reshape, Transpose and Reshape")


@export_limit("BatchNormalization")
def batch_normalization(layer: Layer) -> Iterator[Breach]:
    """One that it can't fold into the layer before becomes a 2-D Conv."""
    shape, source = layer.shape(0), layer.sole_source(0)
    if source and source.op == "Add":  # With a MatMul before it, that is a Gemm.
        source = source.sole_source(0) or source.sole_source(1)
        is_folded = bool(source and source.op == "MatMul" and len(shape or ()) == 2)
    else:
        is_folded = bool(source and source.op in ("Conv", "ConvTranspose", "Gemm"))
    if shape is not None and len(shape) != 4 and not is_folded:
        what = f"BatchNormalization at rank {len(shape)} that follows no Conv or Gemm"
        yield Breach(what, "fold it into a layer beside it, or write it as Mul and Add")

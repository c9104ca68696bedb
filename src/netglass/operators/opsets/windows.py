"""Convolutions and pools."""

from __future__ import annotations

from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to


@down_from(18, "LpPool")
@down_from(19, "AveragePool")
def without_dilations(site: OpsetSite) -> None:
    if set(site.ints("dilations")) <= {1}:
        site.set(dilations=None)


@down_from(22, "AveragePool MaxPool LpPool")
def without_windows_in_padding(site: OpsetSite) -> None:
    """A last window that would start in the padding is now left out, and was counted before."""
    kernel, shape = site.ints("kernel_shape"), site.input(0).shape
    if not site.integer("ceil_mode") or shape is None or site.text("auto_pad") != "NOTSET":
        return
    count = len(kernel)
    strides, dilations = (site.ints(name, [1] * count) for name in ("strides", "dilations"))
    pads, given = site.ints("pads", [0] * 2 * count), site.output_shape()[2:]
    spans = [
        shape[2 + at] + pads[at] + pads[count + at] - (kernel[at] - 1) * dilations[at] - 1
        for at in range(count)
    ]
    if list(given) == [span // stride + 1 for span, stride in zip(spans, strides, strict=True)]:
        site.set(ceil_mode=None)


@up_to(16, "RoiAlign")
def regions_without_a_shift(site: OpsetSite) -> None:
    site.set(coordinate_transformation_mode="output_half_pixel")


@down_from(16, "RoiAlign")
def regions_as_before(site: OpsetSite) -> None:
    mode = site.text("coordinate_transformation_mode")
    site.refuse_unless(mode == "output_half_pixel", f"the coordinates {mode}")
    site.set(coordinate_transformation_mode=None)


@expansion("CausalConvWithState")
def causal_convolution(site: OpsetSite) -> Results:
    x, weights, op, dilation = site[0], site[1], site.op, site.integer("dilation", 1)
    reach = (weights.fixed_size(2) - 1) * dilation
    padded = op.Concat(site[3], x, axis=2) if site.has(3) else op.Pad(x, [0, 0, reach, 0, 0, 0])
    result = op.Conv(
        padded, weights, site.optional(2), group=weights.fixed_size(0), dilations=[dilation]
    )
    if site.text("activation") != "none":
        result = result * op.Sigmoid(result)
    return result, padded.slice(2, x.size(2))

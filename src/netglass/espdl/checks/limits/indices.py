"""The limits of the operators that move data, most of which are about their indices."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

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
from netglass.espdl.operators import REDUCTIONS
from netglass.model.dtypes import DType
from netglass.text import listing

_INT32 = range(-(2**31), 2**31)


@runtime_limit(f"Reshape Squeeze Unsqueeze Slice Split Gather Pad {REDUCTIONS}")
def constant_operands(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, *range(1, len(layer.node.inputs)))


@runtime_limit(f"Squeeze Unsqueeze {REDUCTIONS}")
def axes_as_input(layer: Layer) -> Iterator[Breach]:
    if layer.network.is_exported and layer.node.attribute("axes") and not layer.input(1):
        what = f"{layer.op} with its axes in an attribute"
        yield Breach(what, "export the model again with a current esp-ppq", "axes")


@runtime_limit("Gather ScatterND")
def negative_indices(layer: Layer) -> Iterator[Breach]:
    if (lowest := min(layer.integers(1) or (), default=0)) < 0:
        what = f"{layer.op} with the index {lowest}: it does not count from the end"
        yield Breach(what, "add the size of the axis to each negative index", input=1)


@export_limit("Gather")
def gather_export(layer: Layer) -> Iterator[Breach]:
    if (axis := layer.setting("axis", 0)) < 0:
        what = f"Gather with axis {axis} reliably: its simulator then gathers nothing"
        yield Breach(what, "count the axis from the front", "axis", severity=Severity.WARNING)


@runtime_limit("ScatterND")
def scatter(layer: Layer) -> Iterator[Breach]:
    if layer.setting("reduction", "") == "mul" and layer.quant_type != "F32":
        what = "a quantised ScatterND with reduction mul: it does not rescale the product"
        yield Breach(what, "use Gather, Mul and a plain ScatterND", "reduction")


@runtime_limit("Transpose")
def transpose(layer: Layer) -> Iterator[Breach]:
    yield from stated(layer, "perm")


@runtime_limit("Concat")
def concat(layer: Layer) -> Iterator[Breach]:
    if layer.network.is_exported and len(layer.node.inputs) < 2:
        yield Breach("a Concat of one input", "remove the node")


@runtime_limit("Reshape")
def reshape(layer: Layer) -> Iterator[Breach]:
    if 0 in (layer.integers(1) or ()) and layer.node.attribute("allowzero") is None:
        what = "Reshape with a size of 0 reliably: without allowzero it reads an unset variable"
        yield Breach(what, "write the size out", input=1, severity=Severity.WARNING)


@runtime_limit("Unsqueeze")
def unsqueeze(layer: Layer) -> Iterator[Breach]:
    """The module counts a negative axis from the input's rank plus 1, however many it adds."""
    axes, shape = layer.integers(1) or layer.setting("axes", ()), layer.shape(0)
    if shape is not None and len(axes) > 1 and min(axes) < 0:
        taken = {axis + len(shape) + 1 if axis < 0 else axis for axis in axes}
        sizes = iter(shape)
        made = tuple(1 if at in taken else next(sizes, 0) for at in range(len(shape) + len(axes)))
        if made != layer.output_shape():
            what = f"Unsqueeze with the axes {list(axes)}: it misplaces a negative one of several"
            yield Breach(what, "count the axes from the front")


@runtime_limit("Split")
def split(layer: Layer) -> Iterator[Breach]:
    """The module takes `num_outputs` for the size of a part."""
    is_exported = layer.network.is_exported
    if layer.input(1) or (layer.node.attribute("split") and not is_exported):
        return
    fix, count = "give the size of each part as its second input", layer.setting("num_outputs", 0)
    shape, axis = layer.shape(0) or (), layer.setting("axis", 0)
    size = shape[axis] if -len(shape) <= axis < len(shape) else None
    if count <= 0:
        yield Breach("Split without sizes", fix)
    elif not isinstance(size, int) or -(-size // count) != count:
        what = f"Split with num_outputs {count}: it takes that for the size of a part"
        yield Breach(what, fix, "num_outputs")
    elif size % count and not is_exported:
        yield Breach("Split into unequal parts, which esp-ppq sizes wrongly", fix, "num_outputs")


@export_limit("Split")
def split_export(layer: Layer) -> Iterator[Breach]:
    if 0 in (layer.integers(1) or layer.setting("split", ())):
        yield Breach("a Split with an empty part", "drop that part")


@runtime_limit("Slice")
def slice_bounds(layer: Layer) -> Iterator[Breach]:
    starts, ends, axes, steps = (layer.integers(at) for at in (1, 2, 3, 4))
    shape = layer.shape(0)
    if shape is None or starts is None or ends is None or (layer.input(3) and axes is None):
        return
    for start, end, axis, step in zip_longest(
        starts, ends, axes or range(len(starts)), steps or ()
    ):
        is_valid = None not in (start, end, axis) and -len(shape) <= axis < len(shape) and step != 0
        if not is_valid or not isinstance(size := shape[axis], int):
            continue
        meant = range(size)[start:end:step]
        if not meant:
            yield Breach("a Slice that selects nothing", "remove it and what reads it")
        elif _sliced_by_runtime(size, start, end, step or 1) != meant:
            bounds = f"{start}:{end}" if step in (None, 1) else f"{start}:{end}:{step}"
            fix = "keep the bounds within the axis"
            if meant.step < 0:
                fix = "slice forwards, then reverse the whole axis with -1 as start and step"
            yield Breach(f"the Slice {bounds} of an axis of {size}: it takes other elements", fix)


def _sliced_by_runtime(size: int, start: int, end: int, step: int) -> range | None:
    """Backwards, it slices forwards between the mirrored bounds and reverses that."""
    start, end = (min(max(bound, _INT32[0]), _INT32[-1]) for bound in (start, end))
    if step < 0:
        start, end = -start - 1, -end - 1
    start, end = (bound + size if bound < 0 else min(bound, size) for bound in (start, end))
    return range(start, end, abs(step))[:: -1 if step < 0 else 1] if start >= 0 else None


@export_limit("Slice")
def slice_export(layer: Layer) -> Iterator[Breach]:
    if layer.input(4) and not layer.input(3):
        yield Breach("Slice with steps and no axes", "give the axes too")


@runtime_limit("Pad")
def pad(layer: Layer) -> Iterator[Breach]:
    yield from only_with(layer, "mode", "constant", "edge", "reflect")
    yield from stated(layer, "mode", severity=layer.network.unless_filled_in)
    if layer.input(3):
        yield Breach("Pad with axes", "give the pads of every axis, and drop that input", input=3)
    if layer.network.is_exported and layer.dtype(1) not in (DType.INT64, DType.UNDEFINED):
        yield Breach(f"Pad with {layer.dtype(1)} pads", "give them as int64", input=1)
    if min(layer.integers(1) or layer.setting("pads", ()), default=0) < 0:
        yield Breach("Pad with negative pads", "crop with Slice")
    yield from _mirrored_axes(layer, {5: [0], 6: None})


@export_limit("Pad")
def pad_export(layer: Layer) -> Iterator[Breach]:
    if layer.opset < 11:
        what = f"Pad at opset {layer.opset}: it drops the mode and the value"
        yield Breach(what, "export the model for opset 18")
    yield from _mirrored_axes(layer, {1: None, 2: [0], 3: [0], 4: [0], 5: [0, 1]})


def _mirrored_axes(layer: Layer, barred: dict[int, list[int] | None]) -> Iterator[Breach]:
    """`barred` has, by rank, the axes that only a constant can pad. None stands for all."""
    mode, pads, rank = layer.setting("mode", "constant"), layer.integers(1), layer.rank(0)
    if mode == "constant" or not pads or len(pads) != 2 * rank:
        return
    if (axes := barred.get(min(rank, 6), [])) is None:
        yield Breach(f"{mode} Pad at rank {rank}", "reshape it to rank 3 or 4 around the node")
    elif padded := [str(axis) for axis in axes if any(pads[axis::rank])]:
        what = f"{mode} Pad along axis {listing(padded)} at rank {rank}"
        yield Breach(what, "transpose the axes to pad into the last places")


@export_limit("ReverseSequence")
def reverse_sequence(layer: Layer) -> Iterator[Breach]:
    if layer.setting("batch_axis", 1):
        what = "ReverseSequence with time first: it takes the axes the other way round"
        yield Breach(what, "transpose the batch to the front", "batch_axis")


@runtime_limit("StreamingCache")
def streaming_cache(layer: Layer) -> Iterator[Breach]:
    if set((layer.shape(0) or ())[: layer.setting("frame_axis", 1)]) - {1}:
        what = "a StreamingCache after axes that are not 1"
        yield Breach(what, "use a batch of 1", "frame_axis")

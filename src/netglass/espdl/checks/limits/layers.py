"""The limits of products, elementwise operators, reductions and normalisations."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby, zip_longest

from netglass.checks.findings import Severity
from netglass.espdl.checks.limits.rule import (
    Breach,
    constant,
    export_limit,
    only_with,
    runtime_limit,
    stated,
)
from netglass.espdl.checks.limits.windows import ONE_AT_A_TIME
from netglass.espdl.checks.network import Layer
from netglass.espdl.operators import BROADCASTING, OPERATORS, REDUCTIONS
from netglass.model.dtypes import DType
from netglass.operators.facts import show_shape

_MOST_LOOPS = 4
_DTYPES = {"S8": DType.INT8, "S16": DType.INT16, "F32": DType.FLOAT32}


@runtime_limit(" ".join(name for name, each in OPERATORS.items() if each.follows_quant_type))
def element_type(layer: Layer) -> Iterator[Breach]:
    wanted, found = _DTYPES.get(layer.quant_type), layer.dtype(0)
    if wanted and found in _DTYPES.values() and found is not wanted:
        what = f"{layer.op} in {layer.quant_type} on {found}: it would misread the bytes"
        yield Breach(what, "put back the node that converted them, or export it again", input=0)


@runtime_limit("Gemm")
def gemm(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, 1)
    yield from only_with(layer, "transA", 0)
    if layer.network.is_exported:  # The exporter transposes the weight itself.
        yield from only_with(layer, "transB", 0)
    bias, result = layer.sizes(2), layer.output_sizes()
    if not layer.input(2) or bias is None or not result:
        return
    if math.prod(bias) != result[-1] or bias[-1:] not in ((), result[-1:]):
        what = f"Gemm with the bias {show_shape(bias)}, which is not one value for each column"
        yield Breach(what, "expand it to that, or add it with an Add", input=2)


@export_limit("Gemm")
def gemm_export(layer: Layer) -> Iterator[Breach]:
    yield from only_with(layer, "alpha", 1.0)
    yield from only_with(layer, "beta", 1.0)


@runtime_limit("MatMul")
def matmul(layer: Layer) -> Iterator[Breach]:
    if (rank := max(layer.rank(0), layer.rank(1))) > _MOST_LOOPS:
        yield _too_many_axes(layer, rank, is_certain=True)


@runtime_limit(BROADCASTING)
def broadcast(layer: Layer) -> Iterator[Breach]:
    """The module merges neighbours that broadcast alike, and has four loops."""
    first, second = layer.shape(0) or (), layer.shape(1) or ()
    if (rank := max(len(first), len(second))) > _MOST_LOOPS:
        pairs = zip_longest(reversed(first), reversed(second), fillvalue=1)
        loops = len(list(groupby((a == 1, b == 1) for a, b in pairs if (a, b) != (1, 1))))
        yield _too_many_axes(layer, rank, is_certain=loops > _MOST_LOOPS)


@runtime_limit(REDUCTIONS)
def reduction(layer: Layer) -> Iterator[Breach]:
    """The module merges neighbours that are both reduced or both kept, and has four loops."""
    axes, rank = layer.integers(1) or layer.setting("axes", ()), layer.rank(0)
    if not axes and not layer.is_computed(1) and layer.setting("noop_with_empty_axes", 0):
        yield Breach(f"a {layer.op} of no axes", "remove the node", "noop_with_empty_axes")
    if rank > _MOST_LOOPS:
        reduced = {axis % rank for axis in axes}
        loops = len(list(groupby(axis in reduced for axis in range(rank))))
        yield _too_many_axes(layer, rank, is_certain=loops > _MOST_LOOPS)


def _too_many_axes(layer: Layer, rank: int, *, is_certain: bool) -> Breach:
    what, fix = f"{layer.op} at rank {rank}", f"merge axes, down to rank {_MOST_LOOPS}"
    if is_certain:
        return Breach(what, fix)
    what += " by its manual, though its code has a way for these shapes"
    return Breach(what, fix, severity=Severity.WARNING)


@export_limit(REDUCTIONS)
def reduction_export(layer: Layer) -> Iterator[Breach]:
    yield from stated(layer, "keepdims")


@runtime_limit("Softmax LogSoftmax")
def softmax(layer: Layer) -> Iterator[Breach]:
    """Before opset 13 it spans all axes from `axis` on, and the default is 1."""
    shape, axis = layer.shape(0), layer.node.get("axis")
    if layer.opset >= 13 or not shape:
        return
    wide = {at for at, size in enumerate(shape) if size != 1}
    first, taken = (axis % len(shape),) * 2 if isinstance(axis, int) else (1, len(shape) - 1)
    if wide & set(range(first, len(shape))) != wide & {taken}:
        what = f"{layer.op} as opset {layer.opset} means it: it would span only axis {taken}"
        yield Breach(what, "export the model for opset 13 or later", "axis")


@runtime_limit("PRelu")
def prelu(layer: Layer) -> Iterator[Breach]:
    data, slope = layer.shape(0), layer.sizes(1)
    yield from constant(layer, 1)
    if data is None or slope is None or layer.has_table:
        return
    is_exported, is_single = layer.network.is_exported, math.prod(slope) == 1
    if is_single and not is_exported:  # In int8 it becomes a table.
        return
    fix = "give it the image that a Conv makes and a slope of [C,1,1], or use LeakyRelu"
    if len(data) != 4 or len(slope) != 3 or slope[1:] != (1, 1):
        yield Breach(f"PRelu on {show_shape(data)} with the slope {show_shape(slope)}", fix)
    elif isinstance(data[0], int) and data[0] > 1:
        yield Breach(f"PRelu on a batch of {data[0]}: it computes only the first", ONE_AT_A_TIME)
    elif is_exported:
        if slope[0] != data[3] and not (is_single and layer.quant_type != "S8"):
            yield Breach(f"PRelu with {slope[0]} slopes for a last axis of {data[3]}", fix)
    elif layer.input(0) not in layer.network.channels_last:
        yield Breach("PRelu on an image whose channels the exporter leaves first", fix, input=0)


@runtime_limit("Clip")
def clip(layer: Layer) -> Iterator[Breach]:
    if layer.quant_type == "F32" and layer.input(2) and not layer.input(1):
        what = "Clip in float32 without a minimum: it would raise all negative values to 0"
        yield Breach(what, "give it a minimum")


@export_limit("Clip")
def clip_export(layer: Layer) -> Iterator[Breach]:
    yield from constant(layer, 1, 2)


@runtime_limit("LayerNormalization RMSNormalization")
def normalization(layer: Layer) -> Iterator[Breach]:
    if (data := layer.sizes(0)) is None:
        return
    spanned = data[layer.setting("axis", -1) :]
    for position in range(1, len(layer.node.inputs)):
        if (given := layer.sizes(position)) is not None and math.prod(given) != math.prod(spanned):
            what = f"{layer.op} with {show_shape(given)} to broadcast over {show_shape(spanned)}"
            yield Breach(what, "expand it to that shape", input=position)


@export_limit("LayerNormalization")
def layer_normalization(layer: Layer) -> Iterator[Breach]:
    if layer.rank(0) and layer.setting("axis", -1) not in (-1, layer.rank(0) - 1):
        yield Breach("LayerNormalization over several axes", "reshape them into one", "axis")
    if any(map(layer.scope.is_used, layer.node.outputs[1:])):
        yield Breach("a LayerNormalization that gives its statistics", "drop those outputs")

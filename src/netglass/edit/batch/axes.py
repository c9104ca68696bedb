"""The axes along which operators combine elements, where no shape shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from netglass.operators.call import Call, normal_axis

_Axes: TypeAlias = Callable[[Call, int, int], Iterable[int]]
"""For a node, one of its inputs and that input's rank."""


def _axis(default: int | None, name: str = "axis") -> _Axes:
    return lambda call, slot, rank: [call.axis(rank, default, name)] if slot == 0 else []


def _from_axis(call: Call, slot: int, rank: int) -> Iterable[int]:
    return range(0 if slot else call.axis(rank, -1), rank)


def _softmax(call: Call, slot: int, rank: int) -> Iterable[int]:
    return _from_axis(call, slot, rank) if call.opset < 13 else [call.axis(rank, -1)]


def _cumulative(call: Call, slot: int, rank: int) -> Iterable[int]:
    return [normal_axis(call.scalar(1), rank)]


def _all_but_first(call: Call, slot: int, rank: int) -> Iterable[int]:
    return range(1, rank)


def _pooled(call: Call, slot: int, rank: int) -> Iterable[int]:
    """The indices that MaxPool gives and MaxUnpool takes count through the whole batch."""
    has_indices = any(call.node.outputs[1:]) or call.has(1)
    return range(not has_indices, rank)


def _last_two(call: Call, slot: int, rank: int) -> Iterable[int]:
    return range(rank - 2, rank)


def _recurrent(call: Call, slot: int, rank: int) -> Iterable[int]:
    return set(range(rank)) - {recurrent_batch_axis(call, slot)}


def recurrent_batch_axis(call: Call, slot: int) -> int | None:
    """Of the sequence, its lengths, and the initial states. The weights have none."""
    return {4: 0, **dict.fromkeys((0, 5, 6), 1 - call.integer("layout", 0))}.get(slot)


def _indexed(call: Call, slot: int, rank: int) -> Iterable[int]:
    first, depth = call.integer("batch_dims", 0), call.shape(1)[-1]
    return range(first, first + depth if isinstance(depth, int) else rank) if slot == 0 else []


def _scanned(call: Call, slot: int, rank: int) -> Iterable[int]:
    count = call.integer("num_scan_inputs")
    number = slot - (len(call.inputs) - count)
    if call.opset < 9:  # It had a batch axis of its own, which inference does not follow.
        return range(rank)
    if number < 0:
        return []
    return [normal_axis(call.ints("scan_input_axes", [0] * count)[number], rank)]


_ROWS: dict[str, _Axes] = {
    "Softmax LogSoftmax Hardmax": _softmax,
    "LayerNormalization RMSNormalization SimplifiedLayerNormalization": _from_axis,
    "LpNormalization TopK": _axis(-1),
    "Gather GatherElements Scatter ScatterElements Concat Split SplitToSequence": _axis(0),
    "ReverseSequence": _axis(0, "time_axis"),
    "CumSum CumProd LogCumSumExp": _cumulative,
    "GatherND ScatterND": _indexed,
    "Trilu EyeLike Det": _last_two,
    "RNN GRU LSTM DynamicQuantizeLSTM": _recurrent,
    "Scan": _scanned,
    "MaxPool MaxUnpool": _pooled,
    "MeanVarianceNormalization": lambda call, slot, rank: (
        normal_axis(axis, rank) for axis in call.ints("axes")
    ),
    "Conv ConvTranspose ConvInteger QLinearConv FusedConv DeformConv AveragePool LpPool "
    "BatchNormalization InstanceNormalization GroupNormalization LRN GridSample DFT STFT "
    "Attention MultiHeadAttention GroupQueryAttention LinearAttention RotaryEmbedding "
    "CausalConvWithState TensorScatter": _all_but_first,
}
_AXES = {op_type: axes for op_types, axes in _ROWS.items() for op_type in op_types.split()}


def works_along(call: Call, slot: int, axis: int) -> bool:
    axes, shape = _AXES.get(call.node.op_type), call.input(slot).shape
    return axes is not None and shape is not None and axis in axes(call, slot, len(shape))

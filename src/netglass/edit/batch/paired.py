"""Operators that pair the rows with another input, which may have the batch size baked in."""

from __future__ import annotations

from netglass.analysis.infer.engine import Frame
from netglass.analysis.weights import constant_value
from netglass.edit.batch.axes import recurrent_batch_axis
from netglass.edit.batch.guards import require_no_count, require_other_axes, unmixed
from netglass.edit.batch.plan import Harm, ObstacleError, Repeat
from netglass.edit.batch.rows import Rows, is_batched, rows_of, with_rows
from netglass.edit.batch.visit import Visit
from netglass.model.tensor import AnyTensor
from netglass.operators.call import NotKnownError
from netglass.operators.facts import Fact
from netglass.text import quoted


def broadcast(visit: Visit) -> list[Fact]:
    require_no_count(visit)
    _pair_from_the_end(visit)
    return unmixed(visit)


def matmul(visit: Visit) -> list[Fact]:
    call = visit.call
    for slot, rows in visit.batched.items():
        rank = len(call.shape(slot))
        if call.node.op_type == "Gemm":
            summed = {0: 1 - call.integer("transA", 0), 1: call.integer("transB", 0)}.get(slot)
        else:
            summed = {0: rank - 1, 1: max(rank - 2, 0)}.get(slot)
        if rows.axis == summed:
            harm = Harm.MIXES if len(visit.batched) > 1 else Harm.FAILS
            raise ObstacleError(harm, "sums over the batch axis")
        if rows.axis < rank - 2:
            _pair_from_the_end(visit)
    return unmixed(visit)


def _pair_from_the_end(visit: Visit) -> None:
    call = visit.call
    slot, rows = next(iter(visit.batched.items()))
    from_end = rows.axis - len(call.shape(slot))
    for other in _plain_slots(visit):
        shape = call.shape(other)
        if len(shape) >= -from_end and shape[from_end] != 1:
            _repeat(visit, other, len(shape) + from_end, rows)


def aligned(visit: Visit) -> list[Fact]:
    """All inputs have the batch on one axis, and none is broadcast."""
    require_other_axes(visit)
    rows = next(iter(visit.batched.values()))
    for slot in _plain_slots(visit):
        if 0 not in visit.call.shape(slot):
            _repeat(visit, slot, rows.axis, rows)
    return unmixed(visit)


PER_ROW_INPUTS = {
    "Attention": range(7),
    "MultiHeadAttention": range(8),
    "GroupQueryAttention": range(6),
    "LinearAttention": range(6),
    "RotaryEmbedding": range(4),
    "TensorScatter": range(3),
    "ReverseSequence": range(2),
    "CausalConvWithState": (0, 3),
    "DeformConv": (0, 2, 4),
}
"""The inputs that may have the batch as their first axis, such as a cache, a mask or lengths."""


def leading(visit: Visit) -> list[Fact]:
    require_other_axes(visit)
    call, rows = visit.call, next(iter(visit.batched.values()))
    for slot in set(PER_ROW_INPUTS[call.node.op_type]).intersection(_plain_slots(visit)):
        shape, is_mask = call.shape(slot), (call.node.op, slot) == ("Attention", 3)
        # With fewer axes, it is a weight or a table, or is broadcast.
        fewest_axes = 4 if is_mask else 1 if call.input(slot).dtype.is_integer else 3
        if len(shape) >= fewest_axes and shape[0] == rows.per_row * visit.tracer.former_size():
            _repeat(visit, slot, 0, rows)
    return unmixed(visit)


def recurrent(visit: Visit) -> list[Fact]:
    require_other_axes(visit)
    rows = next(iter(visit.batched.values()))
    for slot in _plain_slots(visit):
        if (axis := recurrent_batch_axis(visit.call, slot)) is not None:
            _repeat(visit, slot, axis, rows)
    return unmixed(visit)


def control(visit: Visit) -> list[Fact]:
    """The nodes inside are traced like any others. A carried value may start out without rows."""
    call, is_loop = visit.call, visit.call.node.op_type == "Loop"
    require_other_axes(visit)
    first_carried = {"If": 1, "Loop": 2}.get(call.node.op_type, 0)
    if any(slot < first_carried for slot in visit.batched):
        raise ObstacleError(Harm.FAILS, "takes one decision, where each row would need its own")
    carried = range(first_carried, len(call.inputs) - call.integer("num_scan_inputs", 0))
    while True:
        known, patches = len(visit.tracer.frames), len(visit.patches)
        outputs = visit.outputs()
        turns = (frame for frame in list(visit.tracer.frames)[known:] if frame.outer is visit.frame)
        first_turn = next(map(_results, turns), [])[is_loop:]
        for slot, result in zip(carried, first_turn, strict=False):
            if (rows := rows_of(result)) and result.shape and slot in _plain_slots(visit):
                _repeat(visit, slot, rows.axis, rows)
        if len(visit.patches) == patches:
            break
    for frame in visit.frame.children.get(call.position, ()):
        if sum(map(is_batched, _results(frame))) > sum(map(is_batched, outputs)):
            raise ObstacleError(Harm.HIDES, "gives a shape that does not follow from the batch")
    return outputs


def _results(frame: Frame) -> list[Fact]:
    return list(map(frame.fact, frame.scope.outputs))


def _plain_slots(visit: Visit) -> list[int]:
    return [slot for slot, fact in enumerate(visit.call.inputs) if fact and not is_batched(fact)]


def _repeat(visit: Visit, slot: int, axis: int, rows: Rows) -> None:
    call, former = visit.call, visit.tracer.former_size()
    name, shape = call.node.inputs[slot], call.shape(slot)
    if not visit.tracer.fresh_names.isdisjoint(getattr(shape[axis], "symbols", ())):
        raise NotKnownError
    if shape[axis] != rows.per_row * former:
        raise ObstacleError(Harm.FAILS, f"pairs the batch axis with a fixed size of {quoted(name)}")
    is_whole = former == 1 and rows.outer == 1
    per_row = rows.per_row if isinstance(rows.per_row, int) else None
    # Where rows are interleaved, tiling is right only for what is equal all along the axis.
    period = per_row if rows.outer == 1 else 1
    if is_whole or (per_row and period and _repeats(visit.frame, name, axis, period)):
        visit.patch(slot, Repeat(axis, len(shape), None if former == 1 else per_row))
    else:
        reason = f"reads {quoted(name)}, which may differ from row to row"
        visit.objection = ObstacleError(Harm.FAILS, reason)
    visit.assume(slot, with_rows(call.input(slot), axis, rows.per_row, rows.outer))


def _repeats(frame: Frame, name: str, axis: int, period: int) -> bool:
    """Whether a value is certain to start over along an axis after each `period` elements."""
    while name not in frame.facts and frame.outer:
        frame = frame.outer
    node = next((each for each in frame.scope.body.nodes if name in each.outputs), None)
    weights = {weight.name: weight for weight in getattr(frame.scope.body, "weights", ())}
    if (tensor := constant_value(node) if node else weights.get(name)) is not None:
        return _is_periodic(tensor, axis, period)
    if node is None or node.op not in ("Expand", "Tile", "Cast", "Identity"):
        return node is not None and node.op == "ConstantOfShape"
    source, shape = frame.fact(node.inputs[0]).shape, frame.fact(name).shape
    if source is None or shape is None:
        return False
    axis -= len(shape) - len(source)
    is_short = axis < 0 or source[axis] in (1, period)
    return is_short or _repeats(frame, node.inputs[0], axis, period)


def _is_periodic(tensor: AnyTensor, axis: int, period: int) -> bool:
    values = tensor.numpy().swapaxes(0, axis)
    return bool((values[period:] == values[:-period]).all())

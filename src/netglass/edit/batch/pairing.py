"""Making sure that a node treats each row by itself, and that its other inputs have enough rows."""

from __future__ import annotations

from netglass.analysis.infer.engine import Frame
from netglass.edit.batch.counts import has_count, require_no_count
from netglass.edit.batch.rows import Rows, is_batched, rows_of, with_rows
from netglass.edit.batch.visit import RowVisit
from netglass.edit.tracing.periods import repeats
from netglass.edit.tracing.plan import Harm, NewSizes, ObstacleError, Repetition
from netglass.operators.call import NotKnownError, normal_axis
from netglass.operators.facts import Fact
from netglass.operators.lanes import Lane, shape_within
from netglass.text import quoted

_ACROSS = "works across the batch axis"
_LOST = "gives a shape that does not follow from the batch"
_SIZES_SLOT = {"ConstantOfShape": 0, "Expand": 1, "Tile": 1}


def row_by_row(visit: RowVisit, sizes_from: int | None = None) -> list[Fact]:
    """The outputs, each of which must have the rows just as the inputs do.

    The inputs from the position `sizes_from` are sizes, and may hold the number of rows.
    """
    require_no_count(visit.call.inputs[:sizes_from])
    lane, rows = _lane_of_rows(visit), _common_layout(visit)
    for slot, axis in sorted(lane.axes.items()):
        shape = shape_within(visit.call.input(slot))
        if slot not in visit.batched and not (
            slot in lane.broadcast and shape and shape[axis] == 1
        ):
            _repeat(visit, slot, axis, rows)
    if lane.shares_scale:
        reason = "takes one scale for the whole batch"
        visit.objections.append(ObstacleError(Harm.SHARES_SCALE, reason))
    outputs = visit.outputs()
    for position, name in enumerate(visit.call.node.outputs):
        fact = outputs[position] if name else None
        if fact is not None and not (lane.shares_scale and fact.shape == ()):
            outputs[position] = _with_layout(visit, fact, rows)
    return outputs


def _lane_of_rows(visit: RowVisit) -> Lane:
    if (lanes := visit.lanes()) is None:
        visit.outputs()
        raise ObstacleError(Harm.HIDES, "treats its rows in a way that netglass does not follow")
    slots = list(visit.batched)
    for count, slot in enumerate(slots, 1):
        lanes = [each for each in lanes if each.axes.get(slot) == visit.batched[slot].axis]
        if lanes:
            continue
        if count > 1 and slot == 1 and visit.op.startswith(("Gather", "Scatter")):
            raise ObstacleError(Harm.HIDES, "picks rows by indices that it computes", slot)
        raise ObstacleError(Harm.MIXES, _ACROSS, slot)
    return lanes[0]


def _common_layout(visit: RowVisit) -> Rows:
    first, *_ = visit.batched.values()
    for slot, rows in visit.batched.items():
        if (rows.per_row, rows.outer) != (first.per_row, first.outer):
            raise ObstacleError(Harm.MIXES, "pairs each row with parts of others", slot)
    return first


def _with_layout(visit: RowVisit, fact: Fact, rows: Rows) -> Fact:
    found = rows_of(fact)
    if found is not None and found.per_row == rows.per_row:
        if found.outer == rows.outer:
            return fact
        if fact.shape:
            return with_rows(fact, found.axis, rows.per_row, rows.outer)
    if shape_within(fact) is None or not visit.tracer.fresh_names.isdisjoint(fact.symbols):
        raise ObstacleError(Harm.HIDES, _LOST)
    raise ObstacleError(Harm.MIXES, _ACROSS)


def cast_like(visit: RowVisit) -> list[Fact]:
    """The second input gives only a type."""
    visit.assume(1, Fact(visit.call.input(1).dtype, ()))
    return row_by_row(visit) if visit.batched or has_count(visit.call.input(0)) else visit.outputs()


def zip_map(visit: RowVisit) -> list[Fact]:
    """It gives a map for each row, in a sequence whose length inference does not follow."""
    _lane_of_rows(visit)
    return visit.outputs()


def control(visit: RowVisit) -> list[Fact]:
    """The nodes inside are traced like any others. A carried value may start out without rows."""
    call, is_loop = visit.call, visit.op == "Loop"
    require_no_count(call.inputs)
    first_carried = {"If": 1, "Loop": 2}.get(visit.op, 0)
    if any(slot < first_carried for slot in visit.batched):
        raise ObstacleError(Harm.FAILS, "takes one decision, where each row would need its own")
    carried = range(first_carried, len(call.inputs) - call.integer("num_scan_inputs", 0))
    _require_other_scan_axes(visit, carried.stop)
    while True:
        known, patches = len(visit.tracer.frames), len(visit.patches)
        outputs = visit.outputs()
        turns = (frame for frame in list(visit.tracer.frames)[known:] if frame.outer is visit.frame)
        first_turn = next(map(_results, turns), [])[1 if is_loop else 0 :]
        for slot, result in zip(carried, first_turn, strict=False):
            if (rows := rows_of(result)) and result.shape and slot not in visit.batched:
                _repeat(visit, slot, rows.axis, rows)
        if len(visit.patches) == patches:
            break
    for results in map(_results, visit.frame.children.get(call.position, ())):
        if sum(map(is_batched, results)) > sum(map(is_batched, outputs)):
            raise ObstacleError(Harm.HIDES, _LOST)
        require_no_count([each for each in results if each not in outputs])
    return outputs


def _require_other_scan_axes(visit: RowVisit, first_scanned: int) -> None:
    call = visit.call
    if visit.op == "Scan" and call.opset < 9 and visit.batched:
        raise NotKnownError  # It had a batch axis of its own, which inference does not follow.
    axes = call.ints("scan_input_axes", [0] * len(call.inputs))
    for slot, rows in visit.batched.items():
        rank = len(shape_within(call.input(slot)) or ())
        if slot >= first_scanned and rows.axis == normal_axis(axes[slot - first_scanned], rank):
            raise ObstacleError(Harm.MIXES, _ACROSS, slot)


def _results(frame: Frame) -> list[Fact]:
    return list(map(frame.fact, frame.scope.outputs))


def _repeat(visit: RowVisit, slot: int, axis: int, rows: Rows) -> None:
    """Give each row what the input had for all."""
    call = visit.call
    name, shape = call.node.inputs[slot], call.shape(slot)
    if not visit.tracer.fresh_names.isdisjoint(getattr(shape[axis], "symbols", ())):
        raise NotKnownError
    visit.size.learn(shape[axis], rows.per_row)
    former = visit.size.former
    if shape[axis] != rows.per_row * former:
        reason = f"pairs the batch axis with a fixed size of {quoted(name)}"
        raise ObstacleError(Harm.FAILS, reason, slot)
    per_row = rows.per_row if isinstance(rows.per_row, int) else None
    # Where rows are interleaved, tiling is right only for what is equal all along the axis.
    period = per_row if rows.outer == 1 else 1
    is_whole = former == 1 and rows.outer == 1
    visit.require_opset()
    if is_whole or (per_row and period and repeats(visit.frame, name, axis, period)):
        if not (per_row and _stretch_further(visit, name, axis - len(shape), per_row)):
            visit.patch(
                Repetition(
                    slot, axis, len(shape), per_row if former > 1 else None, visit.measure(1)
                )
            )
    else:
        reason = f"reads {quoted(name)}, which may differ from row to row"
        visit.objections.append(ObstacleError(Harm.FAILS, reason, slot))
    visit.assume(slot, with_rows(call.input(slot), axis, rows.per_row, rows.outer))


def _stretch_further(visit: RowVisit, name: str, from_end: int, per_row: int) -> bool:
    """If a node stretches the value for this one alone, its sizes can change in place of a Tile."""
    frame, scope = visit.frame, visit.frame.scope
    node = scope.nodes[scope.producer[name]] if name in scope.producer else None
    if node is None or node.op not in _SIZES_SLOT or name in scope.output_set:
        return False
    slot, position = _SIZES_SLOT[node.op], scope.producer[name]
    sizes, source = frame.fact(node.inputs[slot]), frame.fact(node.inputs[0]).shape if slot else ()
    if source is None or len(sizes.values or ()) < -from_end or not sizes.shape:
        return False
    if len(scope.consumers[name]) > 1 or source[::-1][-from_end - 1 :][:1] not in ((), (1,)):
        return False
    length = len(sizes.values or ())
    items = ((length + from_end, visit.measure(per_row)),)
    visit.patch(NewSizes(slot, "", items, length, sizes.dtype), position)
    return True

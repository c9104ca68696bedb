"""The multiply-adds of a node, with those of its subgraphs or of the function that it calls."""

from __future__ import annotations

from functools import reduce
from weakref import WeakKeyDictionary

from netglass.analysis.infer.engine import Frame
from netglass.operators.evaluation import count_macs
from netglass.operators.sizes import Size, larger, total

# Calls share frames, so without this, nested functions would be counted exponentially often.
_COUNTED: WeakKeyDictionary[Frame, Size | None] = WeakKeyDictionary()


def node_macs(frame: Frame, position: int) -> Size | None:
    """None if they can't be told."""
    if position in frame.children:
        return _macs_within(frame, position)
    if position in frame.unknown_operators:
        return None
    operator = frame.operator_at(position)
    if operator is None or operator.macs is None:
        return 0
    call = frame.call_at(position)
    call.outputs = list(map(frame.fact, call.node.outputs))
    return count_macs(operator, call)


def _macs_within(frame: Frame, position: int) -> Size | None:
    try:
        inner = [
            macs for child in frame.children[position] if (macs := _frame_macs(child)) is not None
        ]
        if len(inner) < len(frame.children[position]):
            return None
        most, repeats = reduce(larger, inner), frame.repeats.get(position, 1)
        return 0 if most == 0 else None if repeats is None else most * repeats
    except OverflowError:
        return None


def _frame_macs(frame: Frame) -> Size | None:
    if frame not in _COUNTED:
        counts = [node_macs(frame, at) for at in range(len(frame.scope.nodes))]
        _COUNTED[frame] = None if None in counts else total(filter(None, counts))
    return _COUNTED[frame]

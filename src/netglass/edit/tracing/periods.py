"""Telling whether a value is the same again and again along an axis."""

from __future__ import annotations

from netglass.analysis.infer.engine import Frame


def repeats(frame: Frame, name: str, axis: int, period: int, *, if_stored: bool = False) -> bool:
    """Whether it is certain to start over after each `period` elements.

    With `if_stored`, only a constant counts, and not what a node has stretched.
    """
    while not frame.scope.defines(name) and frame.outer:
        frame = frame.outer
    if (tensor := frame.scope.stored(name)) is not None:
        values = tensor.numpy().swapaxes(0, axis)
        return bool((values[period:] == values[:-period]).all())
    node = frame.scope.producer_of(name)
    passing_on = ("Cast", "Identity") if if_stored else ("Cast", "Identity", "Expand", "Tile")
    if node is None or node.op not in passing_on:
        return node is not None and node.op == "ConstantOfShape" and not if_stored
    source, shape = frame.fact(node.inputs[0]).shape, frame.fact(name).shape
    if source is None or shape is None:
        return False
    axis -= len(shape) - len(source)
    is_short = axis < 0 or source[axis] in (1, period)
    return is_short or repeats(frame, node.inputs[0], axis, period, if_stored=if_stored)

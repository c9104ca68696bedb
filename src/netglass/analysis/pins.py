"""Sizes that the inputs leave open, and that a node has baked in all the same."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.operators.call import Call, PinnedSizeError, ShapeConflictError
from netglass.operators.evaluation import ask, validate
from netglass.operators.facts import Shape, show_shape
from netglass.operators.lanes import LaneRule
from netglass.operators.sizes import Atom, Expr, Size, product
from netglass.text import quoted

_MOST_STEPS_BACK = 50
_SIZES_TRIED = range(1, 2**24)


class Pin(NamedTuple):
    """The model works only if `size` is `value`."""

    position: int
    """Of the node that has it baked in."""
    size: Expr
    value: int
    reason: str

    def solution(self) -> int | None:
        """What its symbols stood for, if they were equal. Of several numbers, the roundest."""
        start, stop = (
            find(_SIZES_TRIED, self.value, key=lambda number: _evaluated(self.size, number))
            for find in (bisect_left, bisect_right)
        )
        return max(_SIZES_TRIED[start:stop][:1024], key=lambda n: n & -n, default=None)


def _evaluated(size: Size, number: int) -> int:
    def of_atom(atom: Atom) -> int:
        if not atom.op:
            return number
        first, second = (_evaluated(each, number) for each in atom.arguments)
        return (
            first // (second or 1)
            if atom.op == "//"
            else {"min": min, "max": max}[atom.op](first, second)
        )

    if isinstance(size, int):
        return size
    return sum(times * math.prod(map(of_atom, term)) for term, times in size.terms.items())


def pins_in(frame: Frame) -> list[Pin]:
    """One for each node at fault. A branch has none: its condition may test for that very size."""
    is_open = any(isinstance(size, Expr) for size in frame.engine.symbols.values())
    if not is_open or any(s.holder and s.holder.node.op == "If" for s in frame.scope.outwards()):
        return []
    pins: dict[int, Pin] = {}
    found = [*_objections(frame), *_silent_pins(frame), *_lost_batches(frame)]
    told = set()
    for pin in sorted(found, key=lambda pin: pin.position):
        culprit = _flattener(frame, pin.position, pin.size)
        if culprit is not None:
            pins.setdefault(culprit, pin._replace(position=culprit))
        elif (pin.size, pin.value) not in told:  # The others are its echoes.
            pins.setdefault(pin.position, pin)
        told.add((pin.size, pin.value))
    return list(pins.values())


def _objections(frame: Frame) -> Iterator[Pin]:
    for position, error in frame.objections.items():
        if isinstance(error, PinnedSizeError):
            yield Pin(position, error.size, error.value, str(error))


def _silent_pins(frame: Frame) -> Iterator[Pin]:
    """Where inference lets a symbol pass: it meets a number by broadcasting, or a -1 absorbs it."""
    for position in frame.originals():
        if len(frame.scope.nodes[position].inputs) > 1 and position not in frame.objections:
            yield from _pins_at(frame, position)


def _pins_at(frame: Frame, position: int) -> list[Pin]:
    call, operator = frame.call_at(position), frame.operator_at(position)
    is_open = any(Expr in map(type, fact.shape) for fact in call.inputs if fact and fact.shape)
    pins: list[Pin] = []
    if operator is None or not (is_open or call.node.op == "Expand"):
        return pins

    def find(call: Call) -> None:
        pins.extend(_broadcast(call, operator.lanes))
        pins.extend(_absorbed(frame, call) if call.node.op == "Reshape" else ())

    with suppress(ShapeConflictError):
        ask(find if validate(operator, call) else None, call)
    return pins


def _broadcast(call: Call, rule: LaneRule | None) -> Iterator[Pin]:
    groups: list[Sequence[Size]] = []
    if call.node.op == "Expand":
        groups += zip(call.shape(0)[::-1], call.sizes(1)[::-1], strict=False)
    elif rule:
        lanes = (lane for lane in rule(call) if lane.broadcast)
        groups += ([call.shape(at)[axis] for at, axis in lane.axes.items()] for lane in lanes)
    for sizes in groups:
        fixed = next((size for size in sizes if isinstance(size, int) and size > 1), None)
        for size in (each for each in sizes if fixed and isinstance(each, Expr)):
            shapes = " with ".join(show_shape(f.shape) for f in call.inputs if f and f.shape)
            yield from _pin(call, size, fixed or 1, f"{call.node.op} pairs {shapes}")


def _absorbed(frame: Frame, call: Call) -> Iterator[Pin]:
    """A fixed size that cuts into an open axis, beside a -1 that takes other axes too.

    `[b,16,h,w]` to `[-1,400]` is one. `[b,t]` to `[b,-1,160]` is not: it only cuts `t` into frames.
    """
    shape, target = list(call.shape(0)), list(call.numbers("shape", 1) or ())
    if target.count(-1) != 1 or None in target or 0 in target[len(shape) :]:
        return
    shown = ",".join(map(str, target))
    reason = f"at other sizes, the -1 in [{shown}] takes the elements of other axes"
    if not call.integer("allowzero", 0):
        target = [shape[axis] if size == 0 else size for axis, size in enumerate(target)]
    gap = target.index(-1)
    head, shape = _unmatched(target[:gap], shape)
    tail, backwards = _unmatched(target[:gap:-1], shape[::-1])
    rest = backwards[::-1]
    if tail != 1 and head == 1 and isinstance(tail, int):
        is_batch = gap == 0 and call.shape(0)[0] == 1
        inner = rest if is_batch else rest[1:]
        is_framing = gap == 0 and sum(size != 1 for size in inner) < 2
        if inner and (not is_framing or _becomes_a_batch(frame, call)):
            yield from _pin(call, product(inner), tail, reason)
    elif head != 1 and isinstance(head, int):
        last = max((at for at, size in enumerate(rest) if isinstance(size, Expr)), default=0)
        if product(rest[last + 1 :]) != 1:
            yield from _pin(call, product(rest[: last + 1]), head, reason)


def _unmatched(sizes: Sequence[Size], shape: list[Size]) -> tuple[Size, list[Size]]:
    """What is left of some sizes, and of a shape, after cancelling from the front."""
    left, shape = product(sizes), shape.copy()
    while shape and left != 1:
        if shape[0] and (left // shape[0]) * shape[0] == left:
            left = left // shape.pop(0)
        elif isinstance(left, int) and left and (shape[0] // left) * left == shape[0]:
            shape[0], left = shape[0] // left, 1
        else:
            break
    return left, shape


def _becomes_a_batch(frame: Frame, call: Call) -> bool:
    """Whether the size of the -1 ends up where an output promises the batch."""
    absorbed = _first(frame.fact(call.node.outputs[0]).shape)
    graph = frame.scope.main_graph
    for value in graph.outputs if graph else ():
        declared = (getattr(value.type, "shape", None) or [""])[0]
        promised = frame.engine.symbols.get(declared, declared)
        if _first(frame.fact(value.name).shape) == absorbed and promised == call.shape(0)[0]:
            return True
    return False


def _first(shape: Shape | None) -> Size | None:
    return shape[0] if shape else None


def _pin(call: Call, size: Size, value: int, reason: str) -> Iterator[Pin]:
    """Unless the size depends on data, is cut off at a limit, or can't have that value."""
    if not isinstance(size, Expr) or call.frame.is_fresh(size):
        return
    if any(atom.op in ("min", "max") for term in size.terms for atom in term):
        return
    offset = size.terms.get((), 0)
    step = math.gcd(*(times for term, times in size.terms.items() if term))
    simplest = (size - offset) // step
    if isinstance(simplest, Expr) and (value - offset) % step == 0:
        yield Pin(call.position, simplest, (value - offset) // step, reason)


def _lost_batches(frame: Frame) -> Iterator[Pin]:
    """The outputs that promise an input's dynamic batch, which a Reshape has fixed on the way."""
    scope = frame.scope
    for value in scope.main_graph.outputs if scope.main_graph else ():
        declared, fact = getattr(value.type, "shape", None), frame.fact(value.name)
        batch = frame.engine.symbols.get(declared[0]) if declared else None
        maker, size = scope.producer.get(value.name), _first(fact.shape)
        if maker is None or not isinstance(batch, Expr) or not isinstance(size, int):
            continue
        if _flattener(frame, maker, batch) is not None:
            yield Pin(maker, batch, size, f"the output {quoted(value.name)} is always {fact}")


def _flattener(frame: Frame, position: int, size: Expr) -> int | None:
    """The Reshape, there or upstream, that put a number for a dynamic batch, as [1, -1] does."""
    scope = frame.scope
    for _ in range(_MOST_STEPS_BACK):
        node = scope.nodes[position]
        if node.op_type == "Reshape" and node.inputs and node.outputs:
            before, after = (_first(frame.fact(n).shape) for n in (node.inputs[0], node.outputs[0]))
            if (
                isinstance(before, Expr)
                and before.symbols <= size.symbols
                and isinstance(after, int)
            ):
                return position
        if not node.inputs or node.inputs[0] not in scope.producer:
            break
        position = scope.producer[node.inputs[0]]
    return None

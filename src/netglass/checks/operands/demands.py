"""The registry of demands, and the words in which they are written."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Sequence
from contextlib import suppress

from netglass.analysis.infer.engine import MALFORMED, Vet
from netglass.model.graph import DEFAULT_DOMAINS
from netglass.operators.call import Call, PinnedSizeError, ShapeConflictError
from netglass.operators.facts import Shape, show_shape
from netglass.operators.schemas import port_at
from netglass.operators.sizes import Expr, Size, differ

_DEMANDS: dict[str, list[Vet]] = {}


def demand(op_types: str) -> Callable[[Vet], Vet]:
    def register(function: Vet) -> Vet:
        for op_type in op_types.split():
            _DEMANDS.setdefault(op_type, []).append(function)
        return function

    return register


def vet(call: Call) -> None:
    if call.schema is not None and call.node.domain in DEFAULT_DOMAINS:
        for each in _DEMANDS.get(call.node.op_type, ()):
            with suppress(*MALFORMED):  # What one can't know must not silence the next.
                each(call)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise ShapeConflictError(reason)


def named(call: Call, position: int) -> str:
    """An input as `W [8,3,3,3]`."""
    port = port_at(call.schema.inputs, position) if call.schema else None
    name = port.name if port and port.option != "variadic" else f"input {position}"
    shape = call.input(position).shape
    return name if shape is None else f"{name} {show_shape(shape)}"


def require_rank(call: Call, position: int, ranks: Container[int], wanted: str) -> None:
    shape = call.input(position).shape
    if shape is not None and len(shape) not in ranks:
        raise ShapeConflictError(f"{named(call, position)} must have {wanted}")


def require_single(call: Call, position: int) -> None:
    size = call.input(position).size
    if isinstance(size, int) and size != 1:
        raise ShapeConflictError(f"{named(call, position)} must be a single value")


def match(call: Call, found: Size, wanted: Size, reason: Callable[[], str]) -> None:
    """Two sizes must be equal. If that fixes a size that the inputs leave open, it is pinned."""
    if found == wanted:
        return
    size, value = (wanted, found) if isinstance(found, int) else (found, wanted)
    if isinstance(size, Expr) and isinstance(value, int):
        rest = value - size.terms.get((), 0)
        step = math.gcd(*(factor for term, factor in size.terms.items() if term))
        # Symbols count as 1 or more, but a caller may feed an empty cache, say.
        if rest % step or (rest and differ(size, value)):
            raise ShapeConflictError(reason())
        if size.symbols <= call.frame.engine.symbols.keys():
            simplest = (size - size.terms.get((), 0)) // step
            assert isinstance(simplest, Expr)
            raise PinnedSizeError(simplest, rest // step, reason())
    elif isinstance(size, int):
        raise ShapeConflictError(reason())


def require_shape(call: Call, position: int, wanted: Sequence[Size], why: str) -> None:
    if (shape := call.input(position).shape) is None:
        return

    def reason() -> str:
        return f"{named(call, position)} must be {show_shape(wanted)}, {why}"

    if len(shape) != len(wanted):
        raise ShapeConflictError(reason())
    for found, size in zip(shape, wanted, strict=True):
        match(call, found, size, reason)


def require_stretches(call: Call, position: int, target: Shape) -> None:
    """An input must broadcast to a shape, without changing that."""
    if (shape := call.input(position).shape) is None:
        return

    def reason() -> str:
        return f"{named(call, position)} does not broadcast to {show_shape(target)}"

    if len(shape) > len(target):
        raise ShapeConflictError(reason())
    for found, size in zip(reversed(shape), reversed(target), strict=False):
        if isinstance(found, int) and found != 1:
            match(call, found, size, reason)

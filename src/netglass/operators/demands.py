"""The words in which demands are written. For shapes, see also `Layout`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from netglass.model.dtypes import DType
from netglass.operators.call import (
    Call,
    Demand,
    Input,
    NotKnownError,
    PinnedSizeError,
    ShapeConflictError,
    normal_axis,
)
from netglass.operators.choices import Allowed
from netglass.operators.facts import Shape, show_shape
from netglass.operators.sizes import Expr, Size, differ
from netglass.operators.values import extremes_of
from netglass.text import listing


def require(condition: object, reason: str) -> None:
    if not condition:
        raise ShapeConflictError(reason)


def require_at_most(small: Size, large: Size, reason: str) -> None:
    """It says nothing unless the two differ by a number."""
    if isinstance(spare := large - small, int):
        require(spare >= 0, reason)


def require_multiple(size: Size, factor: Size, reason: str) -> None:
    """It says nothing unless both are numbers."""
    if isinstance(size, int) and isinstance(factor, int):
        require(factor and size % factor == 0, reason)


def match(call: Call, found: Size, wanted: Size, reason: Callable[[], str]) -> Size:
    """The simpler of two sizes that must be equal. If one is open, that pins it."""
    if found == wanted:
        return found
    size, value = (wanted, found) if isinstance(found, int) else (found, wanted)
    if isinstance(size, int):
        raise ShapeConflictError(reason())
    if not isinstance(value, int):
        return found
    offset = size.terms.get((), 0)
    step = math.gcd(*(factor for term, factor in size.terms.items() if term))
    # Symbols count as 1 or more, but a caller may feed an empty cache, say.
    if (value - offset) % step or (value != offset and differ(size, value)):
        raise ShapeConflictError(reason())
    if not call.frame.is_fresh(size) and isinstance(simplest := (size - offset) // step, Expr):
        call.pins.append(PinnedSizeError(simplest, (value - offset) // step, reason()))
    return value


def require_shape(call: Call, port: Input, wanted: Sequence[Size], why: str) -> None:
    if (shape := call.input(port).shape) is None:
        return

    def reason() -> str:
        return f"{call.named(port)} must be {show_shape(wanted)}, {why}"

    if len(shape) != len(wanted):
        raise ShapeConflictError(reason())
    for found, size in zip(shape, wanted, strict=True):
        match(call, found, size, reason)


def require_stretches(call: Call, port: Input, target: Shape) -> None:
    """An input must broadcast to a shape, without changing that."""
    if (shape := call.input(port).shape) is None:
        return

    def reason() -> str:
        return f"{call.named(port)} does not broadcast to {show_shape(target)}"

    if len(shape) > len(target):
        raise ShapeConflictError(reason())
    for found, size in zip(reversed(shape), reversed(target), strict=False):
        if isinstance(found, int) and found != 1:
            match(call, found, size, reason)


def require_count(call: Call, port: Input, count: Size, why: str) -> None:
    """An input must have so many elements, in any shape."""
    if (size := call.input(port).size) is not None:
        match(call, size, count, lambda: f"{call.named(port)} must hold {count} values, {why}")


def require_within(
    call: Call, port: Input, low: Size, high: Size, what: str, column: int | None = None
) -> None:
    """An input's values, or those of a column, must be `low` or more and below `high`."""
    for value in extremes_of(call.input(port), column):
        is_below = isinstance(low, int) and value < low
        if is_below or (isinstance(high, int) and value >= high):
            raise ShapeConflictError(f"{call.named(port)} holds {value}, which is outside {what}")


def require_indices(
    call: Call, port: Input, shape: Shape, axis: int, column: int | None = None
) -> None:
    what = f"axis {axis} of {show_shape(shape)}"
    require_within(call, port, -shape[axis], shape[axis], what, column)


def distinct_axes(axes: Sequence[int], rank: int) -> list[int]:
    found = [normal_axis(axis, rank) for axis in axes]
    require(len(set(found)) == len(found), f"the axes {list(axes)} repeat")
    return found


def is_given(call: Call, name: str) -> bool:
    """Whether a node has an input, an output or an attribute."""
    outputs = [port.name for port in call.schema.outputs] if call.schema else []
    return (
        bool(call.items(name))
        or call.has(name)
        or (name in outputs and call.gives(outputs.index(name)))
    )


def needs(names: str) -> Demand:
    """Inputs or attributes that the schema calls optional, and that are not."""

    def demand(call: Call) -> None:
        for name in names.split():
            require(is_given(call, name), f"it needs {name}")

    return demand


def refuses(names: str) -> Demand:
    def demand(call: Call) -> None:
        for name in names.split():
            require(not is_given(call, name), f"it can't have {name}")

    return demand


def together(names: str) -> Demand:
    def demand(call: Call) -> None:
        if len({is_given(call, name) for name in names.split()}) > 1:
            raise ShapeConflictError(f"{listing(names.split())} must come together, or not at all")

    return demand


def either(names: str) -> Demand:
    def demand(call: Call) -> None:
        if sum(is_given(call, name) for name in names.split()) != 1:
            raise ShapeConflictError(f"it needs just one of {listing(names.split())}")

    return demand


def same_length(names: str) -> Demand:
    """Of attributes that are lists."""

    def demand(call: Call) -> None:
        first, *others = names.split()
        for name in others:
            counts = len(call.items(first)), len(call.items(name))
            require(
                counts[0] == counts[1], f"{first} has {counts[0]} items, and {name} {counts[1]}"
            )

    return demand


def setting(names: str, allowed: Allowed) -> Demand:
    """The values of attributes, where they are given."""

    def demand(call: Call) -> None:
        for name in names.split():
            if not all(item in allowed.values for item in call.items(name)):
                raise ShapeConflictError(f"{name} must be {allowed.description}")

    return demand


def holding(ports: str, allowed: Allowed) -> Demand:
    """The values of inputs, as far as they are known."""

    def demand(call: Call) -> None:
        for port in ports.split():
            for value in extremes_of(call.input(port)):
                if value not in allowed.values:
                    raise ShapeConflictError(f"{port} must be {allowed.description}, not {value}")

    return demand


def single(ports: str) -> Demand:
    """Inputs of one element, at any rank."""

    def demand(call: Call) -> None:
        for port in ports.split():
            if isinstance(size := call.input(port).size, int) and size != 1:
                raise ShapeConflictError(f"{call.named(port)} must be a single value")

    return demand


def not_empty(ports: str) -> Demand:
    def demand(call: Call) -> None:
        for port in ports.split():
            if 0 in (call.input(port).shape or ()):
                raise ShapeConflictError(f"{call.named(port)} must not be empty")

    return demand


def not_of_type(port: str, *types: DType) -> Demand:
    def demand(call: Call) -> None:
        dtype = call.input(port).dtype
        require(dtype not in types, f"{port} can't be {dtype}")

    return demand


def same_type(ports: str) -> Demand:
    def demand(call: Call) -> None:
        types = {call.input(port).dtype for port in ports.split()} - {DType.UNDEFINED}
        require(len(types) < 2, f"{listing(ports.split())} must have one element type")

    return demand


def has_axis(call: Call) -> None:
    call.axis(len(call.shape(0)))


def when(condition: Callable[[Call], object], why: str, *demands: Demand) -> Demand:
    """Demands that hold only in some case. `why` names it, as in `with antialias`."""

    def demand(call: Call) -> None:
        try:
            for each in demands if condition(call) else ():
                with suppress(NotKnownError):  # What one can't know must not silence the next.
                    each(call)
        except ShapeConflictError as conflict:
            raise ShapeConflictError(f"{why}, {conflict}" if why else str(conflict)) from None

    return demand


def when_given(name: str, *demands: Demand) -> Demand:
    return when(lambda call: is_given(call, name), f"with {name}", *demands)


def when_set(name: str, *demands: Demand) -> Demand:
    """If an integer attribute is 1, which is what kernels take for true."""
    return when(lambda call: call.flag(name), f"with {name}", *demands)


def since(opset: int, *demands: Demand) -> Demand:
    return when(lambda call: call.opset >= opset, "", *demands)


def before(opset: int, *demands: Demand) -> Demand:
    return when(lambda call: call.opset < opset, "", *demands)


def unless_empty(*demands: Demand) -> Demand:
    """Many kernels return before they look further, if their first input has no elements."""
    return when(lambda call: 0 not in (call.input(0).shape or ()), "", *demands)


def when_constant(ports: str, *demands: Demand) -> Demand:
    """onnxruntime's inference on loading looks closer at the inputs that the file holds."""

    def is_constant(call: Call) -> bool:
        names = (call.node.inputs[call.index(port)] for port in ports.split() if call.has(port))
        return all(call.frame.scope.stored(name) is not None for name in names)

    return when(is_constant, "", *demands)


def gives_types(allowed: Allowed, position: int = 0) -> Demand:
    def demand(call: Call) -> None:
        dtype = call.outputs[position].dtype if call.gives(position) else None
        require(not dtype or dtype in allowed.values, f"it can't give {dtype}")

    return demand

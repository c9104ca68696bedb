"""Sequences and optionals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE
from netglass.operators.demands import holding, match, not_empty, require
from netglass.operators.entry import define
from netglass.operators.facts import OPTIONAL, SEQUENCE, UNKNOWN, Fact, join
from netglass.operators.lanes import Lane, LaneRule, all_but, all_but_axis, every_axis, rank_of
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_known, replaced
from netglass.operators.sizes import Size, total

CONTROL = Category.CONTROL
_MOST_ITEMS = 1024


def _sequence_of(call: Call, items: Sequence[Fact], dtype: DType = DType.UNDEFINED) -> Fact:
    element = reduce(lambda a, b: join(a, b, call.fresh), items) if items else Fact(dtype)
    return Fact(
        kind=SEQUENCE, element=element, items=tuple(items) if len(items) <= _MOST_ITEMS else None
    )


def any_item(call: Call, sequence: Fact) -> Fact:
    """One item of a sequence. Items may differ in a fresh size, so each gets its own."""
    element = sequence.element or UNKNOWN
    if element.shape is None:
        return element
    return element.with_shape(
        [call.fresh() if call.frame.is_fresh(size) else size for size in element.shape]
    )


def _position(call: Call, port: int, default: int | None = None, room: int = 0) -> int | None:
    """A place in a sequence whose items are known. `room` is 1 if it may be just past the end."""
    items, position = call.input(0).items, call.scalar(port) if call.has(port) else default
    if items is None or not isinstance(position, int):
        return None
    is_inside = -len(items) <= position < len(items) + room
    require(is_inside, f"position {position} is outside a sequence of {len(items)}")
    return position


def _sequence_empty(call: Call) -> Result:
    return _sequence_of(call, [], DType(call.integer("dtype", DType.FLOAT32)))


def _sequence_construct(call: Call) -> Result:
    return _sequence_of(call, [fact or UNKNOWN for fact in call.inputs])


def _sequence_insert(call: Call) -> Result:
    sequence, item = call.input(0), call.input(1)
    position = _position(call, 2, len(sequence.items or ()), room=1)
    if sequence.items is not None and position is not None:
        return _sequence_of(call, [*sequence.items[:position], item, *sequence.items[position:]])
    element = item if sequence.items == () else join(sequence.element or UNKNOWN, item, call.fresh)
    return Fact(kind=SEQUENCE, element=element)


def _sequence_erase(call: Call) -> Result:
    sequence, position = call.input(0), _position(call, 1, -1)
    if sequence.items is None or position is None:
        return Fact(kind=SEQUENCE, element=sequence.element)
    items = list(sequence.items)
    return _sequence_of(call, items, items.pop(position).dtype)


def _sequence_at(call: Call) -> Result:
    items, position = call.input(0).items, _position(call, 1)
    return items[position] if items and position is not None else any_item(call, call.input(0))


def _sequence_length(call: Call) -> Result:
    items = call.input(0).items
    return Fact(DType.INT64, (), (None if items is None else len(items),))


def _split_to_sequence(call: Call) -> Result:
    data, split = call.input(0), call.input(1)
    if data.shape is None:
        return Fact(kind=SEQUENCE, element=Fact(data.dtype))
    axis = call.axis(len(data.shape), 0)
    length, step = data.shape[axis], call.scalar(1) if call.has(1) else 1
    keeps = call.has(1) or call.integer("keepdims", 1)

    def piece(size: Size) -> Fact:
        return data.with_shape(replaced(data.shape or (), axis, *([size] if keeps else [])))

    if split.shape and split.values is not None and all_known(split.values):
        reason = f"the parts {list(split.values)} must add up to axis {axis} of {call.named(0)}"
        match(call, length, sum(split.values), lambda: reason)
        return _sequence_of(call, list(map(piece, split.values)), data.dtype)
    if not split.shape and isinstance(length, int) and isinstance(step, int):
        require(step > 0, f"it can't make parts of {step}")
        starts = range(0, length, step)
        if len(starts) <= _MOST_ITEMS:
            return _sequence_of(call, [piece(min(step, length - at)) for at in starts], data.dtype)
    return Fact(kind=SEQUENCE, element=piece(call.fresh() if call.has(1) else 1))


def _concat_from_sequence(call: Call) -> Result:
    items, element = call.input(0).items, any_item(call, call.input(0))
    if element.shape is None:
        return Fact(element.dtype)
    is_new = call.integer("new_axis", 0) != 0
    shape, axis = element.shape, call.axis(len(element.shape) + is_new)
    if is_new:
        return element.with_shape(
            (*shape[:axis], len(items) if items else call.fresh(), *shape[axis:])
        )
    length = total((item.shape or ())[axis] for item in items) if items else call.fresh()
    return element.with_shape(replaced(shape, axis, length))


def _optional(call: Call) -> Result:
    declared = call.frame.declared(call.get("type", AttributeType.TYPE_PROTO))
    return Fact(kind=OPTIONAL, element=call.input(0) if call.has(0) else declared)


def _optional_get_element(call: Call) -> Result:
    return call.input(0).element if call.input(0).kind == OPTIONAL else call.input(0)


def _like_the_items(call: Call) -> None:
    held, given = (call.input(0).element or UNKNOWN).dtype, call.input(1).dtype
    require(not (held and given) or held == given, f"a sequence of {held} can't take {given}")


def _has_type(call: Call) -> None:
    require(call.has(0) or call.attribute("type"), "it needs an input or a type")


def _item_lanes(*positions: int) -> LaneRule:
    """Tensors go in and out whole. An empty sequence has no axes yet."""

    def lanes(call: Call) -> Iterable[Lane]:
        given = [at for at in positions or range(len(call.inputs)) if call.input(at).items != ()]
        return (Lane(dict.fromkeys(given, axis)) for axis in range(rank_of(call, given[0])))

    return lanes


def _joined_axes(call: Call, rank: int) -> Iterable[int]:
    return [] if call.integer("new_axis", 0) else [call.axis(rank)]


define("SequenceEmpty", CONTROL, _sequence_empty)
define("SequenceConstruct", CONTROL, _sequence_construct, lanes=_item_lanes())
define(
    "SequenceInsert",
    CONTROL,
    _sequence_insert,
    demands=[_like_the_items, not_empty("position")],
    lanes=_item_lanes(0, 1),
)
define("SequenceErase", CONTROL, _sequence_erase, demands=[not_empty("position")], lanes=every_axis)
define("SequenceAt", CONTROL, _sequence_at, demands=[not_empty("position")], lanes=every_axis)
define("SequenceLength", CONTROL, _sequence_length)
define(
    "SplitToSequence",
    CONTROL,
    _split_to_sequence,
    demands=[not_empty("split"), holding("split", NOT_NEGATIVE)],
    tolerated=[Layout(split="_ |")],
    lanes=all_but_axis(0),
    inline="split",
)
define("ConcatFromSequence", CONTROL, _concat_from_sequence, lanes=all_but(_joined_axes))
define("Optional", CONTROL, _optional, demands=[_has_type], lanes=_item_lanes())
define("OptionalGetElement", CONTROL, _optional_get_element, lanes=every_axis)
define("OptionalHasElement", CONTROL, lambda call: ())

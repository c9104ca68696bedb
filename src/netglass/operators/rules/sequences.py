"""Sequences and optionals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result, all_known, replaced, shape_rule
from netglass.operators.facts import OPTIONAL, SEQUENCE, UNKNOWN, Fact, join
from netglass.operators.sizes import Size, total

_MOST_ITEMS = 1024


def sequence_of(call: Call, items: Sequence[Fact], dtype: DType = DType.UNDEFINED) -> Fact:
    element = reduce(lambda a, b: join(a, b, call.fresh), items) if items else Fact(dtype)
    return Fact(
        kind=SEQUENCE, element=element, items=tuple(items) if len(items) <= _MOST_ITEMS else None
    )


def any_item(call: Call, sequence: Fact) -> Fact:
    """One item of a sequence. Items may differ in a fresh size, so each gets its own."""
    element, fresh = sequence.element or UNKNOWN, call.frame.engine.fresh_names
    if element.shape is None:
        return element
    varies = [not fresh.isdisjoint(Fact(shape=(size,)).symbols) for size in element.shape]
    return element.with_shape(
        [call.fresh() if v else s for s, v in zip(element.shape, varies, strict=True)]
    )


@shape_rule("SequenceEmpty")
def sequence_empty(call: Call) -> Result:
    return sequence_of(call, [], DType(call.integer("dtype", DType.FLOAT32)))


@shape_rule("SequenceConstruct")
def sequence_construct(call: Call) -> Result:
    return sequence_of(call, [fact or UNKNOWN for fact in call.inputs])


@shape_rule("SequenceInsert")
def sequence_insert(call: Call) -> Result:
    sequence, item = call.input(0), call.input(1)
    position = call.scalar(2) if call.has(2) else len(sequence.items or ())
    if sequence.items is not None and isinstance(position, int):
        return sequence_of(call, [*sequence.items[:position], item, *sequence.items[position:]])
    element = item if sequence.items == () else join(sequence.element or UNKNOWN, item, call.fresh)
    return Fact(kind=SEQUENCE, element=element)


@shape_rule("SequenceErase")
def sequence_erase(call: Call) -> Result:
    sequence, position = call.input(0), call.scalar(1) if call.has(1) else -1
    if sequence.items is None or not isinstance(position, int):
        return Fact(kind=SEQUENCE, element=sequence.element)
    items = list(sequence.items)
    return sequence_of(call, items, items.pop(position).dtype)


@shape_rule("SequenceAt")
def sequence_at(call: Call) -> Result:
    items, position = call.input(0).items, call.scalar(1)
    return items[position] if items and isinstance(position, int) else any_item(call, call.input(0))


@shape_rule("SequenceLength")
def sequence_length(call: Call) -> Result:
    items = call.input(0).items
    return Fact(DType.INT64, (), (None if items is None else len(items),))


@shape_rule("SplitToSequence")
def split_to_sequence(call: Call) -> Result:
    data, split = call.input(0), call.input(1)
    if data.shape is None:
        return Fact(kind=SEQUENCE, element=Fact(data.dtype))
    axis = call.axis(len(data.shape), 0)
    length, step = data.shape[axis], call.scalar(1) if call.has(1) else 1
    keeps = call.has(1) or call.integer("keepdims", 1)

    def piece(size: Size) -> Fact:
        return data.with_shape(replaced(data.shape or (), axis, *[size] * bool(keeps)))

    if split.shape and split.values is not None and all_known(split.values):
        return sequence_of(call, list(map(piece, split.values)), data.dtype)
    if not split.shape and isinstance(length, int) and isinstance(step, int):
        starts = range(0, length, step)
        if len(starts) <= _MOST_ITEMS:
            return sequence_of(call, [piece(min(step, length - at)) for at in starts], data.dtype)
    return Fact(kind=SEQUENCE, element=piece(call.fresh() if call.has(1) else 1))


@shape_rule("ConcatFromSequence")
def concat_from_sequence(call: Call) -> Result:
    items, element = call.input(0).items, any_item(call, call.input(0))
    if element.shape is None:
        return Fact(element.dtype)
    is_new = call.integer("new_axis", 0)
    shape, axis = element.shape, call.axis(len(element.shape) + is_new)
    if is_new:
        return element.with_shape(
            (*shape[:axis], len(items) if items else call.fresh(), *shape[axis:])
        )
    length = total((item.shape or ())[axis] for item in items) if items else call.fresh()
    return element.with_shape(replaced(shape, axis, length))


@shape_rule("Optional")
def optional(call: Call) -> Result:
    declared = call.frame.engine.declared(call.get("type", AttributeType.TYPE_PROTO))
    return Fact(kind=OPTIONAL, element=call.input(0) if call.has(0) else declared)


@shape_rule("OptionalGetElement")
def optional_get_element(call: Call) -> Result:
    return call.input(0).element if call.input(0).kind == OPTIONAL else call.input(0)


@shape_rule("OptionalHasElement")
def optional_has_element(call: Call) -> Result:
    return ()

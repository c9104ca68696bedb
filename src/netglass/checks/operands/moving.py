"""Operators that reshape, join, cut or index a tensor."""

from __future__ import annotations

from functools import partial

from netglass.checks.operands.demands import (
    demand,
    match,
    named,
    require,
    require_rank,
    require_shape,
    require_single,
)
from netglass.limits import MAX_RANK
from netglass.operators.call import Call, all_known, normal_axis
from netglass.operators.facts import show_shape
from netglass.operators.sizes import Expr, Size, lowest, product

_LISTS = {
    "Reshape": (1,),
    "Expand": (1,),
    "Tile": (1,),
    "ConstantOfShape": (0,),
    "Slice": (1, 2, 3, 4),
    "Squeeze": (1,),
    "TopK": (1,),
    **{f"Reduce{kind}": (1,) for kind in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2")},
}


@demand(" ".join(_LISTS))
def lists(call: Call) -> None:
    for position in _LISTS[call.node.op_type]:
        is_lenient = call.node.op_type in ("Expand", "ConstantOfShape")
        require_rank(call, position, (0, 1) if is_lenient else (1,), "rank 1")


@demand("Reshape")
def reshape(call: Call) -> None:
    target = list(call.numbers("shape", 1) or ())
    shown = show_shape(target) if None in target else f"[{','.join(map(str, target))}]"
    require(target.count(-1) < 2, f"the shape {shown} has more than one -1")
    shape = call.shape(0)
    for axis, size in enumerate(target):
        if size == 0 and not call.integer("allowzero", 0):
            require(axis < len(shape), f"the shape {shown} copies an axis that the data lacks")
            target[axis] = shape[axis]
    if None in target or -1 in target or not call.has(1):
        return
    left: list[Size] = list(shape)
    # A computed size may be 0 or -1, which are not sizes.
    if any(isinstance(size, Expr) and size.low < 1 and size not in left for size in target):
        return
    for size in [size for size in target if isinstance(size, Expr)]:
        if size in left and lowest(size) > 0:
            left.remove(size)
            target.remove(size)
    reason = f"{show_shape(shape)} must have as many elements as {shown}"
    match(call, product(left), product(target), lambda: reason)


@demand("Squeeze")
def squeeze(call: Call) -> None:
    shape = call.shape(0)
    for axis in call.numbers("axes", 1) or ():
        reason = partial("axis {} of {} must be 1".format, axis, show_shape(shape))
        match(call, shape[normal_axis(axis, len(shape))], 1, reason)


@demand("Unsqueeze")
def unsqueeze(call: Call) -> None:
    axes = call.numbers("axes", 1) or ()
    distinct = {normal_axis(axis, len(call.shape(0)) + len(axes)) for axis in axes}
    require(len(distinct) == len(axes), f"the axes {list(axes)} repeat")


@demand("Concat")
def concat(call: Call) -> None:
    first = call.shape(0)
    axis = call.axis(len(first), 1)
    for position in range(1, len(call.inputs)):
        shape = call.input(position).shape
        if shape is not None and len(shape) == len(first) and 0 not in (*shape, *first):
            wanted = [*first[:axis], shape[axis], *first[axis + 1 :]]
            require_shape(call, position, wanted, f"to join {show_shape(first)} on axis {axis}")


@demand("Split")
def split(call: Call) -> None:
    count, stated = len(call.node.outputs), call.integer("num_outputs", 0)
    if call.opset >= 18:
        require(call.has(1) != bool(stated), "it needs either split or num_outputs")
    sizes = call.numbers("split", 1) or ()
    parts = len(sizes) or stated or count
    require(parts == count, f"it makes {parts} parts, for {count} outputs")
    if sizes and all_known(sizes):
        shape = call.shape(0)
        axis = call.axis(len(shape), 0)
        reason = f"the parts {list(sizes)} must add up to axis {axis} of {show_shape(shape)}"
        match(call, shape[axis], sum(sizes), lambda: reason)


@demand("Slice")
def slice_of(call: Call) -> None:
    starts = call.numbers("starts", 1) or ()
    for name, position in (("ends", 2), ("axes", 3), ("steps", 4)):
        given = call.numbers(name, position)
        is_even = given is None or len(given) == len(starts)
        require(is_even, f"it has {len(starts)} starts and {len(given or ())} {name}")
    require(0 not in (call.numbers("", 4) or ()), "a step is 0")
    axes = [normal_axis(axis, len(call.shape(0))) for axis in call.numbers("axes", 3) or ()]
    require(len(set(axes)) == len(axes), f"the axes {axes} repeat")


@demand("TopK")
def top_k(call: Call) -> None:
    require_single(call, 1)
    shape, count = call.shape(0), call.scalar(1) if call.has(1) else call.integer("k")
    size = shape[call.axis(len(shape), -1)]
    if isinstance(size, int) and isinstance(count, int):
        require(count <= size, f"k is {count}, and the axis of {show_shape(shape)} has {size}")


@demand("GatherElements ScatterElements Scatter")
def elements(call: Call) -> None:
    shape = call.shape(0)
    require_rank(call, 1, [len(shape)], f"the rank of {named(call, 0)}")
    require_shape(call, 2, call.shape(1), "like the indices")
    axis = call.axis(len(shape), 0)
    for at, (size, reach) in enumerate(zip(shape, call.shape(1), strict=True)):
        if at != axis and isinstance(size, int) and isinstance(reach, int):
            require(reach <= size, f"{named(call, 1)} is larger than {named(call, 0)}")
    if isinstance(length := shape[axis], int):
        for index in call.input(1).values or ():
            is_inside = not isinstance(index, int) or -length <= index < length
            require(is_inside, f"index {index} is outside axis {axis} of {show_shape(shape)}")


@demand("GatherND ScatterND")
def coordinates(call: Call) -> None:
    require_rank(call, 1, range(1, MAX_RANK + 1), "rank 1 or more")
    shape, (*outer, depth) = call.shape(0), call.shape(1)
    if isinstance(depth, int):
        fits = depth + call.integer("batch_dims", 0) <= len(shape)
        require(fits, f"{named(call, 1)} has more coordinates than {named(call, 0)} has axes")
        require_shape(call, 2, (*outer, *shape[depth:]), f"for {named(call, 1)}")


@demand("OneHot")
def one_hot(call: Call) -> None:
    require_single(call, 1)
    require_shape(call, 2, [2], "the values for off and on")


@demand("NonMaxSuppression")
def boxes(call: Call) -> None:
    (batch, count, _), scores = call.shape(0, rank=3), call.shape(1, rank=3)
    require_shape(call, 0, (batch, count, 4), "four numbers a box")
    require_shape(call, 1, (batch, scores[1], count), f"for {named(call, 0)}")

"""Operators with subgraphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.types import TensorType
from netglass.operators.call import (
    Call,
    Context,
    NotKnownError,
    Result,
    ShapeConflictError,
    normal_axis,
)
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG
from netglass.operators.demands import require, single
from netglass.operators.entry import define, unknown_macs
from netglass.operators.facts import SEQUENCE, TENSOR, UNKNOWN, Fact, join
from netglass.operators.families.sequences import any_item
from netglass.operators.shapes import replaced
from netglass.operators.sizes import Expr, Size, larger

_MOST_ROUNDS = 4


def _branch(call: Call) -> list[Result]:
    frames = [call.frame.subgraph(call, name) for name in ("then_branch", "else_branch")]
    if (condition := call.scalar(0)) is not None:
        # The other branch may be invalid for these shapes.
        frames = [frames[0 if condition else 1]]
    outputs = [frame.run([]) for frame in frames]
    call.frame.adopt(call, frames)
    return [
        join(first, last, call.fresh) for first, last in zip(outputs[0], outputs[-1], strict=False)
    ]


def _without_values(fact: Fact) -> Fact:
    return fact._replace(values=None, extremes=None, items=None if fact.items else fact.items)


def _holds(general: Fact, particular: Fact, varying: set[Size]) -> bool:
    """Whether what was assumed of a carried value is still true after a turn."""
    if general.kind != TENSOR:
        inner = general.element or UNKNOWN, particular.element or UNKNOWN
        return general.kind == particular.kind and general.items is None and _holds(*inner, varying)
    if general.shape is None or particular.shape is None:
        return general.shape is None
    pairs = zip(general.shape, particular.shape, strict=False)
    same_rank = len(general.shape) == len(particular.shape)
    return same_rank and all(size == other or size in varying for size, other in pairs)


def _settle(
    call: Call, initial: Sequence[Fact], inputs: Callable[[list[Fact]], list[Fact]], skipped: int
) -> tuple[list[Fact], list[Fact], Context]:
    """Run a body until what is assumed of its carried values holds for every turn.

    Gives those, as they are after the last turn, the body's outputs, and its last run.
    """
    varying: set[Size] = set()

    def vary() -> Size:
        varying.add(size := call.fresh())
        return size

    carried = list(map(_without_values, initial))
    for attempt in range(_MOST_ROUNDS + 1):
        frame = call.frame.subgraph(call, "body")
        outputs = frame.run(inputs(carried))
        pairs = list(zip(carried, map(_without_values, outputs[skipped:]), strict=False))
        if all(_holds(before, after, varying) for before, after in pairs):
            break
        is_last = attempt >= _MOST_ROUNDS - 1
        carried = [
            before
            if _holds(before, after, varying)
            else Fact(before.dtype)
            if is_last
            else join(before, after, vary)
            for before, after in pairs
        ]
    return [_renewed(call, fact, varying) for fact in carried], outputs, frame


def _renewed(call: Call, fact: Fact, varying: set[Size]) -> Fact:
    """A size that changes from turn to turn is another one after the loop."""
    if fact.shape is None:
        return fact
    return fact.with_shape([call.fresh() if size in varying else size for size in fact.shape])


def _stacked(fact: Fact, count: Size, axis: int = 0) -> Fact:
    if fact.shape is None:
        return Fact(fact.dtype)
    axis = normal_axis(axis, len(fact.shape) + 1)
    return fact.with_shape((*fact.shape[:axis], count, *fact.shape[axis:]))


def _loop(call: Call) -> list[Result]:
    initial = [fact or UNKNOWN for fact in call.inputs[2:]]
    scope = call.frame.subgraph(call, "body").scope
    body = scope.body
    assert isinstance(body, Graph)
    _require_ports(scope, 2, 1)
    # A turn's number and condition are scalars, or vectors of one if the body declares them so.
    turn, going = (
        Fact(dtype, (1,) if getattr(value.type, "shape", None) else ())
        for dtype, value in zip((DType.INT64, DType.BOOL), body.inputs, strict=False)
    )
    carried, outputs, run = _settle(call, initial, lambda facts: [turn, going, *facts], skipped=1)
    goes_on = outputs[0].values == (True,) or _passes_its_condition(scope)
    runs_out = goes_on and (not call.has(1) or call.scalar(1) in (True, 1))
    limit = call.scalar(0)
    turns = larger(limit, 0) if runs_out and isinstance(limit, int | Expr) else None
    call.frame.adopt(call, [run], turns)
    count = call.fresh() if turns is None else turns
    scanned = outputs[1 + len(initial) :]
    if turns == 0:  # Then onnxruntime goes by what the body declares, or else gives a list.
        return [*carried, *(Fact(fact.dtype) for fact in scanned)]
    return [*carried, *(_stacked(fact, count) for fact in scanned)]


def _passes_its_condition(body: Scope) -> bool:
    name = body.outputs[0]
    if (producer := body.producer_of(name)) and producer.op_type == "Identity" and producer.inputs:
        name = producer.inputs[0]
    return name == body.inputs[1]


def _for_each(call: Call, name: str, count: int) -> Sequence[int]:
    given = call.ints(name, [0] * count)
    require(len(given) == count, f"{name} must have {count} items")
    return given


def _one_direction_each(call: Call) -> None:
    count = call.integer("num_scan_inputs")
    if call.opset >= 9 and 0 < count <= len(call.inputs):
        _for_each(call, "scan_input_directions", count)
        _for_each(
            call,
            "scan_output_directions",
            max(len(call.node.outputs) + count - len(call.inputs), 0),
        )


def _scan(call: Call) -> list[Result]:
    is_batched = call.opset < 9  # Then every value had a batch axis, and lengths came first.
    given = [fact or UNKNOWN for fact in call.inputs[is_batched:]]
    batch = call.shape(len(call.inputs) - 1, least=2)[0] if is_batched else 0
    given = (
        [fact.with_shape(fact.shape and fact.shape[1:]) for fact in given] if is_batched else given
    )
    count = call.integer("num_scan_inputs")
    if not 1 <= count <= len(given):
        raise ShapeConflictError(f"num_scan_inputs is {count}, and must be 1 to {len(given)}")
    initial, length, rows = given[:-count], None, []
    for fact, axis in zip(given[-count:], _for_each(call, "scan_input_axes", count), strict=True):
        if fact.shape is not None:
            axis = normal_axis(axis, len(fact.shape))
            length = fact.shape[axis]
        rows.append(fact.with_shape(fact.shape and replaced(fact.shape, axis)))
    carried, outputs, run = _settle(call, initial, lambda facts: [*facts, *rows], skipped=0)
    call.frame.adopt(call, [run], length and length * (batch or 1))
    length, scanned = call.fresh() if length is None else length, outputs[len(initial) :]
    axes = _for_each(call, "scan_output_axes", len(scanned))
    results = carried + [
        _stacked(fact, length, axis) for fact, axis in zip(scanned, axes, strict=True)
    ]
    return [_stacked(fact, batch) if is_batched else fact for fact in results]


def _sequence_map(call: Call) -> list[Result]:
    frame, items = call.frame.subgraph(call, "body"), call.input(0).items
    given = [fact or UNKNOWN for fact in call.inputs]
    outputs = frame.run([any_item(call, fact) if fact.kind == SEQUENCE else fact for fact in given])
    call.frame.adopt(call, [frame], None if items is None else len(items))
    return [Fact(kind=SEQUENCE, element=_without_values(fact)) for fact in outputs]


def _as_declared(call: Call, *positions: int) -> None:
    """onnxruntime holds these inputs to the shapes that the body declares for them."""
    body = call.frame.subgraph(call, "body").scope.body
    assert isinstance(body, Graph)
    for position in positions:
        declared = body.inputs[position].type if position < len(body.inputs) else None
        if isinstance(declared, TensorType):
            reason = f"{call.named(position)} is declared as {declared} in the body"
            require(not call.input(position).contradicts(declared.shape), reason)


def _states_as_declared(call: Call) -> None:
    if call.opset >= 9:
        _as_declared(call, *range(len(call.inputs) - call.integer("num_scan_inputs")))


def _require_ports(body: Scope, inputs: int, outputs: int) -> None:
    """A body with fewer is for `check` to report."""
    if len(body.inputs) < inputs or len(body.outputs) < outputs:
        raise NotKnownError


define("If", Category.CONTROL, _branch, demands=[single("cond")], macs=unknown_macs, inline="cond")
define(
    "Loop",
    Category.CONTROL,
    _loop,
    demands=[single("M cond")],
    limits=[lambda call: _as_declared(call, 1)],
    macs=unknown_macs,
)
define(
    "Scan",
    Category.CONTROL,
    _scan,
    accepts={"directions scan_input_directions scan_output_directions": FLAG},
    demands=[_one_direction_each],
    limits=[_states_as_declared],
    macs=unknown_macs,
)
define("SequenceMap", Category.CONTROL, _sequence_map, macs=unknown_macs)

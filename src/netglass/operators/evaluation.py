"""Applying an operator's entry to one node."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from netglass.errors import NetglassError, NetglassWarning
from netglass.limits import MAX_RANK
from netglass.operators.call import (
    Call,
    Demand,
    KernelLimitError,
    NotKnownError,
    ShapeConflictError,
    ToleratedError,
)
from netglass.operators.dtypes import dtype_by_schema
from netglass.operators.entry import Operator
from netglass.operators.facts import TENSOR, UNKNOWN, Fact, show_shape
from netglass.operators.schemas import Schema, port_at
from netglass.operators.sizes import Size

_Answer = TypeVar("_Answer")


class Evaluation(NamedTuple):
    outputs: list[Fact]
    objection: ShapeConflictError | None = None
    """The gravest, if there are several."""
    conflict: ShapeConflictError | None = None
    """Why the shape rule gave nothing. A runtime's own inference tends to see these."""


def evaluate(operator: Operator | None, call: Call) -> Evaluation:
    """A failed demand is an objection, and the shape rule is asked all the same.

    A node that its schema does not allow gets neither. It is for `check` to report.
    """
    if operator is None or not validate(operator, call):
        return Evaluation(_as_facts(operator, call, None))
    objection = _first_unmet(operator.demands, call, ShapeConflictError)
    try:
        results = ask(operator.shapes, call)
        call.outputs = outputs = _as_facts(operator, call, results)
        _require_possible(outputs)
    except ShapeConflictError as conflict:
        conflict.__traceback__ = None
        return Evaluation(_as_facts(operator, call, None), objection or conflict, conflict)
    objection = objection or _first_unmet(operator.limits, call, KernelLimitError)
    objection = objection or next(iter(call.pins), None)
    return Evaluation(outputs, objection or _first_unmet(operator.tolerated, call, ToleratedError))


def count_macs(operator: Operator, call: Call) -> Size | None:
    """None if they can't be told. The call must have its outputs."""
    if operator.macs is None:
        return 0
    try:
        return ask(operator.macs, call) if validate(operator, call) else None
    except ShapeConflictError:
        return None


def ask(rule: Callable[[Call], _Answer] | None, call: Call) -> _Answer | None:
    """A rule's answer, or None if it lacks facts or its sizes grow too long to be of use."""
    try:
        return rule(call) if rule else None
    except (NotKnownError, OverflowError):
        return None
    except (ShapeConflictError, NetglassError, Warning):
        raise
    except Exception as error:
        # One faulty rule must not cost a user the whole model. The tests make this an error.
        message = f"netglass has a bug in a rule for {call.node.op}, which it skips: {error!r}"
        warnings.warn(message, NetglassWarning, stacklevel=1)
        return None


def validate(operator: Operator, call: Call) -> bool:
    """Whether a node has what its rules rely on. Values of a wrong type are hidden from them."""
    if not call.node.outputs or (call.schema and not _fits_schema(call, call.schema)):
        return False
    for given in call.node.attributes if operator.accepts else ():
        allowed = operator.allowed(given.name)
        if allowed and not all(item in allowed.values for item in call.items(given.name)):
            return False
    if call.schema:
        _hide_mistyped_values(call, call.schema)
    return True


def _fits_schema(call: Call, schema: Schema) -> bool:
    given = set()
    for each in call.node.attributes:
        found = call.attribute(each.name) if each.reference else each
        if found is not None and found.stored is not None:
            known = schema.attributes.get(each.name)
            if known and found.type is not known.type:
                return False
            given.add(each.name)
    for index, port in enumerate(schema.inputs):
        is_needed = port.option == "single" or (port.option == "variadic" and port.fewest)
        # Exporters often leave an attribute where a later opset has an input.
        if is_needed and not call.has(index) and port.name not in given:
            return False
    return given >= schema.required


def _hide_mistyped_values(call: Call, schema: Schema) -> None:
    """So that no rule takes a float for a size or an axis."""
    for index, fact in enumerate(call.inputs):
        if fact and fact.values and fact.dtype:
            port = port_at(schema.inputs, index)
            if port is None or fact.dtype not in port.dtypes:
                call.inputs[index] = fact.with_shape(fact.shape)


def _first_unmet(
    demands: Sequence[Demand], call: Call, kind: type[ShapeConflictError]
) -> ShapeConflictError | None:
    try:
        for demand in demands:
            ask(demand, call)
    except ShapeConflictError as conflict:
        return kind(str(conflict))
    return None


def _as_facts(operator: Operator | None, call: Call, results: Any) -> list[Fact]:
    listed = results if isinstance(results, list) else [results]
    facts = []
    for position in range(len(call.node.outputs)):
        result = listed[position] if position < len(listed) else None
        fact = result if isinstance(result, Fact) else UNKNOWN.with_shape(result)
        if not fact.dtype and fact.kind == TENSOR:
            own = operator and operator.dtype and _own_dtype(operator.dtype, call, position)
            fact = fact._replace(dtype=own or dtype_by_schema(call, position))
        facts.append(fact)
    return facts


def _own_dtype(rule: Callable[[Call, int], _Answer], call: Call, position: int) -> _Answer | None:
    return ask(lambda each: rule(each, position), call)


def _require_possible(outputs: list[Fact]) -> None:
    for shape in (fact.shape for fact in outputs if fact.shape):
        if len(shape) > MAX_RANK or any(type(n) is int and not 0 <= n < 2**63 for n in shape):
            raise ShapeConflictError(f"its output would have the shape {show_shape(shape[:8])}")

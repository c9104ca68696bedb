"""One node, as the rules of a tracer see it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from netglass.analysis.infer.engine import Frame
from netglass.checks.locations import at_node
from netglass.edit.tracing.plan import Change, Harm, Measure, NewSizes, NodePatch, ObstacleError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.operators.call import Call, KernelLimitError, NotKnownError
from netglass.operators.entry import Operator
from netglass.operators.evaluation import evaluate
from netglass.operators.facts import Fact
from netglass.operators.lanes import Lane
from netglass.operators.sizes import Size

if TYPE_CHECKING:
    from netglass.edit.tracing.tracer import Tracer

_Option = TypeVar("_Option")

NOT_FOLLOWED = NotKnownError, ArithmeticError, LookupError, TypeError, ValueError
"""What a rule raises if it lacks a size, or its node is malformed."""

_FIRST_OPSET = 7
"""Patches use Tile and Mul on integers."""


class TracedNode:
    def __init__(self, tracer: Tracer[Any], call: Call, operator: Operator | None) -> None:
        self.tracer = tracer
        self.call = call
        self.frame = cast(Frame, call.frame)
        self.op = call.node.op
        self.location = at_node(call.frame.scope, call.position)
        self._operator = operator
        self.patches: list[NodePatch] = []
        self.objections: list[ObstacleError] = []
        """Obstacles past which the sizes can still be followed."""

    def outputs(self) -> list[Fact]:
        """What inference makes of the inputs, as they are by now."""
        if self._operator is None or self._operator.shapes is None:
            raise ObstacleError(Harm.HIDES, "is an operator that netglass does not know")
        outputs, objection, _ = evaluate(self._operator, self.call)
        if objection and objection.is_fatal and not isinstance(objection, KernelLimitError):
            raise objection
        return outputs

    def lanes(self) -> list[Lane] | None:
        """None if the operator states none."""
        rule = self._operator and self._operator.lanes
        return list(rule(self.call)) if rule else None

    def choose(self, key: Hashable, options: Sequence[_Option]) -> _Option:
        return self.tracer.choose(key, options, self.location)

    def assume(self, slot: int, fact: Fact) -> None:
        self.call = self.call.with_inputs(
            [fact if at == slot else each for at, each in enumerate(self.call.inputs)]
        )

    def patch(self, change: Change, position: int | None = None) -> None:
        """Of this node, or of an earlier one in its graph."""
        scope = self.call.frame.scope
        self.patches.append(
            NodePatch(scope, self.call.position if position is None else position, change)
        )

    def rewrite(
        self, slot: int, items: Mapping[int, tuple[Size, Measure]], attribute: str = ""
    ) -> None:
        """Change items of a list of sizes: each to what it is in this trace, and to its measure."""
        call, fact = self.call, self.call.input(slot)
        numbers: list[Any] = list(call.numbers(attribute, slot) or ())
        measures = tuple((index, measure) for index, (_, measure) in sorted(items.items()))
        for index, (size, _) in items.items():
            numbers[index] = size
        is_computed = any(measure.number is None for _, measure in measures)
        if call.has(slot):
            self.require_opset(is_computed)
            length = len(numbers) if fact.shape else None
            self.patch(NewSizes(slot, "", measures, length, fact.dtype))
            self.assume(slot, fact._replace(values=tuple(numbers)))
        elif is_computed or any(each.reference for each in call.node.attributes):
            raise ObstacleError(Harm.FAILS, "has a size baked into an attribute")
        else:
            self.patch(NewSizes(slot, attribute, measures, len(numbers), DType.INT64))
            new = Attribute(attribute, AttributeType.INTS, tuple(numbers))
            attributes = [new if each.name == attribute else each for each in call.node.attributes]
            self.call = call.with_inputs(call.inputs)
            self.call.node = replace(call.node, attributes=attributes)

    def require_opset(self, adds_nodes: bool = True) -> None:
        if adds_nodes and self.call.frame.scope.opsets.get("", 0) < _FIRST_OPSET:
            raise ObstacleError(Harm.FAILS, "has a size baked in, in too old an opset")

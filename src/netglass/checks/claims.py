"""What a graph declares of its values, beside what inference found."""

from __future__ import annotations

from typing import NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.checks.locations import Location, at_body, at_node
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, ValueInfo
from netglass.model.types import TensorType, Type
from netglass.operators.facts import TENSOR, Fact


class Claim(NamedTuple):
    field: str
    position: int
    value: ValueInfo
    fact: Fact

    def location(self, scope: Scope) -> Location:
        name = self.value.name
        if (maker := scope.producer.get(name)) is None:
            return at_body(scope, self.field, self.position, value=name)
        return at_node(scope, maker, output=scope.nodes[maker].outputs.index(name), value=name)


def doubtful_claims(frame: Frame) -> list[Claim]:
    """Those that are not plainly true. An export may declare every value, with few types.

    A function's declarations are left out: onnxruntime ignores them, and calls may differ.
    """
    scope, claims = frame.scope, list[Claim]()
    if not isinstance(graph := scope.body, Graph):
        return claims
    plain: set[tuple[int, int]] = set()
    for field, values in (("output", graph.outputs), ("value_info", graph.value_info)):
        for position, value in enumerate(values):
            fact = frame.facts.get(value.name) or frame.fact(value.name)
            if value.type is None or (key := (id(fact), id(value.type))) in plain:
                continue
            if _is_plainly_true(value.type, fact):
                plain.add(key)
            elif scope.defines(value.name):
                claims.append(Claim(field, position, value, fact))
    return claims


def _is_plainly_true(declared: Type, fact: Fact) -> bool:
    """Whether it has the element type and the rank, and each number in it is that very size."""
    if type(declared) is not TensorType or fact.kind != TENSOR or declared.dtype != fact.dtype:
        return False
    if declared.shape is None or fact.shape is None:
        return True
    for dim, size in zip(declared.shape, fact.shape, strict=False):
        if not (dim is None or isinstance(dim, str) or dim == size):
            return False
    return len(declared.shape) == len(fact.shape)

"""Operators as methods, and the compact form in which a builder keeps its nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from netglass.model.attribute import Attribute
from netglass.model.graph import Node

if TYPE_CHECKING:
    from netglass.build.body import BodyBuilder

Outputs: TypeAlias = int | str | Sequence[str] | None
"""How many outputs a node has, or their names. By default, those that its operator requires."""

NodeRow: TypeAlias = tuple[str, str, str, tuple[str, ...], tuple[str, ...], tuple[Attribute, ...]]
"""A node's domain, operator, name, inputs, outputs and attributes.

The cycle collector ignores tuples of strings, but would scan every Node again and again.
"""


def make_nodes(calls: Sequence[NodeRow], renames: Mapping[str, str]) -> list[Node]:
    nodes, untouched = [], set(renames).isdisjoint
    for domain, op_type, name, inputs, outputs, attributes in calls:
        node = Node(op_type, [*inputs], [*outputs], name, [*attributes], {}, domain)
        if not untouched(inputs + outputs):
            node.inputs = [renames.get(value, value) for value in inputs]
            node.outputs = [renames.get(value, value) for value in outputs]
        nodes.append(node)
    return nodes


class Operators:
    """The operators of one domain, as methods: `g.op.Relu(x)`."""

    def __init__(self, body: BodyBuilder, domain: str) -> None:
        self._body = body
        self._domain = domain

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        if op_type.startswith("_"):
            raise AttributeError(op_type)
        body, domain = self._body, self._domain
        signature = body._signature(domain, op_type)
        plain_counts = signature.plain_input_counts if signature else range(0)
        fewest, too_many = plain_counts.start, plain_counts.stop

        def call(
            *inputs: Any, name: str | None = None, outputs: Outputs = None, **attributes: Any
        ) -> Any:
            if not attributes and fewest <= len(inputs) < too_many and inputs[-1] is not None:
                return body._add(domain, op_type, name, inputs, outputs, (), signature)
            given = [*inputs]
            made = body._attributes(signature, given, attributes)
            return body._add(domain, op_type, name, given, outputs, made, signature)

        setattr(self, op_type, call)
        return call

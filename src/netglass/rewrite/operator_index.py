"""The nodes of a changing graph by operator, and which are written as their operators demand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable

from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.operators.schemas import Schema, arity, is_known_domain, port_at
from netglass.rewrite.facts import has_references
from netglass.rewrite.wiring import GAP


class OperatorIndex:
    """Operators go by names such as `Relu` and `com.microsoft::Gelu`."""

    def __init__(self, scope: Scope, schema: Callable[[Node], Schema | None]) -> None:
        self._scope = scope
        self._schema = schema
        self._positions: dict[str, dict[int, None]] = defaultdict(dict)
        for position, node in enumerate(scope.nodes):
            if node is not GAP:
                self._positions[node.op if node.domain else node.op_type][position] = None
        self._odd: dict[str, set[int]] = {}
        """For each operator that was asked about, the `id`s of its nodes that are not plain."""
        self._conforming: dict[Hashable, bool] = {}

    def positions(self, op: str) -> Collection[int]:
        return self._positions.get(op, ())

    def is_plain(self, node: Node) -> bool:
        op = node.op if node.domain else node.op_type
        if (odd := self._odd.get(op)) is None:
            odd = self._odd[op] = self._odd_among(self.positions(op))
        return not odd or id(node) not in odd

    def add(self, position: int, node: Node) -> None:
        self._positions[op := node.op][position] = None
        if op in self._odd:
            self._odd[op] |= self._odd_among([position])

    def remove(self, position: int, node: Node) -> None:
        del self._positions[op := node.op][position]
        if op in self._odd:
            self._odd[op].discard(id(node))

    def _odd_among(self, positions: Collection[int]) -> set[int]:
        scope, conforming, odd = self._scope, self._conforming, set()
        nodes, is_in_function = scope.nodes, scope.function is not None
        for position in positions:
            signature = _signature(node := nodes[position])
            if (fits := conforming.get(signature)) is None:
                schema = self._schema(node)
                fits = _conforms(node, schema) if schema else not is_known_domain(node.key[0])
                conforming[signature] = fits
            if not fits or (is_in_function and has_references(scope, position)):
                odd.add(id(node))
        return odd


def _signature(node: Node) -> Hashable:
    """All that `_conforms` looks at."""
    inputs, outputs = node.inputs, node.outputs
    return (
        node.op_type,
        node.domain,
        node.overload,
        tuple(map(bool, inputs)) if "" in inputs else len(inputs),
        tuple(map(bool, outputs)) if "" in outputs else len(outputs),
        *([(a.name, a.type, a.stored is None) for a in node.attributes] if node.attributes else ()),
    )


def _conforms(node: Node, schema: Schema) -> bool:
    """A pass may then take its inputs and attributes for granted. `check` reports the others."""
    for names, ports in ((node.inputs, schema.inputs), (node.outputs, schema.outputs)):
        fewest, most = arity(ports)
        if not fewest <= len(names) <= (len(names) if most is None else most):
            return False
        for slot in (at for at, name in enumerate(names) if not name) if "" in names else ():
            if (port := port_at(ports, slot)) and port.option != "optional":
                return False
    given = {each.name: each.type for each in node.attributes if each.stored is not None}
    known = schema.attributes
    return (
        len(given) == len(node.attributes)
        and all(name in known and known[name].type is kind for name, kind in given.items())
        and all(name in given for name, each in known.items() if each.required)
    )

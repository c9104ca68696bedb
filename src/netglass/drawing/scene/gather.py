"""A model's operators and the values between them, with weights folded into their consumers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, compress
from operator import not_
from typing import TYPE_CHECKING, TypeAlias

from netglass.analysis.cost import Cost, FrameCosts, added_cost
from netglass.analysis.infer.engine import Frame
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, Nest, NestPath, brief_type
from netglass.drawing.scene.leaves import DEEPEST_CALL, DrawnBody, LeafTable, ValueRead
from netglass.drawing.scene.sites import Site
from netglass.drawing.scene.traits import (
    FLAGS,
    OMITTED,
    Role,
    Traits,
    as_faint,
    may_be_shape,
    prepared_role,
    stored_role,
    traits_of,
)
from netglass.graph.address import MAIN_GRAPH, Address
from netglass.graph.constants import constant_value
from netglass.graph.modules import Module
from netglass.graph.order import run_order, topological_order
from netglass.graph.tables import name_table
from netglass.model.graph import Node, ValueInfo
from netglass.model.types import Type

if TYPE_CHECKING:
    from netglass.compare.report.merging import Merged

_MOST_INLINED_NODES = 200_000
_FOLDED_CONSTANT = Cost(nodes=1)
"""Its weight counts for its consumer already."""

_Roles: TypeAlias = dict[str, Role | None]
"""By name. Activations are left out."""
_Drawn: TypeAlias = tuple[Traits, list[tuple[int, Role]]]
"""What a node is to the picture, and the roles of its outputs by their slots."""


def gather(costs: FrameCosts, merged: Merged | None, *, open_functions: bool) -> LeafTable:
    gatherer, scope = _Gatherer(merged, open_functions), costs.frame.scope
    table, body = gatherer.table, DrawnBody(costs.frame, scope.address)
    gatherer.add_body(body, costs, name_table())
    declared = {x.name: x.type for x in scope.body.outputs if isinstance(x, ValueInfo)}
    for name in dict.fromkeys(scope.outputs):
        pill = gatherer.add_pill(items.OUTPUT, name, body, declared.get(name))
        gatherer.add_reads(pill, body, [name])
        if body.origin(name) is None:
            table.item(pill).lines.append(f"undefined: {name}")
    _link(table)
    table.order = _just_in_time(table, _sorted(table) if merged else table.order)
    return table


class _Gatherer:
    def __init__(self, merged: Merged | None, open_functions: bool) -> None:
        self.merged = merged
        self.open_functions = open_functions
        self.table = LeafTable()
        self.inlined = 0

    def add_reads(self, number: int, body: DrawnBody, names: Sequence[str]) -> None:
        reads = self.table.further_reads.setdefault(number, [])
        reads += (ValueRead(body, name) for name in names)

    def add_pill(self, kind: str, name: str, body: DrawnBody, declared: Type | None = None) -> int:
        is_main, fact = body.address == MAIN_GRAPH, body.frame.fact(name)
        prefix = "" if is_main else f"{body.address}."
        pill = Item(f"{prefix}{kind}:{name}", kind, name, frame=body.frame)
        pill.lines = [text] if (text := brief_type(fact, declared)) else []
        if self.merged and is_main:
            marks = self.merged.inputs if kind == items.INPUT else self.merged.outputs
            pill.mark = marks.get(name)
        traits = Traits(result=None if fact.dtype.kind == "float" else FLAGS)
        return self.table.add_pill(pill, traits, body.path)

    def add_body(self, body: DrawnBody, costs: FrameCosts, roles: _Roles) -> None:
        """`roles` has those of the values that come from outside, and gets the others."""
        table, scope = self.table, body.frame.scope
        table.add_body(body, costs.nodes, _paths(body.path, costs.modules))
        roles[""] = OMITTED
        stored = map(body.frame.facts.__getitem__, scope.initializers)
        roles.update(zip(scope.initializers, map(stored_role, stored), strict=True))
        is_called = scope.function is scope.body and bool(body.path)
        for name in () if is_called else dict.fromkeys(scope.inputs):
            if name not in scope.initializers:
                body.pills[name] = pill = self.add_pill(items.INPUT, name, body)
                roles[name] = table.traits[pill].result
        self._add_nodes(body, costs, roles)
        if self.merged:
            self._add_marks(body, self.merged)

    def _add_nodes(self, body: DrawnBody, costs: FrameCosts, roles: _Roles) -> None:
        """With their traits, and the sources that are nodes of the same body."""
        table, scope, twins = self.table, body.frame.scope, body.frame.twins
        nodes, position_of, prepared = scope.nodes, scope.producer.get, costs.prepared
        may_call = self.open_functions and bool(scope.tree.functions)
        # By position, and last for no node. Looking a name up is what takes time in a large graph.
        leaves, has_roles = [*body.numbers, 0], [True] * (len(nodes) + 1)
        constants = {at for at in body.frame.originals() if constant_value(nodes[at]) is not None}
        known: dict[tuple[object, ...], _Drawn] = {}
        for position in run_order(scope).positions:
            node, number = nodes[position], leaves[position]
            if twins[position] in constants and self._fold(body, position):
                roles[node.outputs[0]] = stored_role(body.frame.fact(node.outputs[0]))
                leaves[position] = 0
                continue
            if may_call and self._inline(body, costs, position, roles):
                continue
            inputs, sources = [], []
            for name in node.inputs:
                maker = position_of(name, -1)
                inputs.append(roles.get(name) if has_roles[maker] else None)
                if leaves[maker]:
                    sources.append(leaves[maker])
            if position in scope.children:
                inputs += self._add_subgraphs(body, costs, position, roles)
            key = twins[position], position in prepared, *inputs
            if (drawn := known.get(key)) is None:
                drawn = known[key] = _drawn(body.frame, node, inputs, position in prepared)
            table.traits[number], results = drawn
            table.sources[number], has_roles[position] = tuple(sources), bool(results)
            for slot, role in results:
                roles[node.outputs[slot]] = role
            table.order.append(number)

    def _fold(self, body: DrawnBody, position: int) -> bool:
        """Show a Constant within its one consumer.

        One that is an output, or that a subgraph uses, keeps its box.
        """
        scope = body.frame.scope
        node = scope.nodes[position]
        name = node.outputs[0] if len(node.outputs) == 1 else ""
        consumers = scope.consumers.get(name)
        if not consumers or name in scope.output_set or name in scope.redefiners:
            return False
        if len(consumers) != scope.nodes[consumers[0]].inputs.count(name):
            return False
        body.folded.add(position)
        costs, consumer = self.table.costs, body.first + consumers[0]
        costs[consumer] = added_cost(costs[consumer], _FOLDED_CONSTANT)
        return True

    def _add_marks(self, body: DrawnBody, merged: Merged) -> None:
        scope = body.frame.scope
        for position, node in enumerate(scope.nodes):
            if mark := merged.mark_of(node, scope.address.node(position)):
                self.table.marks[body.first + position] = mark
                self.add_reads(body.first + position, body, mark.former_inputs)

    def _add_subgraphs(
        self, body: DrawnBody, costs: FrameCosts, position: int, roles: _Roles
    ) -> list[Role | None]:
        """Each is a group that stands before its node. Gives None if they hand it activations."""
        node, number = body.frame.scope.nodes[position], body.first + position
        results: list[Role | None] = []
        for inner_costs in costs.within(position):
            scope = inner_costs.frame.scope
            if scope.holder is None:  # A call, with a graph as an argument.
                break
            site = Site(body.frame, position, body.address, scope, caller=body.caller)
            nest = Nest(items.SUBGRAPH, f"{node.op_type} {scope.holder.attribute.name}", site)
            address = _moved(scope.address, site.address, site.path)
            path = (*self.table.paths[number], nest)
            inner = DrawnBody(inner_costs.frame, address, path, body, body.caller)
            inner_roles = {name: roles.get(name) for name in scope.captures}
            self.add_body(inner, inner_costs, inner_roles)
            self.add_reads(number, inner, scope.outputs)
            for outer, own in zip(reversed(node.inputs), reversed(scope.inputs), strict=False):
                if outer and own in inner.pills:
                    self.add_reads(inner.pills[own], body, [outer])
            results += (None for name in scope.outputs if inner_roles.get(name) is None)
        return results

    def _inline(self, body: DrawnBody, costs: FrameCosts, position: int, roles: _Roles) -> bool:
        """Draw a call of a function as a group of its body's nodes, if there is room."""
        scope, number = body.frame.scope, body.first + position
        node, path = scope.nodes[position], self.table.paths[number]
        function = scope.tree.callee(node)
        if function is None or not function.nodes:
            return False
        calls = [x.title for x in path if isinstance(x, Nest) and x.kind == items.FUNCTION]
        if node.op_type in calls or len(calls) >= DEEPEST_CALL:
            return False
        self.inlined += len(function.nodes)
        if self.inlined > _MOST_INLINED_NODES:
            return False
        [inner_costs], site = costs.within(position), body.site(position)
        nest = Nest(items.FUNCTION, node.op_type, site, self.table.costs[number])
        inner = DrawnBody(inner_costs.frame, site.path, (*path, nest), caller=body.caller or site)
        inner_roles: _Roles = {}
        for formal, actual in zip(function.inputs, node.inputs, strict=False):
            inner.aliases[formal], inner_roles[formal] = (body, actual), roles.get(actual)
        self.add_body(inner, inner_costs, inner_roles)
        for formal, actual in zip(function.outputs, node.outputs, strict=False):
            if actual:
                body.aliases[actual], roles[actual] = (inner, formal), inner_roles.get(formal)
        for name in filter(None, node.outputs[len(function.outputs) :]):
            body.aliases[name] = inner, ""
        return True


def _drawn(frame: Frame, node: Node, inputs: list[Role | None], is_prepared: bool) -> _Drawn:
    outputs = {slot: frame.fact(name) for slot, name in enumerate(node.outputs) if name}
    traits = traits_of(node.domain, node.op_type, inputs)
    if traits.may_be_faint and all(map(may_be_shape, outputs.values())):
        traits = as_faint(traits)
    if is_prepared:
        roles = [(slot, prepared_role(fact, traits)) for slot, fact in outputs.items()]
        return traits._replace(signature=0), roles
    return traits, [(slot, traits.result) for slot in outputs if traits.result]


def _paths(around: NestPath, modules: list[Module]) -> Sequence[NestPath]:
    """Exporters name a subgraph's nodes from the root, so they repeat the modules around it."""
    if not around:
        return modules
    outer = tuple(step for step in around if isinstance(step, str))
    paths = {x: around + (x[len(outer) :] if x[: len(outer)] == outer else x) for x in {*modules}}
    return list(map(paths.__getitem__, modules))


def _moved(address: Address, old_start: Address, new_start: Address) -> Address:
    if address == old_start or address.parent is None:
        return new_start
    return address._replace(parent=_moved(address.parent, old_start, new_start))


def _link(table: LeafTable) -> None:
    """Add the sources that are pills or in other bodies.

    That comes last, since a faulty model's values may form a cycle.
    """
    for body in table.bodies:
        scope = body.frame.scope
        names = chain(body.pills, body.aliases, scope.captures if body.outer else ())
        for position in {position for name in names for position in scope.consumers.get(name, ())}:
            makers = map(body.maker, scope.nodes[position].inputs)
            table.sources[body.first + position] = tuple(filter(None, makers))
    for number, reads in table.further_reads.items():
        table.sources[number] += tuple(filter(None, (body.maker(name) for body, name in reads)))


def _sorted(table: LeafTable) -> list[int]:
    """In a comparison, nodes also have the inputs that they had before."""
    order = table.order
    place = {leaf: at for at, leaf in enumerate(order)}
    edges = ((place[a], place[b]) for b in order for a in table.sources[b] if a != b)
    return [order[at] for at in topological_order(len(order), edges).positions]


def _just_in_time(table: LeafTable, order: list[int]) -> list[int]:
    """Move what only prepares weights, such as dequantising them, next to its first consumer."""
    sources = table.sources
    unfed = compress(order, map(not_, map(sources.__getitem__, order)))
    if table.pill_numbers.issuperset(unfed):
        return order
    movable = set(chain.from_iterable(map(sources.__getitem__, order))) - table.pill_numbers
    waiting, result = set[int](), list[int]()
    for leaf in order:
        if waiting.issuperset(sources[leaf]) and leaf in movable:
            waiting.add(leaf)
            continue
        if waiting.isdisjoint(sources[leaf]):
            result.append(leaf)
            continue
        pending = [(leaf, iter(sources[leaf]))]
        while pending:
            needed = next(filter(waiting.__contains__, pending[-1][1]), None)
            if needed is None:
                result.append(pending.pop()[0])
            else:
                waiting.remove(needed)
                pending.append((needed, iter(sources[needed])))
    return result + [leaf for leaf in order if leaf in waiting]

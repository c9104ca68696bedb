"""Two models as one, to draw: the second, with what was removed from the first put back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from netglass.analysis.naming import node_id, node_name_uses
from netglass.compare.changes import ADDED, CHANGED, REMOVED
from netglass.compare.comparison import Diff, diff
from netglass.compare.match.pairing import BodyPair, aligned_inputs, inputs_of, outputs_of
from netglass.compare.report.marks import ChangeLines, Mark, port_marks
from netglass.compare.sides import Side, Weight, subgraph_key
from netglass.errors import UsageError
from netglass.model.attribute import Attribute
from netglass.model.graph import Body, Function, Graph, Node, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.walk import subgraphs


@dataclass(frozen=True)
class Merged:
    model: Model
    """It shares its unchanged parts with the two models, and is for showing, not for running."""
    nodes: dict[str, Mark]
    """By id, in the model's order: a name if no other node of any body has it, or else a path."""
    inputs: dict[str, Mark]
    outputs: dict[str, Mark]

    def mark_of(self, node: Node, path: str) -> Mark | None:
        """`path` is as in `graph.node[3]` or `functions[0].node[1].attribute[0].g.node[2]`."""
        return self.nodes.get(path) or self.nodes.get(node.name)


def merge(before: Model, after: Model, found: Diff | None = None) -> Merged:
    """Neither model is changed. `found` is their Diff, if it is at hand."""
    found = found or diff(before, after)
    models = found.findings.models
    if models.before.model is not before or models.after.model is not after:
        raise UsageError("the Diff is not of these two models, in this order")
    return _Merger(found).merged()


@dataclass
class _Scope:
    """A body of the first model, and the names that its values have in the merged one."""

    side: Side
    pair: BodyPair | None
    """None if the whole body was removed."""
    outer: _Scope | None
    names: dict[str, str] = field(default_factory=dict)
    restored: list[Weight] = field(default_factory=list)
    """The initializers that the merged body needs besides the second model's."""


class _Merger:
    def __init__(self, found: Diff) -> None:
        self._findings = findings = found.findings
        self._models = findings.models
        self._lines = ChangeLines(findings)
        self._marks: dict[int, Mark] = {}
        """By the `id` of a node of the merged model."""
        self._node_names = set(self._models.after.name_uses)
        self._value_names = {
            name
            for root in (self._models.after.main, *self._models.after.functions)
            for side in root.with_nested()
            for name in (*side.index.given, *side.index.producer, *side.index.consumers)
        }
        self._equal_twins = {
            old: new
            for old, new in findings.twins.pairs
            if (old, new) not in findings.weights.changes and new.is_initializer
        }

    def merged(self) -> Merged:
        models = self._models
        before, after = models.before.model, models.after.model
        scope = _Scope(models.before.main, models.main, None)
        graph = self._body(scope)
        assert isinstance(graph, Graph)
        inputs, outputs = (port_marks(self._findings, what) for what in ("input", "output"))
        for marks in (inputs, outputs):
            for name in [name for name, mark in marks.items() if mark.kind == REMOVED]:
                marks[self._value(scope, name)] = marks.pop(name)
        known = after.opset_versions
        opsets = [each for each in before.opsets if canonical_domain(each.domain) not in known]
        model = replace(
            after,
            graph=graph,
            functions=[each for each in self._functions() if isinstance(each, Function)],
            opsets=after.opsets + opsets * bool(after.opsets or not after.graph),
        )
        return Merged(model, dict(self._marks_by_id(model)), inputs, outputs)

    def _functions(self) -> Iterator[Body]:
        pairs = {pair.after: pair for pair in self._models.functions}
        for side in self._models.after.functions:
            pair = pairs.get(side)
            yield self._body(_Scope(pair.before, pair, None)) if pair else self._added(side)
        kept = {pair.before for pair in pairs.values()}
        for side in self._models.before.functions:
            if side not in kept:
                yield self._body(_Scope(side, None, None))

    def _added(self, side: Side) -> Body:
        for inner in side.with_nested():
            self._marks.update((id(node), Mark(ADDED)) for node in inner.nodes)
        return side.body

    def _body(self, scope: _Scope) -> Body:
        side, pair = scope.side, scope.pair
        removed = pair.removed() if pair else range(len(side.nodes))
        placed = (
            [(b, 0, self._kept(scope, pair, b)) for b in range(len(pair.after.nodes))]
            if pair
            else []
        )
        places = _places(side, pair.nodes if pair else {})
        placed += [(*places[a], self._removed(scope, a)) for a in removed]
        nodes = [node for _, _, node in sorted(placed, key=lambda each: each[:2])]
        inputs = self._lost_ports(scope, inputs_of(side.body), pair.inputs if pair else {})
        outputs = self._lost_ports(scope, outputs_of(side.body), pair.outputs if pair else {})
        declared = [
            replace(value, name=scope.names[value.name])
            for value in side.body.value_info
            if value.name in scope.names
        ]
        base = pair.after.body if pair else _emptied(side.body)
        base = replace(base, nodes=nodes, value_info=base.value_info + declared)
        if isinstance(base, Function):
            base.inputs = base.inputs + [value.name for value in inputs]
            base.outputs = base.outputs + [value.name for value in outputs]
            return base
        weights = [_renamed(each.tensor, scope.names[each.name]) for each in scope.restored]
        return replace(
            base,
            inputs=base.inputs + inputs,
            outputs=base.outputs + outputs,
            initializers=base.initializers + [w for w in weights if isinstance(w, Tensor)],
            sparse_initializers=base.sparse_initializers
            + [w for w in weights if isinstance(w, SparseTensor)],
        )

    def _lost_ports(
        self, scope: _Scope, ports: list[ValueInfo], kept: dict[int, int]
    ) -> list[ValueInfo]:
        lost = (value for at, value in enumerate(ports) if at not in kept)
        return [replace(value, name=self._value(scope, value.name)) for value in lost]

    def _kept(self, scope: _Scope, pair: BodyPair, position: int) -> Node:
        node, origin = pair.after.nodes[position], pair.origins.get(position)
        if origin is None:
            for inner in pair.after.subgraphs.get(position, {}).values():
                self._added(inner)
            self._marks[id(node)] = Mark(ADDED)
            return node
        if position in pair.after.subgraphs or origin in pair.before.subgraphs:
            node = replace(node, attributes=self._attributes(scope, pair, origin, position))
        difference = self._findings.nodes[pair].get(position)
        lines = self._lines.of_node(pair, position)
        if lines:
            inputs = aligned_inputs(pair.before.nodes[origin], node) if difference else ()
            olds = (old for _, old, _ in inputs if old and not pair.before.weight(old))
            former = [name for old in olds if (name := self._value(scope, old)) not in node.inputs]
            self._marks[id(node)] = Mark(CHANGED, lines, tuple(former))
        return node

    def _attributes(self, scope: _Scope, pair: BodyPair, a: int, b: int) -> list[Attribute]:
        """A matched node's attributes, with each subgraph merged."""
        graphs = {
            key: self._body(_Scope(inner.before, inner, scope))
            if (inner := pair.subgraphs.get((b, key)))
            else self._added(side)
            for key, side in pair.after.subgraphs.get(b, {}).items()
        }
        node, old = pair.after.nodes[b], pair.before.nodes[a]
        lost = [each for _, each, _ in subgraphs(old) if node.attribute(each.name) is None]
        lost_graphs = self._removed_graphs(scope, a) if lost else {}
        return _with_graphs(node, graphs) + _with_graphs(Node(attributes=lost), lost_graphs)

    def _removed(self, scope: _Scope, position: int) -> Node:
        old = scope.side.nodes[position]
        node = replace(
            old,
            name=old.name and _unused(old.name, self._node_names),
            inputs=[self._value(scope, name) for name in old.inputs],
            outputs=[self._value(scope, name) for name in old.outputs],
            attributes=_with_graphs(old, self._removed_graphs(scope, position)),
        )
        self._marks[id(node)] = Mark(REMOVED)
        return node

    def _removed_graphs(self, scope: _Scope, position: int) -> dict[str, Body]:
        sides = scope.side.subgraphs.get(position, {})
        return {key: self._body(_Scope(side, None, scope)) for key, side in sides.items()}

    def _value(self, scope: _Scope, name: str) -> str:
        """The merged model's name for a value of the first."""
        while scope.outer and not scope.side.index.defines(name):
            scope = scope.outer
        if not name or not scope.side.index.defines(name):
            return name
        if scope.pair and name in scope.pair.values:
            return scope.pair.values[name]
        weight = scope.side.weights.get(name)
        twin = self._equal_twins.get(weight) if weight and weight.is_initializer else None
        if twin and scope.pair and twin.side is scope.pair.after:
            return twin.name
        if name not in scope.names:
            scope.names[name] = _unused(name, self._value_names)
            scope.restored += [weight] if weight and weight.is_initializer else []
        return scope.names[name]

    def _marks_by_id(self, model: Model) -> Iterator[tuple[str, Mark]]:
        uses = node_name_uses(model)

        def within(body: Body, path: str) -> Iterator[tuple[str, Mark]]:
            for position, node in enumerate(body.nodes):
                place = f"{path}.node[{position}]"
                if mark := self._marks.get(id(node)):
                    yield node_id(node, place, uses), mark
                for step, _, graph in subgraphs(node):
                    yield from within(graph, f"{place}.{step}")

        yield from within(model.graph or Graph(), "graph")
        for position, function in enumerate(model.functions):
            yield from within(function, f"functions[{position}]")


def _places(side: Side, partners: dict[int, int]) -> dict[int, tuple[int, int]]:
    """Where each node of the first body sorts: after all that it reads, and in its old company."""
    places: dict[int, tuple[int, int]] = {}
    latest = -1
    order = dict.fromkeys([*side.index.run_order(), *range(len(side.nodes))])
    for rank, a in enumerate(order, start=1):
        if a in partners:
            latest = partners[a]
            places[a] = latest, 0
        else:
            sources = (places[at][0] for at in side.index.predecessors(a) if at in places)
            places[a] = max([latest, *sources]), rank
    return places


def _emptied(body: Body) -> Body:
    if isinstance(body, Function):
        return replace(body, inputs=[], outputs=[], value_info=[])
    return Graph(body.name)


def _with_graphs(node: Node, graphs: dict[str, Body]) -> list[Attribute]:
    """A node's attributes, with other graphs in the place of its own."""
    held: dict[str, list[Body]] = {}
    for step, attribute, graph in subgraphs(node):
        key = subgraph_key(attribute.name, step)
        held.setdefault(attribute.name, []).append(graphs.get(key, graph))
    return [
        Attribute(
            each.name,
            each.type,
            tuple(held[each.name]) if each.type.is_list else held[each.name][0],
        )
        if each.name in held
        else each
        for each in node.attributes
    ]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += " (removed)"
    taken.add(name)
    return name


def _renamed(tensor: AnyTensor, name: str) -> AnyTensor:
    if isinstance(tensor, Tensor):
        return replace(tensor, name=name)
    return replace(tensor, values=tensor.values and replace(tensor.values, name=name))

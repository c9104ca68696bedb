"""Two models as one, to draw: the second, with what was removed from the first put back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from netglass.compare.changes import ADDED, CHANGED, REMOVED
from netglass.compare.comparison import Diff, diff
from netglass.compare.match.pairing import BodyPair, aligned_inputs, inputs_of, outputs_of
from netglass.compare.report.marks import ChangeLines, ChangeMark, port_marks
from netglass.compare.sides import SampledWeight, Side
from netglass.errors import UsageError
from netglass.graph.address import Address
from netglass.graph.order import run_order
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.attribute import Attribute
from netglass.model.graph import Body, Function, Graph, Node, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.walk import GRAPH_TYPES


@dataclass(frozen=True)
class Merged:
    model: Model
    """It shares its unchanged parts with the two models, and is for showing, not for running."""
    nodes: dict[str, ChangeMark]
    """By id, in the model's order: a name if no other node of any body has it, or else a path."""
    inputs: dict[str, ChangeMark]
    outputs: dict[str, ChangeMark]

    def mark_of(self, node: Node, address: Address) -> ChangeMark | None:
        return self.nodes.get(str(address)) or self.nodes.get(node.name)


def merge(before: Model, after: Model, found: Diff | None = None) -> Merged:
    """Neither model is changed. `found` is their Diff, if it is at hand."""
    found = found or diff(before, after)
    models = found.differences.models
    if models.before.model is not before or models.after.model is not after:
        raise UsageError("the Diff is not of these two models, in this order")
    return _Merger(found).merged()


@dataclass
class _FormerBody:
    """A body of the first model, and the names that its values have in the merged one."""

    side: Side
    pair: BodyPair | None
    """None if the whole body was removed."""
    outer: _FormerBody | None
    names: dict[str, str] = field(default_factory=dict)
    restored: list[SampledWeight] = field(default_factory=list)
    """The initializers that the merged body needs besides the second model's."""


class _Merger:
    def __init__(self, found: Diff) -> None:
        self._differences = differences = found.differences
        self._models = differences.models
        self._lines = ChangeLines(differences)
        self._marks: dict[int, ChangeMark] = {}
        """By the `id` of a node of the merged model."""
        scopes = self._models.after.tree.walk()
        self._node_names = {node.name for scope in scopes for node in scope.nodes}
        self._value_names = {
            name
            for scope in self._models.after.tree.walk()
            for name in (*scope.given, *scope.producer, *scope.consumers)
        }
        self._equal_twins = {
            old: new
            for old, new in differences.twins.pairs
            if (old, new) not in differences.weights.changes and new.is_initializer
        }

    def merged(self) -> Merged:
        models = self._models
        before, after = models.before.model, models.after.model
        former = _FormerBody(models.before.main, models.main, None)
        graph = self._body(former)
        assert isinstance(graph, Graph)
        inputs, outputs = (port_marks(self._differences, what) for what in ("input", "output"))
        for marks in (inputs, outputs):
            for name in [name for name, mark in marks.items() if mark.kind == REMOVED]:
                marks[self._value(former, name)] = marks.pop(name)
        known = after.opset_versions
        opsets = [each for each in before.opsets if canonical_domain(each.domain) not in known]
        if after.graph and not after.opsets:  # ESP-DL imports none.
            opsets = []
        model = replace(
            after,
            graph=graph,
            functions=[each for each in self._functions() if isinstance(each, Function)],
            opsets=after.opsets + opsets,
        )
        tree = ScopeTree(model)
        marked = (each for root in (tree.main, *tree.functions) for each in self._marked(root))
        return Merged(model, dict(marked), inputs, outputs)

    def _functions(self) -> Iterator[Body]:
        pairs = {pair.after: pair for pair in self._models.functions}
        for side in self._models.after.functions:
            pair = pairs.get(side)
            yield self._body(_FormerBody(pair.before, pair, None)) if pair else self._added(side)
        kept = {pair.before for pair in pairs.values()}
        for side in self._models.before.functions:
            if side not in kept:
                yield self._body(_FormerBody(side, None, None))

    def _added(self, side: Side) -> Body:
        for inner in side.scope.walk():
            self._marks.update((id(node), ChangeMark(ADDED)) for node in inner.nodes)
        return side.body

    def _body(self, former: _FormerBody) -> Body:
        side, pair = former.side, former.pair
        removed = pair.removed() if pair else range(len(side.nodes))
        placed: list[tuple[int, int, Node]] = []
        if pair:
            placed += ((b, 0, self._kept(former, pair, b)) for b in range(len(pair.after.nodes)))
        places = _places(side, pair.nodes if pair else {})
        placed += [(*places[a], self._removed(former, a)) for a in removed]
        nodes = [node for _, _, node in sorted(placed, key=lambda each: each[:2])]
        inputs = self._lost_ports(former, inputs_of(side.body), pair.inputs if pair else {})
        outputs = self._lost_ports(former, outputs_of(side.body), pair.outputs if pair else {})
        declared = [
            replace(value, name=former.names[value.name])
            for value in side.body.value_info
            if value.name in former.names
        ]
        base = pair.after.body if pair else _emptied(side.body)
        base = replace(base, nodes=nodes, value_info=base.value_info + declared)
        if isinstance(base, Function):
            base.inputs = base.inputs + [value.name for value in inputs]
            base.outputs = base.outputs + [value.name for value in outputs]
            return base
        weights = [_renamed(each.tensor, former.names[each.name]) for each in former.restored]
        return replace(
            base,
            inputs=base.inputs + inputs,
            outputs=base.outputs + outputs,
            initializers=base.initializers + [w for w in weights if isinstance(w, Tensor)],
            sparse_initializers=base.sparse_initializers
            + [w for w in weights if isinstance(w, SparseTensor)],
        )

    def _lost_ports(
        self, former: _FormerBody, ports: list[ValueInfo], kept: dict[int, int]
    ) -> list[ValueInfo]:
        lost = (value for at, value in enumerate(ports) if at not in kept)
        return [replace(value, name=self._value(former, value.name)) for value in lost]

    def _kept(self, former: _FormerBody, pair: BodyPair, position: int) -> Node:
        node, origin = pair.after.nodes[position], pair.origins.get(position)
        if origin is None:
            for inner in pair.after.subgraphs.get(position, {}).values():
                self._added(inner)
            self._marks[id(node)] = ChangeMark(ADDED)
            return node
        if position in pair.after.subgraphs or origin in pair.before.subgraphs:
            node = replace(node, attributes=self._attributes(former, pair, origin, position))
        difference = self._differences.nodes[pair].get(position)
        lines = self._lines.of_node(pair, position)
        if lines:
            inputs = aligned_inputs(pair.before.nodes[origin], node) if difference else ()
            olds = (old for old, _ in inputs if old and not pair.before.weight(old))
            lost = [name for old in olds if (name := self._value(former, old)) not in node.inputs]
            self._marks[id(node)] = ChangeMark(CHANGED, lines, tuple(lost))
        return node

    def _attributes(self, former: _FormerBody, pair: BodyPair, a: int, b: int) -> list[Attribute]:
        """A matched node's attributes, with each subgraph merged."""
        graphs = {
            side.scope: self._body(_FormerBody(inner.before, inner, former))
            if (inner := pair.subgraphs.get((b, key)))
            else self._added(side)
            for key, side in pair.after.subgraphs.get(b, {}).items()
        }
        node, old = pair.after.nodes[b], pair.before.nodes[a]
        lost = [
            each
            for each in old.attributes
            if each.type in GRAPH_TYPES and not node.attribute(each.name)
        ]
        lost_graphs = self._removed_graphs(former, a) if lost else {}
        return _with_graphs(node.attributes, graphs) + _with_graphs(lost, lost_graphs)

    def _removed(self, former: _FormerBody, position: int) -> Node:
        old = former.side.nodes[position]
        node = replace(
            old,
            name=old.name and _unused(old.name, self._node_names),
            inputs=[self._value(former, name) for name in old.inputs],
            outputs=[self._value(former, name) for name in old.outputs],
            attributes=_with_graphs(old.attributes, self._removed_graphs(former, position)),
        )
        self._marks[id(node)] = ChangeMark(REMOVED)
        return node

    def _removed_graphs(self, former: _FormerBody, position: int) -> dict[Scope, Body]:
        sides = former.side.subgraphs.get(position, {})
        return {side.scope: self._body(_FormerBody(side, None, former)) for side in sides.values()}

    def _value(self, former: _FormerBody, name: str) -> str:
        """The merged model's name for a value of the first."""
        while former.outer and not former.side.scope.defines(name):
            former = former.outer
        if not name or not former.side.scope.defines(name):
            return name
        if former.pair and name in former.pair.values:
            return former.pair.values[name]
        weight = former.side.weights.get(name)
        twin = self._equal_twins.get(weight) if weight and weight.is_initializer else None
        if twin and former.pair and twin.side is former.pair.after:
            return twin.name
        if name not in former.names:
            former.names[name] = _unused(name, self._value_names)
            if weight and weight.is_initializer:
                former.restored.append(weight)
        return former.names[name]

    def _marked(self, scope: Scope) -> Iterator[tuple[str, ChangeMark]]:
        for position, node in enumerate(scope.nodes):
            if mark := self._marks.get(id(node)):
                yield scope.node_id(position), mark
            for child in scope.children.get(position, ()):
                yield from self._marked(child)


def _places(side: Side, partners: dict[int, int]) -> dict[int, tuple[int, int]]:
    """Where each node of the first body sorts: after all that it reads, and in its old company."""
    places: dict[int, tuple[int, int]] = {}
    latest = -1
    for rank, a in enumerate(run_order(side.scope).positions, start=1):
        if a in partners:
            latest = partners[a]
            places[a] = latest, 0
        else:
            sources = (places[at][0] for at in side.scope.predecessors(a) if at in places)
            places[a] = max([latest, *sources]), rank
    return places


def _emptied(body: Body) -> Body:
    if isinstance(body, Function):
        return replace(body, inputs=[], outputs=[], value_info=[])
    return Graph(body.name)


def _with_graphs(attributes: list[Attribute], graphs: dict[Scope, Body]) -> list[Attribute]:
    """The attributes, with other graphs in the place of their own."""
    held: dict[str, list[Body]] = {}
    for scope, graph in graphs.items():
        assert scope.holder is not None
        held.setdefault(scope.holder.attribute.name, []).append(graph)
    return [
        Attribute(
            each.name,
            each.type,
            tuple(held[each.name]) if each.type.is_list else held[each.name][0],
        )
        if each.name in held
        else each
        for each in attributes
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

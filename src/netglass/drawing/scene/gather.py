"""A model's operators and the values between them, with weights folded into their readers."""

from __future__ import annotations

from collections import ChainMap
from typing import TYPE_CHECKING

from netglass.analysis.cost import activation_bytes
from netglass.analysis.infer.engine import Frame
from netglass.analysis.macs import node_macs
from netglass.analysis.naming import DEEPEST_SCOPE, node_id, node_name_uses, scopes_of
from netglass.analysis.parameters import parameter_count
from netglass.analysis.prepared import weight_nodes
from netglass.analysis.weights import constant_value
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Figures, Flow, Item, Made, Scene, Step, known_sum
from netglass.drawing.scene.sites import Place, Site, Weight
from netglass.model.graph import Function, Graph, Node, opset_versions
from netglass.model.index import GraphIndex, output_names
from netglass.model.model import Model
from netglass.model.walk import subgraphs
from netglass.operators.catalog import category_of
from netglass.operators.facts import UNKNOWN, Fact
from netglass.operators.values import small_shape

if TYPE_CHECKING:
    from netglass.compare.report.merging import Merged

_DEEPEST_CALL = 8
_MOST_INLINED_NODES = 200_000


def gather(
    model: Model, frame: Frame, merged: Merged | None, *, open_functions: bool, with_macs: bool
) -> Scene:
    gatherer = _Gatherer(model, frame, merged, open_functions, with_macs)
    path = str(frame.scope.address)
    place = Place(frame.scope.body, frame, frame.scope.opsets, path, path, (), ChainMap())
    gatherer.add_body(place)
    for name in dict.fromkeys(frame.scope.outputs):
        gatherer.pending.append((place, name, gatherer.add_pill(items.OUTPUT, name, place)))
    return gatherer.finish()


class _Gatherer:
    def __init__(
        self,
        model: Model,
        frame: Frame,
        merged: Merged | None,
        open_functions: bool,
        with_macs: bool,
    ) -> None:
        self.functions = {f.key: (at, f) for at, f in enumerate(model.functions) if open_functions}
        self.index_of = GraphIndex
        self.merged = merged
        self.with_macs = with_macs
        self.name_uses = node_name_uses(model)
        self.leaves: list[Item] = []
        self.pending: list[tuple[Place, str, Item]] = []
        """Reads, which are resolved last, since nodes may be out of order."""
        self.aliases: dict[tuple[int, str], tuple[Place, str]] = {}
        self.claimed: set[int] = set()
        self.ids: set[str] = set()
        self.inlined = 0
        self.types: dict[Fact, str] = {}

    def finish(self) -> Scene:
        flows = []
        for place, name, reader in self.pending:
            source, first_name = self._source(place, name)
            if isinstance(source, Item):
                fact = place.fact(name)._replace(values=None)
                if fact not in self.types:
                    self.types[fact] = "" if fact == UNKNOWN else str(fact)
                made = Made(source, first_name)
                flows.append(Flow(source, reader, name, self.types[fact], made))
            elif source is None:
                reader.lines.append(f"undefined: {name}")
        return Scene(self.leaves, flows)

    def _source(self, place: Place, name: str) -> tuple[Item | Weight | None, str]:
        """Follows a name into and out of function calls. Gives its name at the source too."""
        for _ in range(4 * _DEEPEST_CALL):
            for sources in place.sources.maps:  # Far quicker than ChainMap's own look-up.
                if name in sources:
                    return sources[name], name
            owner = next((m for m in place.sources.maps if (id(m), name) in self.aliases), None)
            if owner is None:
                break
            place, name = self.aliases[id(owner), name]
        return None, name

    def _add(self, wanted_id: str, kind: str, title: str, path: tuple[Step, ...]) -> Item:
        unique = wanted_id if wanted_id not in self.ids else f"{wanted_id}#{len(self.leaves)}"
        self.ids.add(unique)
        self.leaves.append(Item(unique, kind, title, path=path))
        return self.leaves[-1]

    def add_pill(self, kind: str, name: str, place: Place) -> Item:
        prefix = "" if place.where == "graph" else f"{place.where}."
        pill = self._add(f"{prefix}{kind}:{name}", kind, name, place.path)
        pill.lines = [str(fact)] if (fact := place.fact(name)) != UNKNOWN else []
        pill.place = place
        if self.merged and place.where == "graph":
            pill.mark = (self.merged.inputs if kind == items.INPUT else self.merged.outputs).get(
                name
            )
        return pill

    def add_body(self, place: Place) -> None:
        body, index = place.body, self.index_of(place.body)
        if isinstance(body, Graph):
            for weight in body.weights:
                place.sources[weight.name] = Weight(weight, place.fact(weight.name))
            for value in body.required_inputs:
                place.sources[value.name] = self.add_pill(items.INPUT, value.name, place)
        elif not place.path:  # A function by itself, with no caller to feed it.
            for name in body.inputs:
                place.sources[name] = self.add_pill(items.INPUT, name, place)
        outputs = set(output_names(body))
        kept = [at for at in range(len(body.nodes)) if not _folds(place, index, at, outputs)]
        prepared = set(weight_nodes(body))
        for position, scope in zip(kept, scopes_of([body.nodes[at] for at in kept]), strict=True):
            steps = scope[:DEEPEST_SCOPE]
            shared = _shared_steps(place.path, steps)
            path = (*place.path, *[Step(items.SCOPE, step) for step in steps[shared:]])
            if not self._inline(site := Site(place, position), path):
                self._add_operator(site, path, gives_weight=position in prepared)

    def _add_operator(self, site: Site, path: tuple[Step, ...], *, gives_weight: bool) -> None:
        place, node = site.place, site.node
        # A function's node is drawn once for each call, and only the first can have its name.
        wanted = site.where if node.name in self.ids else node_id(node, site.where, self.name_uses)
        item = self._add(wanted, items.OPERATOR, node.op_type, path)
        item.category, item.operators, item.site = category_of(node.domain, node.op_type), 1, site
        parameters = self._read_inputs(site, item)
        if self.merged and (mark := self.merged.mark_of(node, site.address)):
            item.mark = mark
            self.pending += [(place, name, item) for name in mark.former_inputs]
        outputs = [name for name in node.outputs if name]
        for name in outputs:
            place.sources.maps[0].setdefault(name, item)
        facts = list(map(place.fact, outputs))
        item.is_faint = _computes_shapes(place, node, facts)
        sizes = [] if gives_weight else list(map(activation_bytes, facts))
        macs = self._macs(place, site.position) if self.with_macs else 0
        item.figures = Figures(macs, parameters, known_sum(sizes))
        # All that it reads: a weight that layers share counts among the first one's parameters.
        weights = (each.tensor for each in site.weights.values() if not each.is_constant)
        item.signature = hash((node.op_type, sum(map(parameter_count, weights))))
        if node.attributes:
            self._add_subgraphs(site, item)

    def _macs(self, place: Place, position: int) -> int | None:
        if place.frame is None or position in place.frame.children:
            return None if place.frame is None else 0  # Those of a subgraph show on its nodes.
        return count if isinstance(count := node_macs(place.frame, position), int) else None

    def _read_inputs(self, site: Site, item: Item) -> int:
        """Gives the parameters that this node is the first to use."""
        parameters = 0
        for position, name in enumerate(site.node.inputs):
            source = self._source(site.place, name)[0] if name else None
            if not isinstance(source, Weight):
                self.pending += [(site.place, name, item)] * bool(name)
                continue
            site.weights[position] = source
            if not source.is_constant and id(source.tensor) not in self.claimed:
                self.claimed.add(id(source.tensor))
                parameters += parameter_count(source.tensor)
        return parameters

    def _add_subgraphs(self, site: Site, holder: Item) -> None:
        """Each is a group that stands before its node and hands it its results."""
        place, position, node = site.place, site.position, site.node
        frames = (
            {id(f.scope.body): f for f in place.frame.children.get(position, ())}
            if place.frame
            else {}
        )
        for step, attribute, graph in subgraphs(node):
            title = f"{node.op_type} {attribute.name}"
            inner = place._replace(
                body=graph,
                frame=frames.get(id(graph)),
                where=f"{site.where}.{step}",
                address=f"{site.address}.{step}",
                path=(*holder.path, Step(items.SUBGRAPH, title, Site(place, position, graph))),
                sources=place.sources.new_child(),
            )
            self.add_body(inner)
            self.pending += [(inner, name, holder) for name in output_names(graph)]
            for outer, value in zip(reversed(node.inputs), reversed(graph.inputs), strict=False):
                if outer and isinstance(pill := inner.sources[value.name], Item):
                    self.pending.append((place, outer, pill))

    def _inline(self, site: Site, path: tuple[Step, ...]) -> bool:
        """Draw a call of a function as a group of its body's nodes, if there is room."""
        place, position, node = site.place, site.position, site.node
        found = self.functions.get(node.key)
        calls = [step.title for step in path if step.kind == items.FUNCTION]
        if not found or not found[1].nodes or node.op_type in calls or len(calls) >= _DEEPEST_CALL:
            return False
        function: Function = found[1]
        self.inlined += len(function.nodes)
        if self.inlined > _MOST_INLINED_NODES:
            return False
        frame = next(iter(place.frame.children.get(position, ())), None) if place.frame else None
        path = (*path, Step(items.FUNCTION, node.op_type, site))
        opsets = {**place.opsets, **opset_versions(function.opsets)}
        inner = Place(
            function, frame, opsets, site.where, f"functions[{found[0]}]", path, ChainMap()
        )
        for formal, actual in zip(function.inputs, node.inputs, strict=False):
            self.aliases[id(inner.sources.maps[0]), formal] = place, actual
        for at, name in enumerate(node.inputs):
            if isinstance(source := self._source(place, name)[0], Weight):
                site.weights[at] = source
        for formal, actual in zip(function.outputs, node.outputs, strict=False):
            self.aliases[id(place.sources.maps[0]), actual] = inner, formal
        self.add_body(inner)
        return True


def _folds(place: Place, index: GraphIndex, position: int, outputs: set[str]) -> bool:
    """Make a Constant a weight of its one reader, unless it is an output or a subgraph uses it."""
    node = place.body.nodes[position]
    if node.op_type != "Constant" or len(node.outputs) != 1 or node.outputs[0] in outputs:
        return False
    [name], value = node.outputs, constant_value(node)
    readers = index.consumers.get(name, [])
    if value is None or len(set(readers)) != 1:
        return False
    if len(readers) != place.body.nodes[readers[0]].inputs.count(name):
        return False
    place.sources[name] = Weight(value, place.fact(name), is_constant=True)
    return True


def _shared_steps(path: tuple[Step, ...], steps: tuple[str, ...]) -> int:
    """Exporters name a subgraph's nodes from the root, so they repeat the scopes around it."""
    outer = tuple(step.title for step in path if step.kind == items.SCOPE) if path else ()
    return len(outer) if steps[: len(outer)] == outer else 0


def _computes_shapes(place: Place, node: Node, outputs: list[Fact]) -> bool:
    if node.op_type in ("Shape", "Size"):
        return True
    if not all(fact.dtype.kind != "float" or fact.values for fact in outputs):
        return False
    sources = [place.sources.get(name) for name in node.inputs if name]
    is_derived = all(isinstance(each, Weight) or (each and each.is_faint) for each in sources)
    return is_derived and all(small_shape(fact.shape) is not None for fact in outputs)

"""A model's operators and the values between them, with weights folded into their consumers."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from netglass.analysis.cost import Cost, FrameCosts
from netglass.analysis.infer.engine import Frame
from netglass.drawing.scene import items
from netglass.drawing.scene.items import (
    LARGEST_SETTING,
    Flow,
    Item,
    Nest,
    Produced,
    Scene,
    brief_type,
)
from netglass.drawing.scene.sites import Site, StoredInput
from netglass.graph.address import MAIN_GRAPH, Address
from netglass.graph.constants import constant_value
from netglass.graph.modules import Module, modules_in
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Node, ValueInfo
from netglass.model.types import Type
from netglass.operators.catalog import category_of
from netglass.operators.categories import Category
from netglass.operators.facts import Fact
from netglass.operators.values import small_shape

if TYPE_CHECKING:
    from netglass.compare.report.merging import Merged

_DEEPEST_CALL = 8
_MOST_INLINED_NODES = 200_000
_PLUMBING = (Category.SHAPE, Category.QUANTIZATION)


def gather(costs: FrameCosts, merged: Merged | None, *, open_functions: bool) -> Scene:
    gatherer = _Gatherer(merged, open_functions)
    body = _DrawnBody(costs, costs.frame.scope.address, ())
    gatherer.add_body(body)
    declared = {x.name: x.type for x in body.scope.body.outputs if isinstance(x, ValueInfo)}
    for name in dict.fromkeys(body.scope.outputs):
        pill = gatherer.add_pill(items.OUTPUT, name, body, declared.get(name))
        gatherer.pending.append((body, name, pill))
    return gatherer.finish()


@dataclass(eq=False)
class _DrawnBody:
    """One graph, or one call of a function, and what stands for each of its values."""

    costs: FrameCosts
    path: Address
    nests: tuple[Nest, ...]
    outer: _DrawnBody | None = None
    sources: dict[str, Item | StoredInput] = field(default_factory=dict)
    aliases: dict[str, tuple[_DrawnBody, str]] = field(default_factory=dict)
    """The values that pass into or out of a call."""

    @property
    def frame(self) -> Frame:
        return self.costs.frame

    @property
    def scope(self) -> Scope:
        return self.costs.frame.scope

    def source(self, name: str) -> tuple[Item | StoredInput | None, str]:
        """Follows a name into and out of calls. Gives its name at the source too."""
        body: _DrawnBody | None = self
        hops = 0  # In a faulty model, aliases can form a cycle.
        while body is not None and hops < 4 * _DEEPEST_CALL:
            if name in body.sources:
                return body.sources[name], name
            hops += name in body.aliases
            body, name = body.aliases.get(name) or (body.outer, name)
        return None, name


class _Gatherer:
    def __init__(self, merged: Merged | None, open_functions: bool) -> None:
        self.merged = merged
        self.open_functions = open_functions
        self.leaves: list[Item] = []
        self.pending: list[tuple[_DrawnBody, str, Item]] = []
        """Reads, which are resolved last, since nodes may be out of order."""
        self.ids: set[str] = set()
        self.prepared: set[Item] = set()
        self.inlined = 0

    def finish(self) -> Scene:
        flows = []
        for body, name, consumer in self.pending:
            source, first_name = body.source(name)
            if isinstance(source, Item):
                fact = body.frame.fact(name)
                fact = fact if fact.values is None else Fact(fact.dtype, fact.shape)
                is_faint = source.is_faint or consumer.is_faint
                made = Produced(source, first_name)
                flows.append(Flow(source, consumer, name, fact, made, is_faint))
            elif source is None:
                consumer.lines.append(f"undefined: {name}")
        return Scene(self.leaves, flows)

    def _add(self, wanted_id: str, kind: str, title: str, path: tuple[Nest, ...]) -> Item:
        unique = wanted_id if wanted_id not in self.ids else f"{wanted_id}#{len(self.leaves)}"
        self.ids.add(unique)
        self.leaves.append(Item(unique, kind, title, path=path))
        return self.leaves[-1]

    def add_pill(
        self, kind: str, name: str, body: _DrawnBody, declared: Type | None = None
    ) -> Item:
        is_main = body.path == MAIN_GRAPH
        prefix = "" if is_main else f"{body.path}."
        pill = self._add(f"{prefix}{kind}:{name}", kind, name, body.nests)
        pill.lines = [text] if (text := brief_type(body.frame.fact(name), declared)) else []
        pill.frame = body.frame
        if self.merged and is_main:
            marks = self.merged.inputs if kind == items.INPUT else self.merged.outputs
            pill.mark = marks.get(name)
        return pill

    def add_body(self, body: _DrawnBody) -> None:
        scope, costs = body.scope, list(body.costs.nodes)
        for name, weight in scope.initializers.items():
            body.sources[name] = StoredInput(weight, body.frame.fact(name), name, scope)
        is_called = scope.function is scope.body and bool(body.nests)
        for name in () if is_called else scope.inputs:
            if name not in scope.initializers:
                body.sources[name] = self.add_pill(items.INPUT, name, body)
        kept = []
        for position, node in enumerate(scope.nodes):
            if (consumer := _fold_constant(body, node)) is None:
                kept.append(position)
            else:
                # Its weight counts for its consumer already.
                costs[consumer] = Cost(costs[consumer].nodes + 1, *costs[consumer][1:])
        modules, paths = modules_in(scope), dict[Module, tuple[Nest, ...]]()
        may_call = self.open_functions and bool(scope.tree.functions)
        for position in kept:
            if (module := modules[position]) not in paths:
                paths[module] = _nested(body.nests, module)
            site = Site(body.frame, position, body.path)
            if not (may_call and self._inline(body, site, paths[module], costs[position])):
                self._add_operator(body, site, paths[module]).cost = costs[position]

    def _add_operator(self, body: _DrawnBody, site: Site, path: tuple[Nest, ...]) -> Item:
        scope, node = body.scope, site.node
        # A function's node is drawn once for each call, and only the first can have its name.
        is_named = node.name and scope.tree.name_uses[node.name] == 1 and node.name not in self.ids
        item = self._add(
            node.name if is_named else str(site.path), items.OPERATOR, node.op_type, path
        )
        item.category, item.site = category_of(node.domain, node.op_type), site
        sources = self._read_inputs(body, site, item)
        if self.merged and (mark := self.merged.mark_of(node, str(site.address))):
            item.mark = mark
            self.pending += [(body, name, item) for name in mark.former_inputs]
        outputs = [name for name in node.outputs if name]
        for name in outputs:
            body.sources.setdefault(name, item)
        item.is_faint = _computes_shapes(node, sources, list(map(body.frame.fact, outputs)))
        if site.weights and not item.is_faint:
            item.has_weights = any(_is_learnt(weight.fact) for weight in site.weights.values())
        if site.position in body.costs.prepared:
            self.prepared.add(item)
        elif not item.is_faint:
            item.signature = self._signature(item, site, sources)
        if site.position in scope.children:
            self._add_subgraphs(body, site, item)
        return item

    def _read_inputs(
        self, body: _DrawnBody, site: Site, item: Item
    ) -> dict[str, Item | StoredInput | None]:
        sources = {}
        for position, name in enumerate(site.node.inputs):
            if name:
                sources[name] = source = body.source(name)[0]
                if isinstance(source, StoredInput):
                    site.weights[position] = source
                else:
                    self.pending.append((body, name, item))
        return sources

    def _signature(
        self, item: Item, site: Site, sources: dict[str, Item | StoredInput | None]
    ) -> int:
        """Exporters share reshapes, casts and masks among layers, so those can't count."""
        fixed = (
            site.frame.fact(name)
            for name, source in sources.items()
            if isinstance(source, StoredInput) or source in self.prepared
        )
        weights = [fact.shape for fact in fixed if _is_weight(fact)]
        is_plumbing = item.title == "Where" or (item.category in _PLUMBING and not weights)
        return 0 if is_plumbing else hash((item.title, *weights))

    def _add_subgraphs(self, body: _DrawnBody, site: Site, holder: Item) -> None:
        """Each is a group that stands before its node and hands it its results."""
        node = site.node
        for costs in body.costs.within(site.position):
            scope = costs.frame.scope
            if scope.holder is None:  # A call, with a graph as an argument.
                return
            title = f"{node.op_type} {scope.holder.attribute.name}"
            nest = Nest(items.SUBGRAPH, title, Site(site.frame, site.position, body.path, scope))
            path = _moved(scope.address, site.address, site.path)
            inner = _DrawnBody(costs, path, (*holder.path, nest), outer=body)
            self.add_body(inner)
            self.pending += [(inner, name, holder) for name in scope.outputs]
            for outer, own in zip(reversed(node.inputs), reversed(scope.inputs), strict=False):
                if outer and isinstance(pill := inner.sources[own], Item):
                    self.pending.append((body, outer, pill))

    def _inline(self, body: _DrawnBody, site: Site, path: tuple[Nest, ...], cost: Cost) -> bool:
        """Draw a call of a function as a group of its body's nodes, if there is room."""
        node = site.node
        function = body.scope.tree.callee(node)
        if function is None or not function.nodes:
            return False
        calls = [nest.title for nest in path if nest.kind == items.FUNCTION]
        if node.op_type in calls or len(calls) >= _DEEPEST_CALL:
            return False
        self.inlined += len(function.nodes)
        if self.inlined > _MOST_INLINED_NODES:
            return False
        [costs] = body.costs.within(site.position)
        inner = _DrawnBody(
            costs, site.path, (*path, Nest(items.FUNCTION, node.op_type, site, cost))
        )
        for formal, actual in zip(function.inputs, node.inputs, strict=False):
            inner.aliases[formal] = body, actual
        for position, name in enumerate(node.inputs):
            if isinstance(source := body.source(name)[0], StoredInput):
                site.weights[position] = source
        for formal, actual in zip(function.outputs, node.outputs, strict=False):
            body.aliases[actual] = inner, formal
        self.add_body(inner)
        return True


def _fold_constant(body: _DrawnBody, node: Node) -> int | None:
    """Show a Constant within its one consumer, whose position this gives.

    One that is an output, or that a subgraph uses, keeps its box.
    """
    if node.op_type != "Constant" or len(node.outputs) != 1:
        return None
    scope, [name] = body.scope, node.outputs
    consumers = scope.consumers.get(name, [])
    if len(set(consumers)) != 1 or name in scope.output_set:
        return None
    value = constant_value(node)
    if value is None or len(consumers) != scope.nodes[consumers[0]].inputs.count(name):
        return None
    body.sources[name] = StoredInput(value, body.frame.fact(name), name, scope, is_constant=True)
    return consumers[0]


def _nested(nests: tuple[Nest, ...], module: Module) -> tuple[Nest, ...]:
    """Exporters name a subgraph's nodes from the root, so they repeat the modules around it."""
    outer = tuple(nest.title for nest in nests if nest.kind == items.SCOPE)
    own = module[len(outer) :] if module[: len(outer)] == outer else module
    return (*nests, *(Nest(items.SCOPE, name) for name in own))


def _moved(address: Address, old_start: Address, new_start: Address) -> Address:
    if address == old_start or address.parent is None:
        return new_start
    return address._replace(parent=_moved(address.parent, old_start, new_start))


@lru_cache(maxsize=1024)
def _is_weight(fact: Fact) -> bool:
    return _is_learnt(fact) and isinstance(size := fact.size, int) and size > LARGEST_SETTING


def _is_learnt(fact: Fact) -> bool:
    """Not a lone number, and no list of sizes or flags."""
    return fact.dtype not in (DType.INT64, DType.BOOL) and any(n != 1 for n in fact.shape or ())


def _computes_shapes(
    node: Node, sources: dict[str, Item | StoredInput | None], outputs: list[Fact]
) -> bool:
    if node.op_type in ("Shape", "Size"):
        return True
    for source in sources.values():
        if source is None or (isinstance(source, Item) and not source.is_faint):
            return False
    return all(
        (fact.dtype.kind != "float" or fact.values) and small_shape(fact.shape) is not None
        for fact in outputs
    )

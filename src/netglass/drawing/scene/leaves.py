"""The operators and pills of a scene as rows of a table, from which their items are made."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.cost import Cost
from netglass.analysis.infer.engine import Frame
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Flow, Item, Nest, NestPath, Produced
from netglass.drawing.scene.sites import Site, StoredInput
from netglass.drawing.scene.traits import Traits
from netglass.graph.address import Address
from netglass.model.tensor import AnyTensor
from netglass.operators.facts import Fact

if TYPE_CHECKING:
    from netglass.compare.report.marks import ChangeMark

DEEPEST_CALL = 8


@dataclass(eq=False)
class DrawnBody:
    """One graph, or one call of a function, and what stands for each of its values."""

    frame: Frame
    address: Address
    """The way to it through the calls."""
    path: NestPath = ()
    outer: DrawnBody | None = None
    """The graph whose values it sees."""
    caller: Site | None = None
    """The outermost call that it lies in."""
    first: int = 0
    """The number of its first node. The others follow, whether or not they are leaves."""
    numbers: list[int] = field(default_factory=list)
    """Those of all its nodes. Each is one object, however many lists hold it."""
    pills: dict[str, int] = field(default_factory=dict)
    folded: set[int] = field(default_factory=set)
    """The positions of the Constants that show within their consumers."""
    aliases: dict[str, tuple[DrawnBody, str]] = field(default_factory=dict)
    """The values that pass into or out of a call."""

    def origin(self, name: str) -> ValueRead | None:
        """Where a value is defined, and its name there. That may be across calls."""
        body: DrawnBody | None = self
        hops = 0  # In a faulty model, aliases can form a cycle.
        while body is not None and hops < 4 * DEEPEST_CALL:
            scope = body.frame.scope
            if name in body.aliases:
                (body, name), hops = body.aliases[name], hops + 1
            elif name in scope.producer or name in body.pills or name in scope.initializers:
                return ValueRead(body, name)
            else:
                body = body.outer
        return None

    def maker(self, name: str) -> int | None:
        """The number of the leaf that makes a value, unless it is stored or undefined."""
        if (origin := self.origin(name)) is None:
            return None
        body, name = origin
        if (position := body.frame.scope.producer.get(name)) is None:
            return body.pills.get(name)
        return None if position in body.folded else body.first + position

    def stored(self, name: str) -> StoredInput | None:
        if (origin := self.origin(name)) is None:
            return None
        body, name = origin
        scope = body.frame.scope
        is_constant = scope.producer.get(name) in body.folded
        tensor = scope.stored(name) if is_constant else scope.initializers.get(name)
        if tensor is None:
            return None
        return StoredInput(tensor, body.frame.fact(name), name, scope, is_constant)

    def stored_values(self) -> Iterator[tuple[str, AnyTensor]]:
        """All that `stored` would find."""
        scope = self.frame.scope
        yield from (each for each in scope.initializers.items() if each[0] not in self.aliases)
        constants = (scope.nodes[position].outputs[0] for position in sorted(self.folded))
        for name in chain(constants, self.aliases, scope.captures if self.outer else ()):
            if weight := self.stored(name):
                yield name, weight.tensor

    def site(self, position: int) -> Site:
        site = Site(self.frame, position, self.address, caller=self.caller)
        for at, name in enumerate(site.node.inputs):
            if name and (weight := self.stored(name)):
                site.weights[at] = weight
        return site


class ValueRead(NamedTuple):
    body: DrawnBody
    name: str


class LeafTable:
    """Each list has an entry for every number. Those start at 1, so that none is false."""

    def __init__(self) -> None:
        self.order: list[int] = []
        """The leaves, in an order that can run."""
        self.sources: list[tuple[int, ...]] = [()]
        self.traits: list[Traits] = [Traits()]
        self.costs: list[Cost] = [Cost()]
        self.paths: list[NestPath] = [()]
        self.bodies: list[DrawnBody] = []
        """In the order of their numbers."""
        self.pills: dict[str, Item] = {}
        """By id."""
        self.further_reads: dict[int, list[ValueRead]] = {}
        """Besides a node's inputs: what subgraphs hand over, and what the other model read."""
        self.marks: dict[int, ChangeMark] = {}
        self._firsts: list[int] = []
        self._items: dict[int, Item] = {}

    def add_body(self, body: DrawnBody, costs: Sequence[Cost], paths: Sequence[NestPath]) -> None:
        """Number its nodes. Their traits and sources are for the caller to fill in."""
        body.first = len(self.costs)
        body.numbers = list(range(body.first, body.first + len(costs)))
        self.bodies.append(body)
        self._firsts.append(body.first)
        self.costs += costs
        self.paths += paths
        self.traits += [Traits()] * len(costs)
        self.sources += [()] * len(costs)

    def add_pill(self, pill: Item, traits: Traits, path: NestPath) -> int:
        number = len(self.costs)
        pill.numbers = (number,)
        self.pills[pill.id] = self._items[number] = pill
        self.order.append(number)
        self.costs.append(pill.cost)
        self.paths.append(path)
        self.traits.append(traits)
        self.sources.append(())
        return number

    @cached_property
    def pill_numbers(self) -> set[int]:
        return {pill.number for pill in self.pills.values()}

    def body_of(self, number: int) -> DrawnBody:
        """That of an operator."""
        return self.bodies[bisect_right(self._firsts, number) - 1]

    def item(self, number: int) -> Item:
        # Of two threads that make the same item, the first one's counts.
        return self._items.get(number) or self._items.setdefault(number, self._operator(number))

    def _operator(self, number: int) -> Item:
        body, traits = self.body_of(number), self.traits[number]
        site = body.site(number - body.first)
        return Item(
            self._id(body, site.position),
            items.OPERATOR,
            traits.op_type,
            (number,),
            [f"undefined: {x.name}" for x in self._reads(number) if not x.body.origin(x.name)],
            category=traits.category,
            cost=self.costs[number],
            is_faint=traits.is_faint,
            signature=traits.signature,
            has_weights=traits.has_weights,
            site=site,
            mark=self.marks.get(number),
        )

    def id_of(self, number: int) -> str:
        """That of an operator."""
        body = self.body_of(number)
        return self._id(body, number - body.first)

    def _id(self, body: DrawnBody, position: int) -> str:
        """A function's node is drawn once for each call, and only the first can have its name."""
        name = body.frame.scope.nodes[position].name
        is_own = self.is_node_id(name) and body in self._first_bodies
        return name if is_own else str(body.address.node(position))

    def is_node_id(self, name: str) -> bool:
        """Whether one node has this name, and no pill or address can be mistaken for it."""
        is_unique = name in self.bodies[0].frame.scope.tree.unique_names
        return is_unique and name not in self.pills and not name.startswith(self._node_addresses)

    @cached_property
    def _node_addresses(self) -> str:
        return f"{self.bodies[0].address.at('node')}["

    @cached_property
    def _first_bodies(self) -> set[DrawnBody]:
        return set({body.frame.scope.address: body for body in reversed(self.bodies)}.values())

    @cached_property
    def numbers_by_id(self) -> dict[str, int]:
        numbers = {pill.id: pill.number for pill in self.pills.values()}
        for number in self.order:
            if number not in self.pill_numbers:
                numbers[self.id_of(number)] = number
        return numbers

    def operators(self) -> Iterator[tuple[int, str, Frame, int]]:
        """The number, id, frame and position of each, for which no item is made."""
        for leaf_id, number in self.numbers_by_id.items():
            if number not in self.pill_numbers:
                body = self.body_of(number)
                yield number, leaf_id, body.frame, number - body.first

    def stored_inputs(self) -> Iterator[tuple[int, AnyTensor]]:
        """Each weight that a node reads, with the node's number. It may be a call, and no leaf."""
        for body in self.bodies:
            scope = body.frame.scope
            for name, tensor in body.stored_values():
                for position in dict.fromkeys(scope.consumers.get(name, ())):
                    if name in scope.nodes[position].inputs:
                        yield body.numbers[position], tensor

    def _reads(self, number: int) -> Iterator[ValueRead]:
        if number not in self.pill_numbers:
            body = self.body_of(number)
            names = body.frame.scope.nodes[number - body.first].inputs
            yield from (ValueRead(body, name) for name in names if name)
        yield from self.further_reads.get(number, ())

    def flows_into(self, numbers: Iterable[int], but_from: Container[int]) -> list[Flow]:
        """Of the leaves that read a value in the same way, the first stands for all."""
        flows, first_readers = [], dict[tuple[ValueRead, bool], int]()
        for number in numbers:
            for read in self._reads(number):
                if first_readers.setdefault((read, self.traits[number].is_faint), number) != number:
                    continue
                body, name = read
                maker = body.maker(name)
                if maker and maker not in but_from and (origin := body.origin(name)):
                    source, target = self.item(maker), self.item(number)
                    fact = body.frame.fact(name)
                    fact = fact if fact.values is None else Fact(fact.dtype, fact.shape)
                    made = Produced(source, origin.name)
                    is_faint = source.is_faint or target.is_faint
                    flows.append(Flow(source, target, name, fact, made, is_faint))
        return flows

    def cost_of(self, numbers: Sequence[int], depth: int) -> Iterator[Cost]:
        """The costs that add up to a group's. A subgraph's or a function's is its node's."""
        if len(self.bodies) == 1:
            return map(self.costs.__getitem__, numbers)
        costs: dict[int | Nest, Cost] = {}
        for number in numbers:
            if (nest := items.body_nest(self.paths[number][depth:])) is None:
                costs[number] = self.costs[number]
            elif nest.cost:
                costs[nest] = nest.cost
        return iter(costs.values())

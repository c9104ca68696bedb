"""A graph or function in its surroundings, with the producer and consumers of each value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from netglass.errors import LimitError
from netglass.graph.address import MAIN_GRAPH, Address
from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS, constant_value
from netglass.graph.dialect import ONNX, dialect_of
from netglass.graph.tables import name_table
from netglass.limits import MAX_NESTING
from netglass.model.attribute import Attribute
from netglass.model.graph import Body, Function, Graph, Node, Opset, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import GRAPH_TYPES


class Holder(NamedTuple):
    """The node that has a subgraph as an attribute."""

    scope: Scope
    position: int
    attribute: Attribute
    label: str
    """`then_branch`, or for one of a list, `branches[2]`."""

    @property
    def node(self) -> Node:
        return self.scope.nodes[self.position]


class Scope:
    """Nodes go by their positions. Only an `Editor` keeps it current while the body changes."""

    def __init__(
        self, tree: ScopeTree, body: Body, address: Address, holder: Holder | None = None
    ) -> None:
        self.tree = tree
        self.body = body
        self.nodes = body.nodes
        self.address = address
        self.holder = holder
        self.parent = parent = holder.scope if holder else None
        self.root: Scope = parent.root if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        if self.depth > MAX_NESTING:
            raise LimitError(f"subgraphs nest past the limit of {MAX_NESTING} levels")
        self.opsets: dict[str, int] = parent.opsets if parent else tree.opsets_in(body)

        self.inputs = input_names(body)
        self.outputs = output_names(body)
        weights = body.weights if isinstance(body, Graph) else []
        self.initializers = name_table([(weight.name, weight) for weight in weights])
        self.given = name_table(zip([*self.inputs, *self.initializers], repeat(None)))
        """The values that it has before any node runs."""

        self.children: dict[int, list[Scope]] = {}
        """The subgraphs of the node at each position."""
        self.reads: list[tuple[str, ...]] = []
        """What each node needs: its inputs, then what its subgraphs take from outside."""
        self.producer: dict[str, int] = name_table()
        self.redefiners: dict[str, list[int]] = {}
        """In a faulty graph, the nodes that make a value which is defined already."""
        self.consumers: dict[str, list[int]] = name_table()
        """In the order of their positions, each as often as it reads the value."""
        self.is_surely_sorted = True
        """False once a value has been read at a position before the one that makes it."""
        self.link(self.nodes)

    def link(self, nodes: Iterable[Node]) -> None:
        """Enter the next nodes as producers and consumers."""
        reads, producer, consumers, given = self.reads, self.producer, self.consumers, self.given
        is_onnx = self.tree.dialect is ONNX
        for position, node in enumerate(nodes, len(reads)):
            names = tuple(filter(None, node.inputs) if "" in node.inputs else node.inputs)
            if node.attributes:
                names += () if is_onnx else tuple(self.tree.dialect.implicit_inputs(node))
                for attribute in node.attributes:
                    if attribute.type in GRAPH_TYPES:
                        names += self._add_subgraphs(position, node)
                        break
            reads.append(names)
            for name in names:
                if (earlier := consumers.get(name)) is None:
                    consumers[name] = [position]
                else:
                    earlier.append(position)
            for name in node.outputs:
                if name in consumers:
                    self.is_surely_sorted = False
                if name in given or name in producer:
                    self.redefiners.setdefault(name, []).append(position)
                elif name:
                    producer[name] = position

    def _add_subgraphs(self, position: int, node: Node) -> tuple[str, ...]:
        """Gives what they take from outside."""
        children = [
            child
            for slot, attribute in enumerate(node.attributes)
            if attribute.type in GRAPH_TYPES
            for child in self.subgraphs_in(position, slot, attribute)
        ]
        if children:
            self.children[position] = children
        return tuple(name for child in children for name in child.captures)

    def subgraphs_in(self, position: int, slot: int, attribute: Attribute) -> Iterator[Scope]:
        """New scopes for the graphs of an attribute, as attribute number `slot` of a node."""
        address = self.address.node(position).at("attribute", slot)
        for index, graph in enumerate(attribute.items):
            if attribute.type.is_list:
                label, own = f"{attribute.name}[{index}]", address.at("graphs", index)
            else:
                label, own = attribute.name, address.at("g")
            yield Scope(self.tree, graph, own, Holder(self, position, attribute, label))

    @property
    def is_main(self) -> bool:
        return self is self.tree.main

    @property
    def main_graph(self) -> Graph | None:
        """The body, if it is the model's main graph."""
        return self.tree.model.graph if self.is_main else None

    @property
    def function(self) -> Function | None:
        """The function that this is, or lies in."""
        return self.root.body if isinstance(self.root.body, Function) else None

    @property
    def defined_names(self) -> list[str]:
        """Of its own values: those that it is given, then those that its nodes make."""
        return [*self.given, *self.producer]

    @property
    def captures(self) -> list[str]:
        """The values that it uses and does not define."""
        used = dict.fromkeys([*self.consumers, *self.outputs])
        return [name for name in used if name and not self.defines(name)]

    def walk(self) -> Iterator[Scope]:
        """Itself, then its subgraphs at any depth."""
        yield self
        for children in self.children.values():
            for child in children:
                yield from child.walk()

    def outwards(self) -> Iterator[Scope]:
        """Itself, then the scopes around it."""
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def defines(self, name: str) -> bool:
        """Whether the value is its own, and not an outer graph's."""
        return name in self.producer or name in self.given

    def definer(self, name: str) -> Scope | None:
        """The scope whose value a name means here."""
        if name in self.producer or name in self.given:
            return self
        return self.parent and self.parent.definer(name)

    def producer_of(self, name: str) -> Node | None:
        """The node that makes a value, here or in an outer graph."""
        scope = self.definer(name)
        return scope.nodes[scope.producer[name]] if scope and name in scope.producer else None

    def predecessors(self, position: int) -> list[int]:
        return [self.producer[name] for name in self.reads[position] if name in self.producer]

    def is_used(self, name: str) -> bool:
        return bool(self.consumers.get(name)) or name in self.output_set

    @cached_property
    def output_set(self) -> set[str]:
        return set(self.outputs)

    @cached_property
    def defaults(self) -> set[str]:
        """The initializers that are inputs too, and so the caller's to set."""
        may_override = self.tree.model.ir_version >= FIRST_IR_WITH_DEFAULTS
        return self.initializers.keys() & self.inputs if may_override else set()

    def stored(self, name: str) -> AnyTensor | None:
        """What the file holds for a value, as an initializer or in a Constant node."""
        if (scope := self.definer(name)) is None:
            return None
        if name in scope.producer:
            return constant_value(scope.nodes[scope.producer[name]])
        return scope.initializers.get(name)

    def constant(self, name: str) -> AnyTensor | None:
        """The same, unless a caller may feed another."""
        scope = self.definer(name)
        return None if scope is None or name in scope.defaults else scope.stored(name)

    def opset_of(self, node: Node) -> int | None:
        """None if the node's domain is not imported."""
        return self.opsets.get(node.domain and canonical_domain(node.domain))

    def node_ids(self) -> list[str]:
        names = [node.name for node in self.nodes]
        is_each_unique = self.tree.unique_names.issuperset(names)
        return names if is_each_unique else [*map(self.node_id, range(len(names)))]

    def node_id(self, position: int) -> str:
        """What users call a node: its name if no other has it, and else its address."""
        name = self.nodes[position].name
        return name if name in self.tree.unique_names else str(self.address.node(position))


class ScopeTree:
    """The scopes of one model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.dialect = dialect_of(model)
        self.opsets = last_imports(self.dialect.imports(model))
        self.main = Scope(self, model.graph or Graph(), MAIN_GRAPH)
        self.functions = [
            Scope(self, function, Address("functions", position))
            for position, function in enumerate(model.functions)
        ]
        self._callees = dict(zip((f.key for f in model.functions), self.functions, strict=True))
        self.training = [
            Scope(self, graph, Address("training_info", position).at(field))
            for position, info in enumerate(model.training_info)
            for field in ("initialization", "algorithm")
            if (graph := getattr(info, field)) is not None
        ]
        """Their captures are values of the main graph."""

    def opsets_in(self, body: Body) -> dict[str, int]:
        """A runtime inlines a function, so there the model's imports win over its own."""
        return (
            last_imports(body.opsets) | self.opsets if isinstance(body, Function) else self.opsets
        )

    def walk(self, *, training: bool = False) -> Iterator[Scope]:
        """The main graph and the functions, each followed by its subgraphs."""
        for root in (self.main, *self.functions, *(self.training if training else ())):
            yield from root.walk()

    def callee(self, node: Node) -> Scope | None:
        """The model's own function, if the node calls one."""
        return self._callees.get(node.key) if self._callees else None

    def callees(self, scope: Scope) -> list[Scope]:
        """The functions that a scope calls, at any depth of subgraphs."""
        called = (self.callee(node) for each in scope.walk() for node in each.nodes)
        return [each for each in dict.fromkeys(called) if each is not None]

    @cached_property
    def unique_names(self) -> set[str]:
        """Those that exactly one node has."""
        names = [node.name for scope in self.walk() for node in scope.nodes if node.name]
        if len(distinct := set(names)) == len(names):
            return distinct
        return {name for name, uses in Counter(names).items() if uses == 1}


def last_imports(opsets: Sequence[Opset]) -> dict[str, int]:
    """The version of each domain. Of duplicate imports, runtimes take the last."""
    return {canonical_domain(opset.domain): opset.version for opset in opsets}


def input_names(body: Body) -> list[str]:
    return [each if isinstance(each, str) else each.name for each in body.inputs]


def output_names(body: Body) -> list[str]:
    return [each if isinstance(each, str) else each.name for each in body.outputs]

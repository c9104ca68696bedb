"""What a pass asks of one graph while it changes: nodes, wiring, constants and facts."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, Node
from netglass.model.tensor import Tensor
from netglass.model.types import Type
from netglass.operators.facts import MOST_VALUES, Fact
from netglass.operators.schemas import Schema, find_schema
from netglass.rewrite.mentions import Mentions
from netglass.rewrite.operator_index import OperatorIndex

if TYPE_CHECKING:
    from netglass.rewrite.editor import Editor
    from netglass.rewrite.graph_editor import GraphEditor

Named: TypeAlias = str | Value
"""A value: its name, or what an operator gave."""


def name_of(value: Named) -> str:
    return value if isinstance(value, str) else value.name


class GraphView:
    """The half of a `GraphEditor` that changes nothing. Values go by name."""

    UNKNOWN_SETTING: ClassVar[object] = object()

    def __init__(self, editor: Editor, scope: Scope) -> None:
        self.editor = editor
        self.scope = scope
        self._ranks: dict[int, tuple[float, ...]] = {}
        """Where each new node, which is stored at the end, belongs."""
        self._order: list[int] | None = None
        self._operators: OperatorIndex | None = None
        self.memo: dict[str, Any] = {}
        """For what a pass works out once for the graph. Each pass finds it empty."""
        self._schemas: dict[tuple[str, str, str], Schema | None] = {}
        self.mentions = Mentions(scope)

    @cached_property
    def _positions(self) -> dict[int, int]:
        """By `id`. It is made before the first node goes, and renaming needs none."""
        return dict(zip(map(id, self.scope.nodes), count()))

    def __contains__(self, node: Node) -> bool:
        return id(node) in self._positions

    def nodes(self, *ops: str) -> Iterator[Node]:
        """In order: all, or those of some operators, such as `Relu` or `com.microsoft::Gelu`.

        The graph may change meanwhile: erased nodes are skipped, and new ones are not given.
        """
        if not ops:
            return self._remaining(self.order())
        return self.nodes_at(chain.from_iterable(map(self.operators.positions, set(ops))))

    def nodes_at(self, positions: Iterable[int]) -> Iterator[Node]:
        """Those at some positions that are plain uses of their operators, as `nodes` gives them."""
        return filter(self.operators.is_plain, self._remaining(self._sorted(positions)))

    @property
    def operators(self) -> OperatorIndex:
        if self._operators is None:
            self._operators = OperatorIndex(self.scope, self.schema)
        return self._operators

    def order(self) -> list[int]:
        """The positions of the nodes, as they will stand."""
        if self._order is None:
            self._order = self._sorted(self._positions.values())
        return self._order

    def is_op(self, node: Node, *ops: str) -> bool:
        """Whether it is a plain use of one of these operators, and so safe to reason about.

        It is not if it breaks the operator's signature, calls a function of that name, or leaves
        an attribute to the caller of the function that it is in.
        """
        return (node.op if node.domain else node.op_type) in ops and self.operators.is_plain(node)

    def schema(self, node: Node) -> Schema | None:
        """The signature of the node's operator. None for an unknown one, or a function."""
        key = node.domain, node.op_type, node.overload
        if key not in self._schemas:
            opset = None if self.scope.tree.callee(node) else self.scope.opset_of(node)
            self._schemas[key] = find_schema(node.key[0], node.op_type, opset) if opset else None
        return self._schemas[key]

    def setting(self, node: Node, name: str) -> Any:
        """An attribute or its default, or else the constant input of that name, as Python's values.

        None if it is absent, and `UNKNOWN_SETTING` if the input is not a small constant.
        """
        schema = self.schema(node)
        known = schema.attributes.get(name) if schema else None
        ports = [port.name for port in schema.inputs] if schema and not known else []
        if name not in ports[: len(node.inputs)] or not node.inputs[ports.index(name)]:
            return node.get(name, known and known.default)
        tensor = self.constant(node.inputs[ports.index(name)])
        if tensor is None or tensor.size > MOST_VALUES:
            return self.UNKNOWN_SETTING
        values = tensor.numpy().tolist()
        return tuple(values) if isinstance(values, list) else values

    def integers(
        self, node: Node, name: str, *, absent: tuple[int, ...] | None = None
    ) -> tuple[int, ...] | None:
        """A `setting` that is a list of whole numbers. None if it is not known."""
        if (found := self.setting(node, name)) is None:
            return absent
        is_listed = isinstance(found, tuple) and all(isinstance(each, int) for each in found)
        return found if is_listed else None

    def stands_before(self, first: Node, second: Node) -> bool:
        return self._rank(self.position(first)) < self._rank(self.position(second))

    def leaving(self, nodes: Sequence[Node]) -> list[str]:
        """Those of some nodes' outputs that are needed elsewhere."""
        inside, consumers = set(map(self.position, nodes)), self.scope.consumers
        names = (name for node in nodes for name in node.outputs if name)
        return [
            n for n in names if self.is_output(n) or not inside.issuperset(consumers.get(n, ()))
        ]

    def position(self, node: Node) -> int:
        if (position := self._positions.get(id(node))) is None:
            advice = "it was erased, or belongs to another graph"
            raise UsageError(f"{node!r:.80} is not in {self.scope.address}", help=advice)
        return position

    def producer(self, value: Named, *ops: str) -> Node | None:
        """The node of this graph that makes a value, if it is one of `ops` or none are given."""
        position = self.scope.producer.get(value if isinstance(value, str) else value.name)
        if position is None:
            return None
        node = self.scope.nodes[position]
        if ops and (node.op if node.domain else node.op_type) not in ops:
            return None
        return node if not ops or self.operators.is_plain(node) else None

    def consumers(self, value: Named) -> list[Node]:
        """The nodes of this graph that read a value, also from within their subgraphs."""
        positions = dict.fromkeys(self.scope.consumers.get(name_of(value), ()))
        return [self.scope.nodes[position] for position in positions]

    def is_output(self, value: Named) -> bool:
        """Whether the value is needed under its name, as an output or by training."""
        name = name_of(value)
        return name in self.scope.output_set or name in self.mentions.pinned

    def home(self, value: Named) -> GraphEditor:
        """The graph that defines a value: this one, or one around it."""
        definer = self.scope.definer(name_of(value))
        return self.editor.graph(definer or self.scope)

    def is_input(self, value: Named) -> bool:
        """Whether the value is, or may be, fed from outside."""
        name, scope = name_of(value), self.scope
        if scope.is_main and name in scope.initializers:
            return name in scope.defaults
        return name in self.mentions.inputs

    def is_used(self, value: Named) -> bool:
        name, scope = name_of(value), self.scope
        return name in scope.consumers or name in scope.output_set or name in self.mentions.pinned

    def is_private(self, value: Named, node: Node) -> bool:
        """Whether a value of this graph is read by that node and needed nowhere else."""
        name, position = name_of(value), self.position(node)
        consumers = self.scope.consumers.get(name)
        if consumers and not consumers[0] == consumers[-1] == position:
            return False
        return self.scope.defines(name) and not self.is_output(name)

    def constant(self, value: Named) -> Tensor | None:
        """Its tensor, if it is an initializer or Constant that no caller or training sets."""
        name, scope = value if isinstance(value, str) else value.name, self.scope
        tensor = scope.initializers.get(name)
        if tensor is None:
            if scope.parent is not None and not scope.defines(name):
                return self.editor.graph(scope.parent).constant(name)
            position = scope.producer.get(name)
            if position is None or scope.nodes[position].op_type != "Constant":
                return None
            tensor = scope.stored(name)
        if not isinstance(tensor, Tensor) or tensor.segment is not None:
            return None
        if name in scope.defaults or name in self.mentions.pinned:
            return None
        # A model can be rewritten without its data file, around the weights that are in there.
        is_missing = tensor.is_external and not (tensor.data_file and tensor.data_file.source)
        return None if is_missing else tensor

    def fact(self, value: Named) -> Fact:
        """What inference knows of a value, for every input that the model may be given."""
        name, frame = value if isinstance(value, str) else value.name, self.editor.frame(self.scope)
        return frame.facts.get(name) or frame.fact(name)

    def infer_all(self) -> None:
        """For a pass that will ask for most facts. One sweep is quicker than node by node."""
        self.editor.frame(self.scope).infer_all()

    def type_of(self, value: Named) -> Type | None:
        return self.fact(value).to_type()

    @property
    def opset(self) -> int:
        """The version of the default domain."""
        return self.scope.opsets.get("", 0)

    @property
    def takes_initializers(self) -> bool:
        """A function has none, and before IR version 4 a subgraph's would be its inputs."""
        is_graph = isinstance(self.scope.body, Graph)
        return is_graph and (self.scope.is_main or not self.mentions.lists_weights)

    def subgraphs(self, node: Node) -> list[GraphEditor]:
        return list(map(self.editor.graph, self.scope.children.get(self.position(node), ())))

    def walk(self) -> Iterator[GraphEditor]:
        """Itself, then the subgraphs that it has by then, at any depth."""
        yield self.editor.graph(self.scope)
        for position in list(self.scope.children):
            for child in self.scope.children.get(position, ()):
                yield from self.editor.graph(child).walk()

    def _remaining(self, positions: list[int]) -> Iterator[Node]:
        nodes, present = self.scope.nodes, self._positions
        chosen = zip(positions, list(map(nodes.__getitem__, positions)), strict=True)
        return (node for at, node in chosen if nodes[at] is node or id(node) in present)

    def _sorted(self, positions: Iterable[int]) -> list[int]:
        """Ranks are slow to compare, so the new nodes are merged into the others."""
        ordered = sorted(positions)
        first_new = bisect_left(ordered, len(self.scope.nodes) - len(self._ranks))
        if first_new == len(ordered):
            return ordered
        merged, start = [], 0
        for position in sorted(ordered[first_new:], key=self._ranks.__getitem__):
            rank = self._ranks[position]
            stop = bisect_left(ordered, rank[0], start, first_new)
            merged += ordered[start:stop]
            merged.append(position)
            start = stop
        return merged + ordered[start:first_new]

    def _rank(self, position: int) -> tuple[float, ...]:
        return self._ranks.get(position) or (position, math.inf)

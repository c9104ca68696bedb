"""What a pass asks of one graph while it changes: nodes, wiring, constants and facts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, Node
from netglass.model.tensor import Tensor
from netglass.model.types import Type
from netglass.operators.facts import MOST_VALUES, Fact
from netglass.operators.schemas import Schema, find_schema, is_known_domain
from netglass.rewrite.facts import has_references
from netglass.rewrite.mentions import Mentions
from netglass.rewrite.signatures import conforms

if TYPE_CHECKING:
    from netglass.rewrite.editor import Editor
    from netglass.rewrite.graph_editor import GraphEditor

Named: TypeAlias = str | Value
"""A value: its name, or what an operator gave."""


def name_of(value: Named) -> str:
    return value.name if isinstance(value, Value) else value


class GraphView:
    """The half of a `GraphEditor` that changes nothing. Values go by name."""

    UNKNOWN_SETTING: ClassVar[object] = object()

    def __init__(self, editor: Editor, scope: Scope) -> None:
        self.editor = editor
        self.scope = scope
        self._positions = {id(node): position for position, node in enumerate(scope.nodes)}
        self._ranks: dict[int, tuple[float, ...]] = {}
        """Where each new node, which is stored at the end, belongs."""
        self._order: list[int] | None = None
        self._is_plain: dict[int, bool] = {}
        self._schemas: dict[tuple[str, str, str], Schema | None] = {}

    def __contains__(self, node: Node) -> bool:
        return id(node) in self._positions

    def nodes(self, *ops: str) -> Iterator[Node]:
        """In order: all, or those of some operators, such as `Relu` or `com.microsoft::Gelu`.

        The graph may change meanwhile: erased nodes are skipped, and new ones are not given.
        """
        nodes, op_types = self.scope.nodes, {op.rpartition("::")[2] for op in ops}
        chosen = [nodes[at] for at in self.order() if not ops or nodes[at].op_type in op_types]
        return (node for node in chosen if node in self and (not ops or self.is_op(node, *ops)))

    def order(self) -> list[int]:
        """The positions of the nodes, as they will stand."""
        if self._order is None:
            kept = self._positions.values()
            self._order = sorted(kept, key=self._rank) if self._ranks else list(kept)
        return self._order

    def is_op(self, node: Node, *ops: str) -> bool:
        """Whether it is a plain use of one of these operators, and so safe to reason about.

        It is not if it breaks the operator's signature, calls a function of that name, or leaves
        an attribute to the caller of the function that it is in.
        """
        if node.op not in ops:
            return False
        if (position := self.position(node)) not in self._is_plain:
            schema, scope = self.schema(node), self.scope
            is_plain = conforms(node, schema) if schema else not is_known_domain(node.key[0])
            takes_attributes = scope.function and has_references(scope, position)
            self._is_plain[position] = is_plain and not takes_attributes
        return self._is_plain[position]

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
        if id(node) not in self._positions:
            advice = "it was erased, or belongs to another graph"
            raise UsageError(f"{node!r:.80} is not in {self.scope.address}", help=advice)
        return self._positions[id(node)]

    def producer(self, value: Named, *ops: str) -> Node | None:
        """The node of this graph that makes a value, if it is one of `ops` or none are given."""
        position = self.scope.producer.get(name_of(value))
        node = None if position is None else self.scope.nodes[position]
        return node if node is None or not ops or self.is_op(node, *ops) else None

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
        return name in scope.given and name in scope.inputs

    def is_used(self, value: Named) -> bool:
        return bool(self.scope.consumers.get(name_of(value))) or self.is_output(value)

    def is_private(self, value: Named, node: Node) -> bool:
        """Whether a value of this graph is read by that node and needed nowhere else."""
        name, position = name_of(value), self.position(node)
        is_shared = any(each != position for each in self.scope.consumers.get(name, ()))
        return self.scope.defines(name) and not is_shared and not self.is_output(name)

    def constant(self, value: Named) -> Tensor | None:
        """Its tensor, if it is an initializer or Constant that no caller or training sets."""
        name = name_of(value)
        tensor = self.scope.constant(name)
        if not isinstance(tensor, Tensor) or tensor.segment is not None:
            return None
        is_pinned = name in self.home(name).mentions.pinned
        return None if is_pinned or not _is_at_hand(tensor) else tensor

    def fact(self, value: Named) -> Fact:
        """What inference knows of a value, for every input that the model may be given."""
        frame = self.editor.frame(self.scope)
        assert frame is not None
        return frame.fact(name_of(value))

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

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.scope)

    def _rank(self, position: int) -> tuple[float, ...]:
        return self._ranks.get(position) or (position, math.inf)


def _is_at_hand(tensor: Tensor) -> bool:
    """A model can be rewritten without its data file, around the weights that are in there."""
    return not tensor.is_external or bool(tensor.data_file and tensor.data_file.source)

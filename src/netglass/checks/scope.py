"""One graph or function body as a rule sees it: with its place, its index and what surrounds it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.analysis.naming import node_ids
from netglass.checks.places import Mark, Place, excerpt
from netglass.errors import LimitError
from netglass.limits import MAX_NESTING
from netglass.model.attribute import AttributeType
from netglass.model.graph import Body, Function, Graph
from netglass.model.index import GraphIndex, output_names
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.walk import subgraphs
from netglass.operators.facts import UNKNOWN, Fact
from netglass.operators.versions import ESPDL_OPSET, last_imports
from netglass.text import printable, quoted

if TYPE_CHECKING:
    from netglass.checks.subject import Subject

_TENSOR_TYPES = {
    *(AttributeType.TENSOR, AttributeType.TENSORS),
    *(AttributeType.SPARSE_TENSOR, AttributeType.SPARSE_TENSORS),
}


class Stored(NamedTuple):
    """A tensor in the file: an initializer, or what an attribute holds."""

    scope: Scope
    tensor: AnyTensor
    name: str
    """Its own, or that of its node's output."""
    position: int
    """In its list of initializers, or that of its node."""
    attribute: str | None = None

    @property
    def parts(self) -> list[Tensor]:
        return self.tensor.parts if isinstance(self.tensor, SparseTensor) else [self.tensor]

    @property
    def place(self) -> Place:
        if self.attribute is not None:
            return self.scope.at_node(self.position, attribute=self.attribute, value=self.name)
        field = "sparse_initializer" if isinstance(self.tensor, SparseTensor) else "initializer"
        return self.scope.at(f"{field}[{self.position}]", self.name)

    @property
    def is_used(self) -> bool:
        return self.scope.is_used(self.name)


class Scope:
    def __init__(
        self,
        subject: Subject,
        body: Body,
        path: str,
        frames: list[Frame],
        parent: Scope | None = None,
        holder: int = 0,
        *,
        is_idle: bool = False,
    ) -> None:
        self.subject = subject
        self.model = subject.model
        self.body = body
        self.path = path
        self.parent = parent
        self.holder = holder
        """The position, in the parent, of the node that holds this graph."""
        self.depth: int = parent.depth + 1 if parent else 0
        if self.depth > MAX_NESTING:
            raise LimitError(f"subgraphs nest past the limit of {MAX_NESTING} levels")
        self.root: Body = parent.root if parent else body
        self.is_idle: bool = parent.is_idle if parent else is_idle
        """Whether it is part of a function that nothing calls."""
        self.is_reached: bool = bool(frames) and (parent is None or parent.is_reached)
        """False for a branch that the shapes rule out. Its types count, and its sizes don't."""
        self.frames = frames or self._frames_for_types()
        """What inference found: for a function, a frame for each different call."""
        self.index = subject.frame.engine.index(body) if subject.frame else GraphIndex(body)
        self.nested: dict[int, list[Scope]] = {}
        """The subgraphs of the node at each position."""
        self.opsets: dict[str, int] = parent.opsets if parent else self._imports()

    def _imports(self) -> dict[str, int]:
        """As onnxruntime has them. It inlines a function, so there the model's imports win."""
        own = last_imports(self.body.opsets) if isinstance(self.body, Function) else {}
        return {"": ESPDL_OPSET} if self.subject.is_espdl else own | last_imports(self.model.opsets)

    def _frames_for_types(self) -> list[Frame]:
        for outer in self.parent.frames[:1] if self.parent else ():
            with suppress(LimitError):
                frame = Frame(outer.engine, self.body, self.path, outer=outer)
                frame.run([])
                return [frame]
        return []

    @property
    def main_graph(self) -> Graph | None:
        """The body, if it is the model's main graph."""
        return self.model.graph if self.body is self.model.graph else None

    @property
    def is_branch(self) -> bool:
        """Whether it runs only on a condition."""
        if self.parent is None:
            return False
        return self.parent.body.nodes[self.holder].op_type == "If" or self.parent.is_branch

    def defines(self, name: str) -> bool:
        return self.index.defines(name) or (self.parent is not None and self.parent.defines(name))

    def inherits(self, name: str) -> bool:
        """Whether an outer graph has defined the name by the time that this one runs."""
        if self.parent is None:
            return False
        outer = self.parent.index
        defined = name in outer.given or outer.producer.get(name, self.holder) < self.holder
        return defined or self.parent.inherits(name)

    def visible_names(self) -> list[str]:
        outer = self.parent.visible_names() if self.parent else []
        return [*sorted(self.index.given), *self.index.producer, *outer]

    @cached_property
    def outputs(self) -> set[str]:
        return set(output_names(self.body))

    def is_used(self, name: str) -> bool:
        return name in self.index.consumers or name in self.outputs

    def fact(self, name: str) -> Fact:
        return self.frames[0].fact(name) if self.frames else UNKNOWN

    @cached_property
    def stored(self) -> list[Stored]:
        body, found = self.body, list[Stored]()
        if isinstance(body, Graph):
            found += (Stored(self, t, t.name, at) for at, t in enumerate(body.initializers))
            found += (Stored(self, t, t.name, at) for at, t in enumerate(body.sparse_initializers))
        for position, node in enumerate(body.nodes):
            for attribute in node.attributes:
                for tensor in attribute.items if attribute.type in _TENSOR_TYPES else ():
                    name = node.outputs[0] if node.outputs else tensor.name
                    found.append(Stored(self, tensor, name, position, attribute.name))
        return found

    def at(self, step: str = "", value: str = "") -> Place:
        """The body itself, or a part of it such as `input[0]`."""
        return Place(self._where(f".{step}" if step else ""), value=value, scope=self)

    def at_node(
        self,
        position: int,
        *,
        input: int | None = None,
        output: int | None = None,
        attribute: str | None = None,
        label: str = "",
        value: str = "",
    ) -> Place:
        node = self.body.nodes[position]
        where = self._where(f".node[{position}]{f' {quoted(node.name)}' if node.name else ''}")
        lines = excerpt(node, Mark(input, output, attribute, label))
        return Place(where, self._node_ids[position], value, lines, self, position)

    def _where(self, steps: str) -> str:
        within = f", in {function_name(self.root)}" if isinstance(self.root, Function) else ""
        return f"{self.path}{steps}{within}"

    @cached_property
    def _node_ids(self) -> list[str]:
        return node_ids(self.body, self.path, self.subject.name_uses)

    def node_label(self, position: int) -> str:
        node = self.body.nodes[position]
        return quoted(node.name) if node.name else f"{node.op_type} node {position}"

    def with_nested(self) -> Iterator[Scope]:
        yield self
        for position, node in enumerate(self.body.nodes):
            for step, _, graph in subgraphs(node) if node.attributes else ():
                inner = (each for frame in self.frames for each in frame.children.get(position, ()))
                frames = [frame for frame in inner if frame.body is graph]
                path = f"{self.path}.node[{position}].{step}"
                scope = Scope(self.subject, graph, path, frames, self, position)
                self.nested.setdefault(position, []).append(scope)
                yield from scope.with_nested()


def function_name(function: Function) -> str:
    overload = f":{function.overload}" if function.overload else ""
    return printable(f"{function.domain}::{function.name}{overload}".removeprefix("::"))

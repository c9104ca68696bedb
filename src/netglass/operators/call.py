"""One node as a rule sees it. Asking for what is unknown raises NotKnownError."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node
from netglass.model.types import Type
from netglass.operators.facts import UNKNOWN, Fact, Shape, show_shape
from netglass.operators.schemas import Schema, port_at
from netglass.operators.sizes import Expr, Size
from netglass.operators.values import values_of

Input: TypeAlias = int | str
"""An input's position, or its name in the operator's schema."""

Result: TypeAlias = Fact | Sequence[Size] | None
"""One output: a shape is enough where the operator's schema gives the element type."""

Rule: TypeAlias = Callable[["Call"], Result | Sequence[Result]]
"""Several outputs come as a list. A shape must therefore be a tuple."""

Demand: TypeAlias = Callable[["Call"], object]
"""Raises ShapeConflictError if the node does not meet it."""


class NotKnownError(Exception):
    """A rule or a demand lacks something that it needs, and so says nothing."""


class ShapeConflictError(Exception):
    """The node can't run on such inputs. The engine adds which node it is."""

    is_fatal = True


class KernelLimitError(ShapeConflictError):
    """The node is valid, but onnxruntime's CPU kernel refuses it."""


class ToleratedError(ShapeConflictError):
    """The node breaks the specification, and onnxruntime runs it all the same."""

    is_fatal = False


class PinnedSizeError(ShapeConflictError):
    """The node runs only if a size that the inputs leave open has one value."""

    is_fatal = False

    def __init__(self, size: Expr, value: int, reason: str) -> None:
        super().__init__(reason)
        self.size = size
        self.value = value


class Context(Protocol):
    """What rules need of the run of inference through a graph."""

    scope: Scope
    attributes: Mapping[str, Attribute]
    """Those of the function call that it lies in."""

    def run(self, inputs: Sequence[Fact | None]) -> list[Fact]: ...

    def fresh(self) -> Size: ...

    def is_fresh(self, size: Size) -> bool:
        """Whether a size has a symbol in it that is not one of the model's inputs."""

    def declared(self, declared: Type | None) -> Fact: ...

    def subgraph(self, call: Call, name: str) -> Context:
        """A run, not yet made, through the graph in an attribute."""

    def adopt(self, call: Call, frames: Sequence[Any], repeats: Size | None = 1) -> None:
        """Keep the runs that show what a node does inside, and how often it does that."""


class Call:
    __slots__ = ("frame", "inputs", "node", "opset", "outputs", "pins", "position", "schema")

    def __init__(
        self,
        frame: Context,
        position: int,
        node: Node,
        inputs: list[Fact | None],
        schema: Schema | None,
        opset: int,
    ) -> None:
        self.frame = frame
        self.position = position
        self.node = node
        self.inputs = inputs
        """None where an input is skipped."""
        self.schema = schema
        self.opset = opset
        self.outputs: Sequence[Fact] = ()
        """What the shape rule gave, for the kernel's limits and the count of MACs."""
        self.pins: list[PinnedSizeError] = []

    def with_inputs(self, inputs: Sequence[Fact | None]) -> Call:
        call = Call(self.frame, self.position, self.node, list(inputs), self.schema, self.opset)
        call.outputs, call.pins = self.outputs, self.pins
        return call

    def fresh(self) -> Size:
        """A new symbol, for a size that depends on data."""
        return self.frame.fresh()

    def fresh_shape(self, rank: int) -> Shape:
        return tuple(self.fresh() for _ in range(rank))

    def index(self, port: Input) -> int:
        """An input's position. A name that this version of the operator lacks is never given."""
        if isinstance(port, int):
            return port
        ports = self.schema.inputs if self.schema else ()
        return next((at for at, each in enumerate(ports) if each.name == port), sys.maxsize)

    def has(self, port: Input) -> bool:
        index = self.index(port)
        return index < len(self.inputs) and self.inputs[index] is not None

    def input(self, port: Input) -> Fact:
        index = self.index(port)
        return (self.inputs[index] if index < len(self.inputs) else None) or UNKNOWN

    def named(self, port: Input) -> str:
        """An input for a message, as `W [8,3,3,3]`."""
        index, shape = self.index(port), self.input(port).shape
        known = port_at(self.schema.inputs, index) if self.schema else None
        name = known.name if known and known.option != "variadic" else f"input {index}"
        return name if shape is None else f"{name} {show_shape(shape)}"

    def shape(self, port: Input, rank: int | None = None, *, least: int = 0) -> Shape:
        """An input's shape. If the operator fixes its `rank`, an unknown shape gets that too."""
        shape = self.input(port).shape
        if shape is None:
            if rank is None:
                raise NotKnownError
            return self.fresh_shape(rank)
        if rank is not None and len(shape) != rank:
            raise ShapeConflictError(f"{self.named(port)} must have rank {rank}")
        if len(shape) < least:
            raise ShapeConflictError(f"{self.named(port)} must have rank {least} or more")
        return shape

    def gives(self, position: int) -> bool:
        """Whether an output is asked for."""
        return any(self.node.outputs[position : position + 1])

    def output_shape(self, position: int = 0) -> Shape:
        if position >= len(self.outputs) or (shape := self.outputs[position].shape) is None:
            raise NotKnownError
        return shape

    def numbers(self, name: str, port: Input) -> tuple[Any, ...] | None:
        """Integers that are an attribute in old opsets and an input in new ones. None if absent.

        Unknown items are None. Raises if even their number is unknown.
        """
        if name and self.attribute(name) is not None:
            return tuple(self.ints(name))
        if not self.has(port):
            return None
        if (values := values_of(self.input(port))) is None:
            raise NotKnownError
        return tuple([each if isinstance(each, int | Expr) else None for each in values])

    def sizes(self, port: Input) -> Shape:
        """An input's values as sizes, with a fresh symbol for each unknown one."""
        if (numbers := self.numbers("", port)) is None:
            raise NotKnownError
        return tuple(self.fresh() if each is None else each for each in numbers)

    def size(self, port: Input) -> Size:
        """The value of a scalar input, or else a fresh symbol."""
        value = self.scalar(port)
        return value if isinstance(value, int | Expr) else self.fresh()

    def scalar(self, port: Input) -> Any:
        values = self.input(port).values
        return values[0] if values is not None and len(values) == 1 else None

    def attribute(self, name: str) -> Attribute | None:
        found = self.node.attribute(name)
        if found is not None and found.reference:
            found = self.frame.attributes.get(found.reference)
        return found if found is not None and found.stored is not None else None

    def get(self, name: str, kind: AttributeType, default: Any = None) -> Any:
        """An attribute's value, else the schema's default, else `default`."""
        if (found := self.attribute(name)) is not None:
            if found.type is not kind:
                raise NotKnownError
            return found.value
        known = self.schema.attributes.get(name) if self.schema else None
        has_default = known is not None and known.type is kind and known.default is not None
        return known.default if known and has_default else default

    def integer(self, name: str, default: int | None = None) -> int:
        value: int | None = self.get(name, AttributeType.INT, default)
        if value is None:
            raise NotKnownError
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        """Kernels take only 1 for true."""
        return self.integer(name, int(default)) == 1

    def real(self, name: str, default: float = 0.0) -> float:
        value: float = self.get(name, AttributeType.FLOAT, default)
        return value

    def ints(self, name: str, default: Sequence[int] = ()) -> Sequence[int]:
        return self.get(name, AttributeType.INTS) or default

    def items(self, name: str) -> tuple[Any, ...]:
        """Those of a list of any type, and none if the node lacks it."""
        found = self.attribute(name)
        return () if found is None else found.items

    def text(self, name: str, default: str = "") -> str:
        value: bytes = self.get(name, AttributeType.STRING, default.encode())
        return value.decode(errors="replace")

    def axis(self, rank: int, default: int | None = None, name: str = "axis") -> int:
        return normal_axis(self.integer(name, default), rank)


def normal_axis(axis: Any, rank: int) -> int:
    if not isinstance(axis, int):
        raise NotKnownError
    if not -rank <= axis < rank:
        raise ShapeConflictError(f"there is no axis {axis} at rank {rank}")
    return axis % rank

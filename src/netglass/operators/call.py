"""One node as a rule sees it, and the registry of rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node
from netglass.operators.facts import UNKNOWN, Fact, Shape, show_shape
from netglass.operators.schemas import Schema
from netglass.operators.sizes import Expr, Size, differ, larger, lowest
from netglass.operators.values import small_shape, values_of

if TYPE_CHECKING:
    from netglass.analysis.infer.engine import Frame

MICROSOFT, ML = "com.microsoft", "ai.onnx.ml"


class ShapeConflictError(Exception):
    """The node can't run on such inputs. The engine adds which node it is."""


class PinnedSizeError(ShapeConflictError):
    """The node runs only if a size that the inputs leave open has one value."""

    def __init__(self, size: Expr, value: int, reason: str) -> None:
        super().__init__(reason)
        self.size = size
        self.value = value


class NotKnownError(Exception):
    """A rule lacks something that it needs, so the outputs' shapes stay unknown."""


Result: TypeAlias = Fact | Sequence[Size] | None
"""One output: a shape is enough where the operator's signature gives the element type."""

Rule: TypeAlias = Callable[["Call"], Result | list[Result]]
"""Several outputs come as a list. A shape must therefore be a tuple."""

_Rule = TypeVar("_Rule", bound=Rule)

RULES: dict[tuple[str, str], Rule] = {}


def shape_rule(op_types: str, domain: str = "") -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        RULES.update({(domain, op_type): rule for op_type in op_types.split()})
        return rule

    return register


class Call:
    __slots__ = ("frame", "inputs", "node", "opset", "position", "schema")

    def __init__(
        self,
        frame: Frame,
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

    def with_inputs(self, inputs: Sequence[Fact | None]) -> Call:
        return Call(self.frame, self.position, self.node, list(inputs), self.schema, self.opset)

    def picking(self, *positions: int) -> Call:
        """The call with only some of its inputs, to hand to the rule of a simpler operator."""
        return self.with_inputs(
            [self.input(each) if self.has(each) else None for each in positions]
        )

    def fresh(self) -> Size:
        """A new symbol, for a size that depends on data."""
        return self.frame.engine.fresh()

    def fresh_shape(self, rank: int) -> Shape:
        return tuple(self.fresh() for _ in range(rank))

    def has(self, position: int) -> bool:
        return position < len(self.inputs) and self.inputs[position] is not None

    def input(self, position: int) -> Fact:
        return (self.inputs[position] if position < len(self.inputs) else None) or UNKNOWN

    def shape(self, position: int, rank: int | None = None) -> Shape:
        """An input's shape. If the operator fixes its `rank`, an unknown shape gets that too."""
        shape = self.input(position).shape
        if shape is None:
            if rank is None:
                raise NotKnownError
            return self.fresh_shape(rank)
        if rank not in (None, len(shape)):
            raise ShapeConflictError(
                f"input {position} must have rank {rank}, not {show_shape(shape)}"
            )
        return shape

    def numbers(self, name: str, position: int) -> tuple[Any, ...] | None:
        """A list that is an attribute in old opsets and an input in new ones. None if absent.

        Unknown items are None. Raises if even their number is unknown.
        """
        if (attribute := self.attribute(name)) is not None:
            return attribute.items
        if not self.has(position):
            return None
        if (values := values_of(self.input(position))) is None:
            raise NotKnownError
        return values

    def sizes(self, name: str, position: int) -> Shape:
        """The same as sizes, with a fresh symbol for each unknown one."""
        if (numbers := self.numbers(name, position)) is None:
            raise NotKnownError
        return tuple(each if isinstance(each, int | Expr) else self.fresh() for each in numbers)

    def size(self, position: int) -> Size:
        """The value of a scalar input, or else a fresh symbol."""
        value = self.scalar(position)
        return value if isinstance(value, int | Expr) else self.fresh()

    def scalar(self, position: int) -> Any:
        values = self.input(position).values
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
        return default if known is None or known.default is None else known.default

    def integer(self, name: str, default: int | None = None) -> int:
        value: int | None = self.get(name, AttributeType.INT, default)
        if value is None:
            raise NotKnownError
        return value

    def ints(self, name: str, default: Sequence[int] = ()) -> Sequence[int]:
        return self.get(name, AttributeType.INTS) or default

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


def all_known(numbers: Sequence[Any]) -> bool:
    return all(isinstance(number, int) for number in numbers)


def replaced(shape: Shape, axis: int, *sizes: Size) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def common(first: Size, second: Size, *shapes: Shape) -> Size:
    """The simpler of two sizes that must be equal. `shapes` are for the message."""
    if isinstance(first, int) and isinstance(second, int) and first != second:
        shown = " and ".join(map(show_shape, shapes))
        raise ShapeConflictError(f"{shown} don't fit: {first} is not {second}")
    return second if isinstance(second, int) else first


def broadcast(*shapes: Shape) -> Shape:
    result = shapes[0]
    for shape in shapes[1:]:
        if shape != result:
            long, short = (shape, result) if len(shape) > len(result) else (result, shape)
            kept = len(long) - len(short)
            pairs = zip(long[kept:], short, strict=True)
            result = long[:kept] + tuple(_broadcast_size(a, b, result, shape) for a, b in pairs)
    return result


def _broadcast_size(first: Size, second: Size, *shapes: Shape) -> Size:
    if first == second or second == 1:
        return first
    if first == 1:
        return second
    if isinstance(first, int) or isinstance(second, int):
        return common(first, second, *shapes)
    if lowest(first) > 1 or lowest(second) > 1:
        return first if lowest(first) > 1 else second
    return larger(first, second)


def shaped(data: Fact, shape: Shape) -> Fact:
    """The same elements in another shape."""
    fits = small_shape(shape) is not None and data.values is not None
    return Fact(
        data.dtype, shape, data.values if fits and not differ_in_size(data, shape) else None
    )


def differ_in_size(data: Fact, shape: Shape) -> bool:
    before, after = data.size, Fact(shape=shape).size
    return before is not None and after is not None and differ(before, after)

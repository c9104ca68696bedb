"""A node on its way from one opset to another, and the registers of what can be done to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from netglass.model.attribute_values import make_attribute
from netglass.model.graph import Node
from netglass.operators.call import Call, Context, Input
from netglass.operators.opsets.operand import NodeSink, NotConvertibleError, TensorRef, Vocabulary
from netglass.operators.schemas import Schema
from netglass.operators.shapes import all_known
from netglass.operators.values import values_of
from netglass.text import quoted

Results: TypeAlias = TensorRef | Sequence[TensorRef | None]
"""A value for each output that the node gives."""

Adapter: TypeAlias = Callable[["OpsetSite"], Results | None]
"""Changes the node so that it suits the next version, or else gives values to replace it by."""

Expansion: TypeAlias = Callable[["OpsetSite"], Results]

UPGRADES: dict[tuple[str, int], Adapter] = {}
DOWNGRADES: dict[tuple[str, int], Adapter] = {}
"""Both by operator, and by the opset that brought the change."""
EXPANSIONS: dict[str, Expansion] = {}
RESTATEMENTS: dict[str, Expansion] = {}
APPROXIMATIONS: dict[str, Expansion] = {}
DEQUANTIZATIONS: dict[str, Expansion] = {}
"""All by `Node.op`."""

_Adapter = TypeVar("_Adapter", bound=Adapter)
_Expansion = TypeVar("_Expansion", bound=Expansion)


def _register(table: dict[Any, Any], keys: list[Any]) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        assert table.keys().isdisjoint(keys), f"{keys} are registered already"
        table.update(dict.fromkeys(keys, function))
        return function

    return register


def up_to(opset: int, op_types: str) -> Callable[[_Adapter], _Adapter]:
    return _register(UPGRADES, [(op_type, opset) for op_type in op_types.split()])


def down_from(opset: int, op_types: str) -> Callable[[_Adapter], _Adapter]:
    return _register(DOWNGRADES, [(op_type, opset) for op_type in op_types.split()])


def expansion(op_types: str) -> Callable[[_Expansion], _Expansion]:
    """How to write an operator, in any of its versions, without it."""
    return _register(EXPANSIONS, op_types.split())


def restatement(op_types: str) -> Callable[[_Expansion], _Expansion]:
    """How to write a node with its own operator, in the form that most runtimes take."""
    return _register(RESTATEMENTS, op_types.split())


def approximation(op_types: str) -> Callable[[_Expansion], _Expansion]:
    """How to come near an operator's results without it."""
    return _register(APPROXIMATIONS, op_types.split())


def dequantization(op_types: str) -> Callable[[_Expansion], _Expansion]:
    """How to compute a quantised operator in floats, which round otherwise."""
    return _register(DEQUANTIZATIONS, op_types.split())


def settings_of(node: Node) -> dict[str, Any]:
    return {each.name: each.value for each in node.attributes}


class OpsetSite(Call):
    """A call whose node is a copy, free to change."""

    __slots__ = ("op", "operands")

    def __init__(
        self,
        frame: Context,
        sink: NodeSink,
        node: Node,
        operands: list[TensorRef | None],
        schema: Schema | None,
        opset: int,
    ) -> None:
        super().__init__(
            frame, 0, node, [each.fact if each else None for each in operands], schema, opset
        )
        self.operands = operands
        self.op = Vocabulary(sink)

    def __getitem__(self, position: int) -> TensorRef:
        if (operand := self.optional(position)) is None:
            raise NotConvertibleError(f"lacks input {position}")
        return operand

    def optional(self, position: int) -> TensorRef | None:
        return self.operands[position] if position < len(self.operands) else None

    def __setitem__(self, position: int, operand: TensorRef | None) -> None:
        self.operands += [None] * (position + 1 - len(self.operands))
        self.operands[position] = operand
        while self.operands and self.operands[-1] is None:
            self.operands.pop()
        self.inputs = [each.fact if each else None for each in self.operands]

    def set(self, **values: Any) -> None:
        """Set attributes. None removes one."""
        kept = [each for each in self.node.attributes if each.name not in values]
        new = [make_attribute(name, value) for name, value in values.items() if value is not None]
        self.node.attributes = kept + new

    def take(self, name: str) -> Any:
        """Remove an attribute. Gives its value, or None if the node lacked it."""
        value = self.node.get(name)
        self.set(**{name: None})
        return value

    def again(self, operands: Sequence[Any], **changes: Any) -> list[TensorRef]:
        """A node of the same operator and version, on those inputs. None removes a setting."""
        node, settings = self.node, settings_of(self.node) | changes
        return self.op.at(self.opset).several(
            len(node.outputs), node.op_type, *operands, **settings
        )

    def known(self, port: Input) -> tuple[int, ...] | None:
        """An input's integers, if they are always the same."""
        values = values_of(self.input(port))
        return values if values is not None and all_known(values) else None

    def fixed(self, position: int) -> tuple[int, ...]:
        """The same, where nothing else will do."""
        if (values := self.known(position)) is None:
            raise NotConvertibleError(f"needs {quoted(self[position].name)} to be a constant")
        return values

    def refuse_unless(self, condition: object, what: str) -> None:
        if not condition:
            raise NotConvertibleError(f"has {what}")

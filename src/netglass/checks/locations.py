"""Where a fault is, and how its node looks as a line of code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Node
from netglass.text import printable, quoted

_MOST_SHOWN = 6
_LONGEST_SETTING = 40


class Mark(NamedTuple):
    """The part of a node to underline, and the words beside the line."""

    input: int | None = None
    output: int | None = None
    attribute: str | None = None
    label: str = ""


class Location(NamedTuple):
    address: Address | None = None
    """None for the file as a whole."""
    scope: Scope | None = None
    position: int | None = None
    """Of the node at fault in its scope, if a node is."""
    value: str = ""
    mark: Mark = Mark()

    @property
    def node(self) -> Node | None:
        return (
            None if self.scope is None or self.position is None else self.scope.nodes[self.position]
        )

    def __str__(self) -> str:
        node, function = self.node, self.scope and self.scope.function
        name = f" {quoted(node.name)}" if node and node.name else ""
        within = f", in {function_name(function)}" if function else ""
        return f"{self.address or ''}{name}{within}"


WHOLE_FILE = Location()


def at_field(field: str, position: int | None = None) -> Location:
    """A field of the model itself, such as `ir_version`."""
    return Location(Address(field, position))


def at_body(
    scope: Scope, field: str = "", position: int | None = None, *, value: str = ""
) -> Location:
    """A graph or function, or a part of it such as `input[0]`."""
    return Location(
        scope.address.at(field, position) if field else scope.address, scope, None, value
    )


def at_node(
    scope: Scope,
    position: int,
    *,
    input: int | None = None,
    output: int | None = None,
    attribute: str | None = None,
    label: str = "",
    value: str = "",
) -> Location:
    mark = Mark(input, output, attribute, label)
    return Location(scope.address.node(position), scope, position, value, mark)


def node_label(scope: Scope, position: int) -> str:
    node = scope.nodes[position]
    return quoted(node.name) if node.name else f"{node.op_type} node {position}"


def function_name(function: Function) -> str:
    overload = f":{function.overload}" if function.overload else ""
    return printable(f"{function.domain}::{function.name}{overload}".removeprefix("::"))


def excerpt(node: Node, mark: Mark, attributes: Mapping[str, Attribute]) -> tuple[str, ...]:
    """`y = Conv(x, w)`, and a line that underlines the part marked, or else the operator."""
    outputs, at_output = _joined(node.outputs, mark.output)
    inputs, at_input = _joined(node.inputs, mark.input)
    head, op = f"{outputs} = " if outputs else "", printable(node.op)
    line = f"{head}{op}({inputs}"
    span = at_output or (len(head), len(op))
    if at_input:
        span = len(head) + len(op) + 1 + at_input[0], at_input[1]
    if attribute := attributes.get(mark.attribute) if mark.attribute is not None else None:
        line += ", " if inputs else ""
        span = len(line), len(setting := _setting(attribute))
        line += setting
    return f"{line})", f"{' ' * span[0]}{'^' * max(span[1], 1)} {mark.label}".rstrip()


def _joined(names: Sequence[str], marked: int | None) -> tuple[str, tuple[int, int] | None]:
    """The first few names and the marked one, with the start and length of that."""
    parts: list[str] = []
    span = None
    for index, name in enumerate(names):
        if index < _MOST_SHOWN or index == marked:
            parts.append(printable(name) or "''")
        elif parts[-1] != "...":
            parts.append("...")
        if index == marked:
            span = sum(len(part) + 2 for part in parts[:-1]), len(parts[-1])
    return ", ".join(parts), span


def _setting(attribute: Attribute) -> str:
    kind = attribute.type.item
    if attribute.reference:
        text = f"@{attribute.reference}"
    elif kind in (AttributeType.INT, AttributeType.FLOAT, AttributeType.STRING):
        text = ", ".join(map(_literal, attribute.items[:_LONGEST_SETTING]))
        text = f"[{text}]" if attribute.type.is_list else text
    else:
        text = "..."
    return printable(f"{attribute.name}={text if len(text) <= _LONGEST_SETTING else '...'}")


def _literal(item: object) -> str:
    if isinstance(item, bytes):
        return f"'{item.decode(errors='replace')}'"
    return f"{item:g}" if isinstance(item, float) else str(item)

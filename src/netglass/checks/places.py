"""Where a fault is, and how its node looks as a line of code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node
from netglass.text import printable

if TYPE_CHECKING:
    from netglass.checks.scope import Scope

_MOST_SHOWN = 6
_LONGEST_SETTING = 40


class Place(NamedTuple):
    where: str
    node: str = ""
    value: str = ""
    excerpt: tuple[str, ...] = ()
    scope: Scope | None = None
    position: int | None = None
    """Of the node in its scope."""


class Mark(NamedTuple):
    """The part of a node to underline, and the words beside the line."""

    input: int | None = None
    output: int | None = None
    attribute: str | None = None
    label: str = ""


def excerpt(node: Node, mark: Mark) -> tuple[str, ...]:
    """`y = Conv(x, w)`, and a line that underlines the part marked, or else the operator."""
    outputs, at_output = _joined(node.outputs, mark.output)
    inputs, at_input = _joined(node.inputs, mark.input)
    head, op = f"{outputs} = " if outputs else "", printable(node.op)
    line = f"{head}{op}({inputs}"
    span = at_output or (len(head), len(op))
    if at_input:
        span = len(head) + len(op) + 1 + at_input[0], at_input[1]
    if attribute := node.attribute(mark.attribute) if mark.attribute is not None else None:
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

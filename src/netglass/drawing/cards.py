"""The words on each box, and the size that they need."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from netglass.analysis.cost import Cost
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, brief_sizes, type_text
from netglass.model.dtypes import DType
from netglass.operators.facts import TENSOR, Fact
from netglass.operators.sizes import Expr, Size
from netglass.text import human_count, plural, printable

TITLE_SIZE, LINE_SIZE, LABEL_SIZE = 13, 11, 11
LINE_HEIGHT, TITLE_HEIGHT, PADDING = 14, 28, 11
_LONGEST_TITLE, _LONGEST_LINE, LONGEST_LABEL = 36, 72, 48
_LONGEST_OPERATOR_LINE = 46
_NARROWEST, _BELOW_LINES = 64, 2
_FEW_PARAMETERS = 64
_MONOSPACE_WIDTH = 0.59

# In ems, a little wider than Roboto and Arial, so that any sans-serif fits.
_WIDTHS = {
    char: width
    for chars, width in {
        "ijl.,:;|!'·": 0.27,
        " ftrI()[]/-": 0.36,
        "mw": 0.86,
        "MW…@%": 0.92,
    }.items()
    for char in chars
}


class Card(NamedTuple):
    title: str
    lines: tuple[str, ...]
    width: int
    height: int


@lru_cache(maxsize=8192)
def text_width(text: str, size: float, *, bold: bool = False) -> float:
    def width(char: str) -> float:
        if not char.isascii() and unicodedata.east_asian_width(char) in "WF":
            return 1.0
        return _WIDTHS.get(char) or (0.68 if char.isupper() else 0.56)

    return sum(map(width, text)) * size * (1.04 if bold else 1)


def shortened(text: str, longest: int) -> str:
    """In the middle, since names differ at both ends."""
    text = printable(
        text if len(text) <= 4 * longest else text[: 2 * longest] + text[-2 * longest :]
    )
    kept = longest - 1
    return text if len(text) <= longest else f"{text[: kept // 2]}…{text[-(kept - kept // 2) :]}"


@lru_cache(maxsize=4096)
def edge_label(fact: Fact) -> str:
    """`1×64×56×56`. The element type shows only where it is not float32."""  # noqa: RUF002
    if fact.kind != TENSOR or fact.shape is None:
        return shortened(type_text(fact), LONGEST_LABEL)
    sizes = [
        f"({text})" if _is_sum(size) and len(fact.shape) > 1 and text != items.ELIDED else text
        for size, text in zip(fact.shape, brief_sizes(fact.shape), strict=True)
    ]
    label = "\N{MULTIPLICATION SIGN}".join(sizes) or "scalar"
    is_usual = fact.dtype in (DType.FLOAT32, DType.UNDEFINED)
    return shortened(label if is_usual else f"{fact.dtype} {label}", LONGEST_LABEL)


def _is_sum(size: Size) -> bool:
    return isinstance(size, Expr) and len(size.terms) > 1


def node_count(cost: Cost, *, unit: bool = False) -> str:
    own = plural(cost.nodes, "node") if unit else f"{cost.nodes:,}"
    return f"{own} + {cost.nested_nodes:,} nested" if cost.nested_nodes else own


def summary_line(group: Item, *, is_open: bool = False) -> str:
    cost = group.cost
    if group.is_port:
        return plural(len(group.children), group.children[0].kind)
    if group.change:  # Its figures would be those of two models mixed.
        return ""
    if operator := group.only_operator:
        size = operator.title
    elif group.kind == items.FUNCTION and not group.whole_cost:
        size = f"call of {plural(cost.nested_nodes, 'node')}"
    else:
        size = node_count(cost, unit=True)
    is_notable = cost.parameters > (0 if group.has_weights else _FEW_PARAMETERS)
    parameters = f"{human_count(cost.parameters)} params" if is_notable else ""
    return " · ".join(
        filter(None, [size, parameters, "" if is_open else group.inside.makeup, group.alike])
    )


def frame_card(group: Item, lines: Sequence[str]) -> Card:
    """Its one line. Edges enter beside it, and the layers of a stack have their own figures."""
    summary = group.alike if group.is_stack else summary_line(group, is_open=True)
    return _card(group.title, (" · ".join(filter(None, [summary, *lines])),))


def card_of(item: Item, lines: Sequence[str], notes: Sequence[str]) -> Card:
    if item.kind in items.CHAINS:
        return _card(f"{item.title} · {item.cost.nodes:,}", tuple(notes))
    summary = summary_line(item) if item.is_group else ""
    shown = tuple(filter(None, (summary, *lines, *notes)))
    return _card(item.title, shown, is_operator=item.kind == items.OPERATOR)


@lru_cache(maxsize=4096)
def _card(title: str, lines: tuple[str, ...], *, is_operator: bool = False) -> Card:
    title = shortened(title, _LONGEST_TITLE)
    longest = _LONGEST_OPERATOR_LINE if is_operator else _LONGEST_LINE
    lines = tuple(shortened(line, longest) for line in lines)
    widths = [text_width(title, TITLE_SIZE, bold=True), *(text_width(x, LINE_SIZE) for x in lines)]
    widths += [len(line) * _MONOSPACE_WIDTH * LINE_SIZE for line in lines if is_operator]
    width = max(2 * math.ceil(max(widths) / 2 + PADDING + 1), _NARROWEST)
    height = TITLE_HEIGHT + (LINE_HEIGHT * len(lines) + _BELOW_LINES if lines else 0)
    return Card(title, lines, width, height)

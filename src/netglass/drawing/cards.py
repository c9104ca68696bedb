"""The words on each box, and the size that they need."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.text import human_count, plural, printable

TITLE_SIZE, LINE_SIZE, LABEL_SIZE = 13, 11, 10
LINE_HEIGHT, TITLE_HEIGHT, PADDING = 14, 28, 11
_LONGEST_TITLE, _LONGEST_LINE, LONGEST_LABEL = 36, 46, 48
_NARROWEST = 64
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
def edge_label(type_text: str) -> str:
    """`1×64×56×56`. The element type shows only where it is not float32."""  # noqa: RUF002
    dtype, bracket, dims = type_text.partition("[")
    if not bracket or "<" in dtype:
        return shortened(type_text, LONGEST_LABEL)
    parts, depth = [""], 0
    for char in dims[:-1]:
        depth += (char == "(") - (char == ")")
        if char == "," and not depth:
            parts.append("")
        else:
            parts[-1] += char
    is_bare_sum = re.compile(r"[^()]+[-+]|.*[-+][^()]+$").match
    sizes = "\N{MULTIPLICATION SIGN}".join(
        f"({x})" if parts[1:] and is_bare_sum(x) else x for x in parts
    )
    words = [dtype] * (dtype not in ("float32", "undefined")) + [sizes or "scalar"]
    return shortened(" ".join(words), LONGEST_LABEL)


def summary_line(group: Item) -> str:
    parameters = group.figures.parameters
    facts = [
        plural(group.operators, "node") if group.operators else "",
        f"{human_count(parameters)} params" if parameters else "",
    ]
    return " · ".join(filter(None, [*facts, group.alike]))


def card_of(item: Item, lines: Sequence[str], notes: Sequence[str]) -> Card:
    if item.kind in items.CHAINS:
        return _card(f"{item.title} · {item.operators:,}", tuple(notes))
    lines = (*[summary_line(item)] * bool(item.children), *lines, *notes)
    return _card(item.title, lines, may_be_monospace=item.kind == items.OPERATOR)


@lru_cache(maxsize=4096)
def _card(title: str, lines: tuple[str, ...], *, may_be_monospace: bool = False) -> Card:
    title = shortened(title, _LONGEST_TITLE)
    lines = tuple(shortened(line, _LONGEST_LINE) for line in lines)
    widths = [text_width(title, TITLE_SIZE, bold=True), *(text_width(x, LINE_SIZE) for x in lines)]
    widths += [len(line) * _MONOSPACE_WIDTH * LINE_SIZE for line in lines if may_be_monospace]
    width = max(2 * math.ceil(max(widths) / 2 + PADDING + 1), _NARROWEST)
    return Card(title, lines, width, TITLE_HEIGHT + LINE_HEIGHT * len(lines) + 2 * bool(lines))

"""Painting a sheet as SVG. Every word from a model is escaped, and nothing links or runs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from netglass.drawing import cards
from netglass.drawing.heat import Heat
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.drawing.sheet import MARGIN, Edge, Placed, Sheet
from netglass.drawing.themes import CATEGORY_COLOURS, Theme
from netglass.text import printable

FONT = "Roboto"
_ARROW = 5.5
_KEY_WIDTH, _KEY_HEIGHT = 88, 32

SIGNS = {"added": "+", "removed": "\N{EN DASH}", "changed": "Δ"}


class Metrics(NamedTuple):
    """Where things go in a box and in the legend. The page's painter is given the same."""

    indent: float = cards.PADDING + 1
    title_baseline: float = 18.5
    line_baseline: float = 33
    line_height: float = cards.LINE_HEIGHT
    margin: float = MARGIN
    legend_height: float = 64
    swatch: float = 68


METRICS = Metrics()


def size_of(sheet: Sheet) -> tuple[float, float]:
    width, height = sheet.width, sheet.height
    if heat := sheet.heat:
        legend = max(
            len(heat.bounds()) * METRICS.swatch, cards.text_width(heat.title, cards.TITLE_SIZE)
        )
        width, height = max(width, legend + 2 * MARGIN), height + METRICS.legend_height
    if _has_changes(sheet):
        width, height = max(width, len(SIGNS) * _KEY_WIDTH + 2 * MARGIN), height + _KEY_HEIGHT
    return width, height


def _has_changes(sheet: Sheet) -> bool:
    return any(box.item.change for box in sheet.boxes)


def paint(sheet: Sheet, theme: Theme, focus: Item | None) -> str:
    width, height = map(_n, size_of(sheet))
    painter = _Painter(sheet, theme)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="{cards.LINE_SIZE}" fill="{theme.muted}" '
        f'font-family="{FONT}, system-ui, Arial, sans-serif">',
        f'<rect width="{width}" height="{height}" fill="{theme.canvas}"/>',
        *map(painter.frame, sheet.frames),
        f'<g fill="none" stroke="{theme.edge}" stroke-width="1.25">',
        *map(painter.edge, sheet.edges),
        f'</g><g fill="{theme.edge}">',
        *map(painter.arrowhead, sheet.edges),
        f'</g><g font-size="{cards.LABEL_SIZE}">',
        *(_text(label.text, label.x, label.y) for label in sheet.labels),
        "</g>",
        *(painter.box(box, is_focus=box.item is focus) for box in sheet.boxes),
        *(painter.legend(sheet.heat) if sheet.heat else ()),
        *(painter.key_to_changes() if _has_changes(sheet) else ()),
        "</svg>\n",
    ]
    return "\n".join(parts)


def line_path(edge: Edge, is_sideways: bool) -> str:
    """Each sideways move is a curve within its own bounds, so it stays out of every box."""
    steps = [f"M{_n(edge.points[0][0])} {_n(edge.points[0][1])}"]
    for (x0, y0), (x1, y1) in itertools.pairwise(edge.points):
        end, x, y = f"{_n(x1)} {_n(y1)}", _n((x0 + x1) / 2), _n((y0 + y1) / 2)
        if x0 == x1 or y0 == y1:
            steps.append(f"L{end}")
        elif is_sideways:
            steps.append(f"C{x} {_n(y0)} {_n(x0 + (x1 - x0) * 0.3)} {_n(y1)} {end}")
        else:
            steps.append(f"C{_n(x0)} {y} {_n(x1)} {_n(y0 + (y1 - y0) * 0.3)} {end}")
    return "".join(steps)


def arrowhead_path(edge: Edge, is_sideways: bool) -> str:
    (x0, y0), (x, y) = edge.points[-2:]
    is_level = (x0 != x) if is_sideways else (y0 == y)
    back = -_ARROW if (x > x0 if is_level else y > y0) else _ARROW
    wings = f"l{back} -2.8v5.6z" if is_level else f"l-2.8 {back}h5.6z"
    return f"M{_n(x)} {_n(y)}{wings}"


def _n(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")


def _text(text: str, x: float, y: float, style: str = "") -> str:
    return f'<text x="{_n(x)}" y="{_n(y)}"{style}>{escape(text)}</text>'


def _rectangle(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{_n(x)}" y="{_n(y)}" width="{_n(width)}" height="{_n(height)}" {style}/>'


class _Painter:
    def __init__(self, sheet: Sheet, theme: Theme) -> None:
        self.sheet, self.theme, self.heat = sheet, theme, sheet.heat
        self.title = f' font-size="{cards.TITLE_SIZE}" font-weight="500" fill="{theme.text}"'
        self.shares = sheet.shares()

    def frame(self, frame: Placed) -> str:
        item, card, x, y, width, height = frame
        dashes = _dashes(item.kind in items.BODIES)
        fill = f'fill="{self.theme.group}" fill-opacity=".3"'
        style = f'rx="8" {fill} stroke="{self.theme.border}"{dashes}'
        lines = "".join(
            _text(line, x + METRICS.indent, y + METRICS.line_baseline) for line in card.lines[:1]
        )
        title = _text(card.title, x + METRICS.indent, y + METRICS.title_baseline, self.title)
        return (
            f'<g data-group="{escape(printable(item.id))}">{_rectangle(x, y, width, height, style)}'
            f"{title}{lines}</g>"
        )

    def edge(self, edge: Edge) -> str:
        style = _faintness(edge) + _dashes(edge.flow.is_former)
        return f'<path d="{line_path(edge, self.sheet.is_sideways)}"{style}/>'

    def arrowhead(self, edge: Edge) -> str:
        return f'<path d="{arrowhead_path(edge, self.sheet.is_sideways)}"{_faintness(edge)}/>'

    def box(self, box: Placed, *, is_focus: bool) -> str:
        (item, card, x, y, width, height), theme = box, self.theme
        step = self.heat.step(item) if self.heat else None
        is_pill, is_group = item.is_port, item.is_group
        fill = theme.group if is_group and not item.is_faint and not self.heat else theme.card
        fill = theme.heat[step] if step is not None else theme.canvas if is_pill else fill
        stroke = f'stroke="{theme.edge if is_pill else theme.border}"'
        if is_focus or item.change:
            colour = theme.accent if is_focus else theme.changes[item.change]
            stroke = f'stroke="{colour}" stroke-width="2"'
        dashes = _dashes(item.kind in items.CHAINS or item.change == "removed")
        style = f'rx="{14 if is_pill else 6}" fill="{fill}" {stroke}{dashes}'
        name = escape(printable(item.id))
        parts = [
            f'<g data-node="{name}" transform="translate({_n(x)} {_n(y)})"><title>{name}</title>'
        ]
        parts.append(_rectangle(0, 0, width, height, style))
        if item.kind == items.OPERATOR:
            stripe = f"M3.5 1a6 6 0 0 0-3 5v{height - 12}a6 6 0 0 0 3 5z"
            parts.append(f'<path d="{stripe}" fill="{CATEGORY_COLOURS[item.category]}"/>')
        if item in self.shares:
            length = max((width - 12) * self.shares[item], 2)
            parts.append(_rectangle(6, height - 3.5, length, 2, f'rx="1" fill="{theme.accent}"'))
        left, anchor = (width / 2, ' text-anchor="middle"') if is_pill else (METRICS.indent, "")
        title = self.title.replace(theme.text, theme.muted) if item.is_faint else self.title
        parts.append(_text(card.title, left, METRICS.title_baseline, title + anchor))
        ink = anchor if step is None else f' fill="{theme.text}"'
        parts += (
            _text(line, left, METRICS.line_baseline + METRICS.line_height * n, ink)
            for n, line in enumerate(card.lines)
        )
        return (
            "".join(parts) + (self.badge(item.change, width - 2, 2) if item.change else "") + "</g>"
        )

    def badge(self, change: str, x: float, y: float) -> str:
        """Colour is never the only sign."""
        style = f' text-anchor="middle" font-size="12" font-weight="500" fill="{self.theme.card}"'
        circle = f'<circle cx="{_n(x)}" cy="{_n(y)}" r="8" fill="{self.theme.changes[change]}"/>'
        return circle + _text(SIGNS[change], x, y + 4, style)

    def key_to_changes(self) -> Iterator[str]:
        for at, change in enumerate(SIGNS):
            x, y = MARGIN + 8 + at * _KEY_WIDTH, size_of(self.sheet)[1] - _KEY_HEIGHT + 8
            yield self.badge(change, x, y) + _text(change, x + 14, y + 4)

    def legend(self, heat: Heat) -> Iterator[str]:
        top = self.sheet.height
        yield _text(printable(heat.title), MARGIN, top + 8, self.title)
        for step, label in enumerate(heat.labels()):
            x, style = (
                MARGIN + step * METRICS.swatch,
                f'fill="{self.theme.heat[step]}" stroke="{self.theme.border}"',
            )
            yield _rectangle(x, top + 17, METRICS.swatch, 12, style)
            yield _text(label, x + METRICS.swatch, top + 43, ' text-anchor="end"')


def _faintness(edge: Edge) -> str:
    return ' opacity=".45"' if edge.is_faint else ""


def _dashes(is_dashed: bool) -> str:
    return ' stroke-dasharray="4 3"' if is_dashed else ""

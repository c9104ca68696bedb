"""Tables, messages and JSON. Colour only repeats the words, so a pipe gets the same text."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from netglass.errors import file_errors
from netglass.text import human_bytes, listing, non_finite_name, printable, unicode_safe

Row = TypeVar("Row")

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_BAR_CELLS = 12
_WIDEST_ALIGNED_CELL = 72


def show(lines: Iterable[str], *, err: bool = False) -> None:
    colour = False if os.environ.get("NO_COLOR") else None
    text = "\n".join(lines)
    try:
        click.echo(text, err=err, color=colour)
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except OSError:
        with file_errors("write", "the output"):
            raise


def report(level: str, message: str) -> None:
    """An error, warning or note, on stderr."""
    show([labelled(level, message)], err=True)


def labelled(level: str, message: str, code: str = "") -> str:
    label = click.style(f"{level}[{code}]:" if code else f"{level}:", fg=_COLOURS[level], bold=True)
    return f"{label} {message}".replace("\n  help:", f"\n  {click.style('help:', fg='cyan')}")


def bold(text: str) -> str:
    return click.style(printable(text), bold=True)


def dim(text: str) -> str:
    return click.style(printable(text), dim=True)


def section(title: str, lines: Sequence[str], note: str = "") -> list[str]:
    """A heading and its lines, after a blank one; nothing if there are no lines."""
    if not lines:
        return []
    return ["", f"{bold(title)} ({note})" if note else bold(title), *lines]


def table(
    rows: Iterable[Sequence[str]],
    align: str,
    *,
    labels: bool = False,
    header: bool = False,
    first_width: int = 0,
) -> list[str]:
    """Indented rows, with a column per `<` or `>` in `align`. Labels and a header are dim."""
    cells = [[printable(cell) for cell in row] for row in rows]
    # Nothing follows the last column, so it is padded only if it goes to the right.
    count = len(align.removesuffix("<"))
    widths = [column_width(row[at] for row in cells) for at in range(count)]
    if widths:
        widths[0] = max(widths[0], first_width)
    lines = []
    for row in cells:
        padded = [*map(_pad, row, widths, align), *row[count:]]
        if labels:
            padded[0] = dim(padded[0])
        lines.append(f"  {'  '.join(padded)}".rstrip())
    return [dim(lines[0]), *lines[1:]] if header else lines


def shortened(rows: Sequence[Row], most: int, show_all: bool) -> Sequence[Row]:
    """The rows to show. Hiding only one would save no line."""
    return rows if show_all or len(rows) <= most + 1 else rows[:most]


def column_width(cells: Iterable[str]) -> int:
    """The widest cell, leaving out any so long that it would push all other rows off the screen."""
    widths = (_width(printable(cell)) for cell in cells)
    return max((width for width in widths if width <= _WIDEST_ALIGNED_CELL), default=0)


def share_cells(part: int, whole: int) -> tuple[str, str]:
    """A percentage and its bar."""
    if not part or not whole:
        return "", ""
    cells, eighths = divmod(max(1, 8 * _BAR_CELLS * part // whole), 8)
    return f"{1000 * part // whole / 10:.1f}%", "█" * cells + " ▏▎▍▌▋▊▉"[eighths].strip()


def more(hidden: int, hint: str = " (--all)") -> list[str]:
    return [f"  {dim(f'and {hidden:,} more{hint}')}"] if hidden > 0 else []


def _pad(cell: str, width: int, align: str) -> str:
    padding = " " * (width - _width(cell))
    return cell + padding if align == "<" else padding + cell


def _width(text: str) -> int:
    if text.isascii():  # This spares most commands the import.
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def show_written(paths: Sequence[str | Path], *, as_json: bool = False, sizes: bool = True) -> None:
    """The last line of a command that writes files."""
    names = list(map(str, paths))
    if as_json:
        show_json({"written": names})
        return
    files = [
        f"{bold(name)} ({human_bytes(os.path.getsize(name))})" if sizes else bold(name)
        for name in names
    ]
    show([f"wrote {listing(files)}"], err=True)


def show_json(data: Any) -> None:
    import json

    show([json.dumps(_strict(data), indent=2, allow_nan=False)])


def _strict(data: Any) -> Any:
    """The data without what strict JSON forbids: non-finite numbers and lone surrogates."""
    match data:
        case str():
            return unicode_safe(data)
        case float() if not math.isfinite(data):
            return non_finite_name(data)
        case complex():
            return _strict([data.real, data.imag])
        case dict():
            return {_strict(key): _strict(value) for key, value in data.items()}
        case list() | tuple():
            return list(map(_strict, data))
    return data

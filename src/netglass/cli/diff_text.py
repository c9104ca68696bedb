"""What `netglass diff` prints."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from netglass.cli.output import bold, more, section, table
from netglass.compare.changes import WeightChange
from netglass.compare.comparison import Diff
from netglass.compare.report import story
from netglass.run.distance import Distance
from netglass.text import printable

if TYPE_CHECKING:
    from netglass.run.comparator import ValueComparison

_MOST_SENTENCES = 9
_MOST_ROWS = 5
_FIGURES = ("max abs", "cosine", "SNR dB")


def diff_lines(found: Diff, title: str, *, show_all: bool) -> list[str]:
    def shortened(lines: list[str], most: int) -> list[str]:
        return lines if show_all else lines[:most] + more(len(lines) - most)

    told = story.story(found)
    for heading, changes in ((story.INTERFACE, found.interface), (story.MODEL, found.properties)):
        if show_all and changes:
            told[heading] = list(map(str, changes))
    tables = {story.WEIGHTS: _weight_table(found.weights)}
    if found.run:
        outputs = sorted(found.run.outputs, key=lambda output: output.agrees)
        tables[story.RUN] = _value_table("output", ((each.name, each) for each in outputs))
    summary = story.headline(found)
    lines = [f"{bold(title)}  {summary}"] if found.only_renamed else [bold(title), f"  {summary}"]
    for heading, sentences in told.items():
        body = shortened([f"  {sentence}" for sentence in sentences], _MOST_SENTENCES)
        if rows := tables.get(heading):
            body += ["", *shortened(rows, 1 + _MOST_ROWS)]
        lines += section(heading, body)
    return lines + _details(found) if show_all else lines


def _figures(distance: Distance | None) -> list[str]:
    numbers = (distance.max_abs, distance.cosine, distance.snr_db) if distance else (None,) * 3
    forms = (".3g", ".6f", ".1f")
    return ["-" if n is None else format(n, form) for n, form in zip(numbers, forms, strict=True)]


def _weight_table(changes: Sequence[WeightChange]) -> list[str]:
    def row(change: WeightChange) -> list[str]:
        before, after = change.before, change.after
        became = "" if before == after else after.dtype if before.shape == after.shape else after
        types = f"{before} -> {became}" if became else str(before)
        return [*_figures(change.distance), change.name, types, change.module]

    if not any(change.distance for change in changes) and len(changes) < 2:
        return []
    return table([[*_FIGURES, "worst first", "", ""], *map(row, changes)], ">>><<<", header=True)


def _value_table(title: str, values: Iterable[tuple[str, ValueComparison]]) -> list[str]:
    def verdict(value: ValueComparison) -> str:
        if value.distance is None or value.agrees:
            return value.problem or "agrees"
        return f"{value.distance.mismatches:,} of {value.distance.total:,} beyond"

    rows = [[*_figures(value.distance), name, verdict(value)] for name, value in values]
    return table([[*_FIGURES, title, ""], *rows], ">>><<", header=True) if rows else []


def _details(found: Diff) -> list[str]:
    lines = []
    for title, nodes in (("Added nodes", found.added), ("Removed nodes", found.removed)):
        lines += section(title, table(((node.op, node.name) for node in nodes), "<<", labels=True))
    changed = {node.name for node in found.changed}
    rerouted = [node for node in found.rewired if node.name not in changed]
    for title, nodes in (("Changed nodes", found.changed), ("Rewired nodes", rerouted)):
        entries = [
            line
            for node in nodes
            for line in (
                f"  {printable(f'{node.op} {node.name}')}",
                *(f"    {d}" for d in node.details),
            )
        ]
        lines += section(title, entries)
    lines += section("Added weights", table(zip(found.added_weights), "<"))
    lines += section("Removed weights", table(zip(found.removed_weights), "<"))
    renames = ((each.what, f"{each.before} -> {each.after}") for each in found.renamed)
    lines += section("Renamed", table(renames, "<<", labels=True))
    if found.run:
        shapes = ((name, str(list(shape))) for name, shape in found.run.inputs.items())
        lines += section("Inputs fed", table(shapes, "<<", labels=True))
        inner = ((each.place.node, each.comparison) for each in found.run.inner)
        lines += section("Matched tensors", _value_table("node", inner))
    return lines

"""What `netglass diff` prints."""

from __future__ import annotations

from collections.abc import Sequence

from netglass.cli.output import bold, more, section, shortened, table
from netglass.compare.changes import OTHER_LAYOUT, WeightChange
from netglass.compare.comparison import Diff
from netglass.compare.report import story
from netglass.run.distance import FIGURE_TITLES, figure_cells
from netglass.text import printable

_MOST_SENTENCES = 9
_MOST_ROWS = 5


def diff_lines(found: Diff, title: str, *, show_all: bool) -> list[str]:
    def with_rest(lines: list[str], most: int) -> list[str]:
        shown = shortened(lines, most, show_all)
        return [*shown, *more(len(lines) - len(shown))]

    told = story.story(found)
    for heading, changes in ((story.INTERFACE, found.interface), (story.MODEL, found.properties)):
        if show_all and changes:
            told[heading] = list(map(str, changes))
    differing = [each for each in found.weights if OTHER_LAYOUT not in each.notes]
    has_room = show_all or not (found.run and found.run.first_difference)
    tables = {story.WEIGHTS: _weight_table(differing)} if has_room else {}
    summary = story.headline(found)
    lines = [f"{bold(title)}  {summary}"] if found.only_renamed else [bold(title), f"  {summary}"]
    for heading, sentences in told.items():
        body = with_rest([f"  {sentence}" for sentence in sentences], _MOST_SENTENCES)
        if rows := tables.get(heading):
            body += ["", *with_rest(rows, 1 + _MOST_ROWS)]
        lines += section(heading, body)
    if found.run:
        from netglass.cli.accuracy_text import accuracy_lines

        lines += accuracy_lines(found.run, show_all=show_all)
    return lines + _details(found) if show_all else lines


def _weight_table(changes: Sequence[WeightChange]) -> list[str]:
    def row(change: WeightChange) -> list[str]:
        before, after = change.before, change.after
        became = "" if before == after else after.dtype if before.shape == after.shape else after
        types = f"{before} -> {became}" if became else str(before)
        return [*figure_cells(change.distance), change.name, types, change.module]

    if not any(change.distance for change in changes) and len(changes) < 2:
        return []
    return table(
        [[*FIGURE_TITLES, "worst first", "", ""], *map(row, changes)], ">>><<<", header=True
    )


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
    return lines

"""`netglass info`."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import click

from netglass.analysis import display
from netglass.analysis.parameters import ParameterNotes, may_have_notes, parameter_notes
from netglass.analysis.summary import DataFileUse, Summary, summarize
from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import (
    bold,
    column_width,
    labelled,
    more,
    section,
    shortened,
    show,
    show_json,
    table,
)
from netglass.formats.forms import form_named
from netglass.graph.modules import weight_modules
from netglass.model.graph import ValueInfo
from netglass.model.model import Model
from netglass.model.walk import bodies
from netglass.text import human_bytes, human_count, plural, printable

_LONGEST_TEXT = 80
_LINE_WIDTH = 96


@click.command("info", cls=Command)
@click.argument("model", type=options.FILE)
@options.all_option
@options.json_option
@options.reading_options
def command(model: str, show_all: bool, as_json: bool, **reading: Any) -> None:
    """Show a model's inputs, outputs, operators and weights, on one screen."""
    loaded = options.open_model(model, reading)
    summary, notes = summarize(loaded), ParameterNotes([], [])
    if may_have_notes(summary.ops, summary.largest):
        notes = parameter_notes(bodies(loaded))
    if as_json:
        show_json(summary.to_dict() | notes.to_dict(summary.parameters))
        return
    assert loaded.origin is not None
    form = form_named(loaded.origin.form)
    kind = display.format_name(summary) + (f" as {form.title}" if form.is_text else "")
    title = f"{bold(loaded.origin.name or model)}  {kind}, {human_bytes(loaded.origin.size)}"
    show([title, *_InfoText(loaded, summary, notes, show_all).lines()])


class _InfoText:
    def __init__(
        self, model: Model, summary: Summary, notes: ParameterNotes, show_all: bool
    ) -> None:
        self.model = model
        self.summary = summary
        self.notes = notes
        self.show_all = show_all

    def lines(self) -> list[str]:
        summary = self.summary
        rows = [(label, self._text(value)) for label, value in display.properties(summary)]
        return [
            "",
            *table([*rows, *self._counts()], "<<", labels=True),
            *section("Members", self._members(), "--member opens another"),
            *section("Metadata", self._metadata()),
            *self._interface(),
            *section("Operators", self._operators(), plural(len(summary.ops), "kind")),
            *section("Weights by type", self._types()),
            *section("Largest weights", self._largest()),
            *self._warnings(),
        ]

    def _text(self, text: str) -> str:
        if self.show_all or len(text) <= _LONGEST_TEXT:
            return text
        start = text[: _LONGEST_TEXT - 12]
        items = start.rpartition(", ")[0]
        return f"{items}, ... (--all)" if len(items) > len(start) / 2 else f"{start}... (--all)"

    def _counts(self) -> list[tuple[str, str]]:
        summary = self.summary
        nested = summary.total_nodes - summary.nodes
        nodes = display.node_counts(summary.nodes, nested, summary.subgraphs, summary.functions)
        rows = [("nodes", nodes)]
        weights = summary.initializers, summary.parameters, summary.weight_bytes
        for label, noun, (tensors, elements, size) in (
            ("parameters", "initializer", weights),
            ("constants", "Constant node", summary.constants),
        ):
            if tensors:
                held = f"{human_count(elements)} in {plural(tensors, noun)}, {human_bytes(size)}"
                rows.append((label, held))
        rows += self.notes.rows(summary.parameters)
        if files := summary.data_files:
            where = files[0].location if len(files) == 1 else plural(len(files), "file")
            size = sum(file.bytes for file in files)
            count = plural(sum(file.tensors for file in files), "tensor")
            rows.append(("external", f"{count} in {where}, {human_bytes(size)}"))
        return rows

    def _members(self) -> list[str]:
        facts = self.summary.espdl
        names = facts.get("members", [])
        shown = list(enumerate(shortened(names, 12, self.show_all)))
        rows = [
            (str(at), name, "shown here" if name == facts["member"] else "") for at, name in shown
        ]
        return [*table(rows, "><<", labels=True), *more(len(names) - len(shown))]

    def _metadata(self) -> list[str]:
        entries = display.other_metadata(self.summary.metadata)
        shown = shortened(entries, 6, self.show_all)
        rows = [(key, self._text(value)) for key, value in shown]
        return [*table(rows, "<<", labels=True), *more(len(entries) - len(shown))]

    def _interface(self) -> list[str]:
        sides = {"Inputs": self.summary.inputs, "Outputs": self.summary.outputs}
        shown = {title: shortened(values, 6, self.show_all) for title, values in sides.items()}
        width = column_width(value.name for values in shown.values() for value in values)
        lines = []
        for title, values in shown.items():
            rows = table(map(self._value_row, values), "<<<", first_width=width)
            lines += section(title, [*rows, *more(len(sides[title]) - len(values))])
        return lines

    def _value_row(self, value: ValueInfo) -> Sequence[str]:
        meaning = display.denotation(value.type, self.summary.metadata)
        return (
            value.name,
            str(value.type or "?"),
            meaning or display.exponents_text(value.exponents),
        )

    def _operators(self) -> list[str]:
        counts = [(op, f"{count:,}") for op, count in self.summary.ops.items()]
        widest = column_width(f"{op}  {count}    " for op, count in counts[:12])
        across = max(1, min(3, _LINE_WIDTH // max(widest, 1)))
        shown = counts if self.show_all else counts[: max(4 * across, 6)]
        down = max(1, -(-len(shown) // across))
        columns = [shown[start : start + down] for start in range(0, len(shown), down)]
        rows = [
            [cell for op, count in row for cell in (op, count, "")]
            for row in itertools.zip_longest(*columns, fillvalue=("", ""))
        ]
        return [*table(rows, "<><" * len(columns)), *more(len(counts) - len(shown))]

    def _types(self) -> list[str]:
        rows = [
            (str(dtype), human_count(elements), human_bytes(size), f"in {plural(count, 'tensor')}")
            for dtype, (count, elements, size) in self.summary.by_dtype.items()
        ]
        return table(rows, "<>><")

    def _largest(self) -> list[str]:
        largest = self.summary.largest if self.show_all else self.summary.largest[:3]
        nameless = {weight.name for weight in largest if "." not in weight.name}
        modules = weight_modules(self.model, nameless) if nameless else {}
        rows = [
            (w.name, str(w.type), human_bytes(w.nbytes), modules.get(w.name, "")) for w in largest
        ]
        return table(rows, "<<><")

    def _warnings(self) -> list[str]:
        broken = [file for file in self.summary.data_files if file.unreadable]
        shown = shortened(broken, 2, self.show_all)
        messages = list(map(_unreadable, shown))
        if self.summary.graph_name is None:
            messages.append("the model has no graph\n  help: the file may be cut short")
        lines = [line for message in messages for line in ("", labelled("warning", message))]
        return lines + more(len(broken) - len(shown))


def _unreadable(file: DataFileUse) -> str:
    consequence = f"so {plural(file.unreadable, 'tensor')} can't be read"
    return f"{printable(file.problem)}, {consequence}\n  help: {printable(file.help)}"

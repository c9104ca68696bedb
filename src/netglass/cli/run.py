"""`netglass run`."""

from __future__ import annotations

from typing import Any

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import (
    bold,
    more,
    report,
    section,
    shortened,
    show,
    show_json,
    show_written,
    table,
)
from netglass.cli.writing import note_data_sources
from netglass.errors import UsageError
from netglass.graph.scope import ScopeTree
from netglass.model.types import format_shape
from netglass.run.feeds import read_given
from netglass.run.outputs import ValueSummary, run, summarize_value
from netglass.run.runtime import CPU
from netglass.run.stepping.execution import half_types
from netglass.text import plural

_MOST_ROWS = 10


@click.command("run", cls=Command)
@click.argument("model", type=options.FILE)
@click.option("-o", "--output", type=options.OUTPUT, metavar="FILE.npz", help="Save the results.")
@click.option(
    "--value",
    "values",
    metavar="NAME",
    multiple=True,
    help="Also give this inner value, or this node's results. May be repeated.",
)
@options.chip_option
@options.inputs_option()
@options.provider_option
@options.seed_option
@options.timeout_option
@options.all_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    model: str, inputs: str | None, output: str | None, show_all: bool, as_json: bool, **rest: Any
) -> None:
    """Run a model once, and show or save its outputs."""
    if output is not None and not output.lower().endswith(".npz"):
        raise UsageError(f"the results are saved as .npz, and {output} is not called so")
    opened, given = options.open_model(model, options.take_reading(rest)), read_given(inputs)
    found = run(opened, given, **rest)
    if output:
        found.save(output, sources=opened.input_files)
        note_data_sources((), opened)
    if as_json:
        show_json(found.to_dict() | {"written": [output] if output else []})
        return
    fed = [summarize_value(name, value) for name, value in found.inputs.items()]
    made_up = sum(name not in given for name in found.inputs)
    note = "" if not made_up else "made up" if made_up == len(fed) else f"{made_up:,} made up"
    outputs = set(ScopeTree(opened).main.outputs)
    asked = [each for each in found.summaries() if each.name not in outputs and rest["values"]]
    results = [each for each in found.summaries() if each not in asked]
    results.sort(key=lambda each: not (each.nan or each.inf))
    show(
        [
            f"{bold(model)}  ran on {found.provider}",
            *section("Inputs", _table(fed, show_all), note),
            *section("Outputs", _table(results, show_all)),
            *section("Inner values", _table(asked, show_all=True)),
        ]
    )
    if found.provider == CPU and half_types(ScopeTree(opened)):
        hint = "`netglass diff --run` rounds after every node"
        report("note", f"the CPU computes 16-bit floats in float32, which hides overflow; {hint}")
    if output:
        show_written([output])


def _table(values: list[ValueSummary], show_all: bool) -> list[str]:
    shown = shortened(values, _MOST_ROWS, show_all)
    rows = [["", "", "min", "max", "mean", ""], *map(_row, shown)]
    return table(rows, "<<>>><", header=True) + more(len(values) - len(shown)) if values else []


def _row(value: ValueSummary) -> list[str]:
    if value.shape is not None:
        form = f"{value.dtype}{format_shape(value.shape)}"
    else:
        form = f"{plural(value.items, 'item')} of {value.dtype}" if value.items else "empty"
    figures = (
        "-" if each is None else f"{each:.4g}" if isinstance(each, float) else str(each)
        for each in (value.min, value.max, value.mean)
    )
    counts = {"NaN": value.nan, "infinite": value.inf}
    return [value.name, form, *figures, ", ".join(f"{n:,} {k}" for k, n in counts.items() if n)]

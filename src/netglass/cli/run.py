"""`netglass run`."""

from __future__ import annotations

from typing import Any

import click

from netglass.cli import options, run_options
from netglass.cli.output import bold, more, report, section, show, show_json, table
from netglass.cli.writing import note_data_sources
from netglass.errors import UsageError
from netglass.graph.scope import ScopeTree
from netglass.model.types import format_shape
from netglass.run.feeds import read_given
from netglass.run.outputs import ValueSummary, run, summarize_value
from netglass.run.runtime import CPU
from netglass.run.stepping.execution import half_types
from netglass.text import plural, printable

_MOST_ROWS = 10


@click.command("run")
@click.argument("model", type=options.FILE)
@run_options.inputs_option
@click.option("-o", "--output", type=options.FILE, metavar="FILE.npz", help="Save the results.")
@click.option(
    "--value",
    "values",
    metavar="NAME",
    multiple=True,
    help="Also give this inner value, or this node's results. May be repeated.",
)
@run_options.provider_option
@run_options.seed_option
@run_options.timeout_option
@options.size_options
@options.target_option
@click.option("--all", "everything", is_flag=True, help="List every input and output.")
@options.json_option
@options.reading_options
def command(
    model: str, inputs: str | None, output: str | None, everything: bool, as_json: bool, **rest: Any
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
            *section("Inputs", _table(fed, everything), note),
            *section("Outputs", _table(results, everything)),
            *section("Inner values", _table(asked, everything=True)),
            *([f"wrote {printable(output)}"] if output else []),
        ]
    )
    if found.provider == CPU and half_types(ScopeTree(opened)):
        hint = "`netglass diff --run` rounds after every node"
        report("note", f"the CPU computes 16-bit floats in float32, which hides overflow; {hint}")


def _table(values: list[ValueSummary], everything: bool) -> list[str]:
    shown = values if everything else values[:_MOST_ROWS]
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

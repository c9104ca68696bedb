"""`netglass profile`."""

from __future__ import annotations

import csv
import io
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import click

from netglass.analysis.cost import FIGURES, Cost
from netglass.analysis.display import node_counts
from netglass.analysis.profile import Profile
from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import (
    bold,
    more,
    report,
    section,
    share_cells,
    shortened,
    show,
    show_json,
    table,
)
from netglass.cli.timing_text import timing_rows, timing_tables
from netglass.run.timing.profiling import MeasuredProfile, profile
from netglass.text import human_bytes, human_count, listing, plural, printable

_SORTS = {
    "macs": "macs",
    "parameters": "parameters",
    "weights": "weight_bytes",
    "activations": "activation_bytes",
    "memory": "activation_bytes",  # As `draw --color` calls it.
}
_ROWS = 6
_MOST_SCOPES = 16
_LARGEST_SCOPE_SHARE = 0.6


@click.command("profile", cls=Command)
@click.argument("model", type=options.FILE)
@click.option("--measure", is_flag=True, help="Run the model, and show where its time goes.")
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="How many runs to time.")
@click.option("--sort", type=click.Choice(list(_SORTS)), help="The figure to sort by.")
@click.option(
    "--depth", type=click.IntRange(1), metavar="N", help="How many levels of modules to tell apart."
)
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each node, as CSV.")
@options.inputs_option()
@options.provider_option
@options.timeout_option
@options.all_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    model: str,
    sort: str | None,
    depth: int | None,
    show_all: bool,
    as_csv: bool,
    as_json: bool,
    **rest: Any,
) -> None:
    """Show MACs, parameters and memory, or measured time, by operator, module and node."""
    if as_csv and as_json:
        raise click.UsageError("--csv and --json exclude each other")
    found = profile(options.open_model(model, options.take_reading(rest)), **rest)
    if as_json:
        show_json(found.to_dict())
    elif as_csv:
        show([_csv(found)])
    elif isinstance(found, MeasuredProfile) and not sort:
        tables = timing_tables(found, depth or _readable_depth(found), show_all=show_all)
        show([bold(model), "", *_totals(found), *tables])
    else:
        figure = _SORTS[sort or ("macs" if found.known_macs else "parameters")]
        show([bold(model), "", *_totals(found), *_tables(found, figure, depth, show_all)])
    for level, message in _gaps(found):
        report(level, message)


def _totals(found: Profile) -> list[str]:
    if found.macs is not None:
        macs = f"{human_count(found.macs)} ({found.macs:,})"
    else:
        macs = found.macs_formula or _incomplete(human_count(found.known_macs), found.known_macs)
    peak = f"{human_bytes(found.known_peak_bytes)}, at {found.peak_node}"
    if found.peak_activation_bytes is None:
        peak = _incomplete(peak, 0 if found.inference.symbols else found.known_peak_bytes)
    rows = [
        ("MACs", macs),
        ("parameters", f"{human_count(found.parameters)}, {human_bytes(found.weight_bytes)}"),
        *found.parameter_notes.rows(found.parameters),
        ("peak activations", peak if found.peak_node is not None else "none"),
        ("nodes", _node_counts(found)),
        *(timing_rows(found) if isinstance(found, MeasuredProfile) else ()),
    ]
    return table(rows, "<<", labels=True)


def _node_counts(found: Profile) -> str:
    tree = found.inference.analysis.tree
    scopes = list(tree.walk())
    nested = sum(len(scope.nodes) for scope in scopes[1:])
    subgraphs = sum(scope.parent is not None for scope in scopes)
    return node_counts(len(tree.main.nodes), nested, subgraphs, len(tree.functions))


def _incomplete(text: str, known: int) -> str:
    return f"incomplete: at least {text}" if known else "unknown"


def _tables(found: Profile, figure: str, depth: int | None, show_all: bool) -> list[str]:
    by_op, columns = found.by_op(), found.columns
    whole = sum(cost.figure(figure).known for cost in by_op.values())

    @cache
    def weight(cost: Cost) -> tuple[int, ...]:
        return cost.figure(figure).known, cost.parameters, cost.known_activation_bytes

    def rows(names: Sequence[str], costs: Sequence[Cost], last: str) -> list[str]:
        weights = list(map(weight, costs))
        ranked = sorted(range(len(costs)), key=weights.__getitem__, reverse=True)
        shown = shortened(ranked, _ROWS, show_all)
        cells: list[tuple[str, ...]] = [
            ("", "MACs", "parameters", "weights", "activations", "", "", last)
        ]
        for position in shown:
            cost = costs[position]
            detail = output_types(position) if last == "output" else f"{cost.nodes:,}"
            share = share_cells(cost.figure(figure).known, whole)
            cells.append((names[position] or "(no module)", *_figures(cost), *share, detail))
        align = "<>>>>><" + ("<" if last == "output" else ">")
        lines = [*table(cells, align, header=True), *more(len(ranked) - len(shown))]
        return lines if ranked else []

    def output_types(position: int) -> str:
        return ", ".join(str(found.inference[x] or "?") for x in columns.row(position).outputs)

    def groups(costs: Mapping[str, Cost]) -> list[str]:
        return rows(list(costs), list(costs.values()), "nodes")

    scopes = found.by_scope(depth or _readable_depth(found))
    return [
        *section("By operator", groups(by_op)),
        *section("By module", groups(scopes if any(scopes) else {})),
        *section("By node", rows(columns.names, columns.costs, "output")),
    ]


def _readable_depth(found: Profile) -> int:
    """The deepest level that still has few scopes, but none that holds most of the nodes."""
    nodes, depth = Counter(found.columns.scopes), 1

    def sizes(depth: int) -> Counter[tuple[str, ...]]:
        counts = Counter[tuple[str, ...]]()
        for scope, count in nodes.items():
            counts[scope[:depth]] += count
        return counts

    while depth < max(map(len, nodes), default=0):
        [(largest, size)] = sizes(depth).most_common(1)
        is_lumped = len(largest) == depth and size > _LARGEST_SCOPE_SHARE * nodes.total()
        if len({scope[: depth + 1] for scope in nodes}) > _MOST_SCOPES and not is_lumped:
            break
        depth += 1
    return depth


def _figures(cost: Cost) -> list[str]:
    def cell(name: str) -> str:
        figure = cost.figure(name)
        if not figure.known:
            return "-" if figure.is_exact else "?"
        return (
            FIGURES[name](figure.known) if figure.is_exact else f">={FIGURES[name](figure.known)}"
        )

    return list(map(cell, FIGURES))


def _gaps(found: Profile) -> list[tuple[str, str]]:
    """Why totals are incomplete, and what would complete them."""
    inference, gaps = found.inference, []
    totals = {"MACs": found.macs, "activations": found.peak_activation_bytes}
    if inference.symbols and (open_totals := [name for name in totals if totals[name] is None]):
        flags = " ".join(f"--dim {shlex.quote(f'{name}=N')}" for name in inference.symbols[:12])
        message = f"{listing(open_totals)} depend on {listing(inference.symbols)}"
        gaps.append(("note", f"{printable(message)}\n  help: give their sizes: {printable(flags)}"))
    if operators := sorted({found.columns.ops[at] for at in inference.frame.unknown_operators}):
        gaps.append(("note", printable(f"there is no rule for {listing(operators)}")))
    if found.unknown:
        count, first = plural(len(found.unknown), "value"), printable(found.unknown[0])
        cause = "depend on data or are unknown"
        gaps.append(
            ("note", f"totals are incomplete: the shapes of {count} {cause}, from {first} on")
        )
    for conflict in inference.conflicts[:3]:
        place = printable(f"{conflict.where} {conflict.node}".strip())
        gaps.append(("warning", f"{printable(conflict.message)}\n  --> {place}"))
    return gaps


def _csv(found: Profile) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    times = found.time_by_node() if isinstance(found, MeasuredProfile) else {}
    writer.writerow(
        ["name", "op", "scope", *FIGURES, "outputs", *(["microseconds"] if times else [])]
    )
    for node in found.nodes:
        outputs = " ".join(str(found.inference[name] or "") for name in node.outputs)
        words = map(_inert, (node.name, node.op, "/".join(node.scope)))
        measured = [times[node.name]] if times else []
        writer.writerow([*words, *node.cost.figures().values(), _inert(outputs), *measured])
    return text.getvalue().removesuffix("\n")


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(text)}" if is_formula else printable(text)

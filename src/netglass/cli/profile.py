"""`netglass profile`."""

from __future__ import annotations

import csv
import io
import shlex
from collections.abc import Mapping
from typing import Any

import click

from netglass.analysis.profile import Cost, Profile, profile
from netglass.cli import options
from netglass.cli.output import bold, more, report, section, show, show_json, table
from netglass.text import human_bytes, human_count, listing, plural, printable

_FIGURES = {
    "macs": "macs",
    "parameters": "parameters",
    "weights": "weight_bytes",
    "activations": "activation_bytes",
}
_ROWS = 6
_MOST_SCOPES = 16
_BAR_CELLS = 12


@click.command("profile")
@click.argument("model", type=options.FILE)
@options.size_options
@click.option("--sort", type=click.Choice(list(_FIGURES)), help="The figure to sort by.")
@click.option("--depth", type=click.IntRange(1), help="How many levels of scopes to tell apart.")
@click.option("--all", "everything", is_flag=True, help="Shorten no table.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each node, as CSV.")
@options.json_option
@options.reading_options
def command(
    model: str,
    dims: dict[str, int],
    shapes: dict[str, list[int]],
    sort: str | None,
    depth: int | None,
    everything: bool,
    as_csv: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Show each node's shapes, MACs, parameters and memory."""
    if as_csv and as_json:
        raise click.UsageError("--csv and --json exclude each other")
    found = profile(options.open_model(model, reading), dims=dims, shapes=shapes)
    if as_json:
        show_json(found.to_dict())
    elif as_csv:
        show([_csv(found)])
    else:
        figure = _FIGURES[sort or ("macs" if found.known_macs else "parameters")]
        show([bold(model), "", *_totals(found), *_tables(found, figure, depth, everything)])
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
        ("peak activations", peak if found.nodes else "none"),
    ]
    return table(rows, "<<", labels=True)


def _incomplete(text: str, known: int) -> str:
    return f"incomplete: at least {text}" if known else "unknown"


def _tables(found: Profile, figure: str, depth: int | None, everything: bool) -> list[str]:
    whole = sum(getattr(node.cost, figure) or 0 for node in found.nodes)
    outputs = {node.name: node.outputs for node in found.nodes}

    def weight(cost: Cost) -> tuple[int, ...]:
        return getattr(cost, figure) or 0, cost.parameters, cost.activation_bytes or 0

    def rows(costs: Mapping[str, Cost], last: str) -> list[str]:
        ranked = sorted(costs.items(), key=lambda item: weight(item[1]), reverse=True)
        shown = ranked if everything or len(ranked) <= _ROWS + 2 else ranked[:_ROWS]
        cells: list[tuple[str, ...]] = [
            ("", "MACs", "parameters", "weights", "activations", "", "", last)
        ]
        for name, cost in shown:
            types = (str(found.inference[value] or "?") for value in outputs.get(name, ()))
            detail = ", ".join(types) if last == "output" else f"{cost.nodes:,}"
            share = _share(getattr(cost, figure), whole)
            cells.append((name or "(no scope)", *_figures(cost), *share, detail))
        align = "<>>>>><" + ("<" if last == "output" else ">")
        return [*table(cells, align, header=True), *more(len(ranked) - len(shown))] if costs else []

    scopes = found.by_scope(depth or _readable_depth(found))
    return [
        *section("By operator", rows(found.by_op(), "nodes")),
        *section("By scope", rows(scopes if any(scopes) else {}, "nodes")),
        *section("By node", rows({node.name: node.cost for node in found.nodes}, "output")),
    ]


def _readable_depth(found: Profile) -> int:
    """The deepest level that still has few scopes."""
    scopes, depth = {node.scope for node in found.nodes}, 1
    deepest = max(map(len, scopes), default=0)
    while depth < deepest and len({scope[: depth + 1] for scope in scopes}) <= _MOST_SCOPES:
        depth += 1
    return depth


def _figures(cost: Cost) -> list[str]:
    figures = zip(cost[1:], (human_count, human_count, human_bytes, human_bytes), strict=True)
    return ["?" if value is None else text(value) if value else "-" for value, text in figures]


def _share(part: int | None, whole: int) -> tuple[str, str]:
    if not part or not whole:
        return "", ""
    cells, eighths = divmod(max(1, 8 * _BAR_CELLS * part // whole), 8)
    return f"{1000 * part // whole / 10:.1f}%", "█" * cells + " ▏▎▍▌▋▊▉"[eighths].strip()


def _gaps(found: Profile) -> list[tuple[str, str]]:
    """Why totals are incomplete, and what would complete them."""
    inference, gaps = found.inference, []
    if inference.symbols:
        flags = " ".join(f"--dim {shlex.quote(f'{name}=N')}" for name in inference.symbols[:12])
        message = f"MACs and activations depend on {listing(inference.symbols)}"
        gaps.append(("note", f"{printable(message)}\n  help: give their sizes: {printable(flags)}"))
    if operators := sorted({found.nodes[at].op for at in inference.frame.unknown_operators}):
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
    writer.writerow(["name", "op", "scope", *Cost._fields[1:], "outputs"])
    for node in found.nodes:
        outputs = " ".join(str(found.inference[name] or "") for name in node.outputs)
        words = map(_inert, (node.name, node.op, "/".join(node.scope)))
        writer.writerow([*words, *node.cost[1:], _inert(outputs)])
    return text.getvalue().removesuffix("\n")


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)

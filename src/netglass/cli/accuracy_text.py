"""The tables of the accuracy report."""

from __future__ import annotations

from collections.abc import Sequence

from netglass.cli.output import more, section, shortened, table
from netglass.compare.report.accuracy import decibels, output_remark
from netglass.compare.run.results import ModuleAccuracy, RunComparison
from netglass.run.distance import FIGURE_TITLES, figure_cells

_MOST_OUTPUTS = 4
_MOST_MODULES = 8
_MOST_LAYERS = 5


def accuracy_lines(run: RunComparison, *, show_all: bool) -> list[str]:
    outputs = sorted(run.outputs, key=lambda output: (output.agrees, output.snr_db))
    shown = shortened(outputs, _MOST_OUTPUTS, show_all)
    rows = [[*figure_cells(each.distance), each.name, output_remark(run, each)] for each in shown]
    lines = ["", *table([[*FIGURE_TITLES, "output", ""], *rows], ">>><<", header=True)]
    lines += more(len(outputs) - len(shown))
    if run.first_difference is None and run.min_snr_db is None and not show_all:
        return lines
    modules = run.modules if show_all else _steepest(run.modules)
    cells = table(((decibels(each.snr_db), each.name) for each in modules), "><")
    lines += section("SNR after each module", cells + more(len(run.modules) - len(modules)))
    layers = shortened(run.layers, _MOST_LAYERS, show_all)
    if len(run.layers) > 1:
        cells = table(((decibels(each.snr_db), each.op, each.node) for each in layers), "><<")
        cells += more(len(run.layers) - len(layers))
        lines += section("SNR of each layer alone", cells, "worst first")
    return lines


def _steepest(modules: Sequence[ModuleAccuracy]) -> list[ModuleAccuracy]:
    """The first, the last, and those after which the SNR falls most, each with the one before."""
    levels = [min(max(each.snr_db, 0), 200) for each in modules]
    by_fall = sorted(range(1, len(modules)), key=lambda at: levels[at] - levels[at - 1])
    ranked = [0, len(modules) - 1, *(each for at in by_fall for each in (at, at - 1))]
    chosen = list(dict.fromkeys(ranked))[:_MOST_MODULES] if modules else []
    return [modules[at] for at in sorted(chosen)]

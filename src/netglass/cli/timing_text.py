"""What `netglass profile --measure` prints."""

from __future__ import annotations

from collections.abc import Mapping

from netglass.analysis.cost import Cost
from netglass.cli.output import more, section, share_cells, shortened, table
from netglass.run.timing.profiling import MeasuredProfile
from netglass.text import human_count, human_time

_ROWS = 6


def timing_rows(found: MeasuredProfile) -> list[tuple[str, str]]:
    """For the totals."""
    return [
        ("time", found.measured.text()),
        ("in kernels", found.measured.times.text()),
        ("provider", found.measured.provider),
        ("inputs", found.inputs_text()),
    ]


def timing_tables(found: MeasuredProfile, depth: int, *, show_all: bool) -> list[str]:
    whole, kernels = found.measured.times.microseconds, found.kernels_by_node()
    ran = {
        node.name: f"{node.op}, as {' + '.join(dict.fromkeys(kernels[node.name]))}"
        if node.name in kernels
        else node.op
        for node in found.nodes
    }

    def rows(times: Mapping[str, float], costs: Mapping[str, Cost], last: str) -> list[str]:
        ranked = sorted((name for name in times if times[name]), key=lambda name: -times[name])
        shown = shortened(ranked, _ROWS, show_all)
        cells = [["", "time", "", "", "MACs", "MACs/s", last]]
        for name in shown:
            time, macs = times[name], costs[name].macs
            count = "?" if macs is None else human_count(macs) if macs else "-"
            rate = human_count(round(macs / time * 1e6)) if macs else "-"
            detail = ran[name] if last == "operator" else f"{costs[name].nodes:,}"
            share = share_cells(round(time * 1000), round(whole * 1000))
            cells.append([name or "(no module)", human_time(time), *share, count, rate, detail])
        align = "<>><>><" if last == "operator" else "<>><>>>"
        return table(cells, align, header=True) + more(len(ranked) - len(shown)) if shown else []

    scopes = found.time_by_scope(depth)
    costs = {node.name: node.cost for node in found.nodes}
    return [
        *section("By operator", rows(found.time_by_op(), found.by_op(), "nodes")),
        *section("By module", rows(scopes if any(scopes) else {}, found.by_scope(depth), "nodes")),
        *section("By node", rows(found.time_by_node(), costs, "operator")),
    ]

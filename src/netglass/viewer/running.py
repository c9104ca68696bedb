"""Measured times and the accuracy report, by the items of a diagram."""

from __future__ import annotations

from netglass.compare.comparison import Diff
from netglass.compare.report.accuracy import decibels, output_remark, run_sentences
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.run.timing.attribution import NodeTimes
from netglass.text import printable
from netglass.viewer.payloads import AccuracyData, SnrPointData, TimesData

_HIGHEST_DB = 140.0  # About what float32 can hold.
_MOST_LAYERS = 100


def describe_times(diagram: Diagram, times: NodeTimes, summary: str = "") -> TimesData:
    by_address = {scope.address.node(at): time for (scope, at), time in times.of.items()}
    found: list[tuple[str, float]] = []

    def share_out(item: Item, share: float) -> float:
        """A function's nodes have the time of all its calls, and `share` is this call's part."""
        site = item.site if item.site and item.site.subgraph is None else None
        own = share * by_address.get(site.address, 0) if site else 0
        if (
            site
            and item.kind == items.FUNCTION
            and (body := site.frame.scope.tree.callee(site.node))
        ):
            whole = sum(by_address.get(body.address.node(at), 0) for at in range(len(body.nodes)))
            share = own / whole if whole else 0
        within = sum(share_out(child, share) for child in item.children)
        if (rest := round(own - within, 1)) > 0:
            found.append((item.id, rest))
        return max(own, within)

    share_out(diagram.root, 1)
    summary += f"The kernels take {times.text()}."
    return {"microseconds": found, "traced": times.traced_share, "summary": printable(summary)}


def describe_accuracy(diagram: Diagram, found: Diff) -> AccuracyData:
    run = found.run
    assert run is not None
    items_of = _items_by_node(diagram, found)

    def points(node: str, snr_db: float) -> list[SnrPointData]:
        snr = min(max(snr_db, 0), _HIGHEST_DB)
        return [
            {"id": item.id, "title": item.title, "snr": snr, "text": decibels(snr_db)}
            for item in items_of.get(node, ())
        ]

    def item_id(node: str | None) -> str | None:
        return next((item.id for item in items_of.get(node or "", ())), None)

    telling = (each for each in run.inner if each.is_telling and each.is_float)
    outputs = sorted(run.outputs, key=lambda output: output.snr_db)
    return {
        "sentences": list(run_sentences(run)),
        "outputs": [(o.name, f"{decibels(o.snr_db)}: {output_remark(run, o)}") for o in outputs],
        "culprit": item_id(run.culprit.node if run.culprit else None),
        "overflow": item_id(run.first_overflow.node if run.first_overflow else None),
        "points": [p for each in telling for p in points(each.place.node, each.comparison.snr_db)],
        "layers": [p for each in run.layers[:_MOST_LAYERS] for p in points(each.node, each.snr_db)],
    }


def _items_by_node(diagram: Diagram, found: Diff) -> dict[str, list[Item]]:
    """By the second model's ids. The merged model has its nodes, but at other places."""
    by_node: dict[int, list[Item]] = {}
    holders: dict[tuple[str, ...], list[Item]] = {}
    for item in diagram.root.within():
        if item.site and item.site.subgraph is None:
            by_node.setdefault(id(item.site.node), []).append(item)
            holders.setdefault(tuple(item.site.node.outputs), []).append(item)
    # A node with subgraphs is a copy there, and goes by its results.
    return {
        scope.node_id(position): by_node.get(id(node)) or holders.get(tuple(node.outputs), [])
        for scope in found.differences.models.after.tree.walk()
        for position, node in enumerate(scope.nodes)
    }

"""Sorting nodes."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.places import Place, node_label, places
from netglass.errors import UsageError
from netglass.model.index import GraphIndex
from netglass.text import plural


@dataclass(frozen=True)
class Sort(Edit):
    """Put each node after those that it needs, as near the present order as can be."""

    def run(self, draft: Draft) -> None:
        for place in places(draft.model):
            sort_nodes(draft, place)


def sort_nodes(draft: Draft, place: Place) -> None:
    nodes, order = place.body.nodes, GraphIndex(place.body).run_order()
    if stuck := set(range(len(nodes))).difference(order):
        raise UsageError(
            f"no order can run: {node_label(nodes[min(stuck)])} waits for a cycle",
            where=place.path,
            help="`netglass check` names the nodes of the cycle",
        )
    if moved := sum(old != new for new, old in enumerate(order)):
        place.body.nodes = [nodes[position] for position in order]
        draft.say(f"sorted the nodes{place.mention}, which moved {plural(moved, 'node')}")

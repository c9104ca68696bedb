"""Sorting nodes."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import node_label, within
from netglass.errors import UsageError
from netglass.graph.order import run_order
from netglass.graph.scope import Scope
from netglass.text import plural


@dataclass(frozen=True)
class Sort(Edit):
    """Put each node after those that it needs, as near the present order as can be."""

    def run(self, draft: Draft) -> None:
        for scope in list(draft.editor.tree.walk()):
            sort_nodes(draft, scope)


def sort_nodes(draft: Draft, scope: Scope) -> None:
    """The scope is then out of date, until the draft is committed."""
    nodes, (order, stuck) = scope.nodes, run_order(scope)
    if stuck:
        raise UsageError(
            f"no order can run: {node_label(nodes[min(stuck)])} waits for a cycle",
            where=str(scope.address),
            help="`netglass check` names the nodes of the cycle",
        )
    if moved := sum(old != new for new, old in enumerate(order)):
        scope.body.nodes = scope.nodes = [nodes[position] for position in order]
        draft.say(f"sorted the nodes{within(scope)}, which moved {plural(moved, 'node')}")

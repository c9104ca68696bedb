"""Removing what no output needs."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.rewrite.dead_code import remove_dead_code
from netglass.text import plural


@dataclass(frozen=True)
class Prune(Edit):
    """Remove the nodes, weights and functions that no output needs. Inputs stay."""

    def run(self, draft: Draft) -> None:
        if removed := remove_dead_code(draft.editor):
            draft.say(f"removed {removed} that no output needs")
        stale = 0
        for graph in draft.editor.graphs():
            stale += graph.forget_stale_types()
        if stale:
            draft.say(f"removed the types of {plural(stale, 'value')} that the model doesn't have")

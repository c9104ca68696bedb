"""Removing what no output needs."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.liveness import Unneeded
from netglass.edit.places import places
from netglass.text import plural


@dataclass(frozen=True)
class Prune(Edit):
    """Remove the nodes, weights and functions that no output needs. Inputs stay."""

    def run(self, draft: Draft) -> None:
        if unneeded := Unneeded(draft.model):
            unneeded.remove()
            draft.say(f"removed {unneeded} that no output needs")
            draft.drop_unused_data()
        stale = 0
        for place in places(draft.model):
            declared = place.body.value_info
            place.body.value_info = [v for v in declared if not v.name or place.home_of(v.name)]
            stale += len(declared) - len(place.body.value_info)
        if stale:
            draft.say(f"removed the types of {plural(stale, 'value')} that the model doesn't have")

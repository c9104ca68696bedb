"""Merging equal weights."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.rewrite.equal_weights import merge_equal_weights


@dataclass(frozen=True)
class MergeWeights(Edit):
    """Keep one of each set of initializers with equal bits, in the graph that all can see."""

    def run(self, draft: Draft) -> None:
        if removed := merge_equal_weights(draft.editor):
            draft.say(f"removed {removed} that others duplicate")

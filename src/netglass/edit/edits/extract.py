"""Cutting a model at values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from netglass.edit.cutting import cut
from netglass.edit.draft import Draft, Edit
from netglass.edit.places import find_value, name_list, places
from netglass.errors import UsageError
from netglass.model.index import output_names
from netglass.text import quoted


@dataclass(frozen=True)
class Extract(Edit):
    """Keep what lies between some values, with the weights and functions that it needs.

    Inputs of the model that are needed besides `inputs` stay. Without `outputs`, the graph's do.
    """

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()

    def run(self, draft: Draft) -> None:
        everywhere = places(draft.model)
        inputs = [find_value(everywhere, name) for name in name_list(self.inputs)]
        outputs = [find_value(everywhere, name) for name in name_list(self.outputs)]
        if not inputs and not outputs:
            raise UsageError("name the inputs or the outputs of the part to extract")
        place = max((home for home, _ in inputs + outputs), key=lambda home: len(home.chain))
        for home, name in inputs + outputs:
            if home not in place.chain:
                raise UsageError(
                    f"{quoted(name)} lies in {home.path}, which {place.path} can't see into",
                    help="name values of one graph, or of the graphs around it",
                )
        own = [(place.home_of(name) or place, name) for name in output_names(place.body)]
        cut(draft, place, inputs, outputs or own)

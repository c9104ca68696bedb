"""Cutting a model at values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from netglass.edit.cutting import cut
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import FoundValue, find_value, name_list
from netglass.errors import UsageError
from netglass.text import quoted


@dataclass(frozen=True)
class Extract(Edit):
    """Keep what lies between some values, with the weights and functions that it needs.

    Inputs of the model that are needed besides `inputs` stay. Without `outputs`, the graph's do.
    """

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()

    def run(self, draft: Draft) -> None:
        editor = draft.editor
        inputs = [find_value(editor, name) for name in name_list(self.inputs)]
        outputs = [find_value(editor, name) for name in name_list(self.outputs)]
        if not inputs and not outputs:
            raise UsageError("name the inputs or the outputs of the part to extract")
        scope = max((graph.scope for graph, _ in inputs + outputs), key=lambda each: each.depth)
        for graph, name in inputs + outputs:
            if (home := graph.scope) not in scope.outwards():
                raise UsageError(
                    f"{quoted(name)} lies in {home.address}, which {scope.address} can't see into",
                    help="name values of one graph, or of the graphs around it",
                )
        own = [FoundValue(editor.graph(scope).home(name), name) for name in scope.outputs]
        cut(draft, scope, inputs, outputs or own)

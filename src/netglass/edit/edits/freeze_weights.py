"""Taking weights off the list of inputs."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS
from netglass.text import plural


@dataclass(frozen=True)
class FreezeWeights(Edit):
    """Take every input that has a default off the list of inputs, so that it can be folded."""

    def run(self, draft: Draft) -> None:
        graph, model = draft.graph, draft.model
        required = graph.required_inputs
        if count := len(graph.inputs) - len(required):
            graph.inputs = required
            draft.say(f"took {plural(count, 'weight')} off the list of inputs")
            if model.ir_version < FIRST_IR_WITH_DEFAULTS:
                model.ir_version = FIRST_IR_WITH_DEFAULTS
                draft.say(f"raised the IR version to {model.ir_version}, the first that allows it")

"""What a joined model should give: what its parts do, run one after another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from netglass.model.model import Model


class Stage(NamedTuple):
    """A model that was joined to the original, as it was before that."""

    model: Model
    inputs: Mapping[str, str]
    outputs: Sequence[tuple[str, str]]
    """Both give, for its own name of a value, the `former_name` in the draft."""
    is_before: bool

    def run(self, values: dict[str, Any]) -> None:
        """Add its outputs to the values, which go by their former names."""
        from netglass.run.stepping.stepwise import run_as_written

        feeds = {own: values[name] for own, name in self.inputs.items()}
        results = run_as_written(self.model, feeds)
        values.update((name, results[own]) for own, name in self.outputs)

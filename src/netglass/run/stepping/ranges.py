"""The range of every float32 value in a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from netglass.graph.address import Address
from netglass.model.model import Model
from netglass.run.stepping.execution import Execution, Interpreter, SteppedModel
from netglass.run.stepping.stepwise import step_in_child


class Extremes(NamedTuple):
    """The lowest and highest finite numbers, with 0 among them."""

    low: float = 0
    high: float = 0

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    def including(self, arrays: Iterable[NDArray[Any]]) -> Extremes:
        low, high = self
        for array in arrays:
            ends = array.min(initial=0), array.max(initial=0)
            if not np.isfinite(ends).all():
                finite = array[np.isfinite(array)]
                ends = finite.min(initial=0), finite.max(initial=0)
            low, high = min(low, float(ends[0])), max(high, float(ends[1]))
        return Extremes(low, high)


Ranges: TypeAlias = dict[tuple[Address, str], Extremes]
"""By the address of the graph that defines a value, and its name."""


def measure_ranges(model: Model, runs: Iterable[Mapping[str, Any]]) -> Ranges:
    """Over several runs, for inputs and computed values at any depth."""
    ranges: Ranges = {}
    for feeds in runs:
        for key, extremes in step_in_child(_ranges, model, feeds).items():
            ranges[key] = ranges.get(key, Extremes()).including([np.array(extremes)])
    return ranges


def _ranges(source: bytes | str, feeds: dict[str, Any]) -> Ranges:
    ranges: Ranges = {}

    def note(execution: Execution, names: Iterable[str]) -> None:
        for name in names:
            value, key = execution.values.get(name), (execution.scope.address, name)
            if isinstance(value, np.ndarray) and value.dtype == np.float32:
                ranges[key] = ranges.get(key, Extremes()).including([value])

    def note_outputs(execution: Execution, position: int) -> None:
        note(execution, execution.scope.nodes[position].outputs)

    execution = Interpreter(SteppedModel(source), after_node=note_outputs).start(feeds)
    note(execution, feeds)
    execution.outputs()
    return ranges

"""The records of the accuracy report."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from netglass.compare.run.branches import UnrunBranch
from netglass.run.comparator import ValueComparison
from netglass.run.distance import Tolerance


class NodeOutput(NamedTuple):
    """A value, and the node that gives it."""

    node: str
    op: str
    value: str


class InnerComparison(NamedTuple):
    place: NodeOutput
    """In the second model."""
    comparison: ValueComparison
    added_db: float
    """Its SNR if the compared values before it are exact."""
    reaches_output: bool
    """Whether it is beyond the tolerance, and so is every value on some path to an output."""
    is_telling: bool
    """False if its low SNR is gone further on, as when it is only arranged differently."""
    is_float: bool

    def to_dict(self) -> dict[str, Any]:
        return self.comparison.to_dict() | {
            "node": self.place.node,
            "op": self.place.op,
            "added_snr_db": self.added_db,
            "reaches_output": self.reaches_output,
        }


class Culprit(NamedTuple):
    node: str
    op: str
    value: str
    input_snr_db: float
    """The lowest among the compared values that it reads."""
    snr_db: float
    share: float
    """Of the worst output's noise, the part that its error alone explains."""


class ModuleAccuracy(NamedTuple):
    name: str
    snr_db: float
    """Of the last value in it that was compared."""


class LayerError(NamedTuple):
    node: str
    op: str
    snr_db: float
    """After it and its quantisation, if its inputs are exact."""


@dataclass
class RunComparison:
    tolerance: Tolerance
    min_snr_db: float | None
    inputs: dict[str, tuple[int, ...]]
    """The shapes that were fed."""
    outputs: list[ValueComparison]
    """Each at its worst, over all trials. What follows them is of the worst trial."""
    top_class: dict[str, float]
    """For outputs that are scores, the share of rows in which the highest is the same."""
    trials: list[str]
    worst_trial: str = ""
    is_rounded: bool = False
    """Whether float16 or bfloat16 was rounded after every node."""
    unrun_branches: list[UnrunBranch] = field(default_factory=list)
    inner: list[InnerComparison] = field(default_factory=list)
    """In the order in which the second model runs."""
    culprit: Culprit | None = None
    modules: list[ModuleAccuracy] = field(default_factory=list)
    layers: list[LayerError] = field(default_factory=list)
    """Those that add more than rounding, worst first."""
    first_overflow: NodeOutput | None = None
    first_overflow_before: NodeOutput | None = None
    first_nan_before: NodeOutput | None = None
    first_nan_after: NodeOutput | None = None

    @property
    def agrees(self) -> bool:
        """Whether each output of the first model passes in the second, in every branch."""
        is_untested = any(branch.may_differ for branch in self.unrun_branches)
        return not is_untested and all(output.agrees for output in self.outputs)

    @property
    def snr_db(self) -> float:
        """Of the worst output."""
        return min((output.snr_db for output in self.outputs), default=math.inf)

    @property
    def first_difference(self) -> InnerComparison | None:
        return next((each for each in self.inner if each.reaches_output), None)

    def to_dict(self) -> dict[str, Any]:
        def record(item: NodeOutput | Culprit | None) -> dict[str, Any] | None:
            return item and item._asdict()

        first = self.first_difference
        return {
            "agrees": self.agrees,
            **self.tolerance._asdict(),
            "min_snr_db": self.min_snr_db,
            "inputs": {name: list(shape) for name, shape in self.inputs.items()},
            "trials": self.trials,
            "outputs": [
                output.to_dict() | {"top_class": self.top_class.get(output.name)}
                for output in self.outputs
            ],
            "culprit": record(self.culprit),
            "first_overflow": record(self.first_overflow),
            "first_difference": first and first.to_dict(),
            "first_nan": {
                "before": record(self.first_nan_before),
                "after": record(self.first_nan_after),
            },
            "modules": [each._asdict() for each in self.modules],
            "layers": [each._asdict() for each in self.layers],
            "unrun_branches": [each._asdict() for each in self.unrun_branches],
            "skipped": 0,
            "inner": [each.to_dict() for each in self.inner],
        }

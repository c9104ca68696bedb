"""Comparing what two models gave."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netglass.run.distance import Distance, Tolerance, figures, measure

USUAL_TOLERANCE = Tolerance(atol=1e-5, rtol=1e-4)
"""Allows for float32 sums in another order, and for little else."""


class ValueComparison(NamedTuple):
    name: str
    distance: Distance | None
    """None if the values can't be compared."""
    problem: str = ""
    min_snr_db: float | None = None
    """If given, it decides whether the values agree, and the tolerance does not."""
    is_compared: bool = True
    """False if there was nothing to compare it with, which is no fault of the value."""

    @property
    def snr_db(self) -> float:
        """Values that have none, such as strings or those of two shapes, are equal or unrelated."""
        if self.distance is not None and self.distance.snr_db is not None:
            return self.distance.snr_db
        return math.inf if self.distance and not self.distance.mismatches else -math.inf

    @property
    def agrees(self) -> bool:
        if self.distance is None:
            return False
        if self.min_snr_db is not None:
            return self.snr_db >= self.min_snr_db
        return not self.distance.mismatches

    @property
    def is_equal(self) -> bool:
        return (
            self.distance is not None and not self.distance.mismatches and not self.distance.max_abs
        )

    @property
    def verdict(self) -> str:
        if self.distance is None or self.is_equal:
            return self.problem or "equal"
        if self.min_snr_db is not None:
            return f"{'above' if self.agrees else 'below'} {self.min_snr_db:g} dB"
        return f"{'within' if self.agrees else 'beyond'} the tolerance"

    @property
    def outcome(self) -> str:
        """The verdict with its figures."""
        if self.distance is None or self.is_equal:
            return self.verdict
        if self.min_snr_db is not None:
            return f"SNR {self.snr_db:.1f} dB, {self.verdict}"
        return f"{self.verdict}, {self.distance.text()}" if self.agrees else self.distance.text()

    def to_dict(self) -> dict[str, Any]:
        verdict = {"agrees": self.agrees, "problem": self.problem or None}
        return {"name": self.name, **figures(self.distance), **verdict}


def compare_values(
    name: str,
    before: Any,
    after: Any,
    tolerance: Tolerance = USUAL_TOLERANCE,
    min_snr_db: float | None = None,
) -> ValueComparison:
    """Two results of onnxruntime: arrays, lists, maps, or None for an absent optional."""
    forms = _form(before), _form(after)
    if forms[0] != forms[1]:
        return ValueComparison(name, None, f"the shapes differ: {forms[0]} and {forms[1]}")
    distance = measure(arrays_in(before), arrays_in(after), tolerance)
    return ValueComparison(name, distance, "", min_snr_db)


def _form(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"a map of {sorted(value)}"
    if isinstance(value, list):
        return f"a sequence ({', '.join(map(_form, value))})"
    return "nothing" if value is None else str(list(np.shape(value))).replace(" ", "")


def arrays_in(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, Mapping):
        yield np.array([value[key] for key in sorted(value)])
    elif isinstance(value, list):
        for item in value:
            yield from arrays_in(item)
    elif value is not None:
        yield np.ravel(value)

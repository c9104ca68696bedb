"""Comparing what two models gave."""

from __future__ import annotations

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

    @property
    def agrees(self) -> bool:
        return self.distance is not None and not self.distance.mismatches

    def to_dict(self) -> dict[str, Any]:
        verdict = {"agrees": self.agrees, "problem": self.problem or None}
        return {"name": self.name, **figures(self.distance), **verdict}


def compare_values(
    name: str, before: Any, after: Any, tolerance: Tolerance = USUAL_TOLERANCE
) -> ValueComparison:
    """Two results of onnxruntime: arrays, lists, maps, or None for an absent optional."""
    forms = _form(before), _form(after)
    if forms[0] != forms[1]:
        return ValueComparison(name, None, f"the shapes differ: {forms[0]} and {forms[1]}")
    return ValueComparison(name, measure(arrays_in(before), arrays_in(after), tolerance))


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

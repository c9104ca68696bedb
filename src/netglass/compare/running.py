"""Running both models on the same inputs, and finding where their values part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from netglass.compare.distance import Tolerance
from netglass.compare.outputs import ValueComparison, arrays_in, compare_values
from netglass.compare.pairing import BodyPair, outputs_of
from netglass.compare.sides import Side
from netglass.compare.subjects import FeedOptions, Subject, shared_feeds


class Place(NamedTuple):
    """A value, and the node that gives it."""

    node: str
    op: str
    value: str


class InnerComparison(NamedTuple):
    place: Place
    """In the second model."""
    comparison: ValueComparison

    def to_dict(self) -> dict[str, Any]:
        return {**self.comparison.to_dict(), "node": self.place.node, "op": self.place.op}


@dataclass(frozen=True)
class RunComparison:
    tolerance: Tolerance
    inputs: dict[str, tuple[int, ...]]
    """The shapes that were fed."""
    outputs: list[ValueComparison]
    inner: list[InnerComparison]
    """In the order in which the second model runs."""
    first_nan_before: Place | None
    first_nan_after: Place | None

    @property
    def agrees(self) -> bool:
        """Whether each output of the first model is within the tolerance in the second."""
        return all(output.agrees for output in self.outputs)

    @property
    def first_difference(self) -> InnerComparison | None:
        return next((each for each in self.inner if not each.comparison.agrees), None)

    def to_dict(self) -> dict[str, Any]:
        first, nans = self.first_difference, (self.first_nan_before, self.first_nan_after)
        before, after = (place and place._asdict() for place in nans)
        return {
            "agrees": self.agrees,
            **self.tolerance._asdict(),
            "inputs": {name: list(shape) for name, shape in self.inputs.items()},
            "outputs": [output.to_dict() for output in self.outputs],
            "first_difference": first and first.to_dict(),
            "first_nan": {"before": before, "after": after},
            "inner": [each.to_dict() for each in self.inner],
        }


def compare_runs(
    pair: BodyPair, options: FeedOptions, tolerance: Tolerance, target: str | None
) -> RunComparison:
    before = Subject(pair.before, "the first model", target)
    after = Subject(pair.after, "the second model", target)
    if before.is_espdl and not after.is_espdl:  # Only the ONNX model knows the inputs' own form.
        ports = {b: a for a, b in pair.inputs.items()}
        second, first = shared_feeds(after, before, ports, options)
    else:
        first, second = shared_feeds(before, after, pair.inputs, options)
    results = _Results(pair, before.run(first), after.run(second), tolerance)
    return RunComparison(
        tolerance,
        {name: value.shape for name, value in first.items() if isinstance(value, np.ndarray)},
        list(results.outputs()),
        list(results.inner()),
        _first_nan(pair.before, results.before),
        _first_nan(pair.after, results.after),
    )


class _Results(NamedTuple):
    pair: BodyPair
    before: dict[str, Any]
    after: dict[str, Any]
    tolerance: Tolerance

    def outputs(self) -> Iterator[ValueComparison]:
        theirs = outputs_of(self.pair.after.body)
        for a, output in enumerate(outputs_of(self.pair.before.body)):
            if a in self.pair.outputs:
                yield self._closest([output.name], theirs[self.pair.outputs[a]].name)
            else:
                yield ValueComparison(output.name, None, "the second model has no such output")

    def inner(self) -> Iterator[InnerComparison]:
        """A value may stand for that of its node's twin, of its name, or of its reader's twin.

        After a fusion these are different values, and the one nearest in numbers is the right one.
        """
        pair = self.pair
        twins: dict[str, dict[str, None]] = {}
        same_names = ((name, name) for name in self.before)
        for old, new in (*pair.values.items(), *same_names, *pair.read_together()):
            if _is_comparable(self.before.get(old), self.after.get(new)):
                twins.setdefault(new, {})[old] = None
        for place in _places(pair.after):
            if place.value in twins:
                yield InnerComparison(place, self._closest(list(twins[place.value]), place.value))

    def _closest(self, names: list[str], new: str) -> ValueComparison:
        found = [
            compare_values(new, self.before[old], value, self.tolerance)
            for old in names
            for value in self._orders(self.after[new])
        ]
        measured = [(each.distance.badness, at) for at, each in enumerate(found) if each.distance]
        return found[min(measured)[1] if measured else 0]

    def _orders(self, new: Any) -> list[Any]:
        """ESP-DL keeps some values with their channels last, and does not say which."""
        first, second = (side.owner.model.format for side in (self.pair.before, self.pair.after))
        if first == second or not isinstance(new, np.ndarray) or new.ndim < 3:
            return [new]
        return [new, np.moveaxis(new, -1, 1) if second == "espdl" else np.moveaxis(new, 1, -1)]


def _is_comparable(old: Any, new: Any) -> bool:
    """The integers between quantised operators mean nothing beside floats."""
    if not isinstance(old, np.ndarray) or not isinstance(new, np.ndarray):
        return old is not None and type(old) is type(new)
    return bool((old.dtype.kind == "f") == (new.dtype.kind == "f"))


def _places(side: Side) -> Iterator[Place]:
    for position in side.index.run_order():
        node = side.nodes[position]
        yield from (Place(side.id_of(position), node.op, name) for name in node.outputs)


def _first_nan(side: Side, values: dict[str, Any]) -> Place | None:
    for place in _places(side):
        arrays = arrays_in(values.get(place.value))
        if any(array.dtype.kind in "fc" and np.isnan(array).any() for array in arrays):
            return place
    return None

"""Running both models on the same inputs, and finding where their values part."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from netglass.compare.match.pairing import BodyPair, outputs_of
from netglass.compare.run.subjects import Subject, shared_feeds
from netglass.graph.order import run_order
from netglass.run.comparator import ValueComparison, arrays_in, compare_values
from netglass.run.distance import Tolerance, badness
from netglass.run.feeds import FeedOptions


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
    skipped: int
    """The matched tensors after those, which it would have taken more runs to hold."""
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
            "skipped": self.skipped,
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
    runs = _Runs(pair, _Run(before, first), _Run(after, second), tolerance)
    outputs = list(runs.outputs())
    inner, skipped = runs.inner(must_part=not all(output.agrees for output in outputs))
    shapes = {name: value.shape for name, value in first.items() if isinstance(value, np.ndarray)}
    nans = runs.before.first_nan(), runs.after.first_nan()
    return RunComparison(tolerance, shapes, outputs, inner, skipped, *nans)


class _Run:
    def __init__(self, subject: Subject, feeds: Mapping[str, Any]) -> None:
        self.subject = subject
        self.probe = subject.run(feeds)
        side = subject.side
        self.places = {
            name: Place(side.scope.node_id(position), side.nodes[position].op, name)
            for position in run_order(side.scope).positions
            for name in side.nodes[position].outputs
        }

    def values(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.subject.real(name, v) for name, v in self.probe.values(names).items()}

    def first_nan(self) -> Place | None:
        """More runs are spent only on a NaN that reaches an output."""
        if self.probe.holds_all or any(map(_has_nan, self.probe.outputs.values())):
            for batch in self.probe.batches(self.places):
                for name, value in self.probe.values(batch).items():
                    if _has_nan(value):
                        return self.places[name]
        return None


def _has_nan(value: Any) -> bool:
    return any(array.dtype.kind in "fc" and np.isnan(array).any() for array in arrays_in(value))


class _Runs(NamedTuple):
    pair: BodyPair
    before: _Run
    after: _Run
    tolerance: Tolerance

    def outputs(self) -> Iterator[ValueComparison]:
        first, second = (run.values(run.probe.outputs) for run in (self.before, self.after))
        theirs = outputs_of(self.pair.after.body)
        for a, output in enumerate(outputs_of(self.pair.before.body)):
            if a in self.pair.outputs:
                name = theirs[self.pair.outputs[a]].name
                yield self._compare(name, first[output.name], second[name])
            else:
                yield ValueComparison(output.name, None, "the second model has no such output")

    def inner(self, *, must_part: bool) -> tuple[list[InnerComparison], int]:
        """The comparisons, and how many were skipped once the first difference was found."""
        twins = self._twins()
        found: list[tuple[str, ValueComparison]] = []
        left = len(twins)
        for batch in self.after.probe.batches(twins):
            found += self._closest({name: twins[name] for name in batch})
            left -= len(batch)
            if not must_part or not all(each.agrees for each in self._telling(found)):
                break
        places = self.after.places
        return [InnerComparison(places[each.name], each) for each in self._telling(found)], left

    def _telling(self, found: list[tuple[str, ValueComparison]]) -> list[ValueComparison]:
        """Without the values that only lie in another shape on the way to ones that agree."""
        compared = {each.name: each for _, each in _without_halfway(found)}
        side, outputs = self.pair.after, self.after.probe.outputs
        heals: dict[int, bool] = {}  # By node: whether the next comparable values all agree.
        for position in reversed(run_order(side.scope).positions):
            verdicts = []
            for name in filter(None, side.nodes[position].outputs):
                if (each := compared.get(name)) and (each.distance or name in outputs):
                    verdicts.append(each.agrees)
                    continue
                later = [heals.get(at, False) for at in side.scope.consumers.get(name, ())]
                verdicts += later
                if later and all(later):
                    compared.pop(name, None)
            heals[position] = bool(verdicts) and all(verdicts)
        return list(compared.values())

    def _twins(self) -> dict[str, list[str]]:
        """A value may stand for that of its node's twin, of its name, or of its consumer's twin."""
        pair, known = self.pair, self.before.probe.sizes
        twins: dict[str, dict[str, None]] = {}
        same_names = ((name, name) for name in known)
        for old, new in (*pair.values.items(), *same_names, *pair.read_together()):
            if old in known and new in self.after.probe.sizes:
                twins.setdefault(new, {})[old] = None
        return {name: list(twins[name]) for name in self.after.places if name in twins}

    def _closest(self, twins: dict[str, list[str]]) -> Iterator[tuple[str, ValueComparison]]:
        """After a fusion a value's twins differ, and the nearest in numbers is the right one."""
        first = self.before.values(old for olds in twins.values() for old in olds)
        for name, value in self.after.values(twins).items():
            olds = (old for old in twins[name] if _is_comparable(first[old], value))
            if found := [(old, self._compare(name, first[old], value)) for old in olds]:
                yield min(found, key=lambda each: _badness(each[1]))

    def _compare(self, name: str, old: Any, new: Any) -> ValueComparison:
        """ESP-DL keeps some values with their channels last, and does not say which."""
        orders = [new]
        is_espdl = self.after.subject.is_espdl
        if is_espdl != self.before.subject.is_espdl and getattr(new, "ndim", 0) > 2:
            orders.append(np.moveaxis(new, -1, 1) if is_espdl else np.moveaxis(new, 1, -1))
        found = (compare_values(name, old, each, self.tolerance) for each in orders)
        return min(found, key=_badness)


def _badness(comparison: ValueComparison) -> tuple[float, float]:
    return badness(comparison.distance)


def _without_halfway(found: list[tuple[str, ValueComparison]]) -> list[tuple[str, ValueComparison]]:
    """Where one node became several, only the last gives what the one gave."""
    best: dict[str, tuple[float, float]] = {}
    kept = []
    for old, comparison in reversed(found):
        if old not in best or comparison.agrees or _badness(comparison) <= best[old]:
            best[old] = _badness(comparison)
            kept.append((old, comparison))
    return kept[::-1]


def _is_comparable(old: Any, new: Any) -> bool:
    """The integers between quantised operators mean nothing beside floats."""
    if not isinstance(old, np.ndarray) or not isinstance(new, np.ndarray):
        return type(old) is type(new)
    return bool((old.dtype.kind == "f") == (new.dtype.kind == "f"))

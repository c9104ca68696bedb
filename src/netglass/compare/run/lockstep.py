"""Both models side by side, a node at a time. This runs in the child process.

The second model runs twice. Once it runs as it is, which gives the error in each value. In its
shadow, each compared value is then replaced by its twin, so that what is wrong with the next one
is only what the nodes in between have added.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from netglass.compare.quantized import CONVERSIONS
from netglass.compare.run.alignment import (
    Alignment,
    alignments,
    is_array,
    is_comparable,
    is_float,
    masked_places,
    without_masks,
)
from netglass.compare.run.anomalies import Anomalies, ValueAddress
from netglass.compare.run.plan import Plan, Trial
from netglass.graph.liveness import derived_from_weights, upstream
from netglass.graph.scope import Scope
from netglass.run.comparator import ValueComparison, compare_values
from netglass.run.distance import snr_between
from netglass.run.stepping.execution import UNKNOWN, Execution, Interpreter, SteppedModel

_MOST_PATCH_BYTES = 96 << 20


@dataclass
class Observation:
    """A value of the second model. If it is computed many times, these are its worst figures."""

    twin: ValueAddress
    comparison: ValueComparison
    added_db: float
    """The SNR that it has if the values before it are exact. Infinite if that is unknown."""
    is_float: bool
    has_same_shape: bool
    """As its twin, if the values before it are exact."""
    shapes: tuple[tuple[int, ...] | None, tuple[int, ...] | None]
    """Its twin's and its own."""


class Patch(NamedTuple):
    """What to do to a value of the first model to give it the error that the second adds there."""

    values: Any
    is_difference: bool = False

    def apply(self, value: Any) -> Any:
        if not self.is_difference:
            return self.values
        return (
            (value + self.values).astype(value.dtype) if value.shape == self.values.shape else value
        )


@dataclass
class Patches:
    """Those of the values with the largest added errors, as far as memory allows."""

    of: dict[ValueAddress, dict[tuple[int, ...], Patch]] = field(default_factory=dict)
    """By the second model's value, and then by the run of the first model's scope."""
    _queue: list[tuple[float, int, int, ValueAddress, tuple[int, ...]]] = field(
        default_factory=list
    )
    _count: int = 0
    _bytes: int = 0

    def add(self, address: ValueAddress, path: tuple[int, ...], patch: Patch, db: float) -> None:
        size = getattr(patch.values, "nbytes", 0)
        self.of.setdefault(address, {})[path] = patch
        self._count, self._bytes = self._count + 1, self._bytes + size
        # At 0 dB a value is lost, and the earliest such loss is the likeliest cause.
        heapq.heappush(self._queue, (-max(db, 0), -self._count, size, address, path))
        while self._bytes > _MOST_PATCH_BYTES and len(self._queue) > 1:
            _, _, size, address, path = heapq.heappop(self._queue)
            self._bytes -= size
            del self.of[address][path]


class _Runs(NamedTuple):
    first: Execution
    second: Execution
    shadow: Execution


class _Twin(NamedTuple):
    """A value of the first model, as held against one of the second."""

    name: str
    value: Any
    alignment: Alignment
    snr_db: float

    def beside(self, other: Any) -> Any:
        """The second model's value, arranged like this one."""
        return self.alignment.to_first(other, self.value)

    def in_place_of(self, other: Any) -> Any:
        """This one in the other's form. A mask stays the other's, as this may not fit its type."""
        value, own = self.value, self.beside(other)
        if (is_masked := masked_places(value, own)) is not None:
            value = np.where(is_masked, own.astype(value.dtype), value)
        return self.alignment.to_second(value, other)


class Lockstep:
    def __init__(
        self,
        models: tuple[SteppedModel, SteppedModel],
        plan: Plan,
        trial: Trial,
        rounding_db: float,
    ) -> None:
        """Patches are kept for the values whose added error is below `rounding_db`."""
        self._plan = plan
        self._rounding_db = rounding_db
        self._schedule = cache(_schedule)
        self.observations: dict[ValueAddress, Observation] = {}
        """In the order of the flow."""
        self.patches = Patches()
        self.anomalies = Anomalies(), Anomalies()
        first, second = (
            Interpreter(model, inverted, after_node=anomalies.watch, entered=anomalies.entered)
            for model, inverted, anomalies in zip(
                models, trial.inverted, self.anomalies, strict=True
            )
        )
        shadow = Interpreter(second.model, second.inverted, is_tolerant=True)
        feeds = trial.feeds
        self._main = _Runs(first.start(feeds[0]), second.start(feeds[1]), shadow.start(feeds[1]))

    def run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Gives both models' outputs."""
        self._compare_scope(self._main)
        first, second = (
            dict(zip(run.scope.outputs, run.outputs(), strict=True)) for run in self._main[:2]
        )
        return first, second

    def _compare_scope(self, runs: _Runs) -> None:
        scope = runs.second.scope
        schedule, twins = self._schedule(scope), self._plan.twins[scope.address]
        compared = {name: twins[name] for _, names in schedule for name in names if name in twins}
        for name in (name for names in compared.values() for name in names):
            runs.first.hold(name)
        for position, names in schedule:
            self._step(runs, position)
            for name in filter(compared.__contains__, names):
                self._observe(runs, name, compared[name])
                for twin in compared[name]:
                    runs.first.release(twin)

    def _step(self, runs: _Runs, position: int) -> None:
        first, second, shadow = runs
        partner = self._plan.partners.get(second.scope.address.node(position))
        nested = [second.enter(position), shadow.enter(position)]
        if partner is not None and not first.has_run(partner):
            nested.insert(0, first.enter(partner))
            for inner in map(_Runs._make, zip(*nested, strict=False)):
                is_paired = self._plan.scopes.get(inner.second.scope.address)
                if (
                    is_paired == inner.first.scope.address
                    and inner.shadow.scope is inner.second.scope
                ):
                    self._compare_scope(inner)
        for each in nested:
            for _ in each:
                pass

    def _observe(self, runs: _Runs, name: str, names: list[str]) -> None:
        actual, alone = runs.second.value(name), runs.shadow.value(name)
        is_known = alone is not UNKNOWN
        judged = alone if is_known else actual
        # Of a value's possible twins, the nearest in numbers is the right one.
        twin = max(self._twins(runs.first, names, judged), key=lambda t: t.snr_db, default=None)
        if twin is None:
            return
        address = ValueAddress(runs.second.scope.address, name)
        pair = without_masks(twin.value, twin.beside(actual))
        observation = Observation(
            ValueAddress(runs.first.scope.address, twin.name),
            compare_values(name, *pair, self._plan.tolerance),
            twin.snr_db if is_known else math.inf,
            is_float(actual),
            twin.alignment.axes is not None or _shape(twin.value) == _shape(judged),
            (_shape(twin.value), _shape(actual)),
        )
        self._note(address, observation)
        self.anomalies[1].excuse(address, twin.value)
        if observation.added_db < self._rounding_db:
            patch = _patch(twin.value, twin.beside(alone), is_repeated=bool(runs.first.path))
            self.patches.add(address, runs.first.path, patch, twin.snr_db)
        # An exact value stays, so that the shadow shares the next node's work.
        is_off = twin.snr_db < math.inf and _shape(twin.beside(judged)) == _shape(twin.value)
        if is_array(twin.value) and (is_off or not is_known):
            runs.shadow.values[name] = twin.in_place_of(judged)

    def _twins(self, first: Execution, names: list[str], value: Any) -> Iterator[_Twin]:
        for name in names:
            if is_comparable(exact := first.value(name), value):
                for way in alignments(exact, value, moves_channels=self._plan.moves_channels):
                    pair = without_masks(exact, way.to_first(value, exact))
                    is_plain = is_array(exact) and exact.shape == pair[1].shape
                    db = snr_between(*pair) if is_plain else compare_values(name, *pair).snr_db
                    yield _Twin(name, exact, way, db)

    def _note(self, address: ValueAddress, new: Observation) -> None:
        old = self.observations.setdefault(address, new)
        old.comparison = min(old.comparison, new.comparison, key=lambda c: (c.agrees, c.snr_db))
        if new.added_db < old.added_db:
            old.added_db, old.twin = new.added_db, new.twin


def _schedule(scope: Scope) -> list[tuple[int, list[str]]]:
    """The live nodes in order, each with the results to compare: not those that are weights."""
    last = (scope.producer[name] for name in scope.outputs if name in scope.producer)
    live = upstream(scope, last)
    passing = set(derived_from_weights(scope, lambda node: node.op_type in CONVERSIONS))
    return [
        (at, [] if at in passing else [n for n in scope.nodes[at].outputs if scope.is_used(n)])
        for at in _depth_first(scope, live)
    ]


def _depth_first(scope: Scope, live: set[int]) -> Iterator[int]:
    """Each chain is followed to its end. A quantiser's order would keep many values alive."""
    waiting = {at: len(scope.predecessors(at)) for at in live}
    ready = sorted((at for at in live if not waiting[at]), reverse=True)
    while ready:
        yield (position := ready.pop())
        names = (name for name in scope.nodes[position].outputs if name)
        for at in sorted((at for n in names for at in scope.consumers.get(n, ())), reverse=True):
            if at in live:
                waiting[at] -= 1
                if not waiting[at]:
                    ready.append(at)


def _shape(value: Any) -> tuple[int, ...] | None:
    return value.shape if is_array(value) else None


def _patch(exact: Any, altered: Any, *, is_repeated: bool) -> Patch:
    """In a loop or a function, the error of one run must add to what earlier ones have left."""
    if not is_array(exact):
        return Patch(altered)
    if is_repeated and is_float(exact) and exact.shape == altered.shape:
        exact, altered = without_masks(exact, altered)
        with np.errstate(all="ignore"):
            return Patch(np.subtract(altered, exact, dtype=np.float32), is_difference=True)
    with np.errstate(all="ignore"):
        return Patch(altered.astype(exact.dtype, order="C", copy=False))

"""One trial of both models, and the search for its culprit. This runs in the child process.

A large error in a value proves nothing: the value may be arranged differently, or never matter.
So a suspect is put to the test. The first model runs again with only that error added, and the
suspect is the culprit if the outputs then move much as they did in the second model.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from netglass.compare.run.alignment import alignments, is_array, is_float
from netglass.compare.run.anomalies import Anomalies, ValueAddress
from netglass.compare.run.lockstep import Lockstep, Observation, Patch
from netglass.compare.run.plan import Plan, Trial
from netglass.compare.run.reach import inherited, lasting
from netglass.errors import RunError
from netglass.model.dtypes import DType
from netglass.run.comparator import ValueComparison, arrays_in, compare_values
from netglass.run.stepping.execution import Execution, Interpreter, NodeError, SteppedModel

# The SNR from which the error that a node adds is only the rounding of the narrowest float type.
_ROUNDING_DB = {DType.BFLOAT16: 35.0, DType.FLOAT16: 53.0, DType.FLOAT32: 100.0}
_LEAST_FALL_DB = 1.0
_LEAST_SHARE, _CONCLUSIVE_SHARE = 0.35, 0.8
_HARMED_DB = 30.0
LOST_DB = 6.0
"""Below it, an output has so little left that any error which gets there gives it other noise."""
_FEWEST_TESTS, _MOST_TESTS = 2, 12
_ELEMENTS_FOR_TESTS = 1 << 29


class Verdict(NamedTuple):
    value: ValueAddress
    share: float
    """Of the worst output's noise, the part that this value's added error explains."""


class Trace(NamedTuple):
    outputs: tuple[dict[str, Any], dict[str, Any]]
    observations: dict[ValueAddress, Observation]
    lasting_db: dict[ValueAddress, float]
    anomalies: tuple[Anomalies, Anomalies]
    rounding_db: float
    culprit: Verdict | None


class TrialError(RunError):
    """A node of one of the two models failed."""

    is_of_first = False


def trace(
    sources: tuple[bytes | str, bytes | str], plan: Plan, trial: Trial, worst_db: float
) -> Trace:
    """A culprit is sought only if an output is below `worst_db`, that of the trials so far."""
    first, second = models = SteppedModel(sources[0]), SteppedModel(sources[1])
    types = {DType.FLOAT32, *first.half_types, *second.half_types}
    rounding_db = min(_ROUNDING_DB[dtype] for dtype in types)
    lockstep = Lockstep(models, plan, trial, rounding_db)
    try:
        outputs = lockstep.run()
    except NodeError as error:
        failure = TrialError(error.message, detail=error.detail)
        failure.is_of_first = error.model_id == id(first)
        raise failure from None
    observations = lockstep.observations
    # At 0 dB a value is lost. How far below that it lies says nothing of where it was lost.
    snr = {at: max(each.comparison.snr_db, 0) for at, each in observations.items()}
    lasting_db = lasting(second.tree, snr)
    culprit = None
    if (loss := _worst_output(outputs, plan)) and loss.comparison.snr_db < worst_db:
        suspects = _suspects(lockstep, lasting_db, inherited(second.tree, lasting_db), rounding_db)
        culprit = _convict(first, trial, lockstep, suspects, loss)
    return Trace(outputs, observations, lasting_db, lockstep.anomalies, rounding_db, culprit)


def _convict(
    first: SteppedModel,
    trial: Trial,
    lockstep: Lockstep,
    suspects: list[ValueAddress],
    worst: _Loss,
) -> Verdict | None:
    affordable = _ELEMENTS_FOR_TESTS // max(lockstep.anomalies[0].elements, 1)
    loss: _Loss | _ChangedShape = worst
    if worst.comparison.distance is None and (resized := _first_resized(first, lockstep)):
        loss, affordable = resized, _MOST_TESTS
    verdicts = []
    for address in suspects[: min(max(affordable, _FEWEST_TESTS), _MOST_TESTS)]:
        twin, patches = lockstep.observations[address].twin, lockstep.patches.of[address]
        patched = _patched_output(first, trial, twin, patches, loss.name)
        verdicts.append(verdict := Verdict(address, max(loss.share_explained_by(patched), 0)))
        # Overflows come in numbers, so that none explains much. The first that does harm counts.
        is_first_overflow = address == lockstep.anomalies[1].first_overflow
        if verdict.share >= _CONCLUSIVE_SHARE or (is_first_overflow and loss.is_harmed_by(patched)):
            return verdict
    convicted = (each for each in verdicts if each.share >= _LEAST_SHARE)
    return max(convicted, key=lambda each: each.share, default=None)


def _first_resized(first: SteppedModel, lockstep: Lockstep) -> _ChangedShape | None:
    """Where a size that depends on data first differs. A test need run no further than that."""
    for each in lockstep.observations.values():
        is_resized = each.has_same_shape and each.comparison.distance is None and each.shapes[0]
        if is_resized and each.twin.scope == first.tree.main.address:
            return _ChangedShape(each.twin.name, *each.shapes)
    return None


def _suspects(
    lockstep: Lockstep,
    lasting_db: Mapping[ValueAddress, float],
    inherited_db: Mapping[ValueAddress, float],
    rounding_db: float,
) -> list[ValueAddress]:
    """The first overflow, then where the SNR falls for good, by the error that gets through."""

    def rank(address: ValueAddress) -> tuple[bool, bool, float]:
        is_later = address != lockstep.anomalies[1].first_overflow
        stays = inherited_db[address] - lasting_db[address] < _LEAST_FALL_DB
        return is_later, stays, max(lockstep.observations[address].added_db, lasting_db[address])

    patched = (address for address in lockstep.observations if lockstep.patches.of.get(address))
    return sorted((each for each in patched if lasting_db[each] < rounding_db), key=rank)


def _patched_output(
    model: SteppedModel,
    trial: Trial,
    twin: ValueAddress,
    patches: Mapping[tuple[int, ...], Patch],
    output: str,
) -> Any:
    """None if the model can't take the patched value."""

    def apply(execution: Execution, position: int) -> None:
        if execution.scope.address != twin.scope or execution.path not in patches:
            return
        if twin.name in execution.scope.nodes[position].outputs:
            with np.errstate(all="ignore"):
                patched = patches[execution.path].apply(execution.values[twin.name])
            execution.values[twin.name] = patched

    feeds = dict(trial.feeds[0])
    if () in patches and twin.name in feeds:
        feeds[twin.name] = patches[()].values
    try:
        return Interpreter(model, trial.inverted[0], after_node=apply).start(feeds).value(output)
    except RunError:
        return None


class _ChangedShape(NamedTuple):
    name: str
    """In the first model."""
    exact: tuple[int, ...] | None
    actual: tuple[int, ...] | None

    def is_harmed_by(self, patched: Any) -> bool:
        return self.share_explained_by(patched) > 0

    def share_explained_by(self, patched: Any) -> float:
        """By how far the size goes of the way, since any noise shifts it a little."""
        if not is_array(patched) or patched.shape == self.exact:
            return 0.0
        exact, actual = math.prod(self.exact or ()), math.prod(self.actual or ())
        if patched.shape == self.actual or exact == actual:
            return float(patched.shape == self.actual)
        return 1 - float((patched.size - actual) / (exact - actual)) ** 2


class _Loss(NamedTuple):
    name: str
    """In the first model."""
    exact: Any
    actual: Any
    comparison: ValueComparison

    def is_harmed_by(self, patched: Any) -> bool:
        return patched is not None and compare_values("", self.exact, patched).snr_db < _HARMED_DB

    def share_explained_by(self, patched: Any) -> float:
        if patched is None:
            return 0.0
        alone = compare_values("", self.exact, patched)
        rest = compare_values("", self.actual, patched)
        if rest.agrees:
            return 1.0
        if self.comparison.distance is None:  # The shapes differ.
            return 0.0 if alone.distance else 1.0 if rest.distance else _LEAST_SHARE
        if not _is_finite(self.actual) and _is_finite(self.exact):
            return float(not _is_finite(patched))
        share = (
            1 - _noise(self.actual, patched) / _noise(self.actual, self.exact)
            if rest.distance
            else 0.0
        )
        if alone.distance and max(alone.snr_db, self.comparison.snr_db) < LOST_DB:
            return max(share, _LEAST_SHARE)
        return share


def _worst_output(outputs: tuple[dict[str, Any], dict[str, Any]], plan: Plan) -> _Loss | None:
    """None if all agree as float32 allows."""
    losses = []
    for new, old in plan.outputs.items():
        exact, actual = outputs[0][old], outputs[1][new]
        ways = alignments(exact, actual, moves_channels=plan.moves_channels)
        forms = (way.transposed(actual) for way in ways)
        options = (_Loss(old, exact, form, compare_values(new, exact, form)) for form in forms)
        losses.append(max(options, key=lambda each: each.comparison.snr_db))
    differing = (each for each in losses if not each.comparison.agrees)
    return min(differing, key=lambda each: each.comparison.snr_db, default=None)


def _is_finite(value: Any) -> bool:
    return all(np.isfinite(array).all() for array in arrays_in(value) if is_float(array))


def _noise(first: Any, second: Any) -> float:
    distance = compare_values("", first, second).distance
    assert distance is not None
    return distance.mismatches if distance.noise is None else distance.noise

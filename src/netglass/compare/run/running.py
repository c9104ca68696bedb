"""Running both models on the same inputs, and making the accuracy report."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from os import fspath
from typing import Any, NamedTuple

import numpy as np

from netglass.checks.findings import Severity
from netglass.checks.runner import check
from netglass.compare.differences import Differences
from netglass.compare.match.pairing import BodyPair
from netglass.compare.run.accuracy import Accuracy, node_output
from netglass.compare.run.alignment import compare_outputs, is_float
from netglass.compare.run.branches import BranchCoverage
from netglass.compare.run.feeding import Runnable, shared_feeds
from netglass.compare.run.plan import Plan, Trial
from netglass.compare.run.results import RunComparison
from netglass.compare.run.tracing import Trace, TrialError, trace
from netglass.errors import RunError, warn
from netglass.model.dtypes import DType
from netglass.run.child import AbortedError, borrowed_child
from netglass.run.comparator import USUAL_TOLERANCE, ValueComparison
from netglass.run.distance import Tolerance
from netglass.run.feeds import FeedOptions, shapes_of
from netglass.run.runtime import LoadError
from netglass.run.seeds import seeded
from netglass.run.session import Session
from netglass.run.staging import StagedModel, staged
from netglass.run.stepping.execution import half_types

_SCORES = re.compile("logit|score|prob|class|pred", re.IGNORECASE)
_RUNS_IN_A_TRACE = 8

_Outputs = tuple[dict[str, Any], dict[str, Any]]


class Gate(NamedTuple):
    """What the outputs must meet. With neither, it is the usual tolerance."""

    tolerance: Tolerance | None = None
    min_snr_db: float | None = None


class _Result(NamedTuple):
    trial: Trial
    outputs: list[ValueComparison]
    top_class: dict[str, tuple[int, int]]
    trace: Trace | None

    @property
    def snr_db(self) -> float:
        """Of the worst output that both models have."""
        paired = (each.snr_db for each in self.outputs if each.is_compared)
        return min(paired, default=math.inf)


def compare_runs(
    differences: Differences,
    requests: Sequence[FeedOptions],
    gate: Gate,
    target: str | None,
    *,
    is_any_changed: bool,
) -> RunComparison:
    main = differences.models.main
    models = (
        Runnable(main.before, "the first model", target),
        Runnable(main.after, "the second model", target),
    )
    trials = [
        Trial(shared_feeds(models, main.inputs, request), title=_title(request, at, len(requests)))
        for at, request in enumerate(requests, start=1)
    ]
    branches = BranchCoverage(differences, is_any_changed=is_any_changed)
    with ExitStack() as stack:
        first, second = (stack.enter_context(staged(seeded(each.model))) for each in models)
        runner = _Runner(differences, models, (first, second), gate)
        results = list(runner.results(trials, branches))
    return _report(differences, runner, results, branches)


def _title(request: FeedOptions, number: int, count: int) -> str:
    if count == 1 or request.given is None:
        return ""
    return (
        f"on inputs {number}"
        if isinstance(request.given, Mapping)
        else f"on {fspath(request.given)}"
    )


class _Runner:
    def __init__(
        self,
        differences: Differences,
        models: tuple[Runnable, Runnable],
        copies: tuple[StagedModel, StagedModel],
        gate: Gate,
    ) -> None:
        self._main = differences.models.main
        self._models = models
        self._copies = copies
        self._half_types = [half_types(each.side.owner.tree) for each in models]
        self.gate = gate
        self.is_rounded = any(self._half_types)
        self.plan = _plan(differences, models, gate.tolerance or USUAL_TOLERANCE)

    def results(self, trials: list[Trial], branches: BranchCoverage) -> Iterator[_Result]:
        """Whole runs prove that the models run, and give the outputs unless these need rounding."""
        whole = zip(self._whole_runs(0, trials), self._whole_runs(1, trials), strict=True)
        sources = self._copies[0].source, self._copies[1].source
        seconds = _RUNS_IN_A_TRACE * max(each.seconds for each in self._copies)
        worst_db = math.inf
        with borrowed_child(keep=all(each.is_small for each in self._copies)) as child:

            def run(trial: Trial, outputs: _Outputs | None) -> _Result:
                nonlocal worst_db
                found = child.call(trace, sources, self.plan, trial, worst_db, seconds=seconds)
                branches.note(trial, (found.anomalies[0].entered, found.anomalies[1].entered))
                result = self._result(trial, outputs or found.outputs, found)
                worst_db = min(worst_db, result.snr_db)
                return result

            for trial, outputs in zip(trials, whole, strict=True):
                try:
                    yield run(trial, None if self.is_rounded else outputs)
                except TrialError as error:
                    if self.is_rounded or branches.exist:  # A whole run would not be enough.
                        raise self._failure(int(not error.is_of_first), error, trial) from error
                    warn(f"only the outputs are compared, since {error.message} by itself")
                    yield self._result(trial, outputs, None)
            for trial in branches.trials():
                try:
                    yield run(trial, None)
                except TrialError as error:
                    if not error.is_of_first and not trial.inverted[1]:
                        raise self._failure(1, error, trial) from error
                except AbortedError:  # An If may guard against just that. The branch stays unrun.
                    return

    def _whole_runs(self, side: int, trials: list[Trial]) -> list[dict[str, Any]]:
        trial = trials[0]
        try:
            with Session(self._copies[side], optimize=False) as session:
                return [session.run((trial := each).feeds[side]) for each in trials]
        except RunError as error:
            failure = self._failure(side, error, trial)
            if isinstance(error, LoadError) and DType.BFLOAT16 in self._half_types[side]:
                lacks = f"onnxruntime can't load {self._models[side].title} on the CPU"
                warn(f"{lacks}; its bfloat16 nodes are computed in float32 and rounded")
                return [{} for _ in trials]
            raise failure from error

    def _failure(self, side: int, error: RunError, trial: Trial) -> RunError:
        """With the cause that `check` finds, if it finds one."""
        model = self._models[side]
        verb = "load" if isinstance(error, LoadError) else "run"
        message = f"onnxruntime can't {verb} {model.title} {trial.title}".strip()
        if isinstance(error, AbortedError):
            return RunError(
                f"{error.message}, in {model.title}", detail=error.detail, help=error.help
            )
        if cause := next((f for f in check(model.model) if f.severity is Severity.ERROR), None):
            return RunError(message, where=cause.where, detail=cause.message, help=cause.fix)
        advice = "if the inputs are at fault, size them with --dim or --shape, or give --inputs"
        return RunError(message, detail=error.detail, help="" if verb == "load" else advice)

    def _result(self, trial: Trial, outputs: _Outputs, found: Trace | None) -> _Result:
        first, second = outputs
        theirs = self._main.after.scope.outputs
        comparisons, top_class = [], {}
        for a, old in enumerate(self._main.before.scope.outputs):
            if a not in self._main.outputs:
                problem = "the second model has no such output"
                comparisons.append(ValueComparison(old, None, problem, is_compared=False))
                continue
            new = theirs[self._main.outputs[a]]
            each = compare_outputs(
                new,
                first[old],
                second[new],
                self.plan.tolerance,
                moves_channels=self.plan.moves_channels,
            )
            if self.gate.tolerance is None or each.agrees:
                each = each._replace(min_snr_db=self.gate.min_snr_db)
            comparisons.append(each)
            if self._are_scores(old, first[old]) and np.shape(first[old]) == np.shape(second[new]):
                same = first[old].argmax(-1) == second[new].argmax(-1)
                same &= ~np.isnan(second[new]).any(-1) | np.isnan(first[old]).any(-1)
                top_class[new] = int(np.sum(same)), int(np.size(same))
        return _Result(trial, comparisons, top_class, found and found._replace(outputs=({}, {})))

    def _are_scores(self, name: str, value: Any) -> bool:
        if not is_float(value) or not value.ndim or value.shape[-1] < 2 or not value.size:
            return False
        node = self._main.before.scope.producer_of(name)
        if node is not None and node.op in ("Softmax", "LogSoftmax"):
            return node.get("axis", -1) in (-1, value.ndim - 1)
        if _SCORES.search(name):
            return bool(value.ndim <= 3)
        return value.ndim == 2 and node is not None and node.op == "Gemm"


def _plan(
    differences: Differences, models: tuple[Runnable, Runnable], tolerance: Tolerance
) -> Plan:
    main = differences.models.main
    first, second = main.before.scope.outputs, main.after.scope.outputs
    pairs = {pair.after.scope.address: pair for pair in differences.nodes}
    return Plan(
        {address: pair.before.scope.address for address, pair in pairs.items()},
        {address: _twins(pair, models[0]) for address, pair in pairs.items()},
        {
            address.node(b): a
            for address, pair in pairs.items()
            for b, a in pair.origins.items()
            if b in pair.after.subgraphs or pair.after.scope.tree.callee(pair.after.nodes[b])
            if not any(each.is_lowered for each in models)
        },
        {second[b]: first[a] for a, b in main.outputs.items()},
        models[0].has_channels_last != models[1].has_channels_last,
        tolerance,
    )


def _twins(pair: BodyPair, first: Runnable) -> dict[str, list[str]]:
    """A value may stand for that of its node's match, of its name, or of its consumer's match."""
    before, after = pair.before.scope, pair.after.scope
    known = dict.fromkeys(before.producer)
    if not first.is_lowered:  # Its inputs may be integers that stand for floats.
        known.update(dict.fromkeys(before.inputs if pair.is_main else ()))
    twins: dict[str, dict[str, None]] = {}
    same_names = ((name, name) for name in known)
    for old, new in (*pair.values.items(), *same_names, *pair.read_together()):
        if old in known and new in after.producer and before.stored(old) is None:
            twins.setdefault(new, {})[old] = None
    return {name: list(olds) for name, olds in twins.items()}


def _report(
    differences: Differences, runner: _Runner, results: list[_Result], branches: BranchCoverage
) -> RunComparison:
    worst = min(results, key=lambda result: result.snr_db)
    by_output = zip(*(result.outputs for result in results), strict=True)
    counts: dict[str, list[tuple[int, int]]] = {}
    for name, count in (each for result in results for each in result.top_class.items()):
        counts.setdefault(name, []).append(count)
    report = RunComparison(
        runner.plan.tolerance,
        runner.gate.min_snr_db,
        shapes_of(worst.trial.feeds[0]),
        [min(each, key=lambda output: (output.agrees, output.snr_db)) for each in by_output],
        {name: sum(a for a, _ in each) / sum(n for _, n in each) for name, each in counts.items()},
        [result.trial.title for result in results],
        worst.trial.title,
        runner.is_rounded,
        branches.unrun(),
    )
    if worst.trace:
        accuracy = Accuracy(differences, worst.trace)
        report.inner, report.culprit = accuracy.inner(), accuracy.culprit()
        report.modules, report.layers = accuracy.modules(), accuracy.layers()
    before, after = differences.models.before.tree, differences.models.after.tree
    for first, second in (each.trace.anomalies for each in (worst, *results) if each.trace):
        report.first_nan_before = report.first_nan_before or node_output(before, first.first_nan)
        report.first_nan_after = report.first_nan_after or node_output(after, second.first_nan)
        report.first_overflow = report.first_overflow or node_output(after, second.first_overflow)
        overflow = node_output(before, first.first_overflow)
        report.first_overflow_before = report.first_overflow_before or overflow
    return report

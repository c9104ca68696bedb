"""Trying a conversion in true float16, and keeping the part that loses the most in float32."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from netglass.graph.address import Address
from netglass.rewrite.copying import copied
from netglass.rewrite.editor import Editor
from netglass.rewrite.precision.halving import Halving
from netglass.rewrite.precision.planning import Planner, PrecisionPlan, PrecisionRequest
from netglass.run.comparator import compare_values
from netglass.run.stepping.stepwise import run_as_written

_GOOD_SNR_DB = 38
_WORTHWHILE_DB = 2
_STAGES = 6


class PrecisionTrial(NamedTuple):
    plan: PrecisionPlan
    snr_db: dict[str, float]
    """Of each output, in its worst run."""

    @property
    def lowest_db(self) -> float:
        return min(self.snr_db.values(), default=float("inf"))


class Tuner:
    def __init__(self, planner: Planner, runs: Sequence[Mapping[str, Any]]) -> None:
        self._planner = planner
        self._runs = [(feeds, run_as_written(planner.model, feeds)) for feeds in runs]

    def tune(self, request: PrecisionRequest) -> PrecisionTrial:
        """Most models are good at once. Otherwise each stage is converted alone, to rank them."""
        best = self._try(request)
        if best.lowest_db >= _GOOD_SNR_DB:
            return best
        stages = _stages(best.plan)
        everything = frozenset[Address]().union(request.asked, *stages)

        def snr_alone(stage: frozenset[Address]) -> float:
            return self._try(request._replace(asked=everything - stage), most_runs=1).lowest_db

        for stage in sorted(stages, key=snr_alone)[: len(stages) // 2]:
            trial = self._try(request := request._replace(sensitive=request.sensitive | stage))
            if trial.lowest_db >= best.lowest_db + _WORTHWHILE_DB:
                best = trial
            if best.lowest_db >= _GOOD_SNR_DB + _WORTHWHILE_DB:
                break
        return best

    def _try(self, request: PrecisionRequest, most_runs: int | None = None) -> PrecisionTrial:
        plan = self._planner.plan(request)
        with Editor(copied(self._planner.model)) as editor:
            Halving(editor, plan).run()
        worst: dict[str, float] = {}
        for feeds, expected in self._runs[:most_runs]:
            for name, value in run_as_written(editor.model, feeds).items():
                snr = compare_values(name, expected[name], value).snr_db
                worst[name] = min(snr, worst.get(name, snr))
        return PrecisionTrial(plan, worst)


def _stages(plan: PrecisionPlan) -> list[frozenset[Address]]:
    """The converted nodes in the order of the flow, cut into runs of about equal weight."""
    nodes = [each for each in plan.flow.nodes if each not in plan.kept]
    weights = [1 + sum(value.stored_size for value in each.inputs.values()) for each in nodes]
    stages: list[list[Address]] = [[] for _ in range(_STAGES)]
    passed, total = 0, sum(weights)
    for node, weight in zip(nodes, weights, strict=True):
        stages[passed * _STAGES // total].append(node.address)
        passed += weight
    return [frozenset(stage) for stage in stages if stage]

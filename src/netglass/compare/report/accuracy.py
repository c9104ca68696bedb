"""The accuracy report in sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator

from netglass.compare.run.results import Culprit, NodeOutput, RunComparison
from netglass.run.comparator import ValueComparison
from netglass.text import plural, quoted


def decibels(snr_db: float) -> str:
    if math.isinf(snr_db):
        return "exact" if snr_db > 0 else "lost"
    return f"{round(snr_db, 1) + 0:.1f} dB"  # The sum turns -0 into 0.


def run_sentences(run: RunComparison) -> Iterator[str]:
    yield _verdict(run)
    if len(run.trials) > 1:
        worst = f"; the worst is {run.worst_trial or 'the first'}" if run.snr_db < math.inf else ""
        yield f"both ran {len(run.trials):,} times{worst}"
    for branch in run.unrun_branches:
        told = f"the {branch.branch} of If {quoted(branch.node)} was not run"
        if branch.may_differ:
            yield f"{told} and may differ; give --inputs or --dim that lead into it"
    if same := sum(not branch.may_differ for branch in run.unrun_branches):
        yield f"not run at these sizes: {plural(same, 'unchanged branch', 'unchanged branches')}"
    anomalies = (
        ("first", "the first value to overflow is", run.first_overflow_before),
        ("second", "the first value to overflow is", run.first_overflow),
        ("first", "NaN first appears in", run.first_nan_before),
        ("second", "NaN first appears in", run.first_nan_after),
    )
    for model, words, place in anomalies:
        if place:
            yield f"in the {model} model, {words} {quoted(place.value)}, from {_node(place)}"
    if run.culprit:
        yield f"the culprit is {_node(run.culprit)}: {_fall(run.culprit)}"
    elif run.first_difference and run.layers:
        yield "no one node explains the loss"
    elif run.first_difference and not any(place for *_, place in anomalies):
        yield "no node adds more than rounding"
    if run.is_rounded:
        yield "16-bit floats were rounded after every node"


def output_remark(run: RunComparison, output: ValueComparison) -> str:
    remark = output.problem or "agrees"
    if output.distance and output.min_snr_db is not None:
        remark = output.verdict
    elif output.distance and not output.agrees:
        remark = f"{output.distance.mismatches:,} of {output.distance.total:,} beyond"
    if (share := run.top_class.get(output.name)) is None:
        return remark
    return f"{remark}; the top class agrees in {math.floor(share * 1000) / 10:g}%"


def _verdict(run: RunComparison) -> str:
    atol, rtol = run.tolerance
    failing = [output for output in run.outputs if not output.agrees]
    outputs = f"{len(failing):,} of {plural(len(run.outputs), 'output')}"
    by_snr = run.min_snr_db is not None and all(
        each.min_snr_db is not None or not each.distance for each in failing
    )
    if failing:
        limit = f"below {run.min_snr_db:g} dB" if by_snr else f"beyond atol {atol:g}, rtol {rtol:g}"
        return f"{outputs} {limit}"
    limit = (
        f"reach {run.min_snr_db:g} dB" if by_snr else f"agree within atol {atol:g}, rtol {rtol:g}"
    )
    return f"the outputs {limit}" if run.agrees else f"as far as they were run, the outputs {limit}"


def _fall(culprit: Culprit) -> str:
    is_exact = culprit.input_snr_db == math.inf
    inputs = "are exact" if is_exact else f"have {decibels(culprit.input_snr_db)}"
    result = "is lost" if culprit.snr_db == -math.inf else f"has {decibels(culprit.snr_db)}"
    return f"its inputs {inputs}, and its result {result}"


def _node(place: NodeOutput | Culprit) -> str:
    return f"{place.op} {quoted(place.node)}"

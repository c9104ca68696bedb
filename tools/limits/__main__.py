"""python -m tools.limits [--seed N] [--effort N] [OPERATOR ...]"""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections import Counter

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnx.backend.test.loader import load_model_tests

from tools.limits.oracle import Oracle, cpu_operators
from tools.limits.seeds import seeds_by_operator
from tools.limits.survey import Judgement, Trial, survey


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.limits", description=__doc__)
    parser.add_argument("operators", nargs="*", help="only these")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=int, default=6, help="models for each input and attribute")
    options = parser.parse_args()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        by_operator = seeds_by_operator(load_model_tests(kind="node"))
    oracle, trials = Oracle(), list[Trial]()
    for (_, op_type), seeds in by_operator.items():
        if op_type in options.operators or not options.operators:
            for trial in survey(seeds, options.effort, options.seed, oracle):
                trials.append(trial)
                if trial.judgement is not Judgement.AGREES:
                    reason = trial.ours or trial.answer.failure.strip()[-300:]
                    print(f"{trial.judgement}: {trial.case}\n    {reason}")
    if not trials:
        parser.error("no such operator has a seed that runs")
    _summarise(trials, oracle, is_whole=not options.operators)
    counts = Counter(trial.judgement for trial in trials)
    return int(counts[Judgement.FALSE_ERROR] > 0 or counts[Judgement.MISSED] > len(trials) / 100)


def _summarise(trials: list[Trial], oracle: Oracle, *, is_whole: bool) -> None:
    counts = Counter(trial.judgement for trial in trials)
    running = [trial for trial in trials if not trial.answer.failure]
    tried = {(trial.case.domain, trial.case.op_type) for trial in trials}
    agreeing = len(trials) - counts[Judgement.MISSED] - counts[Judgement.FALSE_ERROR]
    print(f"\n{len(trials):,} models of {len(tried)} operators")
    print(f"{1 - len(running) / len(trials):7.2%} fail on onnxruntime")
    print(f"{agreeing / len(trials):7.2%} get its verdict from netglass")
    peer = sum(bool(oracle.ask_onnx(t.case).failure) == bool(t.answer.failure) for t in trials)
    print(f"{peer / len(trials):7.2%} get it from onnx's strict shape inference")
    exact = sum(trial.is_exact for trial in running) / (len(running) or 1)
    print(f"{exact:7.2%} of those that run have every output size inferred")
    for judgement in list(Judgement)[1:]:
        print(f"{counts[judgement]:7} {judgement}")
    if is_whole and (left := cpu_operators() - tried):
        print("no seed runs for", ", ".join(sorted(op_type for _, op_type in left)))


if __name__ == "__main__":
    sys.exit(main())

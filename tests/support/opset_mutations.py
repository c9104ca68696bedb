"""Converting changed one-node models, at any opset, and comparing what onnxruntime gives.

`python -m tests.support.opset_mutations [COUNT [SEED [OPERATOR...]]]` tries so many of each.
"""

import multiprocessing
import sys
import warnings
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np

import netglass as ng
from netglass.operators.opsets.site import DOWNGRADES, EXPANSIONS, UPGRADES
from netglass.operators.schemas import versions_of
from tests.support.models import session
from tools.limits.changes import changed
from tools.limits.seeds import seeds_by_operator

WITH_CODE = sorted({*EXPANSIONS, *(op_type for op_type, _ in (*UPGRADES, *DOWNGRADES))})
_NEWEST = 28
_UNCOMPARABLE = ("Bernoulli", "GeGLU")
"""One draws numbers, and onnxruntime does not have the other yet."""


def _results(data, feeds):
    return session(data, optimise=False).run(None, feeds)


def _agree(old, new):
    if not isinstance(old, np.ndarray):
        return True
    if (old.dtype, old.shape) != (new.dtype, new.shape):
        return False
    if old.dtype.kind != "f":
        return np.array_equal(old, new)
    # What a kernel makes of a NaN or an infinity is its own affair.
    is_finite, tolerance = np.isfinite(old), 1e-2 if old.dtype == np.float16 else 1e-4
    largest = np.abs(old[is_finite]).max(initial=1)
    return np.allclose(new[is_finite], old[is_finite], rtol=0, atol=tolerance * float(largest))


def trials(seeds, count, rng):
    """Each outcome, with its case. One that runs, and gives a rich result, is changed further."""
    pool = list(seeds)
    for _ in range(count):
        case = changed(rng.choice(pool), rng)
        versions = [each.since for each in versions_of("", case.op_type) if each.since <= _NEWEST]
        if rng.random() < 0.4:
            case = replace(case, opset=max(rng.choice(versions), 7))
        data, target = case.model().SerializeToString(), rng.choice([11, 11, *range(12, _NEWEST)])
        model = ng.load(data)
        # Without `saturate`, onnxruntime's Cast to a usual type writes nothing.
        if case.attributes.get("saturate", 1) != 1 or ng.check(model).verdict == "error":
            continue
        try:
            expected = _results(data, case.feeds())
        except Exception:
            continue
        if not all(map(_agree, expected, _results(data, case.feeds()))):  # It draws numbers.
            continue
        pool.append(case)
        try:
            result = ng.edit.apply(model, [ng.edit.SetOpset(target)])
        except ng.edit.EditError:
            yield "refused", f"{case} to {target}"
            continue
        try:
            found = _results(ng.to_bytes(result.model), case.feeds())
        except Exception as error:
            yield "fails", f"{case} to {target}: {str(error)[-200:]}"
            continue
        yield "right" if all(map(_agree, expected, found)) else "wrong", f"{case} to {target}"


def _report(seeds, count, seed, outcomes):
    for outcome in trials(seeds, count, Random(seed)):
        outcomes.put(outcome)


def outcomes_of(seeds, count, seed):
    """From a process of its own, since a kernel may crash on a changed model."""
    context = multiprocessing.get_context("fork")
    outcomes = context.SimpleQueue()
    child = context.Process(target=_report, args=(seeds, count, seed, outcomes))
    child.start()
    while child.is_alive() or not outcomes.empty():
        if outcomes.empty():
            child.join(0.05)
        else:
            yield outcomes.get()
    if child.exitcode:
        yield "crashed" if child.exitcode < 0 else "fails", f"{seeds[0].op_type}, seed {seed}"


def main(count="60", seed="0", *op_types):
    from onnx.backend.test.loader import load_model_tests

    with warnings.catch_warnings(action="ignore"):
        seeds, totals = seeds_by_operator(load_model_tests(kind="node")), Counter()
    for op_type in op_types or WITH_CODE:
        if ("", op_type) in seeds and op_type not in _UNCOMPARABLE:
            for outcome, case in outcomes_of(seeds["", op_type], int(count), f"{seed}{op_type}"):
                totals[outcome] += 1
                if outcome not in ("right", "refused"):
                    print(outcome, case, flush=True)
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])

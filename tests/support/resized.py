"""`--batch` and `--set-dim` on random programs, judged by onnxruntime.

A trial gives `right`, `finding` or `refused`, and raises if a result without a finding is wrong.
`python -m tests.support.resized [COUNT [FIRST_SEED]]` makes many.
"""

import sys
from collections import Counter

import numpy as np

import netglass as ng
from netglass.edit import SetBatch, SetDim
from tests.support.models import session
from tests.support.traces import random_program

_SHAPES = [(4,), (6, 4), (4, 4), (1, 4), (2, 4, 4), (4, 8, 8), (1, 8, 6), (2, 1, 4)]


def _edit(program, edits):
    """The outcome, and the model if there is nothing to say against it."""
    try:
        result = ng.edit.apply(ng.load(program.traced()), edits)
    except ng.edit.EditError:
        return "refused", None
    return ("finding", None) if result.findings else ("right", session(ng.to_bytes(result.model)))


def _is_close(found, expected):
    tolerance = 1e-3 * (1 + np.abs(expected).max())
    return found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=tolerance)


def _ways_to_join(parts, former):
    """On any axis, with the rows one after another or interleaved."""
    shape = parts[0].shape
    for axis, size in enumerate(shape):
        for outer in (n for n in range(1, size + 1) if size % (n * former) == 0):
            runs = [part.reshape(*shape[:axis], outer, -1, *shape[axis + 1 :]) for part in parts]
            yield np.concatenate(runs, axis + 1).reshape(*shape[:axis], -1, *shape[axis + 1 :])


def batch_trial(seed):
    rng = np.random.default_rng(seed)
    former = int(rng.choice([1, 1, 2]))
    shape = former, *_SHAPES[rng.integers(len(_SHAPES))]
    program = random_program(rng, [shape])
    outcome, edited = _edit(program, [SetBatch("rows" if seed % 2 else 3 * former)])
    if edited:
        alone = session(program.traced().SerializeToString())
        batches = rng.standard_normal((3, *shape)).astype(np.float32)
        parts = [alone.run(None, {"x": batch})[0] for batch in batches]
        [together] = edited.run(None, {"x": np.concatenate(batches)})
        is_right = any(_is_close(together, each) for each in _ways_to_join(parts, former))
        assert is_right or not np.isfinite(parts).all(), f"seed {seed} gives other rows"
    return outcome


def dim_trial(seed):
    rng = np.random.default_rng(seed)
    old = 1, *_SHAPES[rng.integers(len(_SHAPES))]
    axes = [2, 3] if len(old) == 4 else [1]
    is_free = seed % 2
    factors = rng.choice([0.5, 1.5, 2, 3], (1 + is_free, len(old)))
    new = [
        [max(int(size * row[axis]), 1) if axis in axes else size for axis, size in enumerate(old)]
        for row in factors
    ]
    program = random_program(rng, [old, *new])
    edits = [SetDim(f"x:{axis}", f"d{axis}" if is_free else new[0][axis]) for axis in axes]
    outcome, edited = _edit(program, edits)
    if edited:
        runs = list(zip(program.arrays["x"], program.arrays[program.results[-1]], strict=True))
        for fed, expected in runs if is_free else runs[1:]:
            [found] = edited.run(None, {"x": fed})
            assert _is_close(found, expected), f"seed {seed} is wrong at {fed.shape}"
    return outcome


def sweep(count=5000, first=1000):
    """Gives how many results were wrong."""
    wrong = 0
    for flag, trial in (("--batch", batch_trial), ("--set-dim", dim_trial)):
        outcomes = Counter()
        for seed in range(first, first + count):
            try:
                outcomes[trial(seed)] += 1
            except Exception as error:
                outcomes["wrong"] += 1
                print(f"{flag}, seed {seed}: {type(error).__name__}: {error!s:.200}")
        print(flag, dict(outcomes.most_common()))
        wrong += outcomes["wrong"]
    return wrong


if __name__ == "__main__":
    sys.exit(1 if sweep(*map(int, sys.argv[1:])) else 0)

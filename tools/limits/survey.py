"""Generating the models, and comparing netglass's answers with onnxruntime's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum
from random import Random
from typing import NamedTuple

import netglass as ng
from tools.limits.cases import Case
from tools.limits.changes import breadth, changed
from tools.limits.oracle import Answer, Oracle

_WEIGHT_OF_A_SEED = 5


class Judgement(StrEnum):
    AGREES = "agrees"
    MISSED = "fails, and gets no error"
    FALSE_ERROR = "runs, and gets an error"
    WRONG_TYPE = "runs, and gives another type or shape than was inferred"


class Trial(NamedTuple):
    case: Case
    answer: Answer
    judgement: Judgement
    ours: str
    """The error, or the inferred type that is wrong."""
    is_exact: bool = False
    """Whether inference gave every size of every output."""


def explore(
    seeds: Sequence[Case], effort: int, seed: int, oracle: Oracle
) -> Iterator[tuple[Case, Answer]]:
    """Changed copies of an operator's seeds: `effort` for each input and attribute that it has.

    A copy that runs is changed further, so they wander along the limits. None, if no seed runs.
    """
    rng = Random(f"{seed} {seeds[0].domain} {seeds[0].op_type}")
    untried, running = list(seeds), list[Case]()
    left = effort * breadth(seeds[0])
    while left and (untried or running):
        if running and (not untried or rng.random() < 0.6):
            case = rng.choice(running)
        elif oracle.ask(case := untried.pop(rng.randrange(len(untried)))).failure:
            continue
        else:
            running += [case] * _WEIGHT_OF_A_SEED
        left -= 1
        yield (result := oracle.settle(changed(case, rng)))
        # Little is checked of a model that computes nothing, and its copies would all run.
        is_useful = all(0 < each.array.size < 4096 for each in result[0].operands.values())
        if is_useful and not result[1].failure:
            running.append(result[0])


def survey(seeds: Sequence[Case], effort: int, seed: int, oracle: Oracle) -> Iterator[Trial]:
    for case, answer in explore(seeds, effort, seed, oracle):
        if (trial := judge(case, answer)).judgement is not Judgement.AGREES:
            oracle.restart()
            trial = judge(*oracle.settle(case))
        yield trial


def judge(case: Case, answer: Answer) -> Trial:
    model = ng.load(case.model().SerializeToString())
    errors = [each.message for each in ng.check(model) if each.severity == "error"]
    if answer.failure:
        return Trial(case, answer, Judgement.AGREES if errors else Judgement.MISSED, "")
    if errors:
        return Trial(case, answer, Judgement.FALSE_ERROR, errors[0])
    sizes = {f"n{n}": n for each in case.operands.values() for n in each.array.shape}
    inference, is_exact = ng.infer(model), True
    for name, (dtype, shape) in (answer.outputs or {}).items():
        found = inference[name]
        if not isinstance(found, ng.TensorType) or found.shape is None:
            is_exact = False
            continue
        dims = [_size(dim, sizes) for dim in found.shape]
        is_exact &= None not in dims
        # numpy shows the bytes of the types that it lacks.
        is_native = found.dtype and not found.dtype.ml_dtypes_name
        fits = len(dims) == len(shape) and all(map(lambda a, b: a in (b, None), dims, shape))
        if is_native and not (fits and found.dtype == ng.DType.of(dtype)):
            return Trial(case, answer, Judgement.WRONG_TYPE, f"{name}: {found}, not {dtype}{shape}")
    return Trial(case, answer, Judgement.AGREES, "", is_exact)


def _size(dim: int | str | None, sizes: dict[str, int]) -> int | None:
    """An inferred dimension is a Python expression. None if it depends on data."""
    try:
        return int(eval(str(dim), {}, sizes))
    except (NameError, ZeroDivisionError):
        return None

"""A seeded part of `python -m tools.limits`, and the same models damaged further."""

import random
import warnings
from collections import Counter

import pytest

import netglass as ng
from netglass.operators.catalog import find_operator
from tools.limits.changes import breadth, changed
from tools.limits.oracle import Oracle, cpu_operators
from tools.limits.seeds import listed_cases, seeds_by_operator
from tools.limits.survey import Judgement, judge, survey

SEED = 17


@pytest.fixture(scope="module")
def seeds(node_cases):
    return seeds_by_operator(node_cases)


@pytest.fixture(scope="module")
def trials(seeds):
    oracle = Oracle()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About forking with threads.
        yield [trial for each in seeds.values() for trial in survey(each, 1, SEED, oracle)]
    oracle.restart()


def test_no_model_that_runs_gets_an_error_or_a_wrong_type(trials):
    wrong = (Judgement.FALSE_ERROR, Judgement.WRONG_TYPE)

    assert [(str(each.case), each.ours) for each in trials if each.judgement in wrong] == []


def test_the_verdict_is_onnxruntimes(trials):
    counts = Counter(trial.judgement for trial in trials)

    assert sum(bool(trial.answer.failure) for trial in trials) > len(trials) / 3
    # A small sample, and some answers depend on the processor and on the installed locales.
    assert counts[Judgement.AGREES] >= 0.985 * len(trials)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_probe_of_a_limit_gets_onnxruntimes_verdict():
    oracle = Oracle()
    trials = [judge(*oracle.settle(case)) for case in listed_cases("probes.txt")]
    oracle.restart()

    assert [str(each.case) for each in trials if each.judgement is not Judgement.AGREES] == []


def test_nearly_every_kernel_is_tried(trials):
    tried = {(trial.case.domain, trial.case.op_type) for trial in trials}

    left = {op_type for _, op_type in cpu_operators() - tried}

    # Their inputs are sparse, must be the outputs' memory, or must be a whole speech model.
    unseeded = {"SparseToDenseMatMul", "SparseAttention", "WhisperBeamSearch"}
    assert left - {"MatMulFpQ4"} == unseeded  # That one runs only with AVX-512.


@pytest.mark.parametrize(("channels", "verdict"), [(4, "warning"), (8, "error"), (16, "error")])
def test_a_pool_that_fails_on_some_processors_is_an_error_on_all(channels, verdict):
    text = f"""<ir_version: 9, opset_import: ["" : 19]>
        g (float[1, {channels}, 2, 2] x) => (float[n, c, h, w] y)
        {{ y = MaxPool <kernel_shape = [3, 3]> (x) }}"""

    assert ng.check(ng.load(text.encode())).verdict == verdict


def test_every_kernel_has_an_entry():
    assert [key for key in cpu_operators() if not find_operator(*key)] == []


def test_no_rule_raises_on_a_malformed_node(seeds):
    """It would be a NetglassWarning, which is an error here. Shapes are hidden at random."""
    rng, profiled = random.Random(SEED), 0
    for case in (rng.choice(each) for each in seeds.values() for _ in range(breadth(each[0]))):
        proto = changed(changed(case, rng), rng).model()
        for value in proto.graph.input:
            if value.type.HasField("tensor_type") and rng.random() < 0.3:
                value.type.tensor_type.ClearField("shape")
        model = ng.load(proto.SerializeToString())
        ng.check(model)
        profiled += ng.profile(model).macs is not None

    assert profiled > 1000

"""No false alarm on what onnxruntime runs, and its verdict on models changed at random."""

import itertools
import random
from collections import Counter

import onnx
import onnxruntime
import pytest

import netglass as ng
from benchmarks.make_models import REAL
from netglass.build.example import example_model
from tests.support.checking import codes, parse
from tests.support.mutations import MUTATIONS, mutated
from tests.support.verdicts import feeds_of

EACH_WAY = 40


def is_error(model):
    return ng.check(ng.load(model)).verdict == "error"


@pytest.fixture(scope="module")
def runs(oracles):
    """Whether onnxruntime runs a node test."""
    known = {}

    def ask(case):
        if case.name not in known:
            known[case.name] = not oracles.runtime(case.model.SerializeToString(), feeds_of(case))
        return known[case.name]

    return ask


def test_no_false_alarm_on_the_node_tests(node_cases, runs):
    assert [case.name for case in node_cases if is_error(case.model) and runs(case)] == []


@pytest.mark.parametrize("name", REAL)
def test_no_false_alarm_on_real_models(name, real_model):
    assert codes(real_model(name)) == []


def test_no_false_alarm_on_what_onnxruntime_optimised(tmp_path):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, str(tmp_path / "m.onnx")
    onnxruntime.InferenceSession(ng.to_bytes(example_model()), options)

    assert any(node.domain for node in onnx.load(tmp_path / "m.onnx").graph.node)
    assert codes(tmp_path / "m.onnx") == []


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "double"])
@pytest.mark.parametrize(
    ("opset", "node"),
    [
        (23, "Attention (x, x, x)"),
        (23, "RMSNormalization (x, x)"),
        (20, 'Gelu <approximate = "tanh"> (x)'),
        (17, "Clip (x, low)"),
        (17, "Clip (x)"),
        *((opset, "MeanVarianceNormalization (x)") for opset in (13, 17, 18)),
    ],
)
def test_a_function_body_in_another_float_type_gets_onnxruntimes_verdict(
    opset, node, dtype, oracles
):
    graph = f"g ({dtype}[1,2,4,8] x, {dtype} low) => ({dtype}[1,2,4,8] y) {{ y = {node} }}"
    model = parse(graph, opset, ir_version=11)

    assert is_error(model) == bool(oracles.runtime(model.SerializeToString()))


def changed_models(cases, runs, change, rng):
    for case in rng.sample(cases, len(cases)):
        if (changed := mutated(case.model, feeds_of(case), change, rng)) and runs(case):
            yield changed


def test_the_verdict_on_changed_models_is_onnxruntimes(node_cases, runs, oracles):
    cases, counts = sorted(node_cases, key=lambda case: case.name), Counter()
    ways = (changed_models(cases, runs, each, random.Random(each.__name__)) for each in MUTATIONS)
    for data, feeds in (model for way in ways for model in itertools.islice(way, EACH_WAY)):
        fails = bool(oracles.runtime(data, feeds))
        counts.update(models=1, fail=fails, netglass=is_error(data) == fails)
        counts.update(checker=bool(oracles.checker(data)) == fails)
    share = {key: 100 * count / counts["models"] for key, count in counts.items()}
    print(counts, share)

    assert len(MUTATIONS) >= 15
    assert counts["models"] == len(MUTATIONS) * EACH_WAY
    assert 100 / 3 <= share["fail"] <= 200 / 3
    assert share["netglass"] >= 95
    assert share["netglass"] > share["checker"]

"""Both models on the same inputs."""

import numpy as np
import pytest

import netglass as ng
from tests.compare.support import model_of, normal
from tests.support.models import infer_with_runtime

CHAIN = """g (float[n,6] x) => (float[n,6] y) {
    [abs] a = Abs (x) [scale] b = Mul (a, w) [root] c = Sqrt (b) [last] y = Tanh (c)
}"""
ONES = np.ones(6, np.float32)


def test_the_first_node_to_differ_is_named_and_the_figures_are_the_runtime_s():
    first, second, x = model_of(CHAIN, w=ONES), model_of(CHAIN, w=ONES * 2), normal(3, 6)
    [a], [b] = (infer_with_runtime(ng.to_bytes(model), x=x) for model in (first, second))

    run = ng.diff(first, second, inputs={"x": x}).run

    assert run.first_difference.place.node == "scale"
    assert run.outputs[0].distance.max_abs == pytest.approx(np.abs(a - b).max())


def test_an_added_node_is_where_they_part():
    longer = CHAIN.replace("[root] c = Sqrt (b)", "[exp] e = Exp (b) [root] c = Sqrt (e)")

    run = ng.diff(model_of(CHAIN, w=ONES), model_of(longer, w=ONES), run=True).run

    assert run.first_difference.place.node == "exp"


def test_the_first_nan_is_found_and_fails_any_tolerance():
    run = ng.diff(model_of(CHAIN, w=ONES), model_of(CHAIN, w=-ONES), atol=1e9).run

    assert (run.first_nan_before, run.first_nan_after.node, run.agrees) == (None, "root", False)


@pytest.mark.parametrize(
    ("tolerance", "agrees"),
    [
        ({"atol": 0.11}, True),
        ({"atol": 0.09}, False),
        ({"rtol": 0.011}, True),
        ({"rtol": 0.009}, False),
    ],
)
def test_tolerances(tolerance, agrees):
    text = "g (float[6] x) => (float[6] y) { y = Mul (x, w) }"
    first, second = model_of(text, w=ONES * 10), model_of(text, w=ONES * 10.1)

    assert ng.diff(first, second, inputs={"x": ONES}, **tolerance).run.agrees is agrees


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "g (float[n,2] x) => (float[n,2] y) { y = Relu (x) }",
            "g (float16[5,2] u) => (float16[5,2] v) { v = Relu (u) }",
        ),
        (
            "g (float[9] x) => (float[9] y) { y = RandomNormalLike (x) }",
            "g (float[9] x) => (float[9] y) { n = Neg (x) y = RandomNormalLike (n) }",
        ),
        (
            "g (float[4] x) => (seq(float) y) { y = SplitToSequence (x) }",
            "g (float[4] x) => (seq(float) y) { s = SplitToSequence (x) y = Identity (s) }",
        ),
        (
            "g (string[4] x) => (string[4] y) { y = Identity (x) }",
            "g (string[4] x, bool unused) => (string[4] y) { y = Identity (x) }",
        ),
    ],
    ids=["types and sizes", "random", "sequence", "strings"],
)
def test_equivalent_models_agree(first, second):
    run = ng.diff(model_of(first), model_of(second), atol=0.01).run

    assert run.agrees
    assert run.outputs[0].distance.total > 3


def test_a_lost_or_reshaped_output_fails():
    both = "g (float[4] x) => (float[4] y, int64[1] z) { y = Relu (x) z = Shape (x) }"
    other = "g (float[4] x) => (float[8] y) { y = Concat <axis = 0> (x, x) }"

    run = ng.diff(model_of(both), model_of(other), atol=1).run

    assert [output.problem for output in run.outputs] == [
        "the shapes differ: [4] and [8]",
        "the second model has no such output",
    ]
    assert not run.agrees


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("g (float[3] x) => (float[3] y) { y = Relu (x) }", "can't be given the same inputs"),
        ("g (float[2] x) => (float[2] y) { y = Add (x, y) }", "can't load the second model"),
    ],
)
def test_what_can_t_run_is_explained(second, message):
    first = model_of("g (float[2] x) => (float[2] y) { y = Relu (x) }")

    with pytest.raises(ng.NetglassError, match=message):
        ng.diff(first, model_of(second), run=True)

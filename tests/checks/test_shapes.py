"""Contradictions between shapes, and sizes that are baked in."""

import numpy as np
import pytest

from tests.support.checking import codes, findings, parse
from tests.support.models import infer_with_runtime

# The inputs, the weights and the node; then what `$` is in a sound twin, and in a broken one.
CONTRADICTIONS = [
    ("float[1, 3, 8, 8] x, float[4, $, 3, 3] w", "", "Conv (x, w)", "3", "2"),
    ("float[1, 1, $, 3] x, float[1, 1, 3, 3] w", "", "Conv (x, w)", "3", "2"),
    ("float[1, 1, 4] x, float[2, 1, 3] w, float[$] b", "", "Conv (x, w, b)", "2", "3"),
    ("float[1, 1, 4] x, float[2, 1, 3] w", "", "Conv <kernel_shape = [$]> (x, w)", "3", "2"),
    (
        "float[1, 1, 4, 4] x",
        "",
        "MaxPool <kernel_shape = [2, 2], pads = [$]> (x)",
        "0,0,1,1",
        "1,1",
    ),
    ("float[1, 1, 4] x", "", "MaxPool <kernel_shape = [2], pads = [$, 0]> (x)", "1", "2"),
    ("float[n, 4] x, float[4, 3] w, float[$] b", "", "Gemm (x, w, b)", "3", "4"),
    ("float[n, 4] x, float[3, 4] w", "", "Gemm <transB = $> (x, w)", "1", "0"),
    ("float[n, 3, 2] x, float[$] s", "", "BatchNormalization (x, s, s, s, s)", "3", "2"),
    ("float[n, 4] x, float[$] s", "", "LayerNormalization (x, s)", "4", "3"),
    ("float[n, 4] x", "", "Softmax <axis = $> (x)", "1", "2"),
    ("float[n, 6] x", "int64[2] s = {0, $}", "Reshape (x, s)", "6", "4"),
    ("float[n, 6] x", "int64[2] s = {-1, $}", "Reshape (x, s)", "3", "-1"),
    ("float[n, 6] x", "int64[1] s = {$}", "Reshape (x, s)", "-1", "8"),
    ("float[2, 2] x", "int64[2] a = {0, $}", "Unsqueeze (x, a)", "1", "0"),
    ("float[4] x", "int64[1] a = {0}, int64[1] s = {$}", "Slice (x, a, a, a, s)", "1", "0"),
    ("float[4] x", "int64[1] i = {$}", "Gather (x, i)", "3", "4"),
    ("float[1, $, 2, 2] x", "", "DepthToSpace <blocksize = 2> (x)", "8", "6"),
    ("float[1, 1, 2, 2] x", "float[$}", 'Resize (x, "", s)', "4] s = {1,1,2,2", "2] s = {2,2"),
    ("float[2, 3] x, float[$] s", "", "QuantizeLinear (x, s)", "3", "2"),
    ("float[5, 1, $] x, float[1, 2, 2] w", "", "RNN <hidden_size = 2> (x, w, w)", "2", "3"),
    ("float[2] x, float[$] low", "", "Clip (x, low)", "1", "2"),
]


@pytest.mark.parametrize(("inputs", "weights", "node", "good", "bad"), CONTRADICTIONS)
def test_a_node_is_faulted_exactly_when_it_cannot_run(inputs, weights, node, good, bad, oracles):
    text = f"g ({inputs}) => (y) {weights and f'<{weights}>'} {{ [culprit] y = {node} }}"
    sound, broken = (parse(text.replace("$", each)) for each in (good, bad))

    assert oracles.runtime(sound.SerializeToString()) == ""
    assert oracles.runtime(broken.SerializeToString())
    assert codes(sound) == ["untyped-output"]
    [found] = findings(broken)[:-1]
    assert found.code in ("shape-mismatch", "kernel-limit")
    assert found.node == "culprit"


BAKED = {
    "whole shape": ("int64[2] s = {1, 4}", "[culprit] y = Reshape (x, s)"),
    "flattened": (
        "int64[2] s = {1, -1}, float[4, 4] w = {" + ", ".join("1" * 16) + "}",
        "[culprit] f = Reshape (x, s) r = Relu (f) y = MatMul (r, w)",
    ),
    "flattened to the end": ("int64[2] s = {1, -1}", "[culprit] f = Reshape (x, s) y = Relu (f)"),
    "token": (
        "float[1, 1, 2] t = {1, 2}",
        "[culprit] c = Concat <axis = 1> (x, t) f = Flatten (c) y = Relu (f)",
    ),
}


@pytest.mark.parametrize("name", BAKED)
def test_a_baked_batch_is_traced_to_its_node(name):
    weights, nodes = BAKED[name]
    proto = parse(f"g (float[batch, 2, 2] x) => (float[batch, ?] y) <{weights}> {{ {nodes} }}")

    def keeps(batch):
        try:
            x = np.ones((batch, 2, 2), np.float32)
            return len(infer_with_runtime(proto.SerializeToString(), x=x)[0]) == batch
        except Exception:
            return False

    [finding] = findings(proto)

    assert (keeps(1), keeps(3)) == (True, False)
    assert (finding.code, finding.severity, finding.node) == ("baked-size", "warning", "culprit")
    assert "batch is 1" in finding.message


def test_given_sizes_turn_a_baked_one_into_an_error_or_into_nothing():
    proto = parse("g (float[n, 2] x) => (float[2] y) <int64[1] s = {2}> { y = Reshape (x, s) }")

    assert codes(proto, dims={"n": 1}) == []
    assert codes(proto, shapes={"x": [3, 2]}) == ["shape-mismatch"]


def test_a_branch_may_assume_the_size_that_its_condition_tests(oracles):
    proto = parse("""g (float[n, 2] x) => (float y) <int64[1] zero = {0}, int64[1] one = {1}> {
        n = Shape <end = 1> (x) c = Equal (n, one)
        h = If (c) <then_branch = a () => (t) { t = Squeeze (x, zero) },
                    else_branch = b () => (e) { e = Identity (x) }>
        y = ReduceSum <keepdims = 0> (h) }""")

    assert oracles.runtime(proto.SerializeToString()) == ""
    assert codes(proto) == codes(proto, dims={"n": 2}) == []

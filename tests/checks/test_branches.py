"""A fault in a subgraph is an error only if no caller can get a run out of the model."""

import numpy as np
import pytest

from tests.support.checking import findings, parse

INPUTS = "float[2, 3] x, float[4] w, float[4, 5] m, float[1, 3, 4, 4] im, float[2, 2, 3, 3] k"
WEIGHTS = "int64[2] s = {5, 5}, int64[1] one = {1}, bool yes = {1}, int64 three = {3}"
FAULTY = [
    *("Add (x, w)", "MatMul (x, m)", "Concat <axis = 0> (x, m)", "Squeeze (x, one)"),
    *("Softmax <axis = 4> (x)", "Expand (x, s)", "Conv (im, k)", "Reshape (x, s)"),
    *("Gather (x, s)", "LayerNormalization (x, w)", 'Einsum <equation = "ij,jk->ik"> (x, m)'),
    *("PRelu (x, w)", "GlobalMaxPool (w)"),
]


def branching(condition, then, otherwise):
    return parse(f"""g ({INPUTS}, bool c) => (float[] y) <{WEIGHTS}> {{ y = If ({condition}) <
        then_branch = t () => (float[] a) {{ a = {then} }},
        else_branch = e () => (float[] b) {{ {otherwise} }}> }}""")


def severities(proto, **options):
    return {each.severity for each in findings(proto, **options) if each.code == "shape-mismatch"}


@pytest.mark.parametrize("node", FAULTY)
@pytest.mark.parametrize("condition", ["c", "yes"])
def test_a_branch_that_is_not_taken_counts_only_if_loading_fails(condition, node, oracles):
    proto = branching(condition, "Relu (x)", f"b = {node}")

    found = severities(proto)

    if oracles.runtime(proto.SerializeToString()):
        assert found == {"error"}
    else:
        assert found == ({"warning"} if condition == "c" else set())


@pytest.mark.parametrize("size", ["3", "n"])
def test_loading_sees_computed_shapes_unless_a_size_is_open(size, oracles):
    proto = parse(f"""g (float[{size}, 3] x, float[4] w) => (float[] y) <{WEIGHTS}> {{
        y = If (yes) <then_branch = t () => (float[] a) {{ a = Relu (x) }},
        else_branch = e () => (float[] b)
            {{ p = Shape (x) q = Max (p, one) f = ConstantOfShape (q) b = Add (f, w) }}> }}""")

    assert bool(oracles.runtime(proto.SerializeToString())) == (size == "3")
    assert severities(proto) == ({"error"} if size == "3" else set())


def test_a_fault_in_both_branches_is_an_error(oracles):
    proto = branching("c", "Reshape (x, s)", "b = Reshape (w, s)")

    assert oracles.runtime(proto.SerializeToString())
    assert severities(proto) == {"error"}


@pytest.mark.parametrize(("limit", "severity"), [("three", "error"), ("turns", "warning")])
def test_a_loop_may_be_given_no_turns(limit, severity, oracles):
    proto = parse(f"""g (float[2, 3] x, int64 turns) => (float[] y) <{WEIGHTS}> {{
        y = Loop ({limit}, "", x) <body = b (int64 i, bool c, float[] h) => (bool d, float[] t)
            {{ d = Identity (c) t = Reshape (x, s) }}> }}""")
    feeds = {"x": np.ones((2, 3), np.float32), "turns": np.array(0)}

    assert severities(proto) == {severity}
    assert bool(oracles.runtime(proto.SerializeToString(), feeds)) == (severity == "error")


@pytest.mark.parametrize(("samples", "severity"), [(16, "warning"), (8, "warning"), (5, "error")])
def test_a_size_needs_to_suit_only_one_branch(samples, severity, shared):
    path = shared / "faults/check/size-suits-one-branch.onnx"

    assert severities(path, dims={"samples": samples}) == {severity}

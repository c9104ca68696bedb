"""A node at a time, against whole runs and against onnx's reference in true float16."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import netglass as ng
from netglass.run.child import time_limit
from netglass.run.comparator import compare_values
from netglass.run.session import run_model
from netglass.run.stepping.stepwise import failing_node, run_as_written, run_stepwise
from tests.compare.support import model_of, normal, proto_of

NORM = """g ({0}[4,16] x) => ({0}[4,16] y, {0}[4,16] big) {{
    a = Mul (x, w) b = Add (a, x) s = Mul (b, b) m = ReduceMax <axes = [-1]> (s) r = Sqrt (m)
    n = Div (b, r) y = Tanh (n) c = Mul (s, s) d = Mul (c, c) big = Div (d, c)
}}"""


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("seed", range(3))
def test_half_types_are_rounded_after_every_node_as_the_reference_does(dtype, seed):
    proto = proto_of(NORM.format(np.dtype(dtype).name), w=(normal(16, seed=9) * 4).astype(dtype))
    feeds = {"x": normal(4, 16, seed=seed).astype(dtype)}
    with np.errstate(all="ignore"):
        y, big = ReferenceEvaluator(proto).run(None, feeds)

    found = run_as_written(ng.load(proto), feeds)

    assert compare_values("", big, found["big"]).is_equal
    assert np.isinf(big).any() == (dtype is np.float16)
    np.testing.assert_allclose(
        found["y"].astype("f"), y.astype("f"), float(ml_dtypes.finfo(dtype).eps)
    )


def test_overflow_shows_inside_a_loop_in_a_function():
    model = model_of("""g (float16[1] x) => (float16[1] y) { y = local.F (x) }
        <domain: "local", opset_import: ["": 17]> F (x) => (y) { n = Constant <value_int = 300> ()
            y = Loop (n, "", x) <body = b (int64 i, bool c, float16[1] a) => (bool d, float16[1] z)
                { d = Identity (c) s = Mul (a, a) z = Div (s, a) }> }""")
    feeds = {"x": np.array([300], np.float16)}

    assert not np.isfinite(run_as_written(model, feeds)["y"]).any()


def test_a_call_s_attributes_defaults_and_omitted_inputs_reach_its_body():
    model = model_of("""g (float[3] x) => (float[3] y) <float top = {0.5}>
        { a = local.F <slope = 0.25> (x) y = local.F (a, top) }
        <domain: "local", opset_import: ["": 17]> F <slope: float = 3.0> (x, most) => (y)
        { l = LeakyRelu <alpha: float = @slope> (x) y = Clip (l, "", most) }""")

    found = run_stepwise(model, {"x": np.array([-4, 0.25, 2], np.float32)})

    assert found["y"].tolist() == [-3, 0.25, 0.5]


def test_control_flow_sequences_and_optionals_agree_with_whole_runs(node_cases):
    wanted = {"If", "Loop", "Scan", "SequenceMap", "OptionalGetElement", "SequenceInsert"}
    compared = 0
    for case in node_cases:
        if "expanded" in case.name or wanted.isdisjoint(n.op_type for n in case.model.graph.node):
            continue
        model = ng.load(case.model)
        values = (
            onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v
            for v in case.data_sets[0][0]
        )
        arrays = (np.asarray(v) if isinstance(v, np.generic) else v for v in values)
        feeds = dict(zip((value.name for value in model.graph.inputs), arrays, strict=False))
        try:
            whole = run_model(model, feeds)
        except ng.RunError:
            continue
        stepped = run_stepwise(model, feeds)
        assert all(compare_values(n, whole[n], stepped[n]).agrees for n in whole), case.name
        compared += 1
    assert compared > 15


def test_the_node_that_fails_or_hangs_is_found():
    failing = model_of("g (float[2] x, int64 i) => (float y) { n = Neg (x) y = Gather (n, i) }")
    endless = model_of("""g (float[2] x) => (float[2] y) <bool on = {1}> { n = Neg (x)
        y = Loop ("", on, n) <body = b (int64 i, bool c, float[2] a) => (bool d, float[2] z)
            { d = Identity (c) z = Neg (a) }> }""")
    x = np.ones(2, np.float32)

    assert failing_node(failing, {"x": x, "i": np.array(1)}) is None
    assert str(failing_node(failing, {"x": x, "i": np.array(5)})) == "graph.node[1]"
    with time_limit(1):
        assert str(failing_node(endless, {"x": x})) == "graph.node[1]"


@pytest.mark.parametrize(
    "node",
    [
        "If (no) <then_branch = t () => (float[1] a) { a = Neg (x) }>",
        "If () <then_branch = t () => (float[1] a) { a = Neg (x) }>",
        "Loop (x, no) <body = b (int64 i, bool c) => (bool d) { d = Identity (c) }>",
        "Scan (x) <body = b (float i) => (float a) { a = Neg (i) }>",
    ],
)
def test_malformed_control_flow_fails_as_its_kernel_does(node):
    model = model_of(f"g (float[1] x) => (float[1] y) <bool no = {{0}}> {{ y = {node} }}")

    assert failing_node(model, {"x": normal(1)}).position == 0

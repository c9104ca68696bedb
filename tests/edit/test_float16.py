"""Conversion to float16, judged by onnx.reference, which really computes in it."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import netglass as ng
from netglass.edit import Float16
from tests.support.checking import parse
from tests.support.models import infer_with_runtime

RNG = np.random.default_rng(0)
HALF, FULL = ng.DType.FLOAT16, ng.DType.FLOAT32


def noise(*shape, scale=1.0):
    return (RNG.standard_normal(shape) * scale).astype(np.float32)


def network(body, inputs="float[4, 16] x", outputs="float[4, 16] y", opset=17, more="", **weights):
    """`w` and `v` are matrices that keep the size of what they multiply."""
    text = f"g ({inputs}) => ({outputs}) {{ {body} }} {more}"
    proto = parse(text, opset, '"l" : 1' if more else "")
    weights = {"w": noise(16, 16, scale=0.25), "v": noise(16, 16, scale=0.25), **weights}
    for name, values in weights.items():
        values = np.float32(values) if isinstance(values, float) else values
        if any(f"{mark}{name}{end}" in body for mark in "( " for end in ",)"):
            proto.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return proto


def converted(proto, *more, **settings):
    edited = ng.edit.apply(ng.load(proto), [Float16(**{"measure": False, **settings}), *more])
    onnx.checker.check_model(ng.to_bytes(edited.model), full_check=True)
    return edited.model


def snr(proto, model, **feeds):
    """In true float16. An overflow anywhere is an error."""
    expected = ReferenceEvaluator(proto).run(None, feeds)[0]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        found = ReferenceEvaluator(onnx.load_from_string(ng.to_bytes(model))).run(None, feeds)[0]
    assert infer_with_runtime(ng.to_bytes(model), **feeds)[0].dtype == expected.dtype
    error = np.square(found - expected, dtype=np.float64).sum()
    return 10 * np.log10(np.square(expected, dtype=np.float64).sum() / max(error, 1e-30))


def dtypes(model, *names):
    return [ng.infer(model)[name].dtype for name in names]


def casts(model):
    return sum(node.op_type == "Cast" for node in model.graph.nodes)


def test_weights_and_inner_values_are_halved_and_the_interface_stays():
    proto = network("a = MatMul (x, w) b = Relu (a) y = MatMul (b, v)")

    model = converted(proto)

    assert dtypes(model, "x", "w", "a", "b", "v", "y") == [FULL, HALF, HALF, HALF, HALF, FULL]
    assert casts(model) == 2
    assert snr(proto, model, x=noise(4, 16)) > 55


def test_with_its_edges_retyped_no_cast_is_left():
    edges = [("--set-type", f"{name}=float16") for name in "xy"]

    assert casts(converted(network("a = MatMul (x, w) y = Relu (a)"), *edges)) == 0


@pytest.mark.parametrize(
    "norm",
    [
        "p = Pow (a, two) m = ReduceMean <axes = [1]> (p) e = Add (m, eps)"
        " s = Sqrt (e) n = Div (a, s)",
        "p = Mul (a, a) m = ReduceMean <axes = [1]> (p) s = Sqrt (m)"
        " r = Reciprocal (s) n = Mul (a, r)",
    ],
)
def test_the_squares_of_a_norm_do_not_overflow(norm):
    proto = network(f"a = MatMul (x, w) {norm} y = MatMul (n, v)", two=2.0, eps=1e-12)

    model = converted(proto)

    assert casts(model) == 4
    assert snr(proto, model, x=noise(4, 16, scale=1000)) > 55


@pytest.mark.parametrize(
    "masking",
    [
        "m = Where (keep, a, low)",
        "f = Cast <to = 1> (keep) d = Sub (one, f) k = Mul (d, low) m = Add (a, k)",
        "i = Cast <to = 7> (keep) f = Cast <to = 1> (i)"
        " d = Sub (one, f) k = Mul (d, low) m = Add (a, k)",
        """s = Shape (a) f = ConstantOfShape <value = float[1] {-3.4e38}> (s)
           k = Where (keep, one, f) m = Add (a, k)""",
    ],
)
def test_a_mask_stays_safe_also_for_a_row_that_is_all_masked(masking):
    body = f"a = MatMul (x, w) {masking} p = Softmax (m) y = MatMul (p, v)"
    proto = network(body, "float[4, 16] x, bool[4, 16] keep", low=np.finfo("f").min, one=1.0)
    keep = RNG.random((4, 16)) < [[0], [0.3], [0.6], [1]]

    model = converted(proto)

    assert dtypes(model, "p") == [HALF]
    assert snr(proto, model, x=noise(4, 16), keep=keep) > 50


def test_a_large_constant_that_is_no_mask_keeps_its_value():
    proto = network("a = MatMul (x, w) y = Mul (a, big)", big=-1e9)

    assert snr(proto, converted(proto), x=noise(4, 16)) > 55


def test_positions_past_2048_keep_their_angles():
    body = "f = Cast <to = 1> (at) t = Mul (f, rate) c = Cos (t) a = MatMul (x, w) y = Mul (a, c)"
    proto = network(body, "float[4, 16] x, int64[4, 1] at", rate=noise(16))

    assert snr(proto, converted(proto), x=noise(4, 16), at=np.arange(5001, 5005)[:, None]) > 55


def test_samples_show_what_the_graph_cannot():
    body = "a = MatMul (x, w) b = MatMul (a, up) c = MatMul (b, down) y = MatMul (c, v)"
    proto = network(body, up=noise(16, 16, scale=100), down=noise(16, 16, scale=1e-3))

    model = converted(proto, measure=True, samples=[{"x": noise(4, 16, scale=30)}])

    assert dtypes(model, "w", "b", "v") == [HALF, FULL, HALF]
    assert snr(proto, model, x=noise(4, 16, scale=90)) > 50


def test_a_result_that_was_measured_to_be_wrong_is_refused():
    """Every stage loses the accuracy, and at most half of them are kept in float32."""
    layer = "a{0} = Add (h{0}, offset) b{0} = Sub (a{0}, offset) h{1} = MatMul (b{0}, w)"
    layers = " ".join(layer.format(at, at + 1) for at in range(6))
    proto = network(f"h0 = Neg (x) {layers} y = Neg (h6)", offset=2000.0)
    model = ng.load(proto)

    with pytest.raises(ng.edit.EditError) as refusal:
        ng.edit.apply(model, [Float16()])

    assert [each.code for each in refusal.value.findings] == ["low-accuracy"]
    forced = ng.edit.apply(model, [Float16()], force=True).model
    assert snr(proto, forced, x=noise(4, 16)) < 30


def test_the_stage_that_loses_the_accuracy_is_found_and_kept():
    layers = " ".join(f"h{at + 1} = MatMul (h{at}, w{at})" for at in range(9))
    body = f"a = Add (x, offset) h0 = Sub (a, offset) {layers} y = Neg (h9)"
    weights = {f"w{at}": noise(16, 16, scale=0.25) for at in range(9)}
    proto = network(body, offset=2000.0, **weights)

    assert snr(proto, converted(proto), x=noise(4, 16)) < 20
    model = converted(proto, measure=True)

    assert dtypes(model, "a", "h8") == [FULL, HALF]
    assert snr(proto, model, x=noise(4, 16)) > 45


@pytest.mark.parametrize(
    "body",
    [
        "a = MatMul (x, w) b = Cast <to = 1> (a) c = Cast <to = 10> (b) y = Cast <to = 1> (c)",
        "a = MatMul (x, w) q = QuantizeLinear (a, step, zero) d = DequantizeLinear (q, step, zero)"
        " b = Neg (d) y = MatMul (b, v)",
        "a = MatMul (x, w) y = Resize (a, , scales)",
        "a = MatMul (x, w) s = SequenceConstruct (a, a) y = SequenceAt (s, first)",
        "a = MatMul (x, w) y = l.Twice (a)",
        """a = MatMul (x, w) y = If (yes) <
           then_branch = t () => (float[4, 16] p) { p = MatMul (a, v) },
           else_branch = e () => (float[4, 16] q) { q = MatMul (x, v) }>""",
        """y = Loop (turns, yes, x) <
           body = b (int64 i, bool c, float[4, 16] h) => (bool d, float[4, 16] n)
           { d = Identity (c) m = MatMul (h, w) n = Tanh (m) }>""",
    ],
)
def test_casts_quantised_parts_subgraphs_and_functions_are_handled(body):
    twice = '<domain: "l", opset_import: ["" : 19]> Twice (a) => (b) { b = Add (a, a) }'
    small = {"step": 1e-3, "zero": np.int8(0), "scales": np.ones(2, "f"), "yes": np.True_}
    small |= {"first": np.int64(0), "turns": np.int64(3)}
    proto = network(body, opset=19, more=twice if "Twice" in body else "", **small)

    model = converted(proto)

    assert ng.named_tensors(model)["w"].dtype is HALF
    assert snr(proto, model, x=noise(4, 16)) > 40


@pytest.mark.parametrize("name", ["second", "Relu"])
def test_a_node_or_operator_may_be_kept(name):
    proto = network("a = MatMul (x, w) [second] b = Relu (a) y = MatMul (b, v)")

    assert dtypes(converted(proto, keep_float32=[name]), "a", "b") == [HALF, FULL]


def test_an_unmeasured_conversion_says_so():
    edited = ng.edit.apply(ng.load(network("y = MatMul (x, w)")), [Float16(measure=False)])

    assert [each.code for each in edited.findings] == ["not-verified"]


def test_the_flags_configure_the_conversion_wherever_they_stand(tmp_path):
    np.savez(tmp_path / "in.npz", x=noise(4, 16, scale=1e5))
    steps = [("--samples", str(tmp_path / "in.npz")), ("--rename", "x=in"), ("--float16", "")]
    proto = network("s = Sigmoid (x) a = MatMul (s, w) [last] b = MatMul (a, v) y = Neg (b)")

    edited = ng.edit.apply(ng.load(proto), [*steps, ("--keep-float32", "last")], verify=True)

    assert dtypes(edited.model, "s", "a", "b") == [FULL, HALF, FULL]


@pytest.mark.slow
def test_any_node_test_converts_to_a_model_that_is_valid(node_cases):
    for case in (
        each for at, each in enumerate(node_cases) if at % 7 == 0 or "bitcast" in each.name
    ):
        model = ng.load(case.model)
        if ng.check(model).verdict == "ok":
            converted(case.model)


def test_minilm_is_halved_and_keeps_its_accuracy(real_model):
    model = ng.load(real_model("minilm"))

    edited = ng.edit.apply(model, [Float16(measure=False)], verify=True)

    assert ng.byte_size(edited.model) < 0.52 * ng.byte_size(model)
    assert edited.outputs[0].snr_db > 45


def test_a_node_whose_kernel_would_refuse_float16_stays():
    body = 'a = MatMul (x, w) b = ScatterND <reduction = "add"> (a, rows, x) y = MatMul (b, v)'
    proto = network(body, rows=np.array([[3], [1], [1], [0]]))

    model = converted(proto)

    assert dtypes(model, "b") == [FULL]
    assert snr(proto, model, x=noise(4, 16)) > 50


def test_a_node_whose_function_body_fails_in_float16_stays():
    proto = network(
        "a = MatMul (x, w) b = MeanVarianceNormalization <axes = [1]> (a) y = MatMul (b, v)"
    )
    proto.opset_import[0].version = 18

    model = converted(proto)

    assert dtypes(model, "b") == [FULL]
    assert snr(proto, model, x=noise(4, 16)) > 50


def test_a_cast_without_a_result_is_no_obstacle():
    model = ng.load(network("y = MatMul (x, w) unused = Cast <to = 1> (x)"))
    model.graph.nodes[1].outputs = []

    assert dtypes(ng.edit.apply(model, [Float16(measure=False)]).model, "w") == [HALF]

"""The accuracy report: culprits, overflow, branches and gates."""
# ruff: noqa: E501 (a node reads best on one line)

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16

import netglass as ng
from tests.compare.support import model_of, normal, proto_of
from tests.support.command import run, run_json
from tools import plant_faults

WIDTH, LAYERS = 32, 3


def transformer(*, scale_late=False, gain=1.0):
    """With `scale_late`, the scores are scaled and not the queries, as another exporter would."""
    nodes, weights = ["n = Sub (one, mask) hidden = Mul (n, lowest) h0 = Identity (x)"], {}
    for i in range(LAYERS):
        scores = "c# = MatMul (q#, t#) s# = Mul (c#, scale)"
        layer = f"""["/layer.#/q/MatMul"] q# = MatMul (h#, wq#) ["/layer.#/k/MatMul"] k# = MatMul (h#, wk#)
            ["/layer.#/Transpose"] t# = Transpose <perm = [0, 2, 1]> (k#)
            {scores if scale_late else "c# = Mul (q#, scale) s# = MatMul (c#, t#)"}
            ["/layer.#/Add"] m# = Add (s#, hidden) ["/layer.#/Softmax"] p# = Softmax <axis = -1> (m#)
            ["/layer.#/MatMul"] a# = MatMul (p#, h#) ["/layer.#/out/MatMul"] o# = MatMul (a#, wo#)
            ["/layer.#/Add_1"] r# = Add (o#, h#) ["/layer.#/norm/Mul"] g# = Mul (r#, gain)
            ["/layer.#/norm/Pow"] e# = Pow (g#, two)
            ["/layer.#/norm/ReduceMean"] v# = ReduceMean <axes = [-1]> (e#)
            ["/layer.#/norm/Sqrt"] d# = Sqrt (v#) ["/layer.#/norm/Div"] h{i + 1} = Div (g#, d#)"""
        nodes.append(layer.replace("#", str(i)))
        for at, name in enumerate("qko"):
            weights[f"w{name}{i}"] = normal(WIDTH, WIDTH, seed=3 * i + at) / np.float32(6)
    numbers = {"one": 1, "two": 2, "scale": 0.25, "lowest": -3.4e38, "gain": gain}
    return proto_of(
        f"""g (float[1,8,{WIDTH}] x, float[1,1,8] mask) => (float[1,8,{WIDTH}] logits)
            {{ {" ".join(nodes)} logits = Identity (h{LAYERS}) }}""",
        **weights,
        **{name: np.float32(number) for name, number in numbers.items()},
    )


FEEDS = {"x": normal(1, 8, WIDTH, seed=99), "mask": np.float32([[[1] * 6 + [0] * 2]])}


def half(proto):
    return convert_float_to_float16(proto, keep_io_types=True)


def with_axis(proto, name, axis):
    [node] = (each for each in proto.graph.node if each.name == name)
    node.attribute[0].i = axis
    return proto


def compared(first, second, **options):
    return ng.diff(ng.load(first), ng.load(second), **{"inputs": FEEDS, **options}).run


def pair(shared, name):
    return [shared / f"faults/compare/{name}.{side}.onnx" for side in "ab"]


def test_rounding_and_a_clipped_mask_blame_no_one():
    report = compared(transformer(), half(transformer()), min_snr=40)

    assert (report.agrees, report.culprit, report.first_overflow) == (True, None, None)
    assert report.top_class == {"logits": 1}
    assert all(45 < each.snr_db < 80 for each in report.modules)


def test_the_culprit_is_where_the_snr_falls_not_where_it_first_differs():
    report = compared(transformer(), with_axis(half(transformer()), "/layer.1/Softmax", 1))

    levels = {each.name: each.snr_db for each in report.modules}
    assert report.culprit.node == "/layer.1/Softmax"
    assert report.culprit.input_snr_db > 50 > 10 > report.culprit.snr_db
    assert all(each.is_telling for each in report.inner if each.place.node == report.culprit.node)
    assert levels["layer.0/norm"] > 50 > 25 > levels["layer.1/norm"]
    assert list(levels).index("layer.0/norm") < list(levels).index("layer.1/norm")


def test_an_overflow_that_the_cpu_hides_fails_the_gate_as_in_the_reference():
    first, second = transformer(gain=200), half(transformer(gain=200))
    second = ng.edit.apply(ng.load(second), [ng.edit.Sort()]).model
    with np.errstate(all="ignore"):
        true = ReferenceEvaluator(onnx.load_from_string(ng.to_bytes(second))).run(
            None, FEEDS, intermediate=True
        )
    exact, on_cpu = (ng.run(model, FEEDS)["logits"] for model in (ng.load(first), second))

    report = ng.diff(ng.load(first), second, inputs=FEEDS, atol=0.1).run

    assert np.abs(exact - on_cpu).max() < 0.1
    assert not report.agrees
    assert report.first_overflow.value == next(n for n in true if n and np.isposinf(true[n]).any())
    assert report.first_overflow.node == report.culprit.node == "/layer.0/norm/Pow"


def test_the_first_value_to_overflow_is_named(shared):
    data = run_json("diff", *pair(shared, "float16-overflow"), "--min-snr", "30", status=1)

    assert data["run"]["first_overflow"] == {"node": "square_node", "op": "Mul", "value": "square"}


def test_values_that_are_only_arranged_differently_blame_no_one():
    same = compared(transformer(), transformer(scale_late=True))
    faulty = compared(transformer(), with_axis(transformer(scale_late=True), "/layer.1/Softmax", 1))

    assert (same.agrees, same.culprit, same.first_difference) == (True, None, None)
    assert faulty.culprit.node == "/layer.1/Softmax"


def test_a_difference_that_never_reaches_an_output_blames_no_one():
    text = """g (float[9] x) => (float[9] y) {{ [early] a = {} (x) s = Shape (a) e = Expand (x, s)
        [late] y = {} (e) }}"""
    first = model_of(text.format("Exp", "Tanh"))

    harmless = ng.diff(first, model_of(text.format("Neg", "Tanh")), run=True).run
    both = ng.diff(first, model_of(text.format("Neg", "Erf")), run=True).run

    assert (harmless.culprit, harmless.first_difference, both.culprit.node) == (None, None, "late")


@pytest.mark.parametrize("static", [False, True], ids=["dynamic", "qdq"])
def test_the_layer_that_quantises_worst_ranks_first(tmp_path, static):
    weights = {f"w{at}": normal(64, 64, seed=at) / np.float32(8) for at in range(3)}
    weights["w1"][0, 0] = 6  # An outlier, which takes most of the levels.
    text = """g (float[16,64] x) => (float[16,64] y)
        { [l0] a = MatMul (x, w0) [l1] b = MatMul (a, w1) [l2] y = MatMul (b, w2) }"""
    feeds, path = {"x": normal(16, 64)}, tmp_path / "q.onnx"
    if static:
        samples = iter([feeds])
        reader = type("Reader", (), {"get_next": lambda self: next(samples, None)})()
        quantization.quantize_static(proto_of(text, **weights), path, reader)
    else:
        quantization.quantize_dynamic(proto_of(text, **weights), path)

    layers = compared(proto_of(text, **weights), path, inputs=feeds).layers

    assert [each.node.removesuffix("_quant") for each in layers] in (
        ["l1", "l2", "l0"],
        ["l1", "l0", "l2"],
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["float32", "float16", "int8"])
def test_planted_faults_are_found(tmp_path, kind):
    onnx.save(transformer(), tmp_path / "m.onnx")
    copy = ng.load(plant_faults.make_copy(tmp_path / "m.onnx", kind, tmp_path))

    trials = list(plant_faults.trials(ng.load(tmp_path / "m.onnx"), copy, count=6, seed=1))

    assert len(trials) == 6
    assert [run.culprit and run.culprit.node for _, run in trials] == [p.node for p, _ in trials]


def test_both_branches_of_an_if_on_an_input_are_run(shared):
    data = run_json("diff", *pair(shared, "one-branch-changed"), "--atol", "1e-4", status=1)

    assert (data["run"]["culprit"]["op"], data["run"]["unrun_branches"]) == ("MatMul", [])


BRANCHES = """g (float[n] x) => (float[n] y) <float zero = {{0}}, int64 three = {{3}}> {{ {}
    [choose] y = If (c) <then_branch = t () => (float[n] a) {{ {} }},
        else_branch = e () => (float[n] b) {{ b = Neg (x) }}> }}"""
BY_VALUE = "s = Abs (x) m = ReduceMax <keepdims = 0> (s) c = Less (m, zero)"
BY_SIZE = "s = Size (x) c = Equal (s, three)"
FOR_THREE = "k = Constant <value_floats = [1.0, 2.0, 3.0]> () [inner] a = {} (x, k)"


@pytest.mark.parametrize("condition", [BY_VALUE, BY_SIZE])
def test_a_branch_that_the_inputs_do_not_take_is_forced(condition):
    first, second = (BRANCHES.format(condition, f"[inner] a = {op} (x)") for op in ("Tanh", "Erf"))

    report = ng.diff(model_of(first), model_of(second), atol=1e-4).run

    assert (report.agrees, report.culprit.node) == (False, "inner")


def test_a_changed_branch_that_can_t_be_run_fails_the_gate_and_an_unchanged_one_does_not():
    first, second = (
        model_of(BRANCHES.format(BY_SIZE, FOR_THREE.format(op))) for op in ("Add", "Sub")
    )

    changed, same = ng.diff(first, second, min_snr=40).run, ng.diff(first, first, min_snr=40).run
    covered = ng.diff(first, second, inputs=[{"x": np.ones(8)}, {"x": np.ones(3)}]).run

    assert (changed.agrees, changed.unrun_branches) == (False, [("choose", "then_branch", True)])
    assert (same.agrees, same.unrun_branches) == (True, [("choose", "then_branch", False)])
    assert (covered.unrun_branches, covered.culprit.node) == ([], "inner")


@pytest.mark.parametrize("place", ["loop", "function"])
def test_a_culprit_in_a_loop_or_a_function_is_found(place):
    text = """g (float[4,4] x) => (float[4,4] y) <int64 n = {{5}}> {{ a = local.F (x)
        y = Loop (n, "", a) <body = b (int64 i, bool c, float[4,4] s) => (bool d, float[4,4] t)
            {{ d = Identity (c) [loop] u = Softmax <axis = {loop}> (s) f = local.F (u) t = Add (s, f) }}> }}
        <domain: "local", opset_import: ["": 17]> F (x) => (y)
            {{ [function] s = Softmax <axis = {function}> (x) y = Sub (x, s) }}"""
    axes = {"loop": 1, "function": 1}

    report = ng.diff(
        model_of(text.format(**axes)), model_of(text.format(**axes | {place: 0})), run=True
    ).run

    assert report.culprit.node == place


def test_the_gate_takes_the_worst_of_several_inputs(tmp_path):
    text = "g (float[4] x) => (float[4] y) {{ y = {} (x) }}"
    for name, op in (("a", "Abs"), ("b", "Relu")):
        ng.save(model_of(text.format(op)), tmp_path / f"{name}.onnx")
    np.savez(tmp_path / "plus.npz", x=[1, 2, 3, 4])
    np.savez(tmp_path / "minus.npz", x=[-1, 3, 0, 0])  # 10 dB.

    def status(db, *names):
        inputs = [f"--inputs={tmp_path / name}.npz" for name in names]
        return run(
            "diff", tmp_path / "a.onnx", tmp_path / "b.onnx", f"--min-snr={db}", *inputs
        ).exit_code

    assert [status(99, "plus"), status(11, "plus", "minus"), status(9, "plus", "minus")] == [
        0,
        1,
        0,
    ]


def test_a_weight_that_the_graph_quantises_has_changed(shared):
    [change] = ng.diff(*map(ng.load, pair(shared, "quantize-pair-on-weight"))).weights
    same = ng.load(pair(shared, "quantize-pair-on-weight")[1])

    assert change.max_abs == pytest.approx(0.124, abs=1e-3)
    assert ng.diff(same, same).identical


def test_weights_in_the_optimiser_s_layout_are_the_same_numbers(tmp_path):
    text = "g (float[1,32,8,8] x) => (float[1,32,4,4] y) { a = Conv (x, k) b = Relu (a) y = Conv (b, l) }"
    proto = proto_of(text, k=normal(32, 32, 3, 3) / 16, l=normal(32, 32, 3, 3, seed=1) / 16)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "o.onnx"), 3
    onnxruntime.InferenceSession(proto.SerializeToString(), options)
    if not any("nchwc" in node.domain for node in ng.load(tmp_path / "o.onnx").graph.nodes):
        pytest.skip("onnxruntime keeps the layout on this processor")

    found = ng.diff(ng.load(proto), ng.load(tmp_path / "o.onnx"), run=True)

    assert [(each.notes, each.max_abs) for each in found.weights] == [(("another layout",), 0)] * 2
    assert (found.run.agrees, found.run.culprit) == (True, None)


def test_a_model_that_does_not_load_leaves_the_diff_and_gets_check_s_cause(tmp_path):
    text = "g (float[2] x) => (float[2] y) {{ [last] y = Relu ({}) }}"
    for name, source in (("a", "x"), ("b", "z")):
        ng.save(model_of(text.format(source)), tmp_path / f"{name}.onnx")
    [cause] = (each for each in ng.check(ng.load(tmp_path / "b.onnx")) if each.severity == "error")

    data = run_json("diff", tmp_path / "a.onnx", tmp_path / "b.onnx", "--run", status=2)
    told = run("diff", tmp_path / "a.onnx", tmp_path / "b.onnx", "--run").stderr

    assert (data["nodes"]["changed"][0]["name"], data["run"]) == ("last", None)
    assert cause.message in told
    assert "--dim" not in told


@pytest.mark.parametrize(
    "front",
    [
        "(uint8[1,h,w,3] image) => (float[1,3,h,w] y) { f = Cast <to = 1> (image) x = Transpose <perm = [0, 3, 1, 2]> (f)",
        "(uint8[1,3,h,w] image) => (float[1,3,h,w] y) { x = Cast <to = 1> (image)",
        "(float[1,h,w,3] image) => (float[1,3,h,w] y) { x = Transpose <perm = [0, 3, 1, 2]> (image)",
    ],
)
def test_inputs_of_another_type_or_layout_are_not_fed_alike(front):
    plain = model_of("g (float[1,3,h,w] x) => (float[1,3,h,w] y) { y = Relu (x) }")
    fronted = model_of(f"g {front} y = Relu (x) }}")
    x = np.arange(24).reshape(1, 3, 2, 4)
    own = {"x": x, "image": np.moveaxis(x, 1, -1) if "Transpose" in front else x}

    with pytest.raises(ng.UsageError, match="can't be given the same inputs"):
        ng.diff(plain, fronted, run=True)
    assert ng.diff(plain, fronted, inputs=own).run.agrees


def test_the_report_on_a_half_copy_fits_a_screen(tmp_path):
    onnx.save(transformer(), tmp_path / "a.onnx")
    onnx.save(half(transformer()), tmp_path / "b.onnx")

    lines = run("diff", tmp_path / "a.onnx", tmp_path / "b.onnx", "--run").stdout.splitlines()

    assert len(lines) < 40

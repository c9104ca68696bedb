"""What each pass does and leaves, with onnx's checker and onnxruntime as judges."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import netglass as ng
from netglass.edit import FreezeWeights, Simplify, apply
from netglass.run import staging
from tests.edit.support import NESTED, edited, feeds_for, parsed, results
from tests.support.command import run
from tests.support.models import save_external


def model(nodes, x="n,4", y="?,?", small="", opset=17, **weights):
    """`weights` gives the shapes of random ones, and `small` the text of others."""
    proto = parsed(f"m (float[{x}] x) => (float[{y}] y) <{small}> {{ {nodes} }}", opset=opset)
    rng = np.random.default_rng(0)
    for name, shape in weights.items():
        values = rng.uniform(0.5, 1.5, shape).astype("f")
        proto.graph.initializer.append(numpy_helper.from_array(values, name))
    return proto


IMAGE = {"x": "n,4,6,6", "y": "?,?,?,?"}
NORM = {"s": [8], "b": [8], "mean": [8], "var": [8]}
AT = "int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3}"
LAYER_NORM = """m = ReduceMean <axes = [-1]> (x) d = Sub(x, m) p = Pow(d, two)
    v = ReduceMean <axes = [-1]> (p) e = Add(v, eps) r = Sqrt(e) q = Div(d, r)
    t = Mul(q, s) y = Add(t, b)"""
NUMBERS = "float two = {2}, float eps = {0.00001}, float one = {1}, float half = {0.5}"
GELU = "d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)"
CASES = {
    "computed target": (
        model(
            "s = Shape(x) n = Gather(s, zero) "
            "t = Concat <axis = 0> (n, two, two) y = Reshape(x, t)",
            y="?,?,?",
            small=AT,
        ),
        "Reshape",
    ),
    "a -1 with allowzero": (
        model(
            "s = Shape(x) n = Gather(s, zero) r = Neg(one) "
            "t = Concat <axis = 0> (n, two, r) y = Reshape <allowzero = 1> (x, t)",
            y="?,?,?",
            small=AT,
        ),
        "Reshape",
    ),
    "equal sizes are read once": (
        model(
            "r = Relu(x) a = Shape(x) b = Shape(r) "
            "p = Expand(w, a) q = Expand(v, b) y = Sum(p, q, r)",
            w=[1],
            v=[4],
        ),
        "Relu Shape Expand Expand Sum",
    ),
    "no -1 beside a size that may be 0": (
        model(
            "s = Shape(x) n = Gather(s, zero) m = Gather(s, one) k = Mul(m, two) "
            "t = Concat <axis = 0> (n, k) y = Reshape(x, t)",
            x="n,m,2",
            small=AT,
        ),
        "Shape Gather Gather Mul Concat Reshape",
    ),
    "no-ops": (
        model(
            "a = Identity(x) b = Dropout(a) c = Cast <to = 1> (b) d = Mul(c, one) y = Relu(d)",
            small=NUMBERS,
        ),
        "Relu",
    ),
    "duplicates": (model("a = Add(x, w) b = Add(w, x) y = Mul(a, b)", w=[4]), "Add Mul"),
    "transposes": (model("a = Transpose(x) b = Relu(a) y = Transpose(b)"), "Relu"),
    "reshapes": (
        model("a = Unsqueeze(x, zero) y = Unsqueeze(a, three)", y="?,?,?,?", small=AT),
        "Unsqueeze",
    ),
    "exact cast": (model("a = Cast <to = 11> (x) b = Cast <to = 1> (a) y = Neg(b)"), "Neg"),
    "rounding cast": (model("a = Cast <to = 10> (x) y = Cast <to = 1> (a)"), "Cast Cast"),
    "slices": (
        model("a = Slice(x, one, three, one) y = Slice(a, zero, one, zero)", small=AT),
        "Slice",
    ),
    "batch norm and pad": (
        model(
            "p = Pad(x, pads) c = Conv <group = 2> (p, w) "
            "y = BatchNormalization(c, s, b, mean, var)",
            small="int64[8] pads = {0, 0, 1, 2, 0, 0, 0, 1}",
            w=[8, 2, 3, 3],
            **IMAGE,
            **NORM,
        ),
        "Conv",
    ),
    "transposed convolution": (
        model(
            "c = ConvTranspose <group = 2> (x, w) y = BatchNormalization(c, s, b, mean, var)",
            w=[4, 4, 3, 3],
            **IMAGE,
            **NORM,
        ),
        "ConvTranspose",
    ),
    "gemm": (
        model(
            "g = Gemm <alpha = 2.0, beta = 3.0, transB = 1> (x, w, c) "
            "y = BatchNormalization(g, s, b, mean, var)",
            w=[8, 4],
            c=[8],
            **NORM,
        ),
        "Gemm",
    ),
    "matmul": (
        model("m = MatMul(x, w) a = Add(b, m) y = Mul(a, s)", w=[4, 8], b=[8], s=[8]),
        "Gemm",
    ),
    "shared weight is not scaled": (
        model("a = Conv(x, w) b = Mul(a, s) y = Conv(b, w)", w=[4, 4, 3, 3], s=[4, 1, 1], **IMAGE),
        "Conv Mul Conv",
    ),
    "layer norm": (model(LAYER_NORM, small=NUMBERS, s=[4], b=[4]), "LayerNormalization"),
    "layer norm in too old an opset": (
        model(LAYER_NORM, small=NUMBERS, opset=16, s=[4], b=[4]),
        "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add",
    ),
    "rms norm": (
        model(
            "p = Pow(x, two) v = ReduceMean(p, last) e = Add(v, eps) r = Sqrt(e) "
            "i = Reciprocal(r) q = Mul(x, i) y = Mul(s, q)",
            small=NUMBERS + ", int64[1] last = {-1}",
            opset=23,
            s=[4],
        ),
        "RMSNormalization",
    ),
    "gelu": (model(GELU, small=NUMBERS + ", float root = {1.4142135}", opset=20), "Gelu"),
    "what feeds a phase keeps its rounding": (
        model(
            "h = HardSigmoid <alpha = 0.16666667> (x) f = Mul(h, x) p = CumSum(f, axis) y = Sin(p)",
            small="int64 axis = {1}",
        ),
        "HardSigmoid Mul CumSum Sin",
    ),
    "hard swish": (model("h = HardSigmoid <alpha = 0.16666667> (x) y = Mul(h, x)"), "HardSwish"),
    "transposed weight": (model("t = Transpose(w) y = MatMul(x, t)", w=[600, 4]), "MatMul"),
    "transposed shared weight": (
        model("t = Transpose(w) a = MatMul(x, t) y = MatMul(a, w)", w=[600, 4]),
        "Transpose MatMul MatMul",
    ),
    "weight in parts": (
        model("a, b = Split(w) p = MatMul(x, a) q = MatMul(x, b) y = Sub(p, q)", w=[8, 600]),
        "MatMul MatMul Sub",
    ),
    "large expand": (
        model("e = Expand(w, s) y = MatMul(x, e)", small="int64[2] s = {4, 600}", w=[4, 1]),
        "Expand MatMul",
    ),
    "small result of a large expand": (
        model(
            "e = Expand(w, s) r = ReduceMax <axes = [1]> (e) y = MatMul(x, r)",
            small="int64[2] s = {4, 600}",
            w=[4, 1],
        ),
        "MatMul",
    ),
    "quantised weight": (
        model("d = DequantizeLinear(q, half) y = Add(x, d)", small=NUMBERS + ", int8[1] q = {3}"),
        "DequantizeLinear Add",
    ),
    "known branch": (
        model(
            """s = Shape(x) k = Gather(s, one) c = Greater(k, two) y = If(c) <
            then_branch = a () => (float[?,?] p) <float[1] w = {2}> { t = Abs(x) p = Mul(t, w) },
            else_branch = b () => (float[?,?] q) { t = Neg(x) q = Relu(t) }>""",
            small=AT,
        ),
        "Abs Mul",
    ),
}


def ops(proto):
    return " ".join(node.op_type for node in proto.graph.node)


@pytest.mark.parametrize(("before", "expected"), CASES.values(), ids=CASES)
def test_the_nodes_that_remain_give_the_same_results(before, expected):
    after = edited(before, Simplify())

    assert ops(after) == expected
    assert after.ByteSize() <= before.ByteSize()
    assert (after.graph.input, after.graph.output) == (before.graph.input, before.graph.output)
    for size in (0, 1, 3):
        feeds = feeds_for(before, n=size)
        old, new = (results(each, feeds, optimise=False)["y"] for each in (before, after))
        np.testing.assert_allclose(new, old, rtol=1e-4, atol=1e-5, strict=True)


def test_random_operators_are_neither_folded_nor_merged():
    proto = model("a = RandomNormalLike(w) b = RandomNormalLike(w) y = Sum(x, a, b)", w=[4])

    assert ops(edited(proto, Simplify())) == "RandomNormalLike RandomNormalLike Sum"


def test_an_unknown_operator_stays_and_all_around_it_is_simplified():
    nodes = "i = Identity(x) a = local.Odd(i) b = local.Odd(i) c = Identity(b) y = Add(a, c)"

    assert ops(edited(model(nodes), Simplify())) == "Odd Odd Add"


def test_a_batch_norm_is_folded_where_weights_have_to_be_inputs():
    proto = onnx.ModelProto.FromString(CASES["transposed convolution"][0].SerializeToString())
    proto.ir_version, proto.opset_import[0].version = 3, 8
    for weight in proto.graph.initializer:
        proto.graph.input.append(onnx.helper.make_tensor_value_info(weight.name, 1, weight.dims))

    after = edited(proto, Simplify())

    assert (ops(after), after.ir_version) == ("ConvTranspose", 3)
    old, new = (results(each, feeds_for(proto))["y"] for each in (proto, after))
    np.testing.assert_allclose(new, old, rtol=1e-4, atol=1e-5)


def test_a_huge_constant_is_not_even_computed():
    small = "float zero = {0}, float far = {1e12}, float one = {1}"
    nodes = "r = Range(zero, far, one) t = ReduceMax <keepdims = 0> (r) y = Add(x, t)"

    assert ops(edited(model(nodes, small=small), Simplify())) == "Range ReduceMax Add"


def test_a_default_is_folded_only_once_it_is_frozen():
    proto = parsed(
        "m (float[2] x, float[2] w = {1, 2}) => (float[2] y) { t = Neg(w) y = Mul(x, t) }"
    )

    assert edited(proto, Simplify()) == proto
    frozen = edited(proto, FreezeWeights(), Simplify())
    assert (ops(frozen), [value.name for value in frozen.graph.input]) == ("Mul", ["x"])


def test_functions_and_subgraphs_are_simplified_but_not_by_one_caller_s_attributes():
    text = NESTED.replace(
        "[keep] q = Relu(half)", "i = Identity(half) q = local.Turn <k = [0, 1]> (i)"
    )
    text += """<domain: "local", opset_import: ["": 17]> Turn <k> (p) => (q) {
        t = Transpose <perm: ints = @k> (p) u = Transpose(t) v = Transpose(u) q = Neg(v) }"""
    before = parsed(
        text.replace('opset_import: ["": 17]>\nTwice', 'opset_import: ["": 17, "local": 1]>\nTwice')
    )

    after = edited(before, Simplify())

    assert [node.op_type for node in after.functions[0].node] == ["Add", "Turn"]
    assert after.functions[1].node[0].attribute[0].ref_attr_name == "k"
    feeds = feeds_for(before, 1)
    np.testing.assert_array_equal(*(results(each, feeds)["y"] for each in (before, after)))


def test_a_name_that_one_input_has_twice_is_no_promise():
    nodes = "t = Transpose(x) s = Shape(t) y = Reshape(x, s)"
    after = edited(model(nodes, x="side,side"), Simplify())

    assert results(after, {"x": np.zeros((2, 3), "f")})["y"].shape == (3, 2)


def test_two_equal_sequences_that_are_outputs_need_no_identity():
    proto = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13]>
        g (float[3,2] x) => (seq(float[1,2]) a, seq(float[1,2]) b)
        { a = SplitToSequence(x) b = SplitToSequence(x) }""")

    after = apply(ng.load(proto), [Simplify()]).model

    onnx.checker.check_model(ng.to_bytes(after), full_check=True)


def test_without_a_runtime_the_rest_is_done_and_what_is_left_is_told(monkeypatch):
    monkeypatch.setattr(staging, "has_runtime", lambda: False)
    proto = model("t = Transpose(w) e = Erf(v) m = MatMul(x, t) y = Max(m, e)", w=[9, 4], v=[9])

    result = apply(ng.load(proto), [Simplify()])

    assert [node.op for node in result.model.graph.nodes] == ["Erf", "MatMul", "Max"]
    assert "left 1 node" in result.changes[-1]


def test_folded_external_weights_stay_external_and_the_old_ones_go(tmp_path):
    before = model("t = Transpose(w) y = MatMul(x, t)", w=[6000, 4])
    feeds = feeds_for(before)
    expected = results(before, feeds)["y"]
    save_external(before, tmp_path / "m.onnx")

    assert run("edit", tmp_path / "m.onnx", "-o", tmp_path / "o.onnx", "--simplify").exit_code == 0

    assert (tmp_path / "o.onnx.data").stat().st_size == 6000 * 4 * 4
    np.testing.assert_array_equal(results(onnx.load(tmp_path / "o.onnx"), feeds)["y"], expected)


def test_a_pass_can_be_skipped():
    proto = CASES["duplicates"][0]

    assert edited(proto, ("--skip-pass", "remove-duplicates"), ("--simplify", "")) == proto
    with pytest.raises(ng.UsageError, match="did you mean 'remove-duplicates'"):
        edited(proto, Simplify(skip=["remove-duplicate"]))

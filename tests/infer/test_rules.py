"""What the node tests lack, judged by running it: symbols, subgraphs, functions, other domains."""

import numpy as np
import onnx
import pytest

import netglass as ng
from tests.support.shapes import Judge, all_values

IMPORTS = '"ai.onnx.ml" : 3, "com.microsoft" : 1, "local" : 1'
WINDOW = "kernel_shape = [3], strides = [2]"
BODY = "b (int64 i, bool c, float[] s) => (bool c2, float[] s2, float[] e)"


def parse(inputs, nodes, weights="", functions="", opset=18):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}, {IMPORTS}]> '
        f"g ({inputs}) => (y) <{weights}> {{ {nodes} }} {functions}"
    )


def ints(**constants):
    return ", ".join(f"int64[{len(v)}] {k} = {{{str(v)[1:-1]}}}" for k, v in constants.items())


# The nodes, the type of y, and the inputs and weights. x is float[n, m, 6].
CASES = [
    ("y = Reshape (x, s)", "float32[m*n,6]", "", ints(s=[-1, 6])),
    ("y = Reshape (x, s)", "float32[n,3*m,2]", "", ints(s=[0, -1, 2])),
    ("y = Slice (x, a, b, k)", "float32[n,m-1,6]", "", ints(a=[1], b=[2**63 - 1], k=[1])),
    ("y = Slice (x, a, b, k)", "float32[n,min(m,4),6]", "", ints(a=[0], b=[4], k=[1])),
    (
        "y = Slice (x, a, b, k, s)",
        "float32[(n+1)//2,m,6]",
        "",
        ints(a=[-1], b=[-(2**62)], k=[0], s=[-2]),
    ),
    (
        "s = Shape (x) p = Mul (s, k) y = Expand (one, p)",
        "int64[2*n,m,6]",
        "",
        ints(k=[2, 1, 1], one=[1]),
    ),
    ("s = Size (x) y = Range (z, s, t)", "int64[2*m*n]", "", "int64 z = {0}, int64 t = {3}"),
    (
        "s = Shape (x) f = Cast <to = 1> (s) h = Mul (f, k) c = Ceil (h) i = Cast <to = 7> (c) "
        "y = ConstantOfShape (i)",
        "float32[(n+1)//2,(m+1)//2,3]",
        "",
        "float k = {0.5}",
    ),
    ("y = Resize (x, , k)", "float32[n,(3*m)//2,12]", "", "float[3] k = {1, 1.5, 2}"),
    (
        f"t = Transpose <perm = [0, 2, 1]> (x) y = MaxPool <{WINDOW}, pads = [1, 1]> (t)",
        "float32[n,6,(m+1)//2]",
        "",
        "",
    ),
    (
        f"t = Transpose <perm = [0, 2, 1]> (x) y = MaxPool <{WINDOW}, pads = [1, 1], ceil_mode = 1> (t)",
        None,
        "",
        "",
    ),
    ("a, y = Split <axis = 1, num_outputs = 2> (x)", None, "", ""),
    ("i = NonZero (x) t = Transpose (i) y = GatherND (x, t)", "float32[unk0]", "", ""),
    ('y = Einsum <equation = "a...c,a...d->a...cd"> (x, x)', "float32[n,m,6,6]", "", ""),
    (
        "s = SplitToSequence <axis = 2, keepdims = 0> (x) y = ConcatFromSequence <axis = 0> (s)",
        "float32[6*n,m]",
        "",
        "",
    ),
    (
        "y = If (c) <then_branch = t () => (float[] a) { a = Concat <axis = 1> (x, x) }, "
        "else_branch = e () => (float[] b) { b = Neg (x) }>",
        "float32[n,unk0,6]",
        "bool c",
        "",
    ),
    (
        f"g, y = Loop (k, , x) <body = {BODY} {{ c2 = Identity (c) s2 = Concat <axis = 0> (s, x) e = Neg (x) }}>",
        "float32[3,n,m,6]",
        "",
        "int64 k = {3}",
    ),
    ("y = local.Twice <axis = 1> (x)", "float32[n,2*m,6]", "", ""),
    ("y = local.Twice (x)", "float32[2*n,m,6]", "", ""),
    ("y = com.microsoft.FusedMatMul <transB = 1> (x, x)", "float32[n,m,m]", "", ""),
    (
        "y, a, b, s = com.microsoft.SkipLayerNormalization (x, x, w)",
        "float32[n,m,6]",
        "float[6] w",
        "",
    ),
    (
        "y = com.microsoft.Attention <num_heads = 2> (x, w, b)",
        "float32[n,m,4]",
        "float[6,12] w, float[12] b",
        "",
    ),
    (
        "y, k, v = com.microsoft.MultiHeadAttention <num_heads = 2> (x, x, x)",
        "float32[n,m,6]",
        "",
        "",
    ),
    (
        "y = com.microsoft.DynamicQuantizeMatMul (x, w, s)",
        "float32[n,m,5]",
        "uint8[6,5] w, float s",
        "",
    ),
    (
        "y = com.microsoft.QGemm (a, s, z, w, s, z)",
        "float32[n,5]",
        "uint8[n,6] a, uint8[6,5] w, float s, uint8 z",
        "",
    ),
    (
        "y = com.microsoft.QLinearAdd (a, s, z, b, s, z, s, z)",
        "uint8[n,m]",
        "uint8[n,1] a, uint8[m] b, float s, uint8 z",
        "",
    ),
    (
        "y = com.microsoft.MatMulNBits <K = 16, N = 4, bits = 4, block_size = 16> (a, w, s)",
        "float32[n,4]",
        "float[n,16] a, uint8[4,1,8] w, float[4] s",
        "",
    ),
    (
        "y, k = com.microsoft.EmbedLayerNormalization (i, , w, w, , g, g)",
        "float32[n,m,4]",
        "int32[n,m] i, float[9,4] w, float[4] g",
        "",
    ),
    ("y = ai.onnx.ml.OneHotEncoder <cats_int64s = [1, 2]> (x)", "float32[n,m,6,2]", "", ""),
    (
        'y = ai.onnx.ml.LabelEncoder <keys_floats = [1.0], values_strings = ["a"]> (x)',
        "string[n,m,6]",
        "",
        "",
    ),
    (
        "y = ai.onnx.ml.FeatureVectorizer <inputdimensions = [2, 2]> (a, a)",
        "float32[n,4]",
        "float[n,2] a",
        "",
    ),
    (
        "y = ai.onnx.ml.LinearRegressor <coefficients = [1.0, 2.0], targets = 1> (a)",
        "float32[n,1]",
        "float[n,2] a",
        "",
    ),
    (
        'y, s = ai.onnx.ml.LinearClassifier <coefficients = [1.0, 2.0], intercepts = [0.0], classlabels_strings = ["a", "b"]> (a) '
        'z = ai.onnx.ml.ZipMap <classlabels_strings = ["a", "b"]> (s)',
        "string[n]",
        "float[n,2] a",
        "",
    ),
]
TWICE = """<domain: "local", opset_import: ["" : 18]>
    Twice <axis: int = 0> (a) => (b) { b = Concat <axis: int = @axis> (a, a) }"""


@pytest.mark.parametrize(("nodes", "expected", "inputs", "weights"), CASES)
def test_symbolic_shapes_hold_at_several_sizes(nodes, expected, inputs, weights):
    proto = parse(f"float[n, m, 6] x, {inputs}".strip(", "), nodes, weights, TWICE)
    model = ng.load(proto)

    inference = ng.infer(model)

    assert inference.conflicts == []
    assert str(inference["y"]) == expected if expected else inference.is_known("y")
    for sizes in ({"n": 1, "m": 2}, {"n": 2, "m": 5}, {"n": 3, "m": 8}):
        given = {
            value.name: np.ones(
                [sizes.get(d, d) for d in value.type.shape], value.type.dtype.numpy()
            )
            for value in model.graph.inputs
        }
        judge = Judge(**sizes)
        for name, array in all_values(proto, given).items():
            assert judge.holds(inference[name], array), (name, str(inference[name]))


def test_an_unknown_operator_makes_only_its_own_outputs_unknown():
    nodes = "u = local.Twist (x) s = Shape (x) y = Reshape (u, s) z = Neg (x) d = local.Twist (x)"

    inference = ng.infer(ng.load(parse("float[n, 2] x", nodes, "int8[n, 7] d")))

    assert inference["u"] is None
    assert inference["y"].shape == inference["z"].shape == ("n", 2)
    assert str(inference["d"]) == "int8[n,7]"


def test_a_contradiction_is_recorded_and_inference_goes_on():
    nodes = '["/fc/MatMul"] u = MatMul (x, w) y = Neg (x) d = Neg (x)'

    inference = ng.infer(ng.load(parse("float[n, 6] x, float[5, 3] w", nodes, "float[n, 9] d")))

    assert inference.conflicts == [
        ("graph.node[0]", "/fc/MatMul", "MatMul: A [n,6] has 6 columns, and B [5,3] has 5 rows"),
        ("graph.node[2]", "", "Neg: 'd' is declared as float32[n,9], but it is float32[n,6]"),
    ]
    assert (str(inference["u"]), str(inference["y"])) == ("float32", "float32[n,6]")


def test_unsorted_nodes_and_unnamed_dimensions():
    model = ng.load(parse("float[?, -1] x", "y = Transpose (h) h = Neg (x)"))

    assert ng.infer(model)["y"].shape == ("x_dim1", "x_dim0")
    assert ng.infer(model, dims={"x_dim0": 4})["y"].shape == ("x_dim1", 4)
    assert ng.infer(model, shapes={"x": [4, 5]})["y"].shape == (5, 4)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({"dims": {"bacth": 1}}, "did you mean 'batch'"),
        ({"dims": {"batch": -1}}, "whole number"),
        ({"shapes": {"z": [1]}}, "no input named"),
        ({"shapes": {"x": [1]}}, "has 2 sizes"),
        ({"shapes": {"x": [1, 2]}, "dims": {"batch": 3}}, "both 3 and 1"),
    ],
)
def test_wrong_sizes_are_refused(sizes, words):
    with pytest.raises(ng.UsageError, match=words):
        ng.infer(ng.load(parse("float[batch, 2] x", "y = Neg (x)")), **sizes)


def test_functions_that_call_themselves_or_explode_end_quickly():
    def function(level, callee):
        header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
        return f"{header} F{level} (a) => (c) {{ b = {callee} (a) c = {callee} (b) }}"

    def infer(*functions):
        return ng.infer(ng.load(parse("float[2] x", "y = local.F0 (x)", "", " ".join(functions))))

    assert "calls itself" in infer(function(0, "local.F0")).conflicts[0].message
    doubling = [function(level, f"local.F{level + 1}") for level in range(50)]
    assert infer(*doubling, function(50, "Neg"))["y"].shape == (2,)


def test_malformed_nodes_never_raise(node_cases):
    rng = np.random.default_rng(0)
    odd = [0, -1, 1, 7, -9, 2**40, 2**63 - 1, -(2**63)]
    for case in node_cases:
        model = ng.load(case.model)
        node = model.graph.nodes[rng.integers(len(model.graph.nodes))]
        for value in model.graph.inputs:
            if isinstance(value.type, ng.TensorType) and rng.random() < 0.4:
                sizes = [("n", 0, 1, 3, 2**40)[i] for i in rng.integers(5, size=rng.integers(5))]
                value.type = value.type.with_shape(None if rng.random() < 0.2 else sizes)
        for attribute in node.attributes:
            if attribute.type.item is ng.AttributeType.INT and rng.random() < 0.5:
                picked = tuple(odd[i] for i in rng.integers(len(odd), size=rng.integers(1, 5)))
                attribute.value = picked if attribute.type.is_list else picked[0]
        node.inputs = node.inputs[rng.random() < 0.1 :]

        assert len(ng.profile(model).to_dict()["nodes"]) == len(model.graph.nodes)

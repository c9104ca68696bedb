"""What ESP-DL 3.3.9 and esp-ppq 1.3.12 refuse or get wrong, each beside a neighbour that works.

The answers are from their source. They were confirmed by exporting such models with esp-ppq and
running them on the runtime's plain C modules.
"""

import numpy as np
import pytest

import netglass as ng
from tests.support.checking import findings, parse
from tests.support.command import run, run_json
from tests.support.espdl import VECTORS

IMAGE, ROWS, STEPS = "[1,4,6,8]", "[2,5,6]", "[5,1,3]"
CONV = "strides = [1,1], dilations = [1,1]"
POOL = "kernel_shape = [2,2], strides = [2,2]"
NEAREST = 'mode = "nearest", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
GRU = "hidden_size = 2, linear_before_reset = 1"
LIMIT, EXPORT = ("error", "espdl-limit"), ("error", "espdl-export")
DOUBT = ("warning", "espdl-limit")
LAYOUT = ("warning", "espdl-constant-layout")


def ones(**shapes):
    return {name: np.ones(shape, np.float32) for name, shape in shapes.items()}


def floats(*values):
    return np.array(values, np.float32)


W = ones(w=(4, 4, 3, 3))
CELL = ones(w=(1, 6, 3), r=(1, 6, 2), h=(1, 1, 2))
NORM = "BatchNormalization"

CASES = [
    # Batches.
    ("[2,4,6,8]", W, f"y = Conv <{CONV}> (x, w)", LIMIT),
    ("[2,4,6,8]", {}, f"y = MaxPool <{POOL}> (x)", LIMIT),
    ("[2,4,6,8]", {"s": floats(1, 1, 2, 2)}, f"y = Resize <{NEAREST}> (x, , s)", LIMIT),
    ("[4,6]", ones(w=(6, 5), b=5), "y = Gemm (x, w, b)", None),
    # Windows.
    (IMAGE, W, f"y = Conv <{CONV}, pads = [3,3,3,3]> (x, w)", None),
    (IMAGE, W, f"y = Conv <{CONV}, pads = [0,0,4,4]> (x, w)", LIMIT),
    (IMAGE, ones(w=(4, 4, 1, 1)), f"y = Conv <{CONV}, pads = [1,1,1,1]> (x, w)", LIMIT),
    (IMAGE, W, f'y = Conv <{CONV}, auto_pad = "SAME_UPPER"> (x, w)', None),
    ("[1,4,3,3]", {}, f"y = Conv <{CONV}> (x, x)", LIMIT),
    (IMAGE, W, f"y = Conv <{CONV}> (x, w) z = Relu (y)", EXPORT),
    (IMAGE, W, "y = ConvTranspose <strides = [2,2], output_padding = [1,1]> (x, w)", None),
    (IMAGE, W, "y = ConvTranspose <dilations = [2,2]> (x, w)", EXPORT),
    (IMAGE, W, "y = ConvTranspose <pads = [3,0,0,0]> (x, w)", EXPORT),
    (IMAGE, W, 'y = ConvTranspose <strides = [2,2], auto_pad = "SAME_UPPER"> (x, w)', EXPORT),
    (IMAGE, ones(w=(4, 2, 3, 3)), "y = ConvTranspose <group = 2> (x, w)", LIMIT),
    (IMAGE, {}, "y = AveragePool <kernel_shape = [2,2]> (x)", LIMIT),
    (IMAGE, {}, f"z, y = MaxPool <{POOL}> (x)", LIMIT),
    (
        IMAGE,
        {"s": floats(1, 1, 2, 2)},
        'y = Resize <mode = "linear", antialias = 1> (x, , s)',
        None,
    ),
    (IMAGE, {"s": floats(1, 2, 2, 2)}, f"y = Resize <{NEAREST}> (x, , s)", LIMIT),
    (IMAGE, {"s": floats(2, 2)}, f"y = Resize <{NEAREST}, axes = [2,3]> (x, , s)", EXPORT),
    ("[1,8,3,5]", {}, "y = DepthToSpace <blocksize = 2> (x)", None),
    ("[1,12,3,5]", {}, "y = DepthToSpace <blocksize = 2> (x)", LIMIT),
    ("[1,12,3,5]", {}, 'y = DepthToSpace <blocksize = 2, mode = "CRD"> (x)', None),
    (IMAGE, {}, "y = SpaceToDepth <blocksize = 2> (x)", EXPORT),
    ("[1,1,6,8]", {}, "y = SpaceToDepth <blocksize = 2> (x)", None),
    ("[1,3,9]", ones(k=3), f"y = {NORM} (x, k, k, k, k)", EXPORT),
    ("[4,6]", ones(w=(6, 3), k=3), f"t = Gemm (x, w) y = {NORM} (t, k, k, k, k)", None),
    # Indices.
    (ROWS, {"i": [0, 4]}, "y = Gather <axis = 1> (x, i)", None),
    (ROWS, {"i": [*[0] * 99, -1]}, "y = Gather <axis = 1> (x, i)", LIMIT),
    (ROWS, {"i": 1}, "n = Neg (i) y = Gather <axis = 1> (x, n)", LIMIT),
    (ROWS, {"i": [0]}, "y = Gather <axis = -1> (x, i)", ("warning", "espdl-export")),
    ("[4,6]", {"i": [[-1]]} | ones(u=(1, 6)), "y = ScatterND (x, i, u)", LIMIT),
    ("[4,6]", {"i": [[1]]} | ones(u=(1, 6)), 'y = ScatterND <reduction = "mul"> (x, i, u)', LIMIT),
    ("[4,6]", {"a": [-1]}, "y = Unsqueeze (x, a)", None),
    ("[4,6]", {"a": [0, -2]}, "y = Unsqueeze (x, a)", LIMIT),
    (ROWS, {"s": [0, -1]}, "y = Reshape (x, s)", DOUBT),
    (ROWS, {"s": [0, -1]}, "y = Reshape <allowzero = 0> (x, s)", None),
    ("[3,4]", {}, "y, z = Split <axis = 1, num_outputs = 2> (x)", None),
    ("[3,3]", {}, "y, z = Split <axis = 1, num_outputs = 2> (x)", LIMIT),
    (ROWS, {"s": [2, 4]}, "y, z = Split <axis = 2> (x, s)", None),
    (ROWS, {"p": [0, -1, 0, 0, 0, 0]}, 'y = Pad <mode = "constant"> (x, p)', LIMIT),
    (ROWS, {"p": [1, 0, 0, 0, 0, 0]}, 'y = Pad <mode = "edge"> (x, p)', EXPORT),
    (ROWS, {"p": [0, 1, 2, 0, 1, 2]}, 'y = Pad <mode = "edge"> (x, p)', None),
    ("[1,2,2,2,3,3]", {"p": [0] * 11 + [1]}, 'y = Pad <mode = "edge"> (x, p)', LIMIT),
    # Products, broadcasting, reductions and normalisations.
    ("[4,6]", ones(w=(6, 5), b=(4, 5)), "y = Gemm (x, w, b)", LIMIT),
    ("[4,6]", ones(w=(6, 5), b=1), "y = Gemm (x, w, b)", LIMIT),
    ("[6,6]", {}, "y = Gemm (x, x)", LIMIT),
    ("[4,6]", ones(w=(6, 5)), "y = Gemm <alpha = 2.0> (x, w)", EXPORT),
    ("[2,3,2,3,4]", ones(k=(2, 1, 2, 1, 4)), "y = Greater (x, k)", LIMIT),
    ("[2,3,2,3,4]", ones(k=4), "y = Add (x, k)", DOUBT),
    ("[2,3,2,3,4]", {"a": [1, 3]}, "y = ReduceSum <keepdims = 1> (x, a)", LIMIT),
    (ROWS, {"a": [1]}, "y = ReduceMean <keepdims = 1> (x, a)", None),
    (ROWS, {"a": [1]}, "y = ReduceMean (x, a)", EXPORT),
    (ROWS, {}, "y = ReduceSum <keepdims = 1, noop_with_empty_axes = 1> (x)", LIMIT),
    (ROWS, ones(s=6), "y = LayerNormalization (x, s)", None),
    (ROWS, ones(s=1), "y = LayerNormalization (x, s)", LIMIT),
    (ROWS, ones(s=(5, 6)), "y = LayerNormalization <axis = 1> (x, s)", EXPORT),
    (IMAGE, W | ones(s=(4, 1, 1)), f"t = Conv <{CONV}> (x, w) y = PRelu (t, s)", None),
    (IMAGE, ones(s=(4, 1, 1)), "y = PRelu (x, s)", LIMIT),
    ("[4,6]", ones(s=6), "y = PRelu (x, s)", LIMIT),
    ("[4,6]", ones(s=1), "y = PRelu (x, s)", None),
    # Constants beside an image.
    (IMAGE, W | ones(k=(4, 1, 1)), f"t = Conv <{CONV}> (x, w) y = Mul (t, k)", None),
    (IMAGE, W | ones(k=(4, 1, 1)), f"t = Conv <{CONV}> (x, w) y = Add (t, k)", None),
    (IMAGE, W | ones(b=4, k=(4, 1, 1)), f"t = Conv <{CONV}> (x, w, b) y = Add (t, k)", LAYOUT),
    (IMAGE, W | ones(k=(4, 6)), f"t = Conv <{CONV}> (x, w) u = Tanh (t) y = Add (u, k)", LAYOUT),
    (IMAGE, W | ones(k=(4, 1, 1)), f"t = Sub (x, k) y = Conv <{CONV}> (t, w)", None),
    # Recurrent layers.
    (STEPS, CELL, f"y, z = GRU <{GRU}> (x, w, r, , , h)", None),
    (STEPS, CELL, f"y = GRU <{GRU}> (x, w, r, , , h)", DOUBT),
    (STEPS, CELL, f'y, z = GRU <{GRU}, direction = "reverse"> (x, w, r, , , h)', LIMIT),
    (STEPS, CELL, f"y, z = GRU <{GRU}, clip = 0.5> (x, w, r, , , h)", LIMIT),
    (STEPS, CELL | {"n": np.int32([3])}, f"y, z = GRU <{GRU}> (x, w, r, , n, h)", LIMIT),
    (STEPS, CELL | {"n": np.int32([5])}, f"y, z = GRU <{GRU}> (x, w, r, , n, h)", None),
    ("[5,2,3]", CELL | ones(h=(1, 2, 2)), f"y, z = GRU <{GRU}> (x, w, r, , , h)", LIMIT),
    (
        STEPS,
        CELL,
        f'y, z = GRU <{GRU}, activations = ["Sigmoid", "Relu"]> (x, w, r, , , h)',
        EXPORT,
    ),
]


def on_chip(shape, constants, nodes, opset=18):
    model = ng.load(parse(f"g (float{shape} x) => (y) {{ {nodes} }}", opset=opset))
    for name, values in constants.items():
        model.graph.initializers.append(ng.Tensor.from_numpy(np.asarray(values), name))
    return verdicts(model, ignore="untyped-output,dead-node")


def verdicts(model, target="esp32s3", **options):
    return [(each.severity, each.code) for each in findings(model, target=target, **options)]


@pytest.mark.parametrize(("shape", "constants", "nodes", "expected"), CASES)
def test_a_limit_is_found_before_the_export(shape, constants, nodes, expected):
    assert on_chip(shape, constants, nodes) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("bounds", "runs"),
    [
        ((1, 2**63 - 1, 2), True),
        ((-3, -1, 1), True),
        ((-1, 1 - 2**63, -1), True),
        ((-1, -100, -2), True),
        ((-2, -5, -1), True),
        ((-100, 3, 1), False),
        ((3, 3, 1), False),
        ((4, 0, -1), False),
        ((3, -100, -1), False),
        ((100, -100, -1), False),
    ],
)
def test_the_runtime_slices_backwards_only_what_is_symmetric(bounds, runs):
    constants = {name: [bound] for name, bound in zip("set", bounds, strict=True)} | {"a": [1]}

    assert on_chip(ROWS, constants, "y = Slice (x, s, e, a, t)") == ([] if runs else [LIMIT])


@pytest.mark.parametrize(
    ("shape", "constants", "nodes", "opset", "expected"),
    [
        (ROWS, {}, "y = Softmax <axis = 1> (x)", 11, [LIMIT]),
        (ROWS, {}, "y = Softmax <axis = 2> (x)", 11, []),
        ("[1,6,1,1]", {}, "y = Softmax (x)", 11, [LIMIT]),
        ("[4,6]", {}, "y = Softmax (x)", 11, []),
        (ROWS, {}, "y, z = Split <axis = 2, split = [2, 4]> (x)", 11, []),
        (ROWS, {}, 'y = Pad <mode = "constant", pads = [0,1,1,0,1,1]> (x)', 10, [EXPORT]),
        (IMAGE, {"s": floats(1, 1, 2, 2)}, "y = Upsample (x, s)", 9, [EXPORT]),
    ],
)
def test_an_old_opset_may_mean_something_else(shape, constants, nodes, opset, expected):
    assert on_chip(shape, constants, nodes, opset) == expected


@pytest.mark.parametrize(
    "name",
    [
        "gather-last",
        "batch4",
        "split-count",
        "split-equal",
        "antialias",
        "gru-default",
        "transpose",
        "pad-axes",
    ],
)
def test_the_known_faults_are_errors_and_do_not_verify(name, shared):
    source = shared / f"faults/chips/{name}.onnx"

    assert LIMIT in verdicts(source)
    if (exported := source.with_suffix(".espdl")).exists():
        assert LIMIT in verdicts(exported)
        found = run_json("verify", exported, "--target", "esp32s3", status=1)
        assert found["matches"] == []
        assert found["faults"]["esp32s3"][0]["code"] == "espdl-limit"


@pytest.mark.parametrize("suffix", ["onnx", "espdl"])
def test_a_constant_pads_any_rank(suffix, shared):
    assert verdicts(shared / f"faults/chips/pad-rank5.{suffix}") == []


def test_merging_keeps_a_bias_for_each_layer(shared, tmp_path):
    merged = tmp_path / "m.espdl"

    run("edit", shared / "faults/chips/tied.espdl", "--merge-weights", "-o", merged)

    first, second, _ = ng.load(merged).graph.nodes
    assert first.inputs[1] == second.inputs[1]
    assert first.inputs[2] != second.inputs[2]
    assert run_json("verify", merged, "--target", "esp32s3")["matches"] == ["esp32s3"]


def test_a_shared_bias_ruins_a_model_only_on_the_s3(shared):
    model = ng.load(shared / "faults/chips/tied.espdl")
    first, second, _ = model.graph.nodes
    second.inputs[2] = first.inputs[2]

    assert ("error", "espdl-shared-weight") in verdicts(model)
    assert ("warning", "espdl-shared-weight") in verdicts(model, None)
    assert "espdl-shared-weight" not in [code for _, code in verdicts(model, "esp32p4")]
    assert "esp32s3" not in ng.verify(model).matches


def exported(nodes, shape, **weights):
    """An int8 model with the exponent 0 throughout."""
    graph = ng.load(parse(f"g (int8{shape} x) => (int8 y) {{ {nodes} }}")).graph
    graph.initializers = [ng.Tensor.from_numpy(np.asarray(v), n) for n, v in weights.items()]
    graph.outputs[0].type = ng.TensorType(ng.DType.INT8, None)
    for position, node in enumerate(graph.nodes):
        node.name = f"node{position}"
        node.attributes.append(ng.Attribute("quant_type", ng.AttributeType.STRING, b"S8"))
        graph.value_info.append(ng.ValueInfo(node.outputs[0], graph.outputs[0].type))
    for value in (*graph.inputs, *graph.outputs, *graph.value_info):
        value.exponents = (0,)
    return ng.Model(graph, format="espdl")


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("v = Unsqueeze (r, a) n = Sigmoid (v) y = Mul (n, r)", [("error", "espdl-overwritten")]),
        ("v = Unsqueeze (r, a) n = Sigmoid (v) y = Mul (n, v)", []),
        ("v = Unsqueeze (r, a) n = Sigmoid (r) y = Mul (n, v)", []),
        ("v = Unsqueeze (r, a) n = Mul (v, v) y = Mul (n, r)", []),
    ],
)
def test_a_node_may_overwrite_the_original_of_a_view(nodes, expected):
    assert verdicts(exported(f"r = Tanh (x) {nodes}", [4, 6], a=[0])) == expected


def test_axes_that_the_runtime_rewrites_are_not_shared():
    model = exported("t = Unsqueeze (x, a) y = Unsqueeze (t, b)", [4, 6], a=[-1], b=[-1])

    assert len(ng.edit.apply(model, ng.edit.MergeWeights()).model.graph.initializers) == 2
    model.graph.nodes[1].inputs[1] = "a"
    assert ("warning", "espdl-shared-weight") in verdicts(model)


def test_a_pool_is_run_with_its_size_rounded_down():
    model = exported(f"y = MaxPool <{POOL}, ceil_mode = 1> (x)", [1, 5, 5, 2])

    [output] = ng.lower(model, target="esp32s3").graph.outputs

    assert output.type.shape == ng.infer(model)["y"].shape == (1, 2, 2, 2)


def test_a_replay_that_the_chip_would_not_repeat_is_no_match():
    found = ng.verify(ng.load(VECTORS / "reduce_s3_s8.espdl"), target="esp32s3")

    assert not any(output.mismatches for output in found.outputs)
    assert found.matches == []
    assert {each.code for each in found.faults["esp32s3"]} == {"espdl-exponent-mismatch"}

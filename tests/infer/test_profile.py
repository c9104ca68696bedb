import csv
import io

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.build.example import example_model
from tests.support import exports
from tests.support.command import run, run_json
from tests.support.espdl import VECTORS
from tests.support.models import infer_with_runtime

MINILM_DIMS = ("--dim", "batch_size=2", "--dim", "sequence_length=7")


def profile(inputs, nodes, weights="", outputs="y", **sizes):
    header = '<ir_version: 10, opset_import: ["" : 23, "local" : 1]>'
    text = f"{header} g ({inputs}) => ({outputs}) <{weights}> {{ {nodes} }}"
    return ng.profile(ng.load(text.encode()), **sizes)


@pytest.mark.parametrize("name", ["minilm", "minilm_q"])
def test_minilm_and_its_quantised_twin_have_the_same_macs(name, real_model):
    found = run_json("profile", real_model(name), *MINILM_DIMS)

    assert (found["macs"], found["unknown"]) == (149_087_232, [])
    assert sum(node["macs"] for node in found["nodes"]) == found["macs"]
    assert sum(node["parameters"] for node in found["nodes"]) == found["parameters"]
    assert found["scopes"]["encoder"]["macs"] == found["macs"]


def test_without_sizes_it_says_which_to_give(real_model):
    result, found = run("profile", real_model("minilm")), run_json("profile", real_model("minilm"))

    assert "--dim batch_size=N --dim sequence_length=N" in result.stderr
    assert (found["macs"], found["peak_activation_bytes"], found["unknown"]) == (None, None, [])
    assert eval(found["macs_formula"], {"batch_size": 2, "sequence_length": 7}) == 149_087_232


@pytest.mark.parametrize(
    ("inputs", "nodes", "macs"),
    [
        ("float[1,4,8,8] x, float[6,2,3,3] w", "y = Conv <group = 2> (x, w)", 6 * 6 * 6 * 2 * 9),
        ("float[1,4,8,8] x, float[4,5,3,3] w", "y = ConvTranspose (x, w)", 4 * 64 * 5 * 9),
        ("float[3,2] x, float[5,3] w", "y = Gemm <transA = 1, transB = 1> (x, w)", 2 * 3 * 5),
        ("float[7,2,3] x, float[3] w", "y = MatMul (x, w)", 7 * 2 * 3),
        ("float[7,2,3] x, float[3,5] w", 'y = Einsum <equation = "bij,jk"> (x, w)', 7 * 2 * 3 * 5),
        ("float[9,2,3] x, float[1,16,3] w, float[1,16,4] r", "y = LSTM (x, w, r)", 18 * 16 * 7),
        ("float[2,3,5,8] q, float[2,3,7,8] k", "y = Attention (q, k, k)", 2 * (2 * 3 * 5 * 7 * 8)),
        ("float[7] x", "y = Softmax (x)", 0),
        ("float[7] x", "y = local.Twist (x)", None),
        (
            "float[9,2,2] x, float[2,2] s",
            "y = Scan <num_scan_inputs = 1, body = b (a, r) => (c) { c = MatMul (a, r) }> (s, x)",
            9 * 8,
        ),
    ],
)
def test_macs_by_hand(inputs, nodes, macs):
    assert profile(inputs, nodes).macs == macs


def test_peak_memory_follows_the_node_order_and_leaves_out_weights():
    nodes = "[a] a = Tile (x, k) [b] b = Neg (a) [c] c = ReduceSum (b) [d] y = Add (x, c)"

    found = profile("float[n] x", nodes, "int64[1] k = {10}", dims={"n": 4})

    assert (found.peak_activation_bytes, found.peak_node) == (16 + 160 + 160, "b")
    assert [node.cost.activation_bytes for node in found.nodes] == [160, 160, 4, 16]


def test_a_shared_weight_goes_to_its_first_consumer_and_twins_go_by_path():
    found = profile("float[2] x", "[n] a = Add (x, w) [n] y = Add (a, w)", "float[2] w = {1, 2}")

    assert [(node.name, node.cost.parameters) for node in found.nodes] == [
        ("graph.node[0]", 2),
        ("graph.node[1]", 0),
    ]


def test_data_dependent_sizes_leave_the_totals_incomplete():
    found = profile("float[2] x", "y = NonZero (x)")

    assert (found.unknown, found.peak_activation_bytes, found.macs) == (["y"], None, 0)


def test_esp_dl_counts_its_tables_and_its_channels_last():
    assert ng.profile(ng.load(VECTORS / "prelu_s3_s8.espdl")).macs == 4 * 5 * 4 * 3
    assert ng.profile(ng.load(VECTORS / "gelu_s3_s8.espdl")).nodes[0].cost.parameters == 256


def test_csv_has_a_row_per_node_and_no_formula(tmp_path):
    model = example_model()
    model.graph.nodes[0].name = '=HYPERLINK("x"),\n'
    ng.save(model, tmp_path / "m.onnx")

    text = run("profile", tmp_path / "m.onnx", "--shape", "image=1x3x32x32", "--csv").stdout

    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(model.graph.nodes)
    assert (rows[0]["name"], rows[0]["macs"]) == ('\'=HYPERLINK("x"),\\n', str(16 * 32 * 32 * 27))


@pytest.mark.parametrize("name", ["minilm", "piper"])
def test_written_shapes_pass_the_checker_and_the_model_still_runs(name, real_model, tmp_path):
    path = tmp_path / "m.onnx"

    assert run("convert", real_model(name), path, "--infer-shapes").exit_code == 0

    onnx.checker.check_model(path, full_check=True)
    graph = ng.load(path).graph
    assert len(graph.value_info + graph.outputs) == sum(len(node.outputs) for node in graph.nodes)
    inputs = {
        value.name: np.ones(
            [d if isinstance(d, int) else 2 for d in value.type.shape], value.type.dtype.numpy()
        )
        for value in graph.inputs
    }
    assert np.isfinite(infer_with_runtime(path, **inputs)[0]).all()


def test_written_shapes_keep_every_node_test_valid(node_cases):
    for case in node_cases:
        model = ng.load(case.model)
        ng.write_shapes(ng.infer(model))

        onnx.checker.check_model(ng.to_bytes(model), full_check=True)


def test_a_dequantised_and_transposed_weight_is_still_a_weight_of_its_reader_s_scope():
    nodes = [
        exports.node("DequantizeLinear", "q scale", "real"),
        exports.node("Transpose", "real", "w"),
        exports.node("MatMul", "x w", "y", modules=["", "head"]),
    ]
    weights = {"q": np.ones((50, 30), np.int8), "scale": np.float32(1)}

    found = ng.profile(exports.model_with(nodes, {"x": [1, 30]}, {"y": [1, 50]}, **weights))

    assert found.peak_activation_bytes == 4 * (30 + 50)
    assert found.by_scope()["head"].parameters == found.parameters == 50 * 30 + 1


def test_scopes_take_in_rewritten_nodes_and_leave_out_pytorch_s_placeholder():
    scopes = ng.profile(exports.layers(2)).by_scope()

    assert {name: cost.nodes for name, cost in scopes.items()} == {"layers.0": 3, "layers.1": 3}

"""Parameters and nodes, counted the same by every command."""

import numpy as np
import pytest
from onnx import numpy_helper

import netglass as ng
from netglass.graph.modules import weight_modules
from tests.support.command import run, run_json
from tests.support.exports import learnt, model_with, node


def constant(name, values):
    return node("Constant", "", name, value=numpy_helper.from_array(np.asarray(values)))


def saved(model, folder):
    ng.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def test_weights_in_constant_nodes_are_parameters(shared):
    found = run_json("profile", shared / "faults/check/parameters-in-constants.onnx")

    assert (found["parameters"], found["weight_bytes"]) == (224, 896)
    assert [each["parameters"] for each in found["nodes"]] == [0, 0, 224]


def test_constants_that_are_settings_are_no_parameters():
    nodes = [
        *(constant("w", learnt(1, 2, 1, 1)), constant("b", learnt(1))),
        *(constant("half", np.float32([0.5])), constant("shape", [1, -1])),
        node("Conv", "x w b", "a"),
        node("Mul", "a half", "c"),
        node("Reshape", "c shape", "y"),
    ]

    assert ng.profile(model_with(nodes, {"x": [1, 2, 3, 3]}, {"y": [1, 9]})).parameters == 3


def test_a_function_s_weights_count_once_and_its_macs_for_each_call():
    text = """<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
    g (float[1,2] x) => (y) { a = my.F (x) y = my.F (a) }
    <domain: "my", opset_import: ["" : 21]>
    F (a) => (b) { w = Constant <value = float[2,2] {1, 2, 3, 4}> () b = MatMul (a, w) }"""

    found = ng.profile(ng.load(text.encode()))

    assert [(each.cost.parameters, each.cost.macs) for each in found.nodes] == [(4, 4), (0, 4)]
    assert (found.parameters, found.total.nested_nodes) == (4, 4)


def test_what_is_known_of_a_call_counts_towards_the_least():
    text = """<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
    g (float[3,3] x) => (y) { y = my.F (x) }
    <domain: "my", opset_import: ["" : 21, "my" : 1]>
    F (a) => (c) { b = MatMul (a, a) c = my.Twist (b) }"""

    found = ng.profile(ng.load(text.encode()))

    assert (found.macs, found.known_macs) == (None, 27)


@pytest.mark.parametrize("command", ["profile", "info"])
@pytest.mark.parametrize("bits", [4, 2])
def test_packed_weights_tell_how_many_numbers_they_hold(command, bits, tmp_path):
    """40 rows are padded to two blocks of 32."""
    settings = {"K": 40, "N": 8, "bits": bits, "block_size": 32, "domain": "com.microsoft"}
    nodes = [node("MatMulNBits", "x w scales", "y", **settings)]
    weights = {"w": np.zeros((8, 2, 4 * bits), np.uint8), "scales": learnt(16)}
    path = saved(model_with(nodes, {"x": [1, 40]}, {"y": [1, 8]}, **weights), tmp_path)

    found = run_json(command, path)

    assert (found["parameters"], found["unpacked_parameters"]) == (64 * bits + 16, 320 + 16)
    assert "336" in run(command, path).stdout


@pytest.mark.parametrize("command", ["profile", "info"])
@pytest.mark.parametrize("is_tied", [True, False])
def test_an_embedding_that_is_stored_again_transposed_is_told(command, is_tied, tmp_path):
    nodes = [node("Gather", "table ids", "h"), node("MatMul", "h head", "y")]
    weights = {
        "table": learnt(100, 16),
        "head": learnt(100, 16, seed=int(not is_tied)).T,
        "ids": [1],
    }
    path = saved(model_with(nodes, {}, {"y": [1, 100]}, **weights), tmp_path)

    tied = {"name": "table", "copy": "head", "is_transposed": True, "parameters": 1600}
    assert run_json(command, path)["tied_weights"] == ([tied] if is_tied else [])
    assert ("stored twice" in run(command, path).stdout) == is_tied


def test_profile_looks_into_a_wrapper_that_holds_nearly_everything(tmp_path):
    nodes = [
        node("Relu", f"h{at}", f"h{at + 1}", modules=["", "model", f"model.layers.{at}"])
        for at in range(30)
    ]
    path = saved(model_with(nodes, {"h0": [1]}, {"h30": [1]}), tmp_path)

    assert "model/layers.0" in run("profile", path).stdout


def test_exact_macs_are_not_said_to_depend_on_a_size(tmp_path):
    nodes = [node("MatMul", "x x", "y"), node("Neg", "mask", "z")]
    path = saved(model_with(nodes, {"x": [2, 2], "mask": ["total"]}, {"y": [2, 2]}), tmp_path)

    note = run("profile", path).stderr

    assert "total" in note
    assert "MACs" not in note


def test_a_weight_without_a_telling_name_goes_under_its_layer(real_model):
    model = ng.load(real_model("minilm"))

    modules = weight_modules(model, {weight.name for weight in model.graph.weights})

    assert modules["onnx::MatMul_837"].startswith("encoder/layer.3/")
    assert "encoder.layer.3.output.dense.bias" not in modules
    assert modules["onnx::MatMul_837"] in run("tensor", real_model("minilm")).stdout

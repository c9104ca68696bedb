"""Lowered models against the vectors of esp-ppq's simulator."""

import shutil

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.espdl.lowering.driver import LOWERERS
from netglass.run import staging
from tests.support.command import run, run_json
from tests.support.espdl import CHIPS, VECTORS, key_of, samples
from tests.support.models import session
from tests.support.shapes import all_values

OWN = sorted(VECTORS.glob("*.espdl"))


def random_inputs(proto):
    rng, inputs = np.random.default_rng(0), {}
    for value in ng.load(proto).graph.inputs:
        inputs[value.name] = rng.integers(-128, 128, value.type.shape).astype(
            value.type.dtype.numpy()
        )
    return inputs


def assert_exact(model, lowered):
    inputs = {tensor.name: tensor.numpy() for tensor in model.graph.test_inputs}
    for optimise in (True, False):
        names = [tensor.name for tensor in model.graph.test_outputs]
        found = session(lowered, optimise=optimise).run(names, inputs)
        for ours, expected in zip(found, model.graph.test_outputs, strict=True):
            assert ours.dtype == expected.dtype.numpy() or expected.dtype.kind == "float"
            np.testing.assert_allclose(
                ours, expected.numpy().reshape(ours.shape), rtol=0, atol=1e-6
            )


@pytest.mark.parametrize("entry", samples())
def test_samples_convert_run_and_replay_exactly(entry, tmp_path):
    path, model = tmp_path / "m.onnx", ng.load(entry["path"], key=entry.get("key"))

    result = run("convert", entry["path"], path, "--target", entry["target"], *key_of(entry))

    assert (result.exit_code, "warning" in result.stderr) == (0, False)
    onnx.checker.check_model(path, full_check=True)
    values, inference = all_values(proto := onnx.load(path), random_inputs(proto)), ng.infer(model)
    for name in (name for node in model.graph.nodes for name in node.outputs):
        assert inference[name].shape == values[name].shape
    if entry["replay"] == "exact":
        assert_exact(model, path)


@pytest.mark.parametrize("path", OWN, ids=lambda path: path.stem)
def test_the_other_operators_replay_exactly(path):
    model, target = ng.load(path), CHIPS[path.stem.split("_")[-2]]
    if path.stem == "resize_c_s16":
        with pytest.warns(ng.NetglassWarning, match="exact only in int8"):
            assert not any(each.mismatches for each in ng.verify(model, target=target).outputs)
        return
    lowered = ng.to_bytes(model, format="onnx", target=target)

    onnx.checker.check_model(lowered, full_check=True)
    assert_exact(model, lowered)


def test_all_71_operators_of_the_runtime_have_vectors(shared):
    models = map(ng.load, [*OWN, *shared.glob("espdl/[eg]*/*.espdl")])
    proven = {node.op_type for m in models if m.graph.test_outputs for node in m.graph.nodes}

    assert len(LOWERERS) == 71
    # The exporter drops Identity, and writes no vectors with a cache. Each has a test below.
    assert LOWERERS.keys() - proven == {"Identity", "StreamingCache"}


def test_identity_changes_nothing():
    model = ng.load(VECTORS / "gelu_s3_s8.espdl")
    [x], [gelu] = model.graph.inputs, model.graph.nodes
    gelu.inputs = ["same"]
    model.graph.nodes.insert(0, ng.Node("Identity", ["x"], ["same"], "copy"))
    model.graph.value_info.append(ng.ValueInfo("same", x.type, exponents=x.exponents))

    assert_exact(model, ng.to_bytes(model, format="onnx", target="esp32s3"))


def test_streaming_ends_on_the_output_of_the_whole(shared):
    whole = ng.load(shared / "espdl/espressif/tcn_p4.espdl").graph
    lowered = ng.lower(ng.load(shared / "espdl/espressif/tcn_streaming_p4.espdl"), target="esp32p4")
    (frames, *caches), run_once = lowered.graph.inputs, session(ng.to_bytes(lowered)).run
    states = {cache.name: np.zeros(cache.type.shape, np.int8) for cache in caches}
    given = whole.test_inputs[0].numpy()

    for start in range(0, given.shape[1], 3):
        names = [lowered.graph.outputs[0].name, *(f"{name}.next" for name in states)]
        output, *following = run_once(names, {frames.name: given[:, start : start + 3], **states})
        states = dict(zip(states, following, strict=True))

    np.testing.assert_array_equal(output, whole.test_outputs[0].numpy())


def test_sums_past_float32_stay_exact(shared):
    model = ng.load(shared / "espdl/generated/conv1d_c_s16.espdl")
    graph, rng = model.graph, np.random.default_rng(0)
    conv = graph.nodes[0]
    weight, bias = (ng.named_tensors(model)[name] for name in conv.inputs[1:])
    weight.set_values(rng.integers(-(2**15), 2**15, (weight.shape[0], 3000, 1), np.int16))
    conv.attributes, graph.nodes, graph.value_info = [], [conv], []
    graph.inputs[0].type = graph.inputs[0].type.with_shape([1, 5, 3000])
    exponent = bias.exponents[0] + 21
    graph.outputs = [
        ng.ValueInfo(conv.outputs[0], ng.TensorType(ng.DType.INT16), exponents=(exponent,))
    ]
    x = rng.integers(-(2**15), 2**15, (1, 5, 3000), np.int16)

    [found] = session(ng.to_bytes(model, format="onnx")).run(None, {graph.inputs[0].name: x})

    sums = x.astype(np.int64) @ weight.numpy()[:, :, 0].T.astype(np.int64) + bias.numpy()
    np.testing.assert_array_equal(found, np.clip((sums + 2**20) >> 21, -(2**15), 2**15 - 1))


@pytest.mark.parametrize("entry", samples(lambda entry: entry["replay"] == "exact"))
def test_verify_says_which_chips_match(entry):
    found = run_json("verify", entry["path"], *key_of(entry))

    assert entry["target"] in found["matches"]
    assert all(output["mismatches"] == 0 < output["total"] for output in found["outputs"])
    if entry["replay_other_rounding"] != "exact":
        assert ("esp32p4" in found["matches"]) == (entry["target"] == "esp32p4")


def test_a_changed_weight_makes_verify_fail(tmp_path):
    model = ng.load(VECTORS / "prelu_s3_s8.espdl")
    weight = ng.named_tensors(model)["w"]
    weight.set_values(np.flip(weight.numpy()))
    ng.save(model, tmp_path / "m.espdl")

    assert run_json("verify", tmp_path / "m.espdl", status=1)["outputs"][0]["mismatches"] > 0
    assert "does not match" in run("verify", tmp_path / "m.espdl").stdout


def test_verify_needs_vectors_and_the_runtime(tmp_path, monkeypatch):
    model = ng.load(OWN[0])
    model.graph.test_outputs.clear()
    ng.save(model, tmp_path / "m.espdl")
    without_vectors = run("verify", tmp_path / "m.espdl")
    monkeypatch.setattr(staging, "has_runtime", lambda: False)
    without_runtime = run("verify", OWN[0])

    assert (without_vectors.exit_code, without_runtime.exit_code) == (2, 2)
    assert "no test vectors" in without_vectors.stderr
    assert "`run` extra" in without_runtime.stderr


def test_the_chip_is_asked_for_only_when_nothing_tells_it(shared, tmp_path):
    def convert(sample, name):
        source = shutil.copyfile(shared / "espdl" / sample, tmp_path / name)
        result = run("convert", source, tmp_path / "m.onnx")
        return (
            result.stderr
            if result.exit_code
            else ng.load(tmp_path / "m.onnx").metadata["espdl.target"]
        )

    assert "--target esp32s3 or esp32p4" in convert("espressif/face_msr_s3.espdl", "m.espdl")
    assert convert("espressif/face_msr_s3.espdl", "m_s3.espdl") == "esp32s3"
    assert convert("espressif/tcn_p4.espdl", "m.espdl") == "esp32p4"
    assert convert("generated/shapes_c_s8.espdl", "m.espdl") == "esp32"


def test_an_operator_that_the_runtime_lacks_is_named(shared, tmp_path):
    path = shared / "espdl/generated/flawed/unknown_op_p4_s8.espdl"

    result = run("convert", path, tmp_path / "m.onnx", "--target", "esp32p4")

    assert result.exit_code == 2
    assert "Softplus node 'softplus1'" in result.stderr

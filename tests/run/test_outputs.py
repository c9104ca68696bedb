"""`netglass run` and `ng.run`."""

import numpy as np
import pytest

import netglass as ng
from tests.compare.support import model_of, normal
from tests.support.command import run, run_json
from tests.support.models import infer_with_runtime

LOGS = """g (float[n,3] x, int64[1] k) => (float[n,3] y, seq(float) rows) {
    [scale] s = Mul (x, w) [log] y = Log (s) rows = SplitToSequence (x) }"""
W = np.array([1, 0, -1], np.float32)


@pytest.fixture
def saved(tmp_path):
    ng.save(model_of(LOGS, w=W), tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_the_results_are_the_runtime_s(saved):
    x, k = normal(4, 3), np.array([1])

    found = ng.run(ng.load(saved), {"x": x, "k": k}, values="scale")

    np.testing.assert_array_equal(found["y"], infer_with_runtime(saved.read_bytes(), x=x, k=k)[0])
    np.testing.assert_array_equal(found["s"], x * W)


def test_the_command_summarises_and_saves(saved, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.full((2, 3), np.e))

    data = run_json("run", saved, "--inputs", tmp_path / "in.npz", "-o", tmp_path / "out.npz")

    y, rows = data["outputs"]
    assert [y[key] for key in ("name", "dtype", "shape", "nan", "inf")] == [
        "y",
        "float32",
        [2, 3],
        2,
        2,
    ]
    assert y["min"] == y["max"] == pytest.approx(1)
    assert (rows["shape"], rows["items"]) == (None, 2)
    assert list(np.load(tmp_path / "out.npz")) == ["y", "rows/0", "rows/1"]


def test_the_inputs_are_never_written_over(saved, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.ones((2, 3)))

    result = run("run", saved, "--inputs", tmp_path / "in.npz", "-o", tmp_path / "in.npz")

    assert (result.exit_code, list(np.load(tmp_path / "in.npz"))) == (2, ["x"])


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"X": np.ones((1, 3))}, "did you mean 'x'"),
        ({"x": np.ones(3)}, "wrong shape"),
        ({"x": np.ones((3, 1))}, "wrong shape"),
        ({"k": [0.5]}, "does not fit its type"),
        ({"x": [[1e300, 2, 3]]}, "does not fit its type"),
        ({"x": [["1", "2", "3"]]}, "does not fit its type"),
        (np.ones((1, 3)), "go by name"),
    ],
)
def test_wrong_inputs_are_told_as_such(saved, given, told):
    with pytest.raises(ng.UsageError, match=told):
        ng.run(ng.load(saved), given)


def test_an_esp_dl_model_gives_its_test_vectors(shared):
    model = ng.load(shared / "espdl/generated/gemm_p4_s16.espdl")
    given = {tensor.name: tensor.numpy() for tensor in model.graph.test_inputs}

    found = ng.run(model, given, target="esp32p4")

    for expected in (t for t in model.graph.test_outputs if t.name in found):
        np.testing.assert_allclose(found[expected.name], expected.numpy(), atol=1)
    assert list(found) == [value.name for value in model.graph.outputs]


def test_the_function_is_not_hidden_by_the_package_of_its_name():
    from netglass.run import outputs

    assert ng.run is outputs.run

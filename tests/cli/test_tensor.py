import ml_dtypes
import numpy as np
import onnx
import pytest
import safetensors
import safetensors.numpy
from onnx import helper, numpy_helper

from tests.support.command import run, run_json
from tests.support.models import onnx_model

ARRAYS = {
    "/block/weight": np.arange(20_000, dtype=np.float32).reshape(100, 200),
    "mask": np.array([True, False, True]),
    "odd": np.float32([np.nan, np.inf, -np.inf, 0.1]),
    "big": np.array(2**63 - 1),
    "nothing": np.zeros((0, 2), np.float16),
}


def write(path, arrays, nodes=()):
    tensors = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    onnx.save(onnx_model(nodes, initializers=tensors), path)
    return path


@pytest.fixture
def path(tmp_path):
    constant = helper.make_node("Constant", [], ["axes"], value_ints=[1, -2])
    return write(tmp_path / "m.onnx", ARRAYS, [constant])


def test_listing(path):
    assert "  /block/weight  float32[100,200]  78.1 KiB" in run("tensor", path).stdout
    assert [entry["name"] for entry in run_json("tensor", path)["tensors"]] == list(ARRAYS)
    assert run_json("tensor", path, "--constants")["tensors"][-1]["name"] == "axes"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("mask", "[ true, false,  true]"),
        ("odd", "[      NaN,  Infinity, -Infinity,       0.1]"),
        ("big", "  9223372036854775807"),
        ("nothing", "[]"),
        ("axes", "[ 1, -2]"),
        ("/block/weight", "127.0, ...]]"),
    ],
)
def test_printing(path, name, printed):
    assert printed in run("tensor", path, name).stdout


def test_json_has_statistics_and_the_first_10000_values(path):
    weight, odd = run_json("tensor", path, "/block/weight"), run_json("tensor", path, "odd")

    assert weight["values"] == list(range(10_000))
    assert (weight["dtype"], weight["shape"]) == ("float32", [100, 200])
    assert (weight["min"], weight["max"], weight["mean"]) == (0, 19_999, 9_999.5)
    assert (odd["nan"], odd["inf"], odd["values"][:3]) == (1, 2, ["NaN", "Infinity", "-Infinity"])


def test_an_unknown_name_suggests_a_near_one(path):
    result = run("tensor", path, "block/wieght")

    assert result.exit_code == 2
    assert "did you mean '/block/weight'?" in result.stderr


def test_a_lone_tensor(tmp_path):
    onnx.save_tensor(numpy_helper.from_array(np.int32([[1, 2]])), tmp_path / "input_0.pb")

    assert run_json("tensor", tmp_path / "input_0.pb")["values"] == [1, 2]
    assert run("tensor", tmp_path / "input_0.pb", "-o", tmp_path / "x.npy").exit_code == 0
    assert np.load(tmp_path / "x.npy").tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("suffix", "read"), [(".npz", np.load), (".safetensors", safetensors.numpy.load_file)]
)
def test_export_of_all(path, tmp_path, suffix, read):
    assert run("tensor", path, "-o", tmp_path / f"all{suffix}").exit_code == 0

    found = read(tmp_path / f"all{suffix}")
    assert set(found) == set(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_types_that_a_form_lacks_are_widened_or_left_out_and_that_is_said(tmp_path):
    arrays = {
        "half": np.array([1.5, -3], ml_dtypes.bfloat16),
        "nibbles": np.array([-8, 7, 1], ml_dtypes.int4),
        "words": np.array(["a", "é"], object),
    }
    path = write(tmp_path / "m.onnx", arrays)

    assert "numpy has no bfloat16" in run("tensor", path, "-o", tmp_path / "w.npz").stderr
    assert {name: array.tolist() for name, array in np.load(tmp_path / "w.npz").items()} == {
        name: array.tolist() for name, array in arrays.items()
    }
    assert "'words' (string)" in run("tensor", path, "-o", tmp_path / "w.safetensors").stderr
    stored = dict(safetensors.deserialize((tmp_path / "w.safetensors").read_bytes()))
    assert (stored["half"]["dtype"], stored["half"]["data"]) == ("BF16", arrays["half"].tobytes())
    assert (stored["nibbles"]["dtype"], stored["nibbles"]["data"]) == ("I8", b"\xf8\x07\x01")


def test_equal_names_in_sibling_graphs_are_both_exported(tmp_path):
    def branch(number):
        return helper.make_graph([], "b", [], [], [numpy_helper.from_array(np.int8(number), "w")])

    node = helper.make_node("If", ["c"], [], else_branch=branch(1), then_branch=branch(2))
    run("tensor", write(tmp_path / "m.onnx", {}, [node]), "-o", tmp_path / "w.npz")

    assert dict(np.load(tmp_path / "w.npz")) == {"w": 1, "w#2": 2}


@pytest.mark.parametrize(("output", "advice"), [("all.npy", ".npz"), ("all.csv", ".safetensors")])
def test_an_export_that_cannot_be_made_writes_nothing(path, tmp_path, output, advice):
    result = run("tensor", path, "-o", tmp_path / output)

    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [path])
    assert advice in result.stderr

"""onnxruntime writes the .ort files, and judges the ONNX that they become."""

import numpy as np
import onnx
import onnxruntime
import pytest

import netglass as ng
from fuzz.samples import ort_files
from netglass.wire.sources import FileSource
from tests.support.command import run, run_json
from tests.support.models import dense_model, infer_with_runtime, session, weights_of


def as_ort(model, path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(path), 4
    onnxruntime.InferenceSession(model, options)
    return path


@pytest.fixture(params=[0, 1], ids=["plain", "optimised"])
def path(request, tmp_path):
    (tmp_path / "m.ort").write_bytes(ort_files()[request.param])
    return tmp_path / "m.ort"


@pytest.mark.parametrize("flag", [True, False])
def test_it_becomes_valid_onnx_with_equal_outputs(path, flag):
    feeds = {"x": np.arange(-4, 4, dtype=np.float32).reshape(2, 4), "flag": np.array(flag)}

    converted = path.with_suffix(".onnx")

    assert run("convert", path, converted).exit_code == 0

    onnx.checker.check_model(converted)
    np.testing.assert_equal(
        infer_with_runtime(converted, **feeds), infer_with_runtime(path, **feeds)
    )
    assert ng.load(converted).metadata == {"author": "netglass"}


def test_every_command_reads_it(path):
    assert run_json("info", path)["format"] == "ort"
    assert run_json("check", path)["files"][0]["verdict"] != "error"
    assert run_json("tensor", path, "b")["values"] == [1, -2, 3, -4]
    assert run_json("profile", path, "--dim", "n=2")["macs"] == 2 * 4 * 4
    assert run_json("diff", path, path)["identical"]
    assert run("draw", path, "-o", path.with_suffix(".svg")).exit_code == 0
    assert run_json("edit", path, "-o", path.with_suffix(".onnx"), "--rename", "x=in")["written"]


def test_it_is_never_written(path):
    before = path.read_bytes()

    assert run("edit", path, "-o", path, "--prune").exit_code == 2
    with pytest.raises(ng.UsageError):
        ng.save(ng.load(path), path)

    assert path.read_bytes() == before


def test_weights_stay_in_the_file_until_they_are_read(tmp_path, monkeypatch):
    proto = dense_model(width=512)
    path = as_ort(proto.SerializeToString(), tmp_path / "m.ort")
    lengths, read = [], FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *a: lengths.append(a[2]) or read(*a))

    model = ng.load(path)

    assert sum(lengths) < path.stat().st_size / 20
    assert {t.name: t.tobytes() for t in model.graph.initializers} == weights_of(proto)


def test_a_file_that_is_cut_short_is_our_error(path):
    data = path.read_bytes()

    for length in range(8, len(data) - 8, 97):
        with pytest.raises(ng.DecodeError):
            ng.load(data[:length])


def test_a_real_model_converts_back_with_equal_outputs(real_model, tmp_path):
    path = as_ort(real_model("minilm_q"), tmp_path / "m.ort")
    feeds = {each.name: np.ones((2, 7), np.int64) for each in session(path).get_inputs()}

    ng.save(ng.load(path), converted := tmp_path / "m.onnx")

    np.testing.assert_equal(
        infer_with_runtime(converted, **feeds), infer_with_runtime(path, **feeds)
    )

"""Weights stay in the file until asked for, and a file that changes never kills the process."""

import gc
import io
import os

import onnx
import pytest

import netglass as ng
from netglass.wire.sources import FileSource
from tests.support.command import run_python
from tests.support.models import dense_model, save_external, weights_of


@pytest.fixture
def path(tmp_path):
    onnx.save(dense_model(width=512), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def weights(model):
    return {tensor.name: tensor.numpy().tobytes() for tensor in model.graph.initializers}


def test_loading_and_summarising_read_no_weights(path, monkeypatch):
    lengths, read = [], FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *a: lengths.append(a[2]) or read(*a))

    ng.summarize(ng.load(path))

    assert 0 < sum(lengths) < path.stat().st_size / 20


def test_values_are_a_read_only_view_on_request(path):
    tensor = ng.load(path).graph.initializers[0]
    first, second = tensor.numpy(copy=False), tensor.numpy(copy=False)

    assert first.ctypes.data == second.ctypes.data
    assert not first.flags.writeable


def test_an_array_outlives_the_next_export(path):
    expected = weights_of(path)["w1"]
    with ng.load(path) as model:
        held = model.graph.initializers[1].numpy()

    onnx.save(dense_model(seed=1, width=512), path)
    assert held.tobytes() == expected
    path.write_bytes(b"")
    assert held.tobytes() == expected


def test_paths_bytes_and_files_load_alike(path):
    expected = ng.load(path)
    data = path.read_bytes()
    with path.open("rb") as file:
        from_file = ng.load(file)

    for model in (from_file, *map(ng.load, [str(path), data, bytearray(data), io.BytesIO(data)])):
        assert model == expected


def test_a_file_shortened_by_another_program_gives_an_error_and_no_crash(path):
    script = """
import sys, netglass as ng
model = ng.load(sys.argv[1])
model.graph.initializers[0].numpy()
open(sys.argv[1], "wb").close()
for use in (lambda: model.graph.initializers[1].numpy().sum(), lambda: ng.to_bytes(model)):
    try:
        use()
    except ng.FileError as error:
        print(error.message)
"""
    result = run_python(script, path)

    assert result.returncode == 0
    assert result.stdout.count("has changed since it was opened") == 2


def test_a_file_rewritten_at_the_same_size_is_noticed(path):
    os.utime(path, (0, 0))
    model = ng.load(path)

    onnx.save(dense_model(seed=1, width=512), path)

    with pytest.raises(ng.FileError, match="has changed"):
        weights(model)


def test_a_deleted_file_stays_readable(path):
    expected, model = weights_of(path), ng.load(path)

    path.unlink()

    assert weights(model) == expected


def test_closing_keeps_arrays_already_read_and_refuses_new_ones(path):
    with ng.load(path) as model:
        first = model.graph.initializers[0].numpy()

    assert first.tobytes() == weights_of(path)["w0"]
    with pytest.raises(ng.FileError, match="closed"):
        model.graph.initializers[1].numpy()


def test_without_mapping_the_files_are_not_needed_again(tmp_path):
    path = save_external(dense_model(), tmp_path / "model.onnx")
    with ng.load(path, mmap=False) as model:
        (tmp_path / "weights.bin").write_bytes(b"")

    assert weights(model) == weights_of(dense_model())


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts descriptors in /proc")
def test_descriptors_go_with_the_model_and_stay_few(path, tmp_path):
    proto = dense_model(width=16, layers=200)
    scattered = save_external(proto, tmp_path / "many.onnx", all_tensors_to_one_file=False)
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))

    ng.load(path)
    assert len(os.listdir("/proc/self/fd")) == before

    model = ng.load(scattered)
    assert weights(model) == weights_of(proto)
    assert len(os.listdir("/proc/self/fd")) < before + 40

"""Whenever a save stops, what is on disk is the old model or the new one, whole."""

import contextlib
import errno
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import onnx
import pytest

import netglass as ng
from netglass.wire import atomic, sources
from tests.support.command import run_python
from tests.support.espdl import VECTORS
from tests.support.models import dense_model, save_external, weights_of

OLD, NEW = dense_model(seed=0), dense_model(seed=1, width=170)


@pytest.fixture
def path(tmp_path):
    return save_external(OLD, tmp_path / "model.onnx", "model.onnx.data")


@pytest.fixture
def new():
    return ng.load(NEW.SerializeToString())


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def on_disk(path):
    return {t.name: t.numpy().tobytes() for t in ng.load(path).graph.initializers}


@pytest.mark.parametrize("twin", ["copy", "link", "failed link"])
def test_the_pair_is_whole_after_every_step(path, new, monkeypatch, twin):
    states, replace = [], os.replace

    def watch(*paths):
        replace(*paths)
        [location] = {t.external_data["location"] for t in ng.load(path).graph.initializers}
        states.append((on_disk(path), location))

    monkeypatch.setattr(os, "replace", watch)
    if twin != "copy":
        monkeypatch.setattr(atomic, "_LARGEST_COPIED_TWIN", 0)
    if twin == "failed link":
        monkeypatch.setattr(os, "link", lambda *a: os.stat("/no/such/path"))

    ng.save(new, path, external_data=True)

    assert states == [
        (weights_of(OLD), "model.onnx.data"),
        *[(weights_of(NEW), "model.onnx.1.data")] * 2,
        (weights_of(NEW), "model.onnx.data"),
    ]
    assert snapshot(path.parent).keys() == {"model.onnx", "model.onnx.data"}
    assert weights_of(path) == weights_of(NEW)


@pytest.mark.parametrize("failing_step", [0, 1, 2, 3])
def test_a_failed_rename_leaves_one_model_whole(path, new, monkeypatch, failing_step):
    steps, replace = [], os.replace

    def fail_once(*paths):
        steps.append(paths)
        if len(steps) == failing_step + 1:
            raise OSError(errno.EIO, "I/O error")
        replace(*paths)

    monkeypatch.setattr(os, "replace", fail_once)

    with pytest.raises(ng.FileError):
        ng.save(new, path, external_data=True)

    assert on_disk(path) == weights_of(path) == weights_of(NEW if failing_step > 1 else OLD)
    assert len(snapshot(path.parent)) == (3 if failing_step > 1 else 2)


@pytest.mark.parametrize("external_data", [True, False])
def test_ctrl_c_while_writing_changes_nothing(path, new, external_data):
    before = snapshot(path.parent)

    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ng.save(new, path, external_data=external_data, progress=interrupt)

    assert snapshot(path.parent) == before


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_renaming_waits_for_the_last_step(path, new, monkeypatch, request, name):
    number, replace = getattr(signal, name, signal.SIGINT), os.replace
    before = signal.signal(number, signal.default_int_handler)  # In the background it is ignored.
    request.addfinalizer(lambda: signal.signal(number, before))
    monkeypatch.setattr(os, "replace", lambda *a: (replace(*a), signal.raise_signal(number)))

    with pytest.raises(KeyboardInterrupt):
        ng.save(new, path, external_data=True)

    assert weights_of(path) == weights_of(NEW)
    assert len(snapshot(path.parent)) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_saves_at_once_never_mix_a_model_with_anothers_data(path):
    protos = [dense_model(seed, width=20 + seed) for seed in range(4)]
    allowed = [weights_of(OLD), *map(weights_of, protos)]

    def save(proto):
        for _ in range(8):
            ng.save(ng.load(proto), path, external_data=True)
            assert on_disk(path) in allowed

    with ThreadPoolExecutor(len(protos)) as pool:
        list(pool.map(save, protos))

    assert weights_of(path) in allowed[1:]
    assert len(snapshot(path.parent)) == 2


def test_the_next_save_finds_no_spare_data_file(path, new, monkeypatch):
    left = []

    @contextlib.contextmanager
    def locked(folder):
        yield
        left.extend(sorted(each.name for each in folder.iterdir() if not atomic.is_draft(each)))

    monkeypatch.setattr("netglass.formats.saving.locked", locked)

    ng.save(new, path, external_data=True)

    assert left == ["model.onnx", "model.onnx.data"]


def test_an_edit_in_place_brings_its_data_back_if_another_save_came_between(path, new):
    others = [new]

    def save_another(done, total):
        while others:
            ng.save(others.pop(), path, external_data=True)

    ng.save(ng.load(path), path, progress=save_another)

    assert weights_of(path) == weights_of(OLD)


@pytest.mark.skipif(os.name != "posix", reason="limits file sizes with setrlimit")
@pytest.mark.parametrize("flag", ["--external-data", "--inline"])
def test_a_full_disk_changes_nothing(path, flag):
    before = snapshot(path.parent)
    script = (
        "import resource, netglass.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2); "
        "netglass.cli.main()"
    )

    result = run_python(script, "convert", path, path, flag)

    assert result.returncode == 2
    assert "the old files are untouched" in result.stderr
    assert snapshot(path.parent) == before


def test_progress_counts_every_byte(tmp_path, new):
    calls = []

    ng.save(new, tmp_path / "m.onnx", progress=lambda *call: calls.append(call))

    assert calls == sorted(calls)
    assert calls[-1] == (NEW.ByteSize(), NEW.ByteSize())


def test_saving_over_the_source_keeps_the_model_readable_and_the_permissions(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(OLD, path)
    path.chmod(0o640)
    model = ng.load(path)
    model.doc_string = "shifts every weight"

    for _ in range(2):
        ng.save(model, path)

    assert weights_of(path) == weights_of(OLD)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="finds open files in /proc")
@pytest.mark.parametrize("name", ["model.onnx", "model.espdl"])
def test_no_file_is_open_when_it_is_replaced_on_windows(path, monkeypatch, name):
    large = ng.load(VECTORS / "softmax_s3_s8.espdl")
    large.doc_string = "keeps the file from being read whole" * 2000
    ng.save(large, path.with_name("model.espdl"))
    model, replace = ng.load(path.with_name(name)), os.replace

    def refuse_open_files(draft, target):
        assert target not in {each.resolve() for each in Path("/proc/self/fd").iterdir()}
        replace(draft, target)

    monkeypatch.setattr(os, "replace", refuse_open_files)
    monkeypatch.setattr(sources, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))

    ng.save(model, path.with_name(name), external_data=name == "model.onnx")

    assert ng.load(path.with_name(name)).doc_string == model.doc_string


def test_a_link_to_a_model_is_written_through(tmp_path, new):
    onnx.save(OLD, tmp_path / "v1.onnx")
    (tmp_path / "latest.onnx").symlink_to("v1.onnx")

    ng.save(new, tmp_path / "latest.onnx")

    assert (tmp_path / "latest.onnx").is_symlink()
    assert weights_of(tmp_path / "v1.onnx") == weights_of(NEW)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    ng.save(ng.Model(ir_version=7), tmp_path / "pipe")

    assert os.read(reader, 10) == b"\x08\x07"
    os.close(reader)


@pytest.mark.parametrize("target", ["missing/m.onnx", ".", "", "a\0.onnx", "\ud800.onnx"])
def test_a_target_that_cannot_be_written_is_our_error(tmp_path, new, monkeypatch, target):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(ng.FileError):
        ng.save(new, target)

    assert not snapshot(tmp_path)


@pytest.mark.parametrize(
    ("change", "where"),
    [
        (lambda m: setattr(m.graph.nodes[1], "name", 3), "graph.node[1].name"),
        (lambda m: setattr(m.graph.nodes[0], "inputs", "xy"), "graph.node[0].input"),
        (lambda m: setattr(m.graph.inputs[0], "type", "float32"), "graph.input[0].type"),
        (lambda m: m.metadata.update(epoch=3), "metadata_props[0].value"),
        (lambda m: setattr(m, "ir_version", 2**63), "ir_version"),
    ],
)
def test_a_value_of_the_wrong_kind_is_located(new, change, where):
    change(new)

    with pytest.raises(ng.UsageError) as raised:
        ng.to_bytes(new)

    assert raised.value.where == where


def test_esp_dl_content_is_named_when_it_is_left_out(new):
    new.graph.initializers[0].exponents = (-7,)
    new.graph.test_inputs.append(ng.Tensor("x"))

    with pytest.warns(ng.NetglassWarning, match="exponents and test vectors"):
        assert ng.to_bytes(new) == NEW.SerializeToString()

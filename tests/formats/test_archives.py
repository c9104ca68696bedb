import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.formats import archives
from tests.support.command import run, run_json
from tests.support.models import dense_model, save_external, weights_of

PROTO = dense_model()
MODEL, OTHER = PROTO.SerializeToString(), dense_model(width=2, layers=3).SerializeToString()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def tar_gz(files):
    return gzip.compress(tarred(files))


@pytest.fixture(params=[zipped, tarred, tar_gz])
def pack(request):
    return request.param


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_model(module):
    assert ng.to_bytes(ng.load(module.compress(MODEL))) == MODEL


def test_a_compressed_model_finds_its_data_beside_it(tmp_path):
    path = save_external(PROTO, tmp_path / "model.onnx")
    (tmp_path / "model.onnx.gz").write_bytes(gzip.compress(path.read_bytes()))

    assert ng.to_bytes(ng.load(tmp_path / "model.onnx.gz"), inline=True) == MODEL


@pytest.mark.parametrize("name", ["net/model.onnx", "net/model.pb"])
def test_the_only_model_is_found_among_other_files(pack, name):
    tensor = PROTO.graph.initializer[0].SerializeToString()
    files = {"__MACOSX/._model.onnx": b"x", "config.json": b"{}", "input_0.pb": tensor, name: MODEL}

    assert ng.to_bytes(ng.load(pack(files))) == MODEL
    assert ng.load_tensor(pack(files), member="input_0.pb").name == "w0"


@pytest.mark.parametrize("in_memory", [16 << 20, 1000])
def test_external_data_comes_from_the_archive(pack, tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", in_memory)
    folder = save_external(PROTO, tmp_path / "from" / "model.onnx").parent
    (tmp_path / "a").write_bytes(pack({f"net/{p.name}": p.read_bytes() for p in folder.iterdir()}))

    assert run("convert", tmp_path / "a", tmp_path / "out.onnx").exit_code == 0
    assert weights_of(tmp_path / "out.onnx") == weights_of(PROTO)
    with ng.load(tmp_path / "a", mmap=False) as model:
        pass
    assert ng.to_bytes(model, inline=True) == MODEL


def test_a_large_run_of_zeros_unpacks_whole(monkeypatch):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", 1000)
    data = onnx.numpy_helper.from_array(np.zeros(1 << 20, np.float32)).SerializeToString()

    assert ng.tensor_statistics(ng.load_tensor(gzip.compress(data))).zeros == 1 << 20


def test_one_of_several_models_must_be_chosen(pack, tmp_path):
    (tmp_path / "a").write_bytes(pack({"x/first.onnx": MODEL, "x/second.onnx": OTHER}))

    undecided = run("info", tmp_path / "a")
    misspelt = run("info", tmp_path / "a", "--member", "x/secnd.onnx")

    assert (undecided.exit_code, misspelt.exit_code) == (2, 2)
    assert all(words in undecided.stderr for words in ("--member", "x/second.onnx"))
    assert "did you mean 'x/second.onnx'" in misspelt.stderr
    assert run_json("info", tmp_path / "a", "--member", "second.onnx")["nodes"] == 3


def test_an_archive_without_a_model_says_what_it_has(pack):
    with pytest.raises(ng.NotAModelError, match=r"notes\.txt"):
        ng.load(pack({"notes.txt": b"hello"}))


@pytest.mark.parametrize("compress", [gzip.compress, lambda data: zipped({"m.onnx": data})])
def test_unpacking_stops_at_the_limit(compress, monkeypatch):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1 << 20)

    with pytest.raises(ng.LimitError, match=r"limit of 1\.00 MiB"):
        ng.load(compress(bytes(8 << 20)))


def test_an_archive_that_is_cut_short_says_so(pack):
    whole = pack({"m.onnx": OTHER})

    with pytest.raises(ng.DecodeError, match="cut short"):
        ng.load(whole[: min(len(whole) // 2, 1600)] if pack is not tarred else whole[:600])

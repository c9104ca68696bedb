import importlib
import importlib.util
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import netglass as ng
from tests.support.command import run, run_json
from tests.support.espdl import VECTORS, samples
from tests.support.models import dense_model

KEY = bytes(range(16))
FIRST, SECOND = VECTORS / "gelu_s3_s8.espdl", VECTORS / "prelu_s3_s8.espdl"


def changed(path, **options):
    model = ng.load(path, **options)
    model.doc_string = "changed"
    return model


def is_small_edl2(entry):
    return entry.get("container", "EDL2") == "EDL2" and "key" not in entry and entry["nodes"] < 50


@pytest.mark.parametrize("entry", samples())
def test_unchanged_is_the_same_bytes_and_changed_reads_back_equal(entry, tmp_path):
    key = entry.get("key")
    ng.save(ng.load(entry["path"], key=key), tmp_path / "same.espdl")
    model = changed(entry["path"], key=key)
    ng.save(model, tmp_path / "changed.espdl")

    assert (tmp_path / "same.espdl").read_bytes() == entry["path"].read_bytes()
    again = ng.load(tmp_path / "changed.espdl", key=key)
    assert again.doc_string == "changed"
    assert again.graph.nodes == model.graph.nodes
    assert again.graph.value_info == model.graph.value_info
    for ours, theirs in zip(again.graph.initializers, model.graph.initializers, strict=True):
        np.testing.assert_array_equal(ours.numpy(), theirs.numpy(), strict=True)


def without_empty(data):
    """Writers differ in whether they write what is empty."""
    if isinstance(data, dict):
        return {key: without_empty(each) for key, each in data.items() if each not in ("", [], 0)}
    return list(map(without_empty, data)) if isinstance(data, list) else data


@pytest.fixture
def flatc(tmp_path):
    if not shutil.which("flatc"):
        pytest.skip("needs flatc, from the package flatbuffers-compiler")

    def read(data):
        (tmp_path / "payload.bin").write_bytes(data[16:])
        schema = Path(__file__).with_name("schema.fbs")
        command = ["flatc", "--json", "--strict-json", "--raw-binary", schema, "--", "payload.bin"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return without_empty(json.loads((tmp_path / "payload.json").read_text()))

    return read


@pytest.mark.parametrize("entry", samples(is_small_edl2))
def test_flatc_reads_a_rewritten_model_as_the_original(entry, flatc):
    expected = flatc(entry["path"].read_bytes()) | {"doc_string": "changed"}

    assert flatc(ng.to_bytes(changed(entry["path"]))) == expected


def test_the_parts_of_the_schema_that_no_sample_uses(flatc):
    vector = ng.TensorType(ng.DType.FLOAT32, ("n", None, 3), dim_denotations=("DATA_BATCH", "", ""))
    kinds, words = ng.AttributeType, ng.Tensor.from_numpy(["a", "é"], "words")
    nested = ng.OptionalType(ng.SequenceType(ng.MapType(ng.DType.INT64, vector)))
    attributes = [
        ng.Attribute("f", kinds.FLOAT, 0.0),
        ng.Attribute("strings", kinds.STRINGS, (b"x", b"")),
        ng.Attribute("t", kinds.TENSORS, (words,)),
        ng.Attribute("g", kinds.GRAPH, ng.Graph("inner")),
        ng.Attribute("tp", kinds.TYPE_PROTO, nested),
        ng.Attribute("ref", kinds.INT, reference="outer"),
    ]
    model = ng.load(FIRST)
    model.opsets.append(ng.Opset("local", 2))
    model.functions.append(ng.Function("F", "local", nodes=[ng.Node("Op", attributes=attributes)]))

    assert ng.load(ng.to_bytes(model)) == model
    found = flatc(ng.to_bytes(model))["functions"][0]["node"][0]["attributes"]
    assert [each["attr_type"] for each in found] == [1, 8, 9, 5, 11, 2]
    assert found[0]["f"] == {}
    assert found[2]["tensors"][0]["string_data"] == ["a", "é"]
    assert found[4]["tp"]["value"]["elem_type"]["value_type"] == "SequenceType"


def test_esp_ppqs_classes_read_a_changed_weight_at_its_alignment(monkeypatch):
    package = importlib.util.find_spec("esp_ppq")
    assert package, "run `make test`, which installs esp-ppq"
    monkeypatch.syspath_prepend(Path(package.origin).parent / "parser/espdl")
    their_model = importlib.import_module("FlatBuffers.Dl.Model").Model
    model = ng.load(SECOND)
    weight = ng.named_tensors(model)["w"]
    weight.set_values(np.arange(12, dtype=np.int8).reshape(4, 3, 1, 1))

    data = ng.to_bytes(model)

    graph = their_model.GetRootAs(data[16:]).Graph()
    assert [graph.Node(i).OpType() for i in range(graph.NodeLength())] == [b"Conv", b"PRelu"]
    tensors = {
        graph.Initializer(i).Name(): graph.Initializer(i) for i in range(graph.InitializerLength())
    }
    assert all(tensor.RawData(0)._tab.Pos % 16 == 0 for tensor in tensors.values())
    assert tensors[b"w"].DimsAsNumpy().tolist() == [1, 1, 3, 4]
    assert tuple(tensors[b"w"].ExponentsAsNumpy()) == weight.exponents
    assert data[16 + tensors[b"w"].RawData(0)._tab.Pos :][:16] == bytes(range(12)) + bytes(4)


def test_encrypting_and_decrypting(shared, tmp_path):
    locked, opened = tmp_path / "locked.espdl", tmp_path / "open.espdl"

    run("convert", FIRST, locked, "--new-key", tmp_path / "key")
    run("convert", locked, opened, "--key", tmp_path / "key", "--decrypt")

    key, data = bytes.fromhex((tmp_path / "key").read_text()), locked.read_bytes()
    cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(range(16, 32))))
    assert (data[4], cipher.decryptor().update(data[16:])) == (1, FIRST.read_bytes()[16:])
    assert opened.read_bytes() == FIRST.read_bytes()
    assert run("convert", FIRST, locked, "--new-key", tmp_path / "key").exit_code == 2
    assert ng.to_bytes(changed(locked, key=key))[4] == 1


@pytest.mark.parametrize("kind", ["PDL1", "PDL2", "PDL3"])
def test_unpacking_and_packing_gives_espressifs_bytes(shared, tmp_path, kind):
    original = shared / f"espdl/generated/containers/{kind.lower()}.espdl"

    assert run("unpack", original, "-o", tmp_path / "out").exit_code == 0
    members = sorted((tmp_path / "out").iterdir(), reverse=True)
    assert run("pack", *members, "-o", tmp_path / "again.espdl", "--kind", kind).exit_code == 0

    assert (tmp_path / "again.espdl").read_bytes() == original.read_bytes()


def test_edl1_is_rewritten_for_a_newer_pack(shared, tmp_path):
    old = shared / "espdl/generated/containers/edl1.espdl"

    ng.pack([old], tmp_path / "pack.espdl")

    assert ng.load(tmp_path / "pack.espdl") == ng.load(old)
    assert b"EDL1" not in (tmp_path / "pack.espdl").read_bytes()


def test_a_member_comes_out_alone_but_goes_back_among_the_others(tmp_path):
    pack = tmp_path / "pack.espdl"
    ng.pack([FIRST, SECOND], pack, kind="PDL3", version="v2")

    run("convert", pack, tmp_path / "one.espdl", "--member", "1")
    ng.save(changed(pack, member="prelu_s3_s8"), pack)

    assert (tmp_path / "one.espdl").read_bytes() == SECOND.read_bytes()
    assert ng.load(pack) == ng.load(FIRST)
    assert ng.load(pack, member=SECOND.name).doc_string == "changed"
    assert run_json("info", pack)["pack_version"] == "v2"


def test_a_members_name_cannot_choose_the_folder(tmp_path):
    ng.pack([FIRST], tmp_path / "pack.espdl")
    data = (tmp_path / "pack.espdl").read_bytes().replace(b"gelu_s3_s8", b"../../evil")
    (tmp_path / "pack.espdl").write_bytes(data)

    assert ng.unpack(tmp_path / "pack.espdl", tmp_path / "a/b") == [tmp_path / "a/b/evil.espdl"]


def test_onnx_to_esp_dl_points_to_esp_ppq(tmp_path):
    with pytest.raises(
        ng.UsageError, match="quantisation, which is the job of Espressif's esp-ppq"
    ):
        ng.save(ng.load(dense_model(width=2)), tmp_path / "m.espdl")

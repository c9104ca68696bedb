import hashlib
import shutil
import struct

import numpy as np
import onnx
import pytest

import netglass as ng
from tests.support.command import run, run_json
from tests.support.espdl import FOLDERS, VECTORS, key_of, samples

SMALL = (VECTORS / "prelu_p4_s8.espdl").read_bytes()
KEY = "2291d8cdc310411e7ec27378a661c935"


def assert_as_expected(entry, path, *options):
    found = run_json("info", path, *options)

    assert found["format"] == "espdl"
    for key in ("nodes", "initializers", "ops", "inputs", "outputs"):
        assert found[key] == entry[key]
    assert bool(found["test_outputs"]) == entry["vectors"]
    assert entry["target"] in found["chips"]
    if weight := entry["weight"]:
        shown = run_json("tensor", path, weight["name"], *options)
        assert (shown["dtype"], shown["shape"]) == (weight["dtype"], weight["shape"])
        assert (shown["values"][:16], shown["layout"]) == (weight["first"], weight["layout"])
        assert (len(shown["exponents"]) > 1) == weight["per_channel"]


@pytest.mark.parametrize("entry", samples(folders=(*FOLDERS, "generated/flawed")))
def test_every_sample_agrees_with_its_facts(entry):
    assert_as_expected(entry, entry["path"], *key_of(entry))
    for member in entry.get("members", ()):
        assert_as_expected(member, entry["path"], "--member", member["file"])
        assert member["file"] in run("info", entry["path"]).stdout
    if weight := entry["weight"]:
        tensor = ng.named_tensors(ng.load(entry["path"], key=entry.get("key")))[weight["name"]]
        assert hashlib.sha256(tensor.numpy().tobytes()).hexdigest() == weight["sha256"]


@pytest.mark.parametrize("entry", samples(lambda entry: "source" in entry, ["generated"]))
def test_dequantised_weights_are_those_of_the_float_source(entry):
    source = onnx.load(entry["path"].with_suffix(".onnx")).graph.initializer
    floats = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in source}
    tensor = ng.named_tensors(ng.load(entry["path"]))[entry["weight"]["name"]]
    real, expected = ng.dequantize(tensor), floats[tensor.name]

    expected = expected if expected.shape == real.shape else expected.T
    assert np.abs(real - expected).max() <= 2.0 ** max(tensor.exponents)


def test_vectors_and_real_values_can_be_exported(tmp_path):
    path = VECTORS / "prelu_p4_s8.espdl"
    [given] = ng.load(path).graph.test_inputs

    run("tensor", path, "--vectors", "-o", tmp_path / "steps.npz")
    run("tensor", path, "x", "--dequantize", "-o", tmp_path / "real.npy")

    assert list(np.load(tmp_path / "steps.npz")) == ["x", "y"]
    np.testing.assert_array_equal(
        np.load(tmp_path / "real.npy"),
        np.load(tmp_path / "steps.npz")["x"] * 2.0 ** given.exponents[0],
    )


def test_info_shows_what_is_particular_to_esp_dl():
    shown = run("info", VECTORS / "prelu_p4_s8.espdl").stdout

    for words in ("ESP-DL EDL2", "esp32p4: it has an exponent per channel", "S8 (2)", "exponent -"):
        assert words in shown
    assert "(N/16)HWC16_UNALIGNED" in shown


@pytest.mark.parametrize(
    "spelling",
    [KEY, KEY.upper(), "0x" + KEY, ", ".join(f"0x{byte:02x}" for byte in bytes.fromhex(KEY))],
)
def test_a_key_is_taken_as_people_have_it(shared, tmp_path, spelling):
    path = shared / "espdl/generated/containers/encrypted.espdl"
    (tmp_path / "key.txt").write_text(f"{spelling}\r\n", "utf-16")
    (tmp_path / "key.bin").write_bytes(bytes.fromhex(KEY))

    for key in (spelling, tmp_path / "key.txt", tmp_path / "key.bin"):
        assert run_json("info", path, "--key", key)["encrypted"]


@pytest.mark.parametrize(
    ("options", "words"),
    [([], "--key"), (["--key", "00" * 16], "key is wrong"), (["--key", "0"], "32 hex")],
)
def test_a_missing_or_wrong_key_says_so(tmp_path, options, words):
    ng.save(ng.load(SMALL), tmp_path / "m.espdl", encrypt=KEY)

    result = run("info", tmp_path / "m.espdl", *options)

    assert result.exit_code == 2
    assert words in result.stderr


def test_content_decides_and_bytes_may_follow_the_payload(tmp_path):
    (tmp_path / "partition.bin").write_bytes(SMALL + b"\xff" * 999)

    assert ng.load(tmp_path / "partition.bin") == ng.load(SMALL)
    assert ng.to_bytes(ng.load(tmp_path / "partition.bin")) == SMALL + b"\xff" * 999


def test_a_wrong_digest_is_a_warning(shared, tmp_path):
    path = shutil.copyfile(shared / "espdl/generated/containers/pdl3.espdl", tmp_path / "p.espdl")
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")

    assert "digest" in run("info", path).stderr


def test_offsets_that_lead_to_one_table_again_and_again_are_refused():
    model = ng.load(SMALL)
    model.graph.nodes[0].inputs = ["x"] * 2000
    model.graph.nodes += [ng.Node("Marker") for _ in range(2000)]
    data = bytearray(ng.to_bytes(model))
    start = data.index(struct.pack("<I", len(model.graph.nodes))) + 4
    [first] = struct.unpack_from("<I", data, start)
    for index in range(len(model.graph.nodes)):
        struct.pack_into("<I", data, start + 4 * index, first - 4 * index)

    with pytest.raises(ng.DecodeError, match="again and again"):
        ng.load(data)


@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["prelu_p4_s8", "gru_c_s16", "resize_s3_s8", "pack"])
def test_a_file_cut_anywhere_is_our_error(name, tmp_path):
    path = VECTORS / f"{name}.espdl"
    if name == "pack":
        ng.pack([VECTORS / "gelu_s3_s8.espdl"], path := tmp_path / "pack.espdl", kind="PDL3")
    whole = path.read_bytes()
    for length in range(1, len(whole) - 16, 7):
        with pytest.raises(ng.NetglassError):
            ng.load(whole[:length])

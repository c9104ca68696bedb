"""Whatever the bytes, the answer is a model or a NetglassError that names the cause."""

import io
import pickle
import zipfile

import numpy as np
import onnx
import pytest
import safetensors.numpy

import netglass as ng
from fuzz.targets import TARGETS
from netglass.formats.onnx import reader
from netglass.wire import encode_bytes_field as field
from netglass.wire import encode_fixed32_field as fixed32
from netglass.wire import encode_varint_field as number
from tests.support.extremes import holding, model_of, nested_graphs, nested_types
from tests.support.models import dense_model, onnx_bytes, value

MODEL = dense_model(width=8).SerializeToString()
TF_GRAPH = field(1, field(1, "x") + field(2, "Placeholder")) + field(4, number(1, 27))
CAFFE2_OP = field(2, field(1, "data") + field(2, "out") + field(4, "Conv"))


def zipped(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(name, "content")
    return data.getvalue()


def npy():
    data = io.BytesIO()
    np.save(data, np.zeros(3))
    return data.getvalue()


NOT_MODELS = {
    "empty": (b"", "empty"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
    "lfs with a bom": (b"\xef\xbb\xbfversion https://git-lfs.github.com/spec/v1\r\n", "lfs"),
    "html": (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
    "html in utf-16": ("<html><body>".encode("utf-16"), "web page"),
    "s3 error": (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied', "direct"),
    "hub error": (b"Entry not found", "entry not found"),
    "json error": (b'{"error":"Invalid credentials"}', "invalid credentials"),
    "torch zip": (zipped("archive/data.pkl", "archive/version"), "pytorch"),
    "torch pickle": (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "pytorch"),
    "pickle": (pickle.dumps({"a": 1}), "pickle"),
    "safetensors": (safetensors.numpy.save({"w": np.zeros(3)}), "safetensors"),
    "gguf": (b"GGUF\x03\0\0\0" + bytes(16), "gguf"),
    "tflite": (b"\x1c\0\0\0TFL3" + bytes(24), "tflite"),
    "keras": (b"\x89HDF\r\n\x1a\n" + bytes(24), "keras"),
    "numpy": (npy(), "numpy"),
    "graphdef": (TF_GRAPH, "tensorflow"),
    "saved model": (
        number(1, 1) + field(2, field(1, field(4, "serve")) + field(2, TF_GRAPH)),
        "tensorflow",
    ),
    "caffe2 predict_net": (field(1, "net") + CAFFE2_OP + field(7, "data"), "caffe2"),
    "caffe2 init_net": (CAFFE2_OP, "caffe2"),
    "tensor": (
        onnx.numpy_helper.from_array(np.ones(3), "x").SerializeToString(),
        "netglass tensor",
    ),
    "nameless tensor": (number(1, 1) + number(2, 1) + field(9, bytes(4)), "netglass tensor"),
    "int64 tensor": (
        number(1, 1) + number(2, 7) + field(7, b"\1") + field(8, "n"),
        "single tensor",
    ),
    "top-level fixed32": (fixed32(1, 1.0), "not an onnx model"),
    "zeros": (bytes(5000), "zeros"),
    "noise": (b"\xff" * 99, "not protobuf"),
    "cut off": (MODEL[:300], "cut short"),
    "cut off before the graph": (number(1, 8) + b"\x12\x07pyt", "cut short"),
    "half filled": (MODEL[:40].ljust(len(MODEL), b"\0"), "incomplete"),
    "crlf": (MODEL.replace(b"\n", b"\r\n"), "line endings"),
    "decoded as text": (MODEL.decode(errors="replace").encode(), "text mode"),
    "powershell": (MODEL.decode("latin-1").encode("utf-16"), "powershell"),
}


@pytest.mark.parametrize("kind", NOT_MODELS)
def test_what_is_not_a_model_is_named_with_a_fix(kind, tmp_path, monkeypatch):
    data, expected = NOT_MODELS[kind]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file.onnx").write_bytes(data)

    with pytest.raises(ng.NetglassError) as raised:
        ng.load("file.onnx")

    assert expected in str(raised.value).lower()
    assert raised.value.file == "file.onnx"
    assert raised.value.help


def test_content_decides_and_not_the_name(tmp_path):
    (tmp_path / "saved_model.pt").write_bytes(MODEL)

    assert len(ng.load(tmp_path / "saved_model.pt").graph.nodes) == 2


def test_an_empty_file_is_an_error_even_when_the_format_is_named(tmp_path):
    (tmp_path / "m.onnx").touch()

    with pytest.raises(ng.NotAModelError, match="empty"):
        ng.load(tmp_path / "m.onnx", format="onnx")


def test_a_cut_is_placed_in_the_innermost_field():
    raw = dense_model(width=8).graph.initializer[1].raw_data
    start = MODEL.index(raw)

    with pytest.raises(ng.DecodeError) as raised:
        ng.load(MODEL[: start + 10])

    error = raised.value
    assert (error.where, error.offset) == ("graph.initializer[1].raw_data", start)
    assert error.detail == "it needs 256 bytes and 10 remain"


def test_a_folder_lists_its_models(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx" / "encoder.onnx").touch()

    with pytest.raises(ng.NotAModelError, match=r"onnx.encoder\.onnx"):
        ng.load(tmp_path)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "encoder.onnx").touch()

    with pytest.raises(ng.FileError, match=r"did you mean 'encoder\.onnx'"):
        ng.load(tmp_path / "encodr.onnx")


@pytest.mark.parametrize("source", [None, 3, io.StringIO("x"), "a\0b", "x" * 5000])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(ng.NetglassError):
        ng.load(source)


@pytest.mark.parametrize("nested", [nested_graphs, nested_types])
def test_nesting_works_to_the_limit_and_is_refused_past_it(nested):
    model = ng.load(nested(64))
    assert ng.to_bytes(model) == nested(64)
    assert ng.summarize(model).to_dict()

    for levels in (65, 3000):
        with pytest.raises(ng.LimitError, match="limit of 64"):
            ng.load(nested(levels))


def test_rank_is_limited():
    assert ng.load(onnx_bytes(inputs=[value("x", [1] * 64)]))
    for fields in (
        {"inputs": [value("x", [1] * 65)]},
        {"initializers": [onnx.TensorProto(dims=[1] * 65)]},
    ):
        with pytest.raises(ng.LimitError, match="rank"):
            ng.load(onnx_bytes(**fields))


def test_a_deep_place_is_shortened_only_where_it_is_shown():
    with pytest.raises(ng.LimitError) as raised:
        ng.load(nested_graphs(65))

    assert raised.value.where.count("node[0]") == 65
    assert "graph.node[0].attribute[0].g.node[0].attribute[0] ... node[0]" in str(raised.value)
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("census_after", [3, 10**6])
def test_nodes_are_counted_exactly_wherever_they_are(census_after, monkeypatch):
    monkeypatch.setattr(reader, "_NODES_BEFORE_CENSUS", census_after)
    nodes = field(1, field(4, "Op")) * 200
    function = field(25, field(7, field(4, "Op" * 400)))
    data = model_of(nodes + holding(nodes + holding(nodes))) + function

    monkeypatch.setattr(reader, "MAX_NODES", 603)
    assert ng.summarize(ng.load(data)).total_nodes == 603
    monkeypatch.setattr(reader, "MAX_NODES", 602)
    with pytest.raises(ng.LimitError, match="602"):
        ng.load(data)


def test_a_model_cut_at_any_byte_gives_a_model_or_our_error():
    opened = {TARGETS["binary"].read(MODEL[:length]) is not None for length in range(len(MODEL))}

    assert opened == {True, False}

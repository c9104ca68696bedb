"""Tensors' data: its size, sparse indices, and files of external data."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import netglass as ng
from netglass import wire
from tests.support.checking import codes, findings
from tests.support.models import dense_model, onnx_model, save_external, value

LAYER_BYTES = 16 * 16 * 4


def passing_on(tensor, dtype=onnx.TensorProto.FLOAT, shape=(2, 3)):
    node = helper.make_node("Identity", ["w"], ["y"])
    proto = onnx_model([node], [value("x")], [value("y", shape, dtype)], opset=25, ir_version=13)
    is_sparse = isinstance(tensor, onnx.SparseTensorProto)
    (proto.graph.sparse_initializer if is_sparse else proto.graph.initializer).append(tensor)
    return proto


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", [each for each in ng.DType if each.bits], ids=str)
def test_the_size_that_onnx_writes_is_the_one_that_is_needed(dtype, raw):
    array = np.ones(9).astype(dtype.numpy())
    tensor = helper.make_tensor("w", dtype, [9], array)
    tensor = numpy_helper.from_array(array, "w") if raw else tensor
    assert codes(passing_on(tensor, dtype, [9]), select="tensor-size") == []

    tensor.dims[0] = 13

    assert codes(passing_on(tensor, dtype, [13]), select="tensor-size") == ["tensor-size"]


@pytest.mark.parametrize(
    ("indices", "expected"),
    [([1, 4], []), ([4, 1], ["warning"]), ([1, 6], ["error"]), ([[0, 1], [2, 0]], ["error"])],
)
def test_sparse_indices(indices, expected, oracles):
    values = numpy_helper.from_array(np.ones(2, np.float32), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])
    proto = passing_on(sparse)

    assert [(f.code, f.severity) for f in findings(proto)] == [
        ("sparse-indices", e) for e in expected
    ]
    assert bool(oracles.runtime(proto.SerializeToString())) == (expected == ["error"])


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model").mkdir()
    return save_external(
        dense_model(width=16, layers=3), tmp_path / "model/m.onnx", size_threshold=0
    )


def rewrite(path, which=slice(None), **entries):
    proto = onnx.load(path, load_external_data=False)
    for tensor in proto.graph.initializer[which]:
        for entry in tensor.external_data:
            entry.value = str(entries.get(entry.key, entry.value))
    path.write_bytes(proto.SerializeToString())


def resize(path, change):
    data = path.with_name("weights.bin")
    data.write_bytes(data.read_bytes().ljust(3 * LAYER_BYTES + change)[: 3 * LAYER_BYTES + change])


def move(path, to, location):
    (path.parent / to).parent.mkdir(exist_ok=True)
    path.with_name("weights.bin").rename(path.parent / to)
    rewrite(path, location=location)


FIRST, SECOND = slice(1), slice(1, 2)
DAMAGE = [
    ("missing", False, lambda path: path.with_name("weights.bin").unlink()),
    ("short", False, lambda path: resize(path, -LAYER_BYTES - 1)),
    ("short", False, lambda path: rewrite(path, FIRST, offset="start")),
    ("outside", True, lambda path: rewrite(path, location=path.with_name("weights.bin"))),
    ("outside", False, lambda path: move(path, "../w.bin", path.parents[1] / "w.bin")),
    ("outside", False, lambda path: move(path, "../w.bin", "../w.bin")),
    ("backslash", True, lambda path: move(path, "data/w.bin", "data\\w.bin")),
    ("length-zero", True, lambda path: rewrite(path, FIRST, length=0)),
    ("overlap", False, lambda path: rewrite(path, SECOND, offset=LAYER_BYTES - 8)),
    ("orphaned", True, lambda path: resize(path, 5000)),
]


@pytest.mark.parametrize(("kind", "fixable", "damage"), DAMAGE, ids=[each[0] for each in DAMAGE])
def test_a_fault_of_a_data_file_is_reported_once(kind, fixable, damage, path, oracles):
    damage(path)

    [finding] = findings(path)

    assert (finding.code, finding.fixable) == (f"external-data-{kind}", fixable)
    assert finding.severity == ("error" if oracles.runtime(str(path)) else "warning")


def test_a_wrong_length_is_the_tensors_fault(path, oracles):
    rewrite(path, SECOND, length=LAYER_BYTES // 2)

    assert [(each.code, each.value) for each in findings(path)] == [("tensor-size", "w1")]
    assert oracles.runtime(str(path))


def test_padding_and_tied_weights_are_no_fault(path):
    aligned = path.with_name("aligned.onnx")
    ng.save(ng.load(path), aligned, external_data=True)
    rewrite(path, slice(2, 3), offset=0)
    resize(path, -LAYER_BYTES)

    assert aligned.with_suffix(".onnx.data").stat().st_size > 3 * LAYER_BYTES
    assert ng.check(ng.load(aligned)).findings == ng.check(ng.load(path)).findings == []


def test_a_file_that_protobuf_cannot_read_for_its_size(tmp_path):
    """The weight is a hole at the end of the file, so it takes no space."""
    size = 2**31

    def ending_in_the_hole(number, start):
        return wire.encode_tag(number, 2) + wire.encode_varint(len(start) + size) + start

    header = onnx.TensorProto(name="w", data_type=onnx.TensorProto.UINT8, dims=[size])
    tensor = header.SerializeToString() + ending_in_the_hole(9, b"")
    proto = passing_on(header, header.data_type, [size])
    proto.graph.ClearField("initializer")
    with open(tmp_path / "m.onnx", "wb") as file:
        file.write(proto.SerializeToString() + ending_in_the_hole(7, ending_in_the_hole(5, tensor)))
        file.truncate(file.tell() + size)

    assert codes(tmp_path / "m.onnx") == ["protobuf-limit"]


def test_without_a_folder_there_is_no_telling(path):
    [finding] = findings(path.read_bytes())

    assert (finding.code, finding.severity) == ("external-data-missing", "warning")

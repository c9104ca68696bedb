import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import netglass as ng
from netglass.formats import saving
from tests.support.models import (
    dense_model,
    infer_with_runtime,
    onnx_model,
    save_external,
    session,
    value,
    weights_of,
)

PROTO = dense_model()
WEIGHTS = weights_of(PROTO)


@pytest.fixture
def path(tmp_path):
    return save_external(PROTO, tmp_path / "from" / "model.onnx")


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "to").mkdir()
    return tmp_path / "to"


def weights(model):
    return {tensor.name: tensor.numpy().tobytes() for tensor in model.graph.initializers}


def sizes(folder):
    return {path.name: path.stat().st_size for path in folder.iterdir()}


def rewrite(path, **entries):
    proto = onnx.load(path, load_external_data=False)
    for tensor in proto.graph.initializer:
        merged = {entry.key: entry.value for entry in tensor.external_data} | entries
        del tensor.external_data[:]
        tensor.external_data.extend(
            onnx.StringStringEntryProto(key=k, value=v) for k, v in merged.items() if v is not None
        )
    path.write_bytes(proto.SerializeToString())


def test_moving_out_is_aligned_runs_and_comes_back_to_the_same_bytes(tmp_path):
    proto = dense_model(width=520)
    proto.graph.initializer.insert(0, numpy_helper.from_array(np.ones(300, np.float32), "odd"))
    proto.graph.initializer.insert(1, numpy_helper.from_array(np.ones(301, np.float32), "odder"))
    proto.graph.initializer.append(numpy_helper.from_array(np.int64([1, 2]), "small"))
    data, path, x = proto.SerializeToString(), tmp_path / "m.onnx", np.ones((1, 520), np.float32)

    assert ng.save(ng.load(data), path, external_data=True) == [path, tmp_path / "m.onnx.data"]

    offsets = [tensor.external_data.get("offset") for tensor in ng.load(path).graph.initializers]
    assert offsets == ["0", "4096", "65536", str(18 * 65536), None]
    assert weights_of(path) == weights_of(proto)
    np.testing.assert_array_equal(infer_with_runtime(path, x=x), infer_with_runtime(data, x=x))
    assert ng.to_bytes(ng.load(path), inline=True) == data


def test_weights_move_from_subgraphs_and_typed_fields_and_attributes_stay(tmp_path):
    def floats(name):
        return helper.make_tensor(name, onnx.TensorProto.FLOAT, [400], range(400))

    def constant(name):
        return helper.make_node("Constant", [], [name], value=floats(name))

    halves = helper.make_tensor("h", onnx.TensorProto.FLOAT16, [600], range(600))
    branch = helper.make_graph(
        [constant("inner")], "b", [], [value("inner")], [floats("w"), halves]
    )
    function = helper.make_function("f", "F", [], ["c"], [constant("c")], [])
    nodes = [constant("outer"), helper.make_node("If", ["c"], ["y"], then_branch=branch)]
    model = ng.load(onnx_model(nodes, functions=[function]).SerializeToString())

    ng.save(model, tmp_path / "m.onnx", external_data=True)

    tensors = ng.named_tensors(ng.load(tmp_path / "m.onnx"), constants=True)
    assert {name for name, tensor in tensors.items() if tensor.is_external} == {"w", "h"}
    assert all(t.numpy().tolist() == list(range(t.size)) for t in tensors.values())


@pytest.mark.parametrize("name", ["split-sizes", "label-encoder"])
def test_what_runtimes_read_while_loading_stays_inline(shared, tmp_path, name):
    source, path = shared / f"faults/saving/{name}.onnx", tmp_path / "m.onnx"

    assert ng.save(ng.load(source), path, external_data=True) == [path]

    assert path.read_bytes() == source.read_bytes()
    session(path)


def test_constants_move_out_of_a_model_that_fits_no_other_way(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_PROTOBUF_BYTES", 100_000)
    values = np.arange(1 << 18, dtype=np.float32)
    node = helper.make_node("Constant", [], ["y"], value=numpy_helper.from_array(values))
    model = ng.load(onnx_model([node], [], [value("y", [1 << 18])]).SerializeToString())

    ng.save(model, tmp_path / "m.onnx")

    np.testing.assert_array_equal(infer_with_runtime(tmp_path / "m.onnx")[0], values)


def test_past_protobufs_limit_data_moves_out_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_PROTOBUF_BYTES", 100_000)
    model = ng.load(PROTO.SerializeToString())

    assert len(ng.save(model, tmp_path / "m.onnx")) == 2
    assert weights_of(tmp_path / "m.onnx") == WEIGHTS
    with pytest.raises(ng.LimitError, match="--external-data"):
        ng.save(model, tmp_path / "inline.onnx", external_data=False)
    with pytest.raises(ng.LimitError, match="2 GiB"):
        ng.to_bytes(model)


def test_a_file_past_2_gib_opens(tmp_path):
    size = 2**31 + 16
    header = ng.wire.encode_varint_field(1, size) + b"\x10\x02"
    for tag in (b"\x4a", b"\x2a", b"\x3a"):
        inner = size if tag == b"\x4a" else size + len(header)
        length = tag + ng.wire.encode_varint(inner)
        header = header + length if tag == b"\x4a" else length + header
    with open(tmp_path / "huge.onnx", "wb") as file:
        file.write(header)
        file.seek(size - 1, os.SEEK_CUR)
        file.write(b"\x07")

    [tensor] = ng.load(tmp_path / "huge.onnx").graph.initializers

    assert (tensor.shape, tensor.numpy(copy=False)[-1]) == ((size,), 7)


def test_another_models_data_file_is_never_replaced(path, elsewhere):
    other = save_external(dense_model(seed=1), elsewhere / "other.onnx")

    for _ in range(2):
        ng.save(ng.load(path), elsewhere / "copy.onnx")

    assert weights_of(other) == weights_of(dense_model(seed=1))
    assert weights_of(elsewhere / "copy.onnx") == WEIGHTS
    assert len(sizes(elsewhere)) == 4


@pytest.mark.parametrize("external_data", [None, True, False])
def test_saving_over_itself_again_and_again_grows_nothing(tmp_path, external_data):
    path = save_external(PROTO, tmp_path / "model.onnx", "model.onnx.data")
    model = ng.load(path)
    model.graph.initializers.reverse()
    ng.save(model, path, external_data=external_data)
    first = sizes(tmp_path)

    for again in (model, ng.load(path), model):
        ng.save(again, path, external_data=external_data)
        assert sizes(tmp_path) == first
        assert weights_of(path) == weights(again) == WEIGHTS


def test_a_changed_weight_is_saved_and_the_rest_stay_external(path):
    model = ng.load(path)
    model.graph.initializers[0].set_values(np.zeros((160, 160), np.float32))

    ng.save(model, path)

    assert weights_of(path) == WEIGHTS | {"w0": bytes(len(WEIGHTS["w0"]))}
    assert [t.is_external for t in ng.load(path).graph.initializers] == [False, True]


def test_tied_weights_stay_tied(path, elsewhere):
    rewrite(path, offset="0")

    ng.save(ng.load(path), elsewhere / "m.onnx", external_data=True)

    assert sizes(elsewhere)["m.onnx.data"] == len(WEIGHTS["w0"])


def test_a_missing_data_file_fails_only_when_read(path, elsewhere):
    shutil.move(path.parent / "weights.bin", path.parent.parent)
    model = ng.load(path)

    assert ng.summarize(model).data_files[0].unreadable == 2
    with pytest.raises(ng.TensorDataError, match=r"weights\.bin is missing"):
        weights(model)
    with pytest.raises(ng.TensorDataError, match=r"weights\.bin is missing"):
        ng.save(model, elsewhere / "m.onnx", external_data=False)
    assert not sizes(elsewhere)
    with pytest.warns(ng.NetglassWarning, match="lacks the values of 2 tensors"):
        ng.save(model, elsewhere / "m.onnx")
    assert weights(ng.load(path, data_dir=path.parent.parent)) == WEIGHTS


def test_bytes_have_no_folder_until_one_is_named(path):
    with pytest.raises(ng.TensorDataError, match="data_dir"):
        weights(ng.load(path.read_bytes()))
    assert weights(ng.load(path.read_bytes(), data_dir=path.parent)) == WEIGHTS


@pytest.mark.parametrize("length", [None, "0"])
def test_without_a_length_the_shape_decides(path, length):
    rewrite(path, length=length)

    assert weights(ng.load(path)) == WEIGHTS


@pytest.mark.parametrize("offset", ["-1", "1e3", "9" * 5000, str(2**63)])
def test_a_bad_offset_is_an_error_when_read(path, offset):
    rewrite(path, offset=offset)

    with pytest.raises(ng.TensorDataError):
        weights(ng.load(path))


@pytest.mark.parametrize(
    "location", ["../outside.bin", "a/../../outside.bin", "..\\outside.bin", "{}", "link"]
)
def test_data_outside_the_models_folder_is_never_read(path, tmp_path, location):
    outside = shutil.move(path.parent / "weights.bin", tmp_path / "outside.bin")
    (path.parent / "link").symlink_to(outside)
    rewrite(path, location=location.format(outside), basepath=str(tmp_path))

    with pytest.raises(ng.TensorDataError, match="outside the model's folder"):
        weights(ng.load(path))


def test_an_absolute_location_is_found_by_name_in_a_chosen_folder(path, elsewhere):
    rewrite(path, location="C:\\exports\\weights.bin")

    ng.save(ng.load(path, data_dir=path.parent), elsewhere / "m.onnx")

    assert weights_of(elsewhere / "m.onnx") == WEIGHTS


@pytest.mark.parametrize("external_data", [None, True, False])
def test_saving_in_a_hub_cache_leaves_its_blobs_alone(path, tmp_path, external_data):
    blobs, snapshot = path.parent, tmp_path / "snapshot"
    snapshot.mkdir()
    for name, blob in (("model.onnx", "aa"), ("weights.bin", "bb")):
        (blobs / name).rename(blobs / blob)
        (snapshot / name).symlink_to(blobs / blob)
    before = {blob: blob.read_bytes() for blob in blobs.iterdir()}
    model = ng.load(snapshot / "model.onnx")
    model.doc_string = "changed"

    ng.save(model, snapshot / "model.onnx", external_data=external_data)

    assert weights(ng.load(snapshot / "model.onnx")) == WEIGHTS
    assert {blob: blob.read_bytes() for blob in blobs.iterdir()} == before

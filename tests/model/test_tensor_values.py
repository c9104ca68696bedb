import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import netglass as ng
from tests.support.agreement import assert_same_array
from tests.support.models import onnx_bytes, onnx_model

NUMERIC = [dtype for dtype in ng.DType if dtype.bits]


def random_array(dtype, count, seed=0):
    """Any bit pattern of the type, NaNs included."""
    octets = np.random.default_rng(seed).integers(0, 256, count * dtype.byte_size(1), np.uint8)
    if dtype.bits < 8 or dtype is ng.DType.BOOL:
        octets &= 1 if dtype is ng.DType.BOOL else (1 << dtype.bits) - 1
    return octets.view(helper.tensor_dtype_to_np_dtype(dtype))


def read(proto):
    [tensor] = ng.load(onnx_bytes(initializers=[proto])).graph.initializers
    return tensor


def written(tensor):
    data = ng.to_bytes(ng.Model(ng.Graph(initializers=[tensor])))
    return onnx.ModelProto.FromString(data).graph.initializer[0]


@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 1_100_003])
def test_raw_data_reads_and_writes_as_in_onnx(dtype, count):
    if count > 1000 and dtype.bits > 16:
        count //= 8
    values = random_array(dtype, count)
    proto = numpy_helper.from_array(values, "w")
    tensor = read(proto)

    assert_same_array(tensor.numpy(), values)
    assert_same_array(np.concatenate([values[:0], *tensor.blocks()]), values)
    assert tensor.nbytes == len(proto.raw_data)
    assert tensor.tobytes() == proto.raw_data
    assert written(ng.Tensor.from_numpy(values, "w")) == proto


@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
@pytest.mark.parametrize("count", [1, 2, 7, 2000])
def test_typed_data_reads_as_in_onnx(dtype, count):
    values = random_array(dtype, count, seed=count)
    with np.errstate(all="ignore"):
        values = np.where(np.isfinite(values.astype(np.complex128)), values, np.ones_like(values))
    proto = helper.make_tensor("w", dtype, [count], values)
    assert not proto.raw_data
    expected = numpy_helper.to_array(proto)

    assert_same_array(read(proto).numpy(), expected)
    assert read(proto).tobytes() == numpy_helper.from_array(expected).raw_data


def test_strings_read_as_text_and_keep_stray_bytes():
    proto = helper.make_tensor("s", TensorProto.STRING, [2, 1], ["é b", "x"])
    proto.string_data[1] = b"\xff\0"

    values = read(proto).numpy()

    assert values.tolist() == [["é b"], ["\udcff\0"]]
    assert written(ng.Tensor.from_numpy(values, "s")) == proto


@pytest.mark.parametrize(
    "values",
    [np.arange(6, dtype=">i4"), np.arange(12.0).reshape(3, 4).T, np.float32(2), [True], ["a"]],
    ids=["big-endian", "transposed", "scalar", "list", "text"],
)
def test_any_array_becomes_a_tensor(values):
    found = numpy_helper.to_array(written(ng.Tensor.from_numpy(values)))

    assert found.tolist() == np.asarray(values).tolist()


@pytest.mark.parametrize("values", [[[1], [2, 3]], [None], np.zeros(1, "datetime64[s]")])
def test_arrays_without_an_element_type_are_refused(values):
    with pytest.raises(ng.UsageError):
        ng.Tensor.from_numpy(values)


def test_raw_data_wins_over_a_typed_field():
    proto = numpy_helper.from_array(np.float32([1]))
    proto.float_data.append(2)

    assert read(proto).numpy().tolist() == [1]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"raw_data": b"1234"}, "no element type"),
        ({"data_type": 99, "raw_data": b"1234"}, "number 99, is unknown"),
        ({"data_type": 1, "dims": [2]}, "no data"),
        ({"data_type": 8, "dims": [2]}, "no data"),
        ({"data_type": 1, "dims": [1], "int64_data": [1]}, "only in int64_data"),
        ({"data_type": 1, "dims": [2], "raw_data": b"1234"}, "needs 8 bytes, and it has 4"),
        ({"data_type": 7, "dims": [2], "int64_data": [1, 2, 3]}, "needs 2 entries"),
        ({"data_type": 7, "dims": [2**62, 2**62], "int64_data": [1]}, "wrong length"),
        ({"data_type": 1, "dims": [2**62, 2**62, 0]}, "can't hold the shape"),
        ({"data_type": 1, "dims": [-1], "raw_data": b"1234"}, "negative"),
    ],
)
def test_values_that_cannot_be_had_say_why(fields, reason):
    tensor = read(TensorProto(name="w", **fields))

    with pytest.raises(ng.TensorDataError, match=reason):
        tensor.numpy()


def sparse(indices, shape=(2, 3), values=(1.5, -2.0)):
    proto = onnx_model()
    parts = (
        numpy_helper.from_array(np.float32(values), "s"),
        numpy_helper.from_array(np.int64(indices)),
    )
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, shape))
    return ng.load(proto.SerializeToString()).graph.sparse_initializers[0]


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors_take_both_kinds_of_indices(indices):
    tensor = sparse(indices)

    assert tensor.name == "s"
    assert tensor.numpy().tolist() == [[0, 1.5, 0], [0, 0, -2]]
    assert np.concatenate(list(tensor.blocks())).tolist() == [0, 1.5, 0, 0, 0, -2]


@pytest.mark.parametrize("indices", [[1, 6], [-1, 2], [[0, 3], [1, 2]], [1], [[0], [1]]])
def test_wrong_sparse_indices_are_named(indices):
    with pytest.raises(ng.TensorDataError, match="ind"):
        sparse(indices).numpy()


def test_a_sparse_tensor_too_large_for_memory_still_has_statistics():
    tensor = sparse([1, 5], shape=(2**30, 2**30))

    assert ng.tensor_statistics(tensor).zeros == 2**60 - 2
    with pytest.raises(ng.TensorDataError, match="does not fit in memory"):
        tensor.numpy()


@pytest.mark.parametrize(("kind", "dtype"), [("ints", np.int64), ("floats", np.float32)])
def test_a_constant_of_no_numbers_is_an_empty_array(kind, dtype):
    text = f"g () => (y) {{ y = Constant <value_{kind}: {kind} = []> () }}"

    tensor = ng.named_tensors(ng.load(text.encode()), constants=True)["y"]

    assert (tensor.numpy().shape, tensor.numpy().dtype, tensor.tobytes()) == ((0,), dtype, b"")

"""Weights that are computed a block at a time, whenever they are read."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import netglass as ng


def model_of(*tensors):
    return ng.Model(ng.Graph("g", initializers=list(tensors)))


@pytest.mark.parametrize("dtype", ["float16", "int64", "int4", "uint2"])
@pytest.mark.parametrize("external_data", [True, False])
def test_blocks_of_any_size_are_saved_as_one_tensor(tmp_path, dtype, external_data):
    dtype = ng.DType.of(dtype)
    values = (np.arange(3 * 2001) % 3).astype(dtype.numpy())
    tensor = ng.Tensor.computed("w", dtype, (3, 2001), lambda: np.split(values, [1, 1, 14, 5000]))

    ng.save(model_of(tensor), tmp_path / "m.onnx", external_data=external_data)

    [saved] = onnx.load(tmp_path / "m.onnx").graph.initializer
    assert numpy_helper.to_array(saved).tolist() == values.reshape(3, 2001).tolist()
    assert tensor.numpy().tolist() == values.reshape(3, 2001).tolist()


def test_saving_computes_each_weight_once_and_holds_only_blocks(tmp_path):
    calls = []

    def blocks():
        calls.append(None)
        return (np.ones(1 << 16, np.float32) for _ in range(64))

    model = model_of(*(ng.Tensor.computed(n, ng.DType.FLOAT32, (1 << 22,), blocks) for n in "ab"))
    tracemalloc.start()
    ng.save(model, tmp_path / "m.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(calls) == 2
    assert peak < 8 << 20


@pytest.mark.parametrize("count", [3, 5])
def test_a_wrong_number_of_values_writes_nothing(tmp_path, count):
    tensor = ng.Tensor.computed("w", ng.DType.FLOAT32, (4,), lambda: [np.ones(count)])

    with pytest.raises(ng.TensorDataError):
        ng.save(model_of(tensor), tmp_path / "m.onnx")

    assert not list(tmp_path.iterdir())

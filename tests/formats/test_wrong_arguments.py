"""Objects where paths are due, and arrays where tensors are."""

import io

import numpy as np
import pytest

import netglass as ng
from tests.support.models import dense_model


def test_saving_to_a_file_object_points_to_to_bytes():
    with pytest.raises(ng.UsageError, match=r"not a BytesIO\n.*ng\.to_bytes"):
        ng.save(ng.load(dense_model()), io.BytesIO())


def test_arrays_are_exported_beside_tensors(tmp_path):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)

    ng.export_tensors({"a": values, "t": ng.Tensor.from_numpy(values.T)}, tmp_path / "w.npz")

    with np.load(tmp_path / "w.npz") as saved:
        np.testing.assert_array_equal(saved["a"], values, strict=True)
        np.testing.assert_array_equal(saved["t"], values.T, strict=True)


@pytest.mark.parametrize("given", [np.ones(3), [np.ones(3)], ng.Tensor(), {0: np.ones(3)}])
def test_tensors_to_export_need_names(given, tmp_path):
    with pytest.raises(ng.UsageError, match="mapping of names to tensors"):
        ng.export_tensors(given, tmp_path / "w.npy")


@pytest.mark.parametrize("given", [ng.Model(), [ng.Model()]])
def test_a_pack_is_made_of_files(given, tmp_path):
    with pytest.raises(ng.UsageError, match=r"not a Model\n.*ng\.save"):
        ng.pack(given, tmp_path / "pack.espdl")
    assert not list(tmp_path.iterdir())

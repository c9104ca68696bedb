"""Arrays that users bring in .npy and .npz files."""

import io
import zipfile

import numpy as np
import pytest

import netglass as ng
from netglass.formats.numpy_files import read_npy, read_npz
from tests.support.command import run
from tests.support.models import dense_model


def npy_with_header(header):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode()


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (4,",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1099511627776000,)}",
        "{'descr': ('<f4',), 'fortran_order': False, 'shape': ()}",
        "{[]: 1}",
    ],
)
def test_a_damaged_header_is_our_error(header, tmp_path):
    (tmp_path / "a.npy").write_bytes(npy_with_header(header))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "a.npy")

    for read, name in ((read_npy, "a.npy"), (read_npz, "a.npz")):
        with pytest.raises(ng.UsageError):
            read(tmp_path / name)


@pytest.mark.parametrize("code", [0x110000, 0xD800])
def test_text_that_is_no_unicode_is_our_error(code, tmp_path):
    np.save(tmp_path / "a.npy", np.array([code], "<u4").view("<U1"))

    with pytest.raises(ng.UsageError):
        read_npy(tmp_path / "a.npy")


def test_an_npz_packed_in_an_unknown_way_is_our_error(tmp_path):
    np.savez(file := io.BytesIO(), x=[1])
    data = bytearray(file.getvalue())
    data[data.index(b"PK\x01\x02") + 10] = 99
    (tmp_path / "a.npz").write_bytes(data)

    with pytest.raises(ng.UsageError):
        read_npz(tmp_path / "a.npz")


def test_an_edit_never_writes_over_the_file_of_its_new_weights(tmp_path):
    model, weights = tmp_path / "model.onnx", tmp_path / "w.npy"
    model.write_bytes(dense_model().SerializeToString())
    np.save(weights, np.ones((160, 160), np.float32))

    result = run("edit", model, "-o", weights, "--set-weight", f"w0={weights}")

    assert result.exit_code == 2
    assert np.load(weights).all()

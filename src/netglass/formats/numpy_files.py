"""Reading the arrays that users bring in numpy's own files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.errors import UsageError, file_errors
from netglass.wire.reads import note_path


def read_npy(path: str | os.PathLike[str]) -> NDArray[Any]:
    advice = "write one with numpy.save, or with `netglass tensor MODEL NAME -o FILE.npy`"
    with _reading(path, "a whole .npy file of numbers or text", advice):
        # Mapped, so that a header can't claim more than is there.
        return _validated(np.lib.format.open_memmap(os.fspath(path), mode="r"))


def read_npz(path: str | os.PathLike[str]) -> dict[str, Any]:
    advice = "write it with numpy.savez, an array for each input, under the input's name"
    with (
        _reading(path, "an .npz file of plain arrays", advice),
        open(path, "rb") as file,
        np.lib.npyio.NpzFile(file) as arrays,
    ):
        return {name: _validated(values) for name, values in arrays.items()}


def _validated(values: Any) -> NDArray[Any]:
    """numpy takes any four bytes for a character."""
    array = np.asarray(values)
    if array.dtype.kind == "U":
        array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return array


@contextmanager
def _reading(path: str | os.PathLike[str], expected: str, advice: str) -> Iterator[None]:
    with file_errors("read", path), warnings.catch_warnings(action="ignore"):
        note_path(path)
        try:
            yield
        except OSError:
            raise
        except Exception as error:  # numpy passes on those of zipfile, ast and tokenize.
            message = f"{os.fspath(path)} is not {expected}"
            raise UsageError(message, detail=str(error), help=advice) from None

"""Values that a user brings for a tensor."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from netglass.errors import UsageError, file_errors
from netglass.model.dtypes import DType
from netglass.text import quoted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def read_npy(path: str | os.PathLike[str]) -> NDArray[Any]:
    import numpy as np

    try:
        with file_errors("read", path):  # Mapped, so a header can't claim more than is there.
            return np.asarray(np.lib.format.open_memmap(os.fspath(path), mode="r"))
    except (ValueError, OverflowError) as error:
        raise UsageError(
            f"{os.fspath(path)} is not a whole .npy file of numbers or text",
            detail=str(error),
            help="write one with numpy.save, or with `netglass tensor MODEL NAME -o FILE.npy`",
        ) from None


def as_dtype(values: ArrayLike, dtype: DType, name: str) -> NDArray[Any]:
    """The values in that element type. Floats may be rounded; nothing else may change."""
    import numpy as np

    try:
        array = np.asarray(values)
        if (array.dtype.kind in "OSU") != (dtype is DType.STRING):
            raise ValueError
        if array.dtype == dtype.numpy() or dtype is DType.STRING:
            return array
        if array.dtype.kind == "c" and dtype.kind != "complex":
            raise ValueError
        with np.errstate(all="ignore"):
            cast = array.astype(dtype.numpy())
        if dtype.kind in ("float", "complex"):
            fits = np.array_equal(np.isfinite(cast), np.isfinite(array))
        else:
            fits = np.array_equal(cast, array)
    except (TypeError, ValueError):
        fits = False
    if not fits:
        message = f"{quoted(name)} holds {dtype}, and the new values don't fit that type"
        raise UsageError(message, help="round or convert them first")
    return cast

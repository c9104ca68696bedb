"""Values that a user brings for a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from netglass.errors import UsageError
from netglass.model.dtypes import DType
from netglass.text import quoted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def as_dtype(values: ArrayLike, dtype: DType, name: str) -> NDArray[Any]:
    """The values in that element type. Floats may be rounded, but none may overflow."""
    from netglass.model.arrays import converted

    if (array := converted(values, dtype)) is None:
        message = f"{quoted(name)} holds {dtype}, and the new values don't fit that type"
        raise UsageError(message, help="round or convert them first")
    return array

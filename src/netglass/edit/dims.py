"""The dimensions that a model declares."""

from __future__ import annotations

from dataclasses import replace
from operator import index
from typing import TypeAlias

from netglass.edit.declarations import declarations, symbols_of
from netglass.errors import UsageError
from netglass.model.model import Model
from netglass.model.types import Dim, OptionalType, SequenceType, TensorType, Type, known_dim
from netglass.model.walk import bodies

InputAxis: TypeAlias = tuple[str, int]
"""The name of an input, and one of its axes."""


def checked_dim(size: Dim) -> Dim:
    if size is None or (isinstance(size, str) and size and size[0] not in "+-.0123456789"):
        return size
    if isinstance(size, str) or not hasattr(size, "__index__") or not 0 < index(size) < 2**63:
        raise UsageError(f"a size is a whole number from 1, or a name, not {size!r}")
    return index(size)


def with_dim(declared: Type | None, axis: int, size: Dim) -> Type | None:
    assert isinstance(declared, TensorType)
    shape = list(declared.shape or ())
    # A declaration may have fewer axes than the value. That is for `check` to report.
    if axis >= len(shape) or shape[axis] == size:
        return declared
    return declared.with_shape([*shape[:axis], size, *shape[axis + 1 :]])


def replace_symbol(model: Model, symbol: str, size: Dim) -> None:
    for value in (each for body in bodies(model) for each in declarations(body)):
        if symbol in symbols_of(value.type):
            value.type = _replaced(value.type, symbol, size)


def _replaced(declared: Type | None, symbol: str, size: Dim) -> Type | None:
    if isinstance(declared, SequenceType | OptionalType):
        return replace(declared, element=_replaced(declared.element, symbol, size))
    assert isinstance(declared, TensorType)
    return declared.with_shape(size if dim == symbol else dim for dim in declared.shape or ())


def dims_of(declared: Type | None) -> list[Dim]:
    """Empty for an unknown rank, and for what is no tensor."""
    return [known_dim(dim) for dim in getattr(declared, "shape", None) or ()]

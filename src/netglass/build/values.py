"""The handles that a builder gives out, and types from plain Python."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any

from netglass.errors import UsageError
from netglass.formats.onnx.adapters import check_rank
from netglass.model.dtypes import DType
from netglass.model.types import Dim, MapType, SequenceType, TensorType, Type, known_dim
from netglass.text import quoted


class Value:
    """An input, a weight or a node's result, to pass to further operators."""

    __slots__ = ("dtype", "name", "owner")

    def __init__(self, name: str, owner: object, dtype: DType | None = None) -> None:
        self.name = name
        self.owner = owner
        self.dtype = dtype
        """The element type, where signatures, attributes and declarations tell it."""

    def __repr__(self) -> str:
        return f"<Value {self.name!r}>"


def make_type(dtype: Any, shape: Sequence[Dim] | None) -> Type | None:
    if isinstance(dtype, Type):
        if shape is not None:
            raise UsageError("a Type already holds its shape", help="leave the shape out")
        return dtype
    if dtype is None:
        if shape is not None:
            raise UsageError("a shape needs an element type", help="give one, such as 'float32'")
        return None
    if shape is None:
        return TensorType(DType.of(dtype))
    if isinstance(shape, str | int):
        raise UsageError(f"{shape!r} is not a shape", help=f"give a list, as in [{shape!r}]")
    check_rank(len(shape))
    return TensorType(DType.of(dtype), tuple(map(_make_dim, shape)))


def tensor_dtype(declared: Type | None) -> DType | None:
    return (declared.dtype or None) if type(declared) is TensorType else None


def check_declared(name: str, dtype: DType | None, declared: Type | None) -> None:
    is_container = isinstance(declared, SequenceType | MapType)
    if dtype and (is_container or tensor_dtype(declared) not in (None, dtype)):
        message = f"{quoted(name)} is {dtype}, but {declared} is declared for it"
        raise UsageError(message, help=f"declare {dtype}, or convert it, as with g.op.Cast")


def _make_dim(dim: Any) -> Dim:
    """All spellings of unknown become None, since equal symbols would promise equal sizes."""
    if dim is None or isinstance(dim, str):
        return None if dim == "?" else known_dim(dim)
    try:
        return known_dim(index(dim))
    except TypeError:
        raise UsageError(f"a dimension is an integer, a name or None, not {dim!r}") from None

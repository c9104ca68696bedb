"""The types of values. They are immutable, and `str` gives their usual notation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, field, replace
from typing import Any, Self, TypeAlias

from netglass.model.dtypes import DType
from netglass.model.part import Part, content, frozen_part

Dim: TypeAlias = int | str | None
"""A size, a symbol that stands for one, or unknown."""

Shape: TypeAlias = tuple[Dim, ...]


@frozen_part
class Type(Part):
    """The base of all types. By itself, a type that a file declared and left empty."""

    _: KW_ONLY
    denotation: str = ""
    as_read: Any = field(default=None, init=False, compare=False)
    """The file's own form of this type. A changed copy has none."""

    def __hash__(self) -> int:
        return hash(content(self))

    def __str__(self) -> str:
        return "?"


@frozen_part
class TensorType(Type):
    """A tensor. Its shape is `()` for a scalar and None for an unknown rank."""

    dtype: DType = DType.UNDEFINED
    shape: Shape | None = None
    _: KW_ONLY
    dim_denotations: tuple[str, ...] = ()
    """One for each dimension, or none at all."""

    def with_shape(self, shape: Iterable[Dim] | None) -> Self:
        dims = None if shape is None else tuple(shape)
        same_rank = len(dims or ()) == len(self.dim_denotations)
        return replace(self, shape=dims, dim_denotations=self.dim_denotations if same_rank else ())

    def __str__(self) -> str:
        return f"{self.dtype}{format_shape(self.shape)}"


class SparseTensorType(TensorType):
    __slots__ = ()

    def __str__(self) -> str:
        return f"sparse<{self.dtype}{format_shape(self.shape)}>"


@frozen_part
class SequenceType(Type):
    """Any number of values of one type."""

    element: Type | None = None

    def __str__(self) -> str:
        return f"sequence<{self.element or '?'}>"


@frozen_part
class OptionalType(Type):
    """A value that may be absent."""

    element: Type | None = None

    def __str__(self) -> str:
        return f"optional<{self.element or '?'}>"


@frozen_part
class MapType(Type):
    """Values by integer or string keys."""

    key: DType = DType.UNDEFINED
    value: Type | None = None

    def __str__(self) -> str:
        return f"map<{self.key},{self.value or '?'}>"


@frozen_part
class OpaqueType(Type):
    """A type that only the operators of its domain understand."""

    domain: str = ""
    name: str = ""

    def __str__(self) -> str:
        return f"opaque<{'.'.join(filter(None, (self.domain, self.name)))}>"


def known_dim(dim: Dim) -> Dim:
    """The dimension, or None for the `-1` and `""` that some exporters write for unknown."""
    return None if dim == "" or (isinstance(dim, int) and dim < 0) else dim


def format_shape(shape: Iterable[Dim] | None) -> str:
    if shape is None:
        return ""
    return f"[{','.join('?' if known_dim(dim) is None else str(dim) for dim in shape)}]"

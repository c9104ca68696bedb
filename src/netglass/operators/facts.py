"""What is known about one value."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from netglass.errors import NetglassError
from netglass.model.dtypes import DType
from netglass.model.tensor import AnyTensor, Tensor
from netglass.model.types import (
    Dim,
    OptionalType,
    SequenceType,
    TensorType,
    Type,
    format_shape,
)
from netglass.operators.sizes import Expr, Size, product
from netglass.wire.scalars import Run
from netglass.wire.sources import read_blob

Shape: TypeAlias = tuple[Size, ...]

Extremes: TypeAlias = tuple[tuple[int, int], ...]
"""The least and the greatest element of a tensor, or those of each column of its last axis."""

MOST_VALUES = 64
"""Tensors up to this size are followed by value, since shapes are computed in them."""

# Tensors of int64 are nearly always indices, while large ones of int32 are packed weights.
_MOST_INDICES = {DType.INT64: 2**20, DType.INT32: 2**14}
_MOST_COLUMNS = 8

TENSOR, SEQUENCE, OPTIONAL, OTHER = "tensor", "sequence", "optional", "other"

_CODES = {
    DType.INT64: "q",
    DType.INT32: "i",
    DType.INT16: "h",
    DType.INT8: "b",
    DType.UINT8: "B",
    DType.BOOL: "?",
    DType.FLOAT32: "f",
    DType.FLOAT64: "d",
    DType.FLOAT16: "e",
}


class Fact(NamedTuple):
    dtype: DType = DType.UNDEFINED
    shape: Shape | None = None
    values: tuple[Any, ...] | None = None
    """Flat. Each is a number, a Size, a Ratio, or None if it is unknown."""
    kind: str = TENSOR
    element: Fact | None = None
    """What an optional holds, or what all the items of a sequence have in common."""
    items: tuple[Fact, ...] | None = None
    """Each item of a sequence whose length is known."""
    other: Type | None = None
    """A map or an opaque value's type."""
    extremes: Extremes | None = None
    """For integers that are too many to follow one by one."""

    def with_shape(self, shape: Sequence[Size] | None) -> Fact:
        return Fact(self.dtype, None if shape is None else tuple(shape))

    @property
    def size(self) -> Size | None:
        """None too if its formula would be too long."""
        try:
            return None if self.shape is None else product(self.shape)
        except OverflowError:
            return None

    @property
    def symbols(self) -> frozenset[str]:
        shape = self.shape or ()
        return frozenset().union(*(size.symbols for size in shape if isinstance(size, Expr)))

    def contradicts(self, declared: Sequence[Dim] | None) -> bool:
        """Whether a declared shape has another rank, or another number for a size."""
        if self.shape is None or declared is None:
            return False
        for size, dim in zip(self.shape, declared, strict=False):
            if isinstance(dim, int) and isinstance(size, int) and 0 <= dim != size:
                return True
        return len(self.shape) != len(declared)

    def to_type(self) -> Type | None:
        if self.kind == TENSOR:
            dims = None if self.shape is None else _dims(self.shape)
            return TensorType(self.dtype, dims) if self != UNKNOWN else None
        inner = self.element.to_type() if self.element else None
        if self.kind == OTHER:
            return self.other
        return SequenceType(inner) if self.kind == SEQUENCE else OptionalType(inner)

    def __str__(self) -> str:
        return str(self.to_type() or "?")


UNKNOWN = Fact()


def show_shape(shape: Sequence[Size]) -> str:
    return format_shape(_dims(shape))


def _dims(shape: Sequence[Size]) -> tuple[Dim, ...]:
    return tuple([size if isinstance(size, int) else str(size) for size in shape])


def from_type(declared: Type | None, size_of: Callable[[Dim, int], Size]) -> Fact:
    """`size_of` gives the size for a declared dimension and its axis."""
    match declared:
        case TensorType(dtype=dtype, shape=shape):
            sizes = (
                None if shape is None else [size_of(dim, axis) for axis, dim in enumerate(shape)]
            )
            return Fact(dtype).with_shape(sizes)
        case SequenceType(element=element) | OptionalType(element=element):
            kind = SEQUENCE if isinstance(declared, SequenceType) else OPTIONAL
            return Fact(kind=kind, element=from_type(element, size_of))
    return (
        UNKNOWN if declared is None or type(declared) is Type else Fact(kind=OTHER, other=declared)
    )


def are_too_many_indices(fact: Fact) -> bool:
    """Whether a constant of this type and shape is left unread, with its extremes unknown."""
    most = _MOST_INDICES.get(fact.dtype)
    return most is not None and isinstance(size := fact.size, int) and size > most


def from_tensor(tensor: AnyTensor) -> Fact:
    if min(tensor.shape, default=0) < 0:
        return Fact(tensor.dtype)
    dtype, shape = tensor.dtype, tuple(tensor.shape)
    if not isinstance(tensor, Tensor) or dtype not in _CODES:
        return Fact(dtype, shape)
    if tensor.size <= MOST_VALUES:
        return Fact(dtype, shape, _values(tensor))
    if tensor.size > _MOST_INDICES.get(dtype, 0) or not (values := _values(tensor)):
        return Fact(dtype, shape)
    count = shape[-1] if shape[-1] <= _MOST_COLUMNS else 1
    columns = (values[column::count] for column in range(count))
    return Fact(dtype, shape, extremes=tuple((min(each), max(each)) for each in columns))


def _values(tensor: Any) -> tuple[Any, ...] | None:
    """Without numpy, whose import would take longer than all of the inference."""
    try:
        raw = tensor.external_span() if tensor.is_external else tensor.raw_data
        if raw is not None and len(raw) == tensor.nbytes:
            return struct.unpack(f"<{tensor.size}{_CODES[tensor.dtype]}", read_blob(raw))
        run = tensor.typed_data.get(tensor.dtype.typed_field)
        if raw or tensor.dtype is DType.FLOAT16 or (run and len(run.data) > 12 * tensor.size):
            return None
        values = run.values() if isinstance(run, Run) else ()
    except NetglassError:
        return None
    return values if len(values) == tensor.size else None


def join(first: Fact, second: Fact, fresh: Callable[[], Size]) -> Fact:
    """What is true of a value that may be either."""
    if first == second:
        return first
    if first.kind != second.kind or first.kind == OTHER:
        return UNKNOWN
    if first.kind != TENSOR:
        # An empty sequence has no items to contradict the other's.
        known = [each.element for each in (first, second) if each.items != ()]
        elements = [each or UNKNOWN for each in known or [first.element]]
        return Fact(kind=first.kind, element=join(elements[0], elements[-1], fresh))
    agree = first.dtype == second.dtype or not (first.dtype and second.dtype)
    dtype = (first.dtype or second.dtype) if agree else DType.UNDEFINED
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        return Fact(dtype)
    pairs = zip(first.shape, second.shape, strict=True)
    return Fact(dtype, tuple(a if a == b else fresh() for a, b in pairs))

"""Attributes from plain Python values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from operator import index
from typing import Any, NamedTuple

from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.literals import literal_tensor
from netglass.model.tensor import SparseTensor, Tensor
from netglass.model.types import Type
from netglass.text import quoted
from netglass.wire.scalars import FLOAT, INT64, Run

# These integers are element types, so they may be given as "float16" or np.float16 too.
_DTYPE_NAMES = {"to", "dtype", "stash_type", "output_dtype", "output_datatype", "softmax_precision"}

_INT = AttributeType.INT
_CLASSES: dict[Any, AttributeType] = {
    Integral: AttributeType.INT,
    Real: AttributeType.FLOAT,
    str | bytes: AttributeType.STRING,
    Tensor: AttributeType.TENSOR,
    SparseTensor: AttributeType.SPARSE_TENSOR,
    Type: AttributeType.TYPE_PROTO,
}


class AttributeReference(NamedTuple):
    """An attribute of the function being built, to pass as an attribute of its nodes."""

    name: str
    type: AttributeType


def make_attribute(name: str, value: Any, expected: AttributeType | None = None) -> Attribute:
    """An attribute of the `expected` type, or without one, of the type that the value suggests."""
    if type(value) is int and expected is _INT:
        return Attribute(name, expected, INT64.check(value))
    if isinstance(value, Attribute):
        expected, value = expected or value.type, value.value
    if isinstance(value, AttributeReference):
        if expected and value.type is not expected:
            raise UsageError(f"{quoted(name)} takes {expected}, and @{value.name} is {value.type}")
        return Attribute(name, value.type, reference=value.name)
    kind = expected or _type_of(name, value)
    if kind is AttributeType.INT and name in _DTYPE_NAMES and not isinstance(value, Real):
        value = DType.of(value)
    try:
        return Attribute(name, kind, _convert(value, kind))
    except (TypeError, OverflowError):
        raise UsageError(f"attribute {quoted(name)} takes {kind}, not {value!r:.60}") from None


def make_attributes(given: Mapping[str, Any] | Iterable[Attribute]) -> list[Attribute]:
    if not isinstance(given, Mapping):
        return list(given)
    return [make_attribute(name, value) for name, value in given.items() if value is not None]


def _convert(value: Any, kind: AttributeType) -> Any:
    if kind.is_list and isinstance(value, str | bytes):
        raise TypeError
    if kind.item is AttributeType.FLOAT:
        floats = Run.of(FLOAT, list(value) if kind.is_list else [value]).values()
        return floats if kind.is_list else floats[0]
    convert = _CONVERTERS.get(kind.item) or (lambda item: _checked(item, kind.item))
    return tuple(map(convert, value)) if kind.is_list else convert(value)


def _checked(item: Any, kind: AttributeType) -> Any:
    if _item_type(item) is not kind:
        raise TypeError
    return item


def _string(item: Any) -> bytes:
    return item if isinstance(item, bytes) else str.encode(item, "utf-8", "surrogateescape")


_CONVERTERS: dict[AttributeType, Callable[[Any], Any]] = {
    AttributeType.INT: lambda item: INT64.check(int(index(item))),
    AttributeType.STRING: _string,
    AttributeType.TENSOR: lambda item: item if isinstance(item, Tensor) else literal_tensor(item),
}


def _type_of(name: str, value: Any) -> AttributeType:
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        kinds, suffix = {_item_type(value)}, ""
    else:
        kinds, suffix = set(map(_item_type, value)), "S"
    if kinds == {AttributeType.INT, AttributeType.FLOAT}:
        return AttributeType.FLOATS
    if len(kinds) != 1 or not (kind := kinds.pop()):
        raise UsageError(
            f"can't tell the type of attribute {quoted(name)} from {value!r:.60}",
            help="give an ng.Attribute, which names its type",
        )
    return AttributeType[kind.name + suffix]


def _item_type(item: Any) -> AttributeType:
    if hasattr(item, "initializers"):  # A Graph, whose module builds on this one.
        return AttributeType.GRAPH
    fallback = AttributeType.TENSOR if hasattr(item, "__array__") else AttributeType.UNDEFINED
    return next((kind for cls, kind in _CLASSES.items() if isinstance(item, cls)), fallback)

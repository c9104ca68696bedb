"""Fixing, naming or freeing a dimension."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import index

from netglass.edit.declarations import declarations, declarations_follow
from netglass.edit.draft import Draft, Edit
from netglass.edit.places import spelled, unknown
from netglass.errors import UsageError
from netglass.model.graph import ValueInfo
from netglass.model.model import Model
from netglass.model.types import Dim, OptionalType, SequenceType, TensorType, Type, known_dim
from netglass.model.walk import bodies
from netglass.text import listing, printable, quoted


@dataclass(frozen=True)
class SetDim(Edit):
    """Give a dimension a size or a name, or free it with None. Declared shapes follow.

    `name` is a symbol, which is replaced throughout, or `INPUT:AXIS` for one input or output.
    """

    name: str
    size: Dim

    def run(self, draft: Draft) -> None:
        require_onnx(draft)
        size, model = checked_dim(self.size), draft.model
        declared = [value for body in bodies(model) for value in declarations(body)]
        symbols = dict.fromkeys(name for value in declared for name in _symbols(value.type))
        if symbol := spelled(self.name, symbols):
            with declarations_follow(draft):
                replace_symbol(model, symbol, size)
                draft.say(f"set {quoted(symbol)} to {printable(str(size or '?'))}")
            return
        value, axis = self._axis(draft, list(symbols))
        if value not in draft.graph.inputs:
            value.type = with_dim(value.type, axis, size)
            draft.say(f"output {quoted(value.name)} is now {printable(str(value.type))}")
            return
        was_fixed = isinstance(known_dim(_shape(value)[axis]), int)
        resized = was_fixed and _shape(value)[axis] != size
        with declarations_follow(draft, resized=resized):
            value.type = with_dim(value.type, axis, size)

    def _axis(self, draft: Draft, symbols: list[str]) -> tuple[ValueInfo, int]:
        name, _, number = self.name.rpartition(":")
        values = {value.name: value for value in (*draft.graph.outputs, *draft.graph.inputs)}
        if not name or not number.removeprefix("-").isdecimal():
            advice = f"the names are {listing(symbols, most=10)}" if symbols else "none has a name"
            advice += "; INPUT:AXIS means a dimension by its position"
            raise unknown("dimension", self.name, symbols, advice)
        if (own := spelled(name, values)) is None:
            raise unknown("input or output", name, values, "`netglass info` lists them")
        rank = len(_shape(values[own]))
        if len(number) > 3 or not -rank <= int(number) < rank:
            raise UsageError(f"{quoted(own)} is {values[own].type}, and has no axis {number}")
        return values[own], int(number) % rank


def require_onnx(draft: Draft) -> None:
    if draft.is_espdl:
        raise UsageError(
            "the sizes of an ESP-DL model are fixed when it is quantised",
            help="edit its ONNX source, then export it again with esp-ppq",
        )


def checked_dim(size: Dim) -> Dim:
    if size is None or (isinstance(size, str) and size and size[0] not in "+-.0123456789"):
        return size
    if isinstance(size, str) or not hasattr(size, "__index__") or not 0 < index(size) < 2**63:
        raise UsageError(f"a size is a whole number from 1, or a name, not {size!r}")
    return index(size)


def with_dim(declared: Type | None, axis: int, size: Dim) -> Type | None:
    assert isinstance(declared, TensorType)
    shape = list(declared.shape or ())
    return (
        declared
        if shape[axis] == size
        else declared.with_shape([*shape[:axis], size, *shape[axis + 1 :]])
    )


def replace_symbol(model: Model, symbol: str, size: Dim) -> None:
    for value in (each for body in bodies(model) for each in declarations(body)):
        if symbol in _symbols(value.type):
            value.type = _replaced(value.type, symbol, size)


def _replaced(declared: Type | None, symbol: str, size: Dim) -> Type | None:
    if isinstance(declared, SequenceType | OptionalType):
        return replace(declared, element=_replaced(declared.element, symbol, size))
    assert isinstance(declared, TensorType)
    return declared.with_shape(size if dim == symbol else dim for dim in declared.shape or ())


def _symbols(declared: Type | None) -> Iterator[str]:
    if isinstance(declared, SequenceType | OptionalType):
        yield from _symbols(declared.element)
    elif isinstance(declared, TensorType):
        yield from (dim for dim in declared.shape or () if isinstance(dim, str) and dim)


def _shape(value: ValueInfo) -> tuple[Dim, ...]:
    return getattr(value.type, "shape", None) or ()

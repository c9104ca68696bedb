"""Fixing, naming or freeing a dimension."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.declarations import declarations, symbols_of
from netglass.edit.dims import (
    checked_dim,
    dims_of,
    replace_symbol,
    require_onnx,
    with_dim,
)
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import spelled, unknown
from netglass.errors import UsageError
from netglass.model.graph import ValueInfo
from netglass.model.types import Dim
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
        symbols = dict.fromkeys(name for value in declared for name in symbols_of(value.type))
        if symbol := spelled(self.name, symbols):
            draft.expect_new_types()
            replace_symbol(model, symbol, size)
            draft.say(f"set {quoted(symbol)} to {printable(str(size or '?'))}")
            return
        value, axis = self._axis(draft, list(symbols))
        if value not in draft.graph.inputs:
            value.type = with_dim(value.type, axis, size)
            draft.say(f"output {quoted(value.name)} is now {printable(str(value.type))}")
            return
        was_fixed = isinstance(dims_of(value.type)[axis], int)
        resized = was_fixed and dims_of(value.type)[axis] != size
        draft.expect_new_types()
        value.type = with_dim(value.type, axis, size)
        draft.commit(resized=resized)

    def _axis(self, draft: Draft, symbols: list[str]) -> tuple[ValueInfo, int]:
        name, _, number = self.name.rpartition(":")
        values = {value.name: value for value in (*draft.graph.outputs, *draft.graph.inputs)}
        if not name or not number.removeprefix("-").isdecimal():
            advice = f"the names are {listing(symbols, most=10)}" if symbols else "none has a name"
            advice += "; INPUT:AXIS means a dimension by its position"
            raise unknown("dimension", self.name, symbols, advice)
        if (own := spelled(name, values)) is None:
            raise unknown("input or output", name, values, "`netglass info` lists them")
        rank = len(dims_of(values[own].type))
        if len(number) > 3 or not -rank <= int(number) < rank:
            raise UsageError(f"{quoted(own)} is {values[own].type}, and has no axis {number}")
        return values[own], int(number) % rank

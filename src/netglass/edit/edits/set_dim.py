"""Fixing, naming or freeing a dimension."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from netglass.analysis.analysis import Analysis
from netglass.edit.declarations import declarations, symbols_of
from netglass.edit.dims import InputAxis, checked_dim, dims_of, replace_symbol, with_dim
from netglass.edit.draft import Draft, Edit
from netglass.edit.lengths.resizing import follow_inputs
from netglass.edit.lookup import spelled, unknown
from netglass.errors import UsageError
from netglass.model.graph import Graph, ValueInfo
from netglass.model.types import Dim
from netglass.model.walk import bodies
from netglass.text import listing, printable, quoted


@dataclass(frozen=True)
class SetDim(Edit):
    """Give a dimension a size or a name, or free it with None, also where it is baked in.

    `name` is a symbol, which is replaced throughout, or `INPUT:AXIS` for one input or output.
    Several side by side are one change, so that a height and a width change together.
    """

    name: str
    size: Dim

    def run(self, draft: Draft) -> None:
        SetDims([self]).run(draft)

    def ports(self, graph: Graph) -> list[InputAxis]:
        """The axes of inputs that it means."""
        shapes = {value.name: dims_of(value.type) for value in graph.inputs}
        symbols = {name for value in graph.inputs for name in symbols_of(value.type)}
        if symbol := spelled(self.name, symbols):
            return [(n, at) for n in shapes for at, dim in enumerate(shapes[n]) if dim == symbol]
        if spelled(self.name.rpartition(":")[0], shapes):
            with suppress(UsageError):
                value, axis = self._axis(graph, [])
                return [(value.name, axis)]
        return []

    def declare(self, draft: Draft) -> None:
        size, model = checked_dim(self.size), draft.model
        declared = [value for body in bodies(model) for value in declarations(body)]
        symbols = dict.fromkeys(name for value in declared for name in symbols_of(value.type))
        if symbol := spelled(self.name, symbols):
            replace_symbol(model, symbol, size)
            draft.say(f"set {quoted(symbol)} to {printable(str(size or '?'))}")
        else:
            value, axis = self._axis(draft.graph, list(symbols))
            value.type = with_dim(value.type, axis, size)

    def _axis(self, graph: Graph, symbols: list[str]) -> tuple[ValueInfo, int]:
        name, _, number = self.name.rpartition(":")
        values = {value.name: value for value in (*graph.outputs, *graph.inputs)}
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


@dataclass(frozen=True)
class SetDims(Edit):
    """What `SetDim`s that stand side by side do."""

    parts: Sequence[SetDim]

    def run(self, draft: Draft) -> None:
        draft.require_onnx("change its sizes")
        draft.expect_new_types()
        before = Analysis(draft.editor.tree, trust_declared_shapes=False)
        touched: list[InputAxis] = []
        later = []
        for part in self.parts:
            if ports := part.ports(draft.graph):
                touched += ports
                part.declare(draft)
            else:
                later.append(part)
        findings = follow_inputs(draft, before, touched)
        draft.findings += findings
        draft.commit()
        for part in later:  # What is said of an output outlasts what follows from the inputs.
            draft.expect_new_types()
            part.declare(draft)


def with_dims_gathered(edits: Iterable[Edit]) -> list[Edit]:
    gathered: list[Edit] = []
    for _, run in groupby(edits, type):
        alike = list(run)
        parts = [each for each in alike if isinstance(each, SetDim)]
        gathered += [SetDims(parts)] if parts else alike
    return gathered

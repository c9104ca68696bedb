"""Which axis of which inputs is the batch."""

from __future__ import annotations

from typing import NamedTuple

from netglass.edit.dims import dims_of
from netglass.errors import UsageError
from netglass.model.graph import Graph
from netglass.model.types import Dim, TensorType


class Batch(NamedTuple):
    dim: Dim
    """As the leading input declares it."""
    axes: dict[str, list[int | None]]
    """Where each input may have it, the likeliest first. None if all rows share the input."""

    @property
    def size(self) -> int | None:
        return self.dim if isinstance(self.dim, int) else None


def find_batch(graph: Graph, new: int | str) -> Batch:
    """A dimension that is named so, or else the first of the first input that has several."""
    shapes = {
        value.name: dims_of(value.type)
        for value in graph.required_inputs
        if type(value.type) is TensorType and value.type.shape
    }
    if not shapes:
        advice = "the batch is the first axis of the inputs; `netglass info` shows them"
        raise UsageError("no input declares a shape that has an axis", help=advice)
    symbols = [dim for shape in shapes.values() for dim in shape if isinstance(dim, str)]
    leader = max(shapes, key=lambda name: len(shapes[name]) > 1)
    named = (each for each in symbols if "batch" in each.lower())
    dim = new if new in symbols else next(named, shapes[leader][0])
    axes = {name: _possible_axes(shape, dim) for name, shape in shapes.items()}
    return Batch(dim, axes if isinstance(dim, str) else axes | {leader: [0]})


def _possible_axes(shape: list[Dim], batch: Dim) -> list[int | None]:
    """An LSTM's state has it second, and some exporters give each input's a name of its own."""
    if isinstance(batch, str) and batch in shape:
        return [shape.index(batch)]
    baked = batch if isinstance(batch, int) else 1
    axes = [at for at, dim in enumerate(shape) if dim == baked or not isinstance(dim, int)]
    if shape[0] != batch:
        return [None, *axes]
    is_certain = isinstance(batch, int) and len(shape) > 1  # A setting is often `[1]`.
    return [*axes] if is_certain else [0, None, *axes[1:]]

"""Which axis of which inputs is the batch."""

from __future__ import annotations

from typing import NamedTuple

from netglass.edit.dims import dims_of
from netglass.errors import UsageError
from netglass.model.graph import Graph
from netglass.model.types import Dim, TensorType


class Batch(NamedTuple):
    dim: Dim
    """As the inputs declare it."""
    axes: dict[str, int]
    doubtful: set[str]
    """Vectors whose length is the batch size, perhaps by chance: a setting is often `[1]`."""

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
    if isinstance(dim, str):
        axes = {name: shape.index(dim) for name, shape in shapes.items() if dim in shape}
        return Batch(dim, axes, set())
    axes = {name: 0 for name, shape in shapes.items() if shape[0] == dim}
    return Batch(dim, axes, {name for name in axes if len(shapes[name]) == 1} - {leader})

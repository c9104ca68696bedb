"""Which axis of which inputs is the batch."""

from __future__ import annotations

from typing import NamedTuple

from netglass.analysis.infer.engine import Engine
from netglass.edit.dims import dims_of
from netglass.errors import UsageError
from netglass.model.graph import Graph
from netglass.model.types import Dim, TensorType, known_dim
from netglass.operators.facts import Fact, from_tensor, from_type
from netglass.operators.sizes import Size, symbol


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


def input_facts(engine: Engine, graph: Graph) -> list[Fact]:
    """As declared. An input that has a default is taken to keep it."""
    shapes = (getattr(value.type, "shape", None) or () for value in graph.inputs)
    # Before any fresh symbol is drawn, so that none can take one of these names.
    engine.symbols = {dim: symbol(dim) for dims in shapes for dim in dims if isinstance(dim, str)}

    def size_of(dim: Dim, axis: int) -> Size:
        dim = known_dim(dim)
        if isinstance(dim, str):
            return engine.symbols.setdefault(dim, symbol(dim))
        return engine.fresh() if dim is None else dim

    defaults = {weight.name: weight for weight in graph.weights}
    return [
        from_tensor(defaults[each.name]) if each.name in defaults else from_type(each.type, size_of)
        for each in graph.inputs
    ]

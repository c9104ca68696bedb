"""Sizes that an extracted part can work out itself, and so need not be given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from netglass.analysis.infer.engine import Frame
from netglass.edit.dims import InputAxis
from netglass.graph.liveness import derived_from_weights
from netglass.operators.sizes import Size
from netglass.rewrite.graph_editor import GraphEditor

Shapes: TypeAlias = dict[str, list[int | InputAxis]]
"""Results of Shape nodes outside the part, and where each of their sizes can be read inside."""


def without_plumbing(frame: Frame, inputs: Sequence[str]) -> tuple[list[str], Shapes]:
    """The inputs that carry data, and the shapes from which the others follow.

    The nodes between those shapes, or weights, and the part then come along with it.
    """
    scope = frame.scope
    fixed = {name for at in derived_from_weights(scope) for name in scope.nodes[at].outputs}
    fixed.update(scope.initializers)
    data = [name for name in inputs if name not in fixed and frame.fact(name).values is None]
    axes: dict[Size, InputAxis] = {}
    for name in data:
        for axis, size in enumerate(frame.fact(name).shape or ()):
            axes.setdefault(size, (name, axis))
    kept, shapes = [], Shapes()
    for name in (each for each in inputs if each not in fixed):
        found = None if name in data else _shapes_behind(frame, name, fixed, axes)
        shapes.update(found or {})
        kept += [name] if found is None else []
    return kept, {name: sizes for name, sizes in shapes.items() if name not in kept}


def _shapes_behind(
    frame: Frame, value: str, fixed: set[str], axes: dict[Size, InputAxis]
) -> Shapes | None:
    """None if the value needs more than weights and sizes that the data has."""
    shapes, pending, seen = Shapes(), [value], {"", value}
    while pending:
        name = pending.pop()
        node, values = frame.scope.producer_of(name), frame.fact(name).values
        if node is None or values is None:
            return None
        if node.op != "Shape":
            pending += (each for each in node.inputs if each not in fixed and each not in seen)
            seen.update(node.inputs)
        elif all(isinstance(size, int) or size in axes for size in values):
            shapes[name] = [size if isinstance(size, int) else axes[size] for size in values]
        else:
            return None
    return shapes


def read_shapes_inside(graph: GraphEditor, shapes: Shapes) -> None:
    """Compute those shapes, which the cut has made inputs, from the other inputs."""
    import numpy as np

    for name, sizes in shapes.items():
        consumers = graph.consumers(name)
        graph.discard_input(name)
        op = graph.at(min(consumers, key=graph.position))
        parts = [
            np.array([size]) if isinstance(size, int) else op.Gather(op.Shape(size[0]), [size[1]])
            for size in sizes
        ]
        op.Concat(*parts or [np.zeros(0, np.int64)], axis=0, outputs=name)

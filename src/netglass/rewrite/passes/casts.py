"""Merging Casts."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass

_INTEGERS = frozenset(DType.of(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64))
PLAIN_DTYPES = frozenset({DType.BOOL, *_INTEGERS, DType.FLOAT16, DType.FLOAT32, DType.FLOAT64})
"""Those that numpy has, and converts as runtimes do."""


@graph_pass("merge-casts", since=6)
def merge_casts(graph: GraphEditor) -> None:
    """Skip a Cast that loses nothing before another, and make a CastLike of known type a Cast."""
    for node in graph.nodes("Cast", "CastLike"):
        last = graph.fact(node.outputs[0]).dtype
        if last not in PLAIN_DTYPES:
            continue
        if node.op == "CastLike":
            graph.replace(node, graph.at(node).Cast(node.inputs[0], to=last))
        elif inner := graph.producer(node.inputs[0], "Cast"):
            first, middle = (graph.fact(name).dtype for name in (inner.inputs[0], node.inputs[0]))
            # Past its range, an integer wraps, and what becomes of a float is left open.
            would_wrap = first in _INTEGERS and last in _INTEGERS and not last.holds(first)
            is_exact = {first, middle} <= PLAIN_DTYPES and middle.holds(first)
            if is_exact and not (would_wrap and middle not in _INTEGERS):
                graph.set_input(node, 0, inner.inputs[0])

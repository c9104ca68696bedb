"""Where a change of rounding would not stay small."""

from __future__ import annotations

from netglass.graph.liveness import upstream
from netglass.rewrite.graph_editor import GraphEditor


def feeding_a_phase(graph: GraphEditor) -> set[int]:
    """The positions of the nodes whose results are summed up into the angle of a sine.

    Vocoders make their harmonics so. An error in the last bit of a pitch grows with each sample,
    until the waveform is another one.
    """
    if "phases" not in graph.memo:  # A pass leaves these nodes as they are, so they stay the same.
        graph.memo["phases"] = _find(graph)
    positions: set[int] = graph.memo["phases"]
    return positions


def _find(graph: GraphEditor) -> set[int]:
    sums = [n for n in graph.nodes("CumSum") if graph.fact(n.outputs[0]).dtype.kind == "float"]
    if not sums:
        return set()
    angles = upstream(graph.scope, map(graph.position, graph.nodes("Sin", "Cos")))
    return upstream(graph.scope, angles.intersection(map(graph.position, sums)))

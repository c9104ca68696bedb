"""Folding a Pad into the convolution after it."""

from __future__ import annotations

from netglass.model.attribute_values import make_attribute
from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass


@graph_pass("fold-pads", since=2)
def fold_pads(graph: GraphEditor) -> None:
    """Have a Conv or ConvTranspose add the zeros that a Pad added for it."""
    for node in graph.nodes("Conv", "ConvTranspose"):
        pad = graph.producer(node.inputs[0], "Pad")
        if pad is None or node.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID"):
            continue
        if (added := _spatial_zeros(graph, pad)) is None or node.get("output_shape"):
            continue
        own = node.get("pads") or (0,) * len(added)
        if node.op == "ConvTranspose":  # Its pads crop the output, which each added zero widens.
            strides = node.get("strides") or (1,) * (len(added) // 2)
            added = [-count * stride for count, stride in zip(added, strides * 2, strict=False)]
        pads = [sum(pair) for pair in zip(own, added, strict=False)]
        if len(own) == len(added) and min(pads) >= 0:
            kept = [each for each in node.attributes if each.name not in ("pads", "auto_pad")]
            graph.set_attributes(node, [*kept, make_attribute("pads", pads)])
            graph.set_input(node, 0, pad.inputs[0])


def _spatial_zeros(graph: GraphEditor, pad: Node) -> list[int] | None:
    """As a Conv's `pads`. None if the Pad does anything else."""
    pads = graph.integers(pad, "pads")
    fill = graph.setting(pad, "value" if pad.attribute("pads") else "constant_value")
    if not pads or pad.get("mode", b"constant") != b"constant" or fill not in (None, 0, (0,)):
        return None
    count = len(pads) // 2
    rank = len(graph.fact(pad.inputs[0]).shape or ()) if any(pad.inputs[3:]) else count
    axes = graph.integers(pad, "axes", absent=tuple(range(count)))
    if axes is None or len(axes) * 2 != len(pads) or rank < 3 or min(pads) < 0:
        return None
    by_axis = {axis % rank: (pads[at], pads[at + count]) for at, axis in enumerate(axes)}
    if any((*by_axis.get(0, ()), *by_axis.get(1, ()))):
        return None
    return [by_axis.get(axis, (0, 0))[side] for side in (0, 1) for axis in range(2, rank)]

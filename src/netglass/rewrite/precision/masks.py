"""Masks: numbers so low that a Softmax gives them no weight. Any such number will do."""

from __future__ import annotations

from typing import NamedTuple

from netglass.rewrite.precision.floats import FloatFlow, FloatNode, FloatValue, reach

_ENDS = ("Softmax", "LogSoftmax", "Attention")
_LOWEST_PLAIN_NUMBER = -16_384
_FILL = -40_960.0
"""It swallows a score of up to 16, as the lowest float32 does, and leaves room for larger ones."""


class Masks(NamedTuple):
    fills: dict[FloatValue, float]
    """The constants that masks are made of, each with the lowest number that it is to hold."""
    values: set[FloatValue]
    """Those, and all that are computed from them."""


def find_masks(flow: FloatFlow) -> Masks:
    def onwards(node: FloatNode) -> list[FloatNode]:
        return [] if node.op in _ENDS else flow.after(node)

    fills, values = [], set[FloatValue]()
    for fill, consumers in flow.consumers.items():
        low, high = flow.extremes(fill)
        if low < _LOWEST_PLAIN_NUMBER and high < -_LOWEST_PLAIN_NUMBER:
            nodes = reach(consumers, onwards)
            inner = [each for each in nodes if each.op not in _ENDS]
            made = [value for each in inner for value in each.outputs.values()]
            escapes = any(value.name in value.scope.output_set for value in (fill, *made))
            multiplies = any(each.is_layer and each.op not in ("Add", "Where") for each in inner)
            if len(inner) < len(nodes) and not escapes and not multiplies:
                fills.append(fill)
                values.update([fill, *made])
    terms = (sum(v in values for v in n.inputs.values()) for n in flow.nodes if n.op == "Add")
    lowest = _FILL / 3 if max(terms, default=0) > 1 else _FILL  # Masks that are added up.
    return Masks(dict.fromkeys(fills, lowest), values)

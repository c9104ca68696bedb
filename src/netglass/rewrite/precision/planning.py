"""Which nodes are converted: all but those with a hazard, and those that only lie between such."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.graph.address import Address
from netglass.graph.scope import ScopeTree
from netglass.rewrite.precision.floats import FloatFlow, FloatNode, FloatValue, reach
from netglass.rewrite.precision.hazards import Hazards, Reason
from netglass.rewrite.precision.masks import Masks, find_masks
from netglass.run.stepping.ranges import Ranges

_MOST_WEIGHTS_IN_FLOAT32 = 0.16


class PrecisionRequest(NamedTuple):
    asked: frozenset[Address] = frozenset()
    """The nodes that the user keeps in float32."""
    sensitive: frozenset[Address] = frozenset()
    """Those that are to compute in float32, though their large weights may be rounded."""


class PrecisionPlan(NamedTuple):
    flow: FloatFlow
    masks: Masks
    kept: dict[FloatNode, Reason]
    rounded: set[FloatValue]
    """The weights that are stored in float16, whatever reads them."""


class Planner:
    """Finds a model's hazards once, which scans its weights, for any number of plans."""

    def __init__(self, tree: ScopeTree, ranges: Ranges) -> None:
        self.model = tree.model
        self._flow = FloatFlow(Analysis(tree, for_any_feed=True))
        self._masks = find_masks(self._flow)
        self._hazards = list(Hazards(self._flow, self._masks, ranges).find())

    def plan(self, request: PrecisionRequest) -> PrecisionPlan:
        flow = self._flow
        kept = {each: Reason.ASKED for each in flow.nodes if each.address in request.asked}
        for node, reason in self._hazards:
            kept.setdefault(node, reason)
        for node in (each for each in flow.nodes if each.address in request.sensitive):
            kept.setdefault(node, Reason.SENSITIVE)
        kept.update(dict.fromkeys(list(_islands(flow, kept)), Reason.BETWEEN))
        return PrecisionPlan(flow, self._masks, kept, set(_rounded(flow, kept)))


def _rounded(flow: FloatFlow, kept: Mapping[FloatNode, Reason]) -> Iterator[FloatValue]:
    """A weight that both precisions read is stored once. Of sensitive ones, the small stay."""
    weights = [each for each in flow.consumers if each.is_weight]
    room, sensitive = _MOST_WEIGHTS_IN_FLOAT32 * sum(each.stored_size for each in weights), []
    for weight in weights:
        reasons = {kept.get(each) for each in flow.consumers[weight]}
        if reasons == {Reason.SENSITIVE}:
            sensitive.append(weight)
        elif None in reasons and Reason.ASKED not in reasons:
            yield weight
        else:
            room -= weight.stored_size
    for weight in sorted(sensitive, key=lambda each: each.stored_size):
        if (room := room - weight.stored_size) < 0:
            yield weight


def _islands(flow: FloatFlow, kept: Collection[FloatNode]) -> Iterator[FloatNode]:
    """The regions that would be cast down and up again with no layer inside to gain from it."""

    def neighbours(node: FloatNode) -> list[FloatNode]:
        return [each for each in (*flow.before(node), *flow.after(node)) if each not in kept]

    seen = set(kept)
    for node in flow.nodes:
        if node not in seen:
            region = reach([node], neighbours)
            seen.update(region)
            borders = (
                each for inner in region for each in (*flow.before(inner), *flow.after(inner))
            )
            if any(each in kept for each in borders) and not any(n.is_layer for n in region):
                yield from region

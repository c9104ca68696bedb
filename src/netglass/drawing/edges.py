"""Which flows are drawn as edges, and which are left as stubs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container, Mapping

from netglass.drawing.layout.graph import flow_order
from netglass.drawing.scene.items import Flow, Item
from netglass.model.dtypes import DType

_TYPICAL_SIZE = 32
_MOST_READING_DEPTHS = 24


def main_flows(flows: list[Flow], shown_as: Mapping[int, Item]) -> list[Flow]:
    """One edge stands for all values between two boxes, so it is that of the main one.

    `shown_as` has the box of each leaf, by its number.
    """
    main: dict[tuple[Item, Item], Flow] = {}
    for flow in flows:
        source, target = shown_as[flow.source.number], shown_as[flow.target.number]
        if source is not target or not source.is_group:
            known = main.get((source, target))
            if known is None or _importance(flow) > _importance(known):
                main[source, target] = flow
    return [Flow(source, target, *flow[2:]) for (source, target), flow in main.items()]


def _importance(flow: Flow) -> tuple[bool, bool, int, int]:
    """Data before shapes, numbers before flags, and then the largest."""
    sizes = (size if isinstance(size, int) else _TYPICAL_SIZE for size in flow.fact.shape or ())
    return (
        not flow.is_faint,
        flow.fact.dtype is not DType.BOOL,
        math.prod(sizes),
        flow.fact.dtype.bits,
    )


class EdgeThinner:
    """Leaves out the edges that would crowd a picture and tell little."""

    def __init__(
        self,
        around: Mapping[Item, tuple[Item, ...]],
        stack_of: Mapping[Item, Item],
        framed: Container[Item],
    ) -> None:
        """`around` has the frames around each item, and `stack_of` the open stacks' layers."""
        self._around, self._stack_of, self._framed = around, stack_of, framed
        self.stubs: list[Flow] = []
        self.notes = defaultdict[Item, list[str]](list)
        """What boxes say in place of their edges."""

    def thinned(self, flows: list[Flow]) -> list[Flow]:
        return self._without_sheaves(self._without_repeats(self._without_shapes(flows)))

    def _without_shapes(self, flows: list[Flow]) -> list[Flow]:
        """A shape that goes into a closed group says nothing about how the groups work together."""
        kept = {flow for flow in flows if not (flow.is_faint and flow.target.is_block)}
        if len(kept) == len(flows):
            return flows
        feeding = {flow.source for flow in kept}
        kept = {flow for flow in kept if flow.target in feeding or not flow.target.is_faint}
        feeding = {flow.source for flow in kept}
        for flow in flows:  # No other box may look unused.
            if flow.source not in feeding and not flow.source.is_faint:
                feeding.add(flow.source)
                kept.add(flow)
        self.stubs += [flow for flow in flows if flow not in kept]
        return [flow for flow in flows if flow in kept]

    def _without_repeats(self, flows: list[Flow]) -> list[Flow]:
        """What each layer of an open stack reads is drawn to the first, and results likewise."""
        layer_of = {
            box: layer
            for box, around in self._around.items()
            if (layer := next(filter(self._stack_of.__contains__, (*around, box)), None))
        }
        rows = defaultdict[tuple[str, Item, Item], dict[Item, Flow]](dict)
        for flow in flows if layer_of else ():
            for way, box, end in (("to", *flow[:2]), ("from", flow.target, flow.source)):
                if end in layer_of and box not in layer_of:
                    rows[way, box, self._stack_of[layer_of[end]]][layer_of[end]] = flow
        repeats: dict[Flow, None] = {}
        for (way, box, stack), row in rows.items():
            if len(row) == stack.inside.layers:
                others = list(row)[1:] if way == "to" else list(row)[:-1]
                repeats.update({row[layer]: None for layer in others if layer not in self._framed})
                self.notes[box].append(f"{way} each of {len(row):,} layers")
        self.stubs += repeats
        return [flow for flow in flows if flow not in repeats]

    def _without_sheaves(self, flows: list[Flow]) -> list[Flow]:
        """A value that is read all the way down would be a sheaf of edges along the picture."""
        numbers = {item: number for number, item in enumerate(self._around)}
        consumers, depth = defaultdict[Item, list[Item]](list), dict.fromkeys(numbers, 0)
        for flow in flows:
            consumers[flow.source].append(flow.target)
        shown = list(numbers)
        for number in flow_order(
            len(shown), [(numbers[f.source], numbers[f.target]) for f in flows]
        ):
            for consumer in consumers.get(shown[number], ()):
                depth[consumer] = max(depth[consumer], depth[shown[number]] + 1)
        shared = {
            s
            for s, each in consumers.items()
            if len({*map(depth.get, each)}) > _MOST_READING_DEPTHS
        }
        stubs = [flow for flow in flows if flow.source in shared]
        self.stubs += stubs
        for flow in stubs:
            self.notes[flow.source] = [
                f"to {len(consumers[flow.source]):,} consumers as {flow.value}"
            ]
        for flow in stubs:
            self.notes[flow.target].append(f"from {flow.value}")
        return [flow for flow in flows if flow.source not in shared]

"""Leaves and the values that pass between them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse
from operator import not_
from typing import TypeAlias

from netglass.drawing.scene.items import Flow, Item

Sources: TypeAlias = Sequence[Sequence[int]] | Mapping[int, Sequence[int]]
"""By a leaf's number, those of the leaves that feed it."""


class Scene:
    """A leaf's item and its flows are made when they are asked for."""

    def __init__(
        self,
        order: Sequence[int],
        sources: Sources,
        leaf: Callable[[int], Item],
        entering: Callable[[Iterable[int], Container[int]], list[Flow]],
    ) -> None:
        """`entering` gives the flows into some leaves, but for those from some others."""
        self.order, self.sources, self.leaf = order, sources, leaf
        self._entering = entering
        self._flows_into: dict[Item, list[Flow]] = {}

    @classmethod
    def of(cls, leaves: Iterable[Item], flows: Iterable[Flow]) -> Scene:
        by_number = {leaf.number: leaf for leaf in leaves}
        entering: dict[int, list[Flow]] = {number: [] for number in by_number}
        for flow in flows:
            entering[flow.target.number].append(flow)
        sources = {number: [x.source.number for x in each] for number, each in entering.items()}

        def flows_into(numbers: Iterable[int], but_from: Container[int]) -> list[Flow]:
            flows = (flow for number in numbers for flow in entering[number])
            return [flow for flow in flows if flow.source.number not in but_from]

        return cls(list(by_number), sources, by_number.__getitem__, flows_into)

    @cached_property
    def leaves(self) -> list[Item]:
        return list(map(self.leaf, self.order))

    @cached_property
    def flows(self) -> list[Flow]:
        return [flow for leaf in self.leaves for flow in self.flows_into(leaf)]

    @cached_property
    def consumers(self) -> dict[int, list[int]]:
        """The other way round from `sources`. A leaf that feeds none is left out."""
        consumers: dict[int, list[int]] = {}
        for number in self.order:
            for source in self.sources[number]:
                if source in consumers:
                    consumers[source].append(number)
                else:
                    consumers[source] = [number]
        return consumers

    def flows_into(self, item: Item) -> list[Flow]:
        """Those that a leaf reads, or for each value that enters a group, one or more."""
        if item not in self._flows_into:
            inside = set(item.numbers if item.is_group else ())
            is_inner = map(inside.issuperset, map(self.sources.__getitem__, item.numbers))
            targets = compress(item.numbers, map(not_, is_inner))
            self._flows_into[item] = self._entering(targets, inside)
        return self._flows_into[item]

    def flows_out_of(self, item: Item) -> list[Flow]:
        """Those that a leaf feeds, or that leave a group."""
        inside, consumers = set(item.numbers), self.consumers
        fed = (x for number in item.numbers for x in consumers.get(number, ()))
        targets = dict.fromkeys(filterfalse(inside.__contains__, fed) if item.is_group else fed)
        return [
            flow
            for target in targets
            for flow in self.flows_into(self.leaf(target))
            if flow.source.number in inside
        ]

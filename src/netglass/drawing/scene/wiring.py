"""Who feeds whom among some items, and how to gather them so that groups form no cycle."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from netglass.drawing.scene.flows import Sources

_Member = TypeVar("_Member", bound=Hashable)
_Group = TypeVar("_Group", bound=Hashable)


class ItemWiring(Generic[_Member]):
    """Items in an order that can run. An edge that closes a cycle is left out."""

    def __init__(self, order: Sequence[_Member], edges: Iterable[tuple[_Member, _Member]]) -> None:
        self.order = order
        self.position = position = {item: at for at, item in enumerate(order)}
        self.consumers: dict[_Member, list[_Member]] = {item: [] for item in order}
        self.producers: dict[_Member, list[_Member]] = {item: [] for item in order}
        for source, target in edges:
            if position[source] < position[target]:
                self.consumers[source].append(target)
                self.producers[target].append(source)

    @staticmethod
    def of(leaves: Mapping[_Group, Sequence[int]], sources: Sources) -> ItemWiring[_Group]:
        """The wiring of some groups, each given with the numbers of its leaves."""
        group_of: dict[int, _Group] = {}
        edges: list[tuple[_Group, _Group]] = []
        for group, numbers in leaves.items():
            read = itertools.chain.from_iterable(map(sources.__getitem__, numbers))
            edges += ((x, group) for x in dict.fromkeys(filter(None, map(group_of.get, read))))
            group_of.update(dict.fromkeys(numbers, group))
        return ItemWiring(list(leaves), edges)

    def between(self, members: Mapping[_Group, Sequence[_Member]]) -> ItemWiring[_Group]:
        """The wiring of some groups, each given with its members."""
        group_of = {member: group for group, each in members.items() for member in each}
        edges = (
            (group, group_of[consumer])
            for member, group in group_of.items()
            for consumer in self.consumers[member]
            if consumer in group_of
        )
        return ItemWiring(list(members), dict.fromkeys(edges))

    def gathered(self, keys: Mapping[_Member, Hashable]) -> list[list[_Member]]:
        """Some of the items, in parts of equal key, in an order that can run.

        Where something outside a part both needs and feeds it, the part is cut in two.
        """
        runs = [list(run) for _, run in itertools.groupby(keys, keys.__getitem__)]
        if len(runs) == len(set(keys.values())):  # As an exporter usually leaves them.
            return runs
        numbers: dict[Hashable, int] = {}
        bucket = {item: numbers.setdefault(key, len(numbers)) for item, key in keys.items()}
        waiting, from_outside = dict.fromkeys(bucket, 0), [0] * len(numbers)
        for item, number in bucket.items():
            for consumer in filter(bucket.__contains__, self.consumers[item]):
                waiting[consumer] += 1
                from_outside[bucket[consumer]] += bucket[consumer] != number
        ready: list[list[_Member]] = [[] for _ in numbers]
        for item, number in bucket.items():
            if not waiting[item]:
                ready[number].append(item)
        whole = [number for number, count in enumerate(from_outside) if not count]
        parts, left = [], (item for item in bucket if item in waiting)
        while waiting:
            number = heapq.heappop(whole) if whole else bucket[next(left)]
            part = ready[number]
            for item in part:  # It grows as its own items become ready.
                del waiting[item]
                for consumer in filter(bucket.__contains__, self.consumers[item]):
                    other = bucket[consumer]
                    waiting[consumer] -= 1
                    if not waiting[consumer]:
                        ready[other].append(consumer)
                    from_outside[other] -= other != number
                    if other != number and not from_outside[other]:
                        heapq.heappush(whole, other)
            ready[number] = []
            if part:
                parts.append(part)
        if len(parts) > len(numbers):
            self._postpone(parts, bucket)
        return [sorted(part, key=self.position.__getitem__) for part in parts if part]

    def _postpone(self, parts: list[list[_Member]], bucket: Mapping[_Member, int]) -> None:
        """Leave in an early part only what is needed before the next part of its kind."""
        place = {item: number for number, part in enumerate(parts) for item in part}
        following: dict[int, int] = {}
        for number in reversed(range(len(parts))):
            kind = bucket[parts[number][0]]
            if (later := following.get(kind)) is not None:
                for item in reversed(parts[number]):
                    if all(place.get(each, later) >= later for each in self.consumers[item]):
                        place[item] = later
                        parts[later].append(item)
                parts[number] = [item for item in parts[number] if place[item] == number]
            if parts[number]:
                following[kind] = number


def components(edges: Iterable[tuple[_Member, _Member]]) -> dict[_Member, _Member]:
    """For each item on an edge, one that stands for all those that it is connected to."""
    leader: dict[_Member, _Member] = {}

    def find(item: _Member) -> _Member:
        while (above := leader.setdefault(item, item)) != item:
            leader[item] = leader[above]
            item = above
        return item

    for source, target in edges:
        leader[find(source)] = find(target)
    return {item: find(item) for item in list(leader)}

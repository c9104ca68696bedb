"""Leaves into a tree of groups, none of which depends on a group that depends on it."""

from __future__ import annotations

import heapq
from collections import Counter

from netglass.drawing.layout.graph import flow_order
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, Scene, Step
from netglass.drawing.scene.runs import fold_runs, make_group
from netglass.drawing.scene.sites import Site


def group(scene: Scene) -> Item:
    """The root of the tree."""
    numbers = {leaf: number for number, leaf in enumerate(scene.leaves)}
    pairs = [(numbers[flow.source], numbers[flow.target]) for flow in scene.flows]
    order = _just_in_time([scene.leaves[at] for at in flow_order(len(numbers), pairs)], scene)
    grouper = _Grouper(order, scene)
    root = Item("", items.SCOPE, "", children=grouper.children(order, 0, ""))
    root.operators = sum(child.operators for child in root.children)
    _make_ids_unique(root, {leaf.id for leaf in order})
    return root


def _just_in_time(order: list[Item], scene: Scene) -> list[Item]:
    """Move what only prepares weights, such as dequantising them, next to its first reader."""
    sources: dict[Item, list[Item]] = {leaf: [] for leaf in order}
    for flow in scene.flows:
        sources[flow.target].append(flow.source)
    read, waiting = {flow.source for flow in scene.flows}, set[Item]()
    result: list[Item] = []
    for leaf in order:
        if leaf.kind == items.OPERATOR and leaf in read and waiting.issuperset(sources[leaf]):
            waiting.add(leaf)
            continue
        pending = [(leaf, iter(sources[leaf]))]
        while pending:
            needed = next(filter(waiting.__contains__, pending[-1][1]), None)
            if needed is None:
                result.append(pending.pop()[0])
            else:
                waiting.remove(needed)
                needed.path = needed.path or tuple(
                    s for s in leaf.path if s.kind not in items.CHAINS
                )
                pending.append((needed, iter(sources[needed])))
    return result + [leaf for leaf in order if leaf in waiting]


class _Grouper:
    def __init__(self, order: list[Item], scene: Scene) -> None:
        self.position = {leaf: position for position, leaf in enumerate(order)}
        self.readers: dict[Item, list[Item]] = {leaf: [] for leaf in order}
        for source, target, *_ in scene.flows:
            if self.position[source] < self.position[target]:  # What closes a cycle can't count.
                self.readers[source].append(target)

    def children(self, leaves: list[Item], depth: int, prefix: str) -> list[Item]:
        if all(len(leaf.path) == depth for leaf in leaves):
            parts = [[leaf] for leaf in leaves]
        else:
            parts = self._parts(leaves, depth)
        steps = Counter(part[0].path[depth] for part in parts if len(part) > 1)
        seen: Counter[Step] = Counter()
        children = []
        for part in parts:
            is_own = len(part[0].path) > depth and part[0].path[depth].kind in items.BODIES
            if len(part) == 1 and not is_own:
                children.append(part[0])
                continue
            seen[step := part[0].path[depth]] += 1
            is_split = steps[step] > 1 and step.kind not in items.CHAINS
            suffix = f" ({seen[step]}/{steps[step]})" if is_split else ""
            children.append(self._group(part, depth, prefix, suffix))
        return fold_runs(children, parts, self.readers, prefix)

    def _group(self, leaves: list[Item], depth: int, prefix: str, suffix: str) -> Item:
        step = leaves[0].path[depth]
        inner = self.children(leaves, depth + 1, f"{prefix}{step.title}/")
        if len(inner) == 1 and inner[0].kind in items.CHAINS and step.kind == items.SCOPE:
            return inner[0]
        if len(inner) == 1 and inner[0].kind == step.kind == items.SCOPE:
            inner[0].title = f"{step.title}/{inner[0].title}{suffix}"
            return inner[0]
        made = make_group(prefix + step.title, step.kind, step.title + suffix, inner)
        made.site = step.key if isinstance(step.key, Site) else None
        return made

    def _parts(self, leaves: list[Item], depth: int) -> list[list[Item]]:
        """The leaves by their next step, in an order that can run.

        A scope that something outside both needs and feeds is cut in parts at that place.
        """
        keys = {leaf: leaf.path[depth] if len(leaf.path) > depth else leaf for leaf in leaves}
        numbers: dict[object, int] = {}
        bucket = {leaf: numbers.setdefault(key, len(numbers)) for leaf, key in keys.items()}
        waiting, from_outside = dict.fromkeys(leaves, 0), [0] * len(numbers)
        for leaf in leaves:
            for reader in self.readers[leaf]:
                if reader in bucket:
                    waiting[reader] += 1
                    from_outside[bucket[reader]] += bucket[reader] != bucket[leaf]
        ready: list[list[Item]] = [[] for _ in numbers]
        for leaf in leaves:
            ready[bucket[leaf]] += [] if waiting[leaf] else [leaf]
        whole = [number for number, count in enumerate(from_outside) if not count]
        parts, remaining, earliest = [], len(leaves), iter(leaves)
        while remaining:
            number = (
                heapq.heappop(whole) if whole else bucket[next(x for x in earliest if x in waiting)]
            )
            part = ready[number]
            for leaf in part:  # It grows as its own leaves become ready.
                del waiting[leaf]
                for reader in filter(bucket.__contains__, self.readers[leaf]):
                    other = bucket[reader]
                    waiting[reader] -= 1
                    ready[other] += [] if waiting[reader] else [reader]
                    from_outside[other] -= other != number
                    if other != number and not from_outside[other]:
                        heapq.heappush(whole, other)
            ready[number], remaining = [], remaining - len(part)
            parts.append(sorted(part, key=self.position.__getitem__))
        return [part for part in parts if part]


def _make_ids_unique(root: Item, taken: set[str]) -> None:
    uses: Counter[str] = Counter()
    for item in root.groups():
        wanted = item.id
        while item.id in taken:
            uses[wanted] += 1
            item.id = f"{wanted}#{uses[wanted] + 1}"
        taken.add(item.id)

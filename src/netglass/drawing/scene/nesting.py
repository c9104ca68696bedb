"""Leaves into a tree of groups, none of which depends on a group that depends on it."""

from __future__ import annotations

from collections import Counter

from netglass.analysis.cost import total_cost
from netglass.drawing.scene import items
from netglass.drawing.scene.groups import describe_layers, make_group
from netglass.drawing.scene.items import Item, Nest, Scene
from netglass.drawing.scene.levels import shortened_level
from netglass.drawing.scene.sites import Site
from netglass.drawing.scene.wiring import ItemWiring
from netglass.graph.order import topological_order

_OWN_KINDS = (items.SCOPE, *items.BODIES)
"""The groups that the model itself has. They are drawn even around a single node."""


def wiring_of(scene: Scene) -> ItemWiring:
    order, edges = scene.leaves, [flow[:2] for flow in scene.flows]
    numbers = {leaf: number for number, leaf in enumerate(order)}
    if any(numbers[source] > numbers[target] for source, target in edges):
        pairs = ((numbers[a], numbers[b]) for a, b in edges if a is not b)
        order = [order[at] for at in topological_order(len(order), pairs).positions]
    return ItemWiring(_just_in_time(order, scene), edges)


def group(wiring: ItemWiring) -> Item:
    """The root of the tree."""
    root = make_group("", items.SCOPE, "", _children(wiring, list(wiring.order), 0, "", False))
    _mark_parts(root)
    _make_ids_unique(root, {leaf.id for leaf in wiring.order})
    return root


def _just_in_time(order: list[Item], scene: Scene) -> list[Item]:
    """Move what only prepares weights, such as dequantising them, next to its first consumer."""
    sources: dict[Item, list[Item]] = {leaf: [] for leaf in order}
    for flow in scene.flows:
        sources[flow.target].append(flow.source)
    read, waiting = {flow.source for flow in scene.flows}, set[Item]()
    result: list[Item] = []
    for leaf in order:
        if leaf.kind == items.OPERATOR and leaf in read and waiting.issuperset(sources[leaf]):
            waiting.add(leaf)
            continue
        if waiting.isdisjoint(sources[leaf]):
            result.append(leaf)
            continue
        pending = [(leaf, iter(sources[leaf]))]
        while pending:
            needed = next(filter(waiting.__contains__, pending[-1][1]), None)
            if needed is None:
                result.append(pending.pop()[0])
            else:
                waiting.remove(needed)
                pending.append((needed, iter(sources[needed])))
    return result + [leaf for leaf in order if leaf in waiting]


def _children(
    wiring: ItemWiring, leaves: list[Item], depth: int, prefix: str, is_part: bool
) -> list[Item]:
    """If `is_part`, the leaves are not all that their module has."""
    if all(len(leaf.path) == depth for leaf in leaves):
        return shortened_level({leaf: [leaf] for leaf in leaves}, wiring, prefix)
    keys = {leaf: leaf.path[depth] if len(leaf.path) > depth else leaf for leaf in leaves}
    parts = _parts(wiring, keys, depth)
    counts = Counter(keys[part[0]] for part in parts)
    members: dict[Item, list[Item]] = {}
    for part in parts:
        child, nest = part[0], keys[part[0]]
        if isinstance(nest, Nest) and (len(part) > 1 or nest.kind in _OWN_KINDS):
            child = _group(wiring, part, depth, prefix, is_part or counts[nest] > 1)
        members[child] = part
    return shortened_level(members, wiring, prefix)


def _parts(wiring: ItemWiring, keys: dict[Item, Nest | Item], depth: int) -> list[list[Item]]:
    """Where a module has to be cut, the cut goes through no call or subgraph."""
    parts = wiring.gathered(keys)
    if len(parts) == len(set(keys.values())):
        return parts
    bodies = {x: next((n for n in x.path[depth:] if n.kind in items.BODIES), x) for x in keys}
    units = {unit[0]: unit for unit in wiring.gathered(bodies)}
    parts = wiring.between(units).gathered({first: keys[first] for first in units})
    return [[leaf for first in part for leaf in units[first]] for part in parts]


def _group(wiring: ItemWiring, leaves: list[Item], depth: int, prefix: str, is_part: bool) -> Item:
    nest = leaves[0].path[depth]
    group_id = prefix + ("shape" if nest.kind == items.SHAPES else nest.title)
    inner = _children(wiring, leaves, depth + 1, f"{group_id}/", is_part)
    is_faint, idiom = nest.kind == items.SHAPES, ""
    if len(inner) == 1 and nest.kind == items.SCOPE:
        [only] = inner
        if only.kind == items.SCOPE and not is_part:  # A wrapper, which needs no box of its own.
            only.title = only.title if only.title == nest.title else f"{nest.title}/{only.title}"
            return only
        if only.kind in (items.RUN, *items.CHAINS):  # The module's name stands for the idiom.
            inner, is_faint = only.children, only.is_faint
            idiom = only.title if only.path or only.is_faint else ""
    made = make_group(group_id, nest.kind, nest.title, inner)
    made.site = nest.key if isinstance(nest.key, Site) else None
    made.path, made.is_faint = leaves[0].path[: depth + 1], is_faint
    made.cost = nest.cost or made.cost
    if nest.kind == items.SCOPE:
        describe_layers(made, inner)
        made.makeup = idiom or made.makeup
    return made


def _mark_parts(root: Item) -> None:
    """Number the groups into which a module or a call was cut, and give each their total."""
    by_path: dict[tuple[Nest, ...], list[Item]] = {}
    for each in root.groups():
        if each.kind in _OWN_KINDS:
            by_path.setdefault(each.path, []).append(each)
    for parts in by_path.values():
        whole = total_cost(part.cost for part in parts)
        for number, part in enumerate(parts, 1) if len(parts) > 1 else ():
            part.title, part.whole_cost = f"{part.title} ({number}/{len(parts)})", whole


def _make_ids_unique(root: Item, taken: set[str]) -> None:
    uses: Counter[str] = Counter()
    for item in root.groups():
        wanted = item.id
        while item.id in taken:
            uses[wanted] += 1
            item.id = f"{wanted}#{uses[wanted] + 1}"
        taken.add(item.id)

"""Scenes that show only a part of a model. Pills stand for the values that cross its edge."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import chain

from netglass.drawing.scene import items
from netglass.drawing.scene.flows import Scene
from netglass.drawing.scene.items import Flow, Item, brief_type
from netglass.errors import UsageError
from netglass.text import quoted, suggestion


def neighbourhood(scene: Scene, name: str, radius: int) -> tuple[Scene, Item]:
    """The nodes up to `radius` steps before or after one."""
    centre = next((leaf for leaf in scene.leaves if leaf.id == name), None)
    centre = centre or next((flow.source for flow in scene.flows if flow.value == name), None)
    if centre is None:
        ids = [leaf.id for leaf in scene.leaves]
        advice = suggestion(name, ids) or "give a node's name, its path, or the name of a value"
        raise UsageError(f"there is no node named {quoted(name)}", help=advice)
    before = _within_reach(centre.number, radius, scene.sources.__getitem__)
    kept = before | _within_reach(centre.number, radius, lambda x: scene.consumers.get(x, ()))
    leaves = [scene.leaf(number) for number in scene.order if number in kept]
    leaving = (
        x for leaf in leaves for x in scene.flows_out_of(leaf) if x.target.number not in kept
    )
    pills, flows = cut_out(kept, [*chain.from_iterable(map(scene.flows_into, leaves)), *leaving])
    return Scene.of(leaves + pills, flows), centre


def _within_reach(start: int, radius: int, neighbours: Callable[[int], Iterable[int]]) -> set[int]:
    found, latest = {start}, {start}
    for _ in range(radius):
        if not (latest := {each for leaf in latest for each in neighbours(leaf)} - found):
            break
        found |= latest
    return found


def cut_out(kept: Collection[int], flows: Iterable[Flow]) -> tuple[list[Item], list[Flow]]:
    """Pills for the ends of some flows that are not among the `kept` leaves, and the new flows."""
    pills: dict[tuple[str, str], Item] = {}

    def end(leaf: Item, kind: str, flow: Flow) -> Item:
        if leaf.number in kept:
            return leaf
        pill = Item(f"{kind}:{flow.value}", kind, flow.value, (-1 - len(pills),))
        pill.lines, pill.stands_for = [brief_type(flow.fact)] if flow.type else [], flow.made
        return pills.setdefault((kind, flow.value), leaf if leaf.id == pill.id else pill)

    cut = [
        flow._replace(
            source=end(flow.source, items.INPUT, flow), target=end(flow.target, items.OUTPUT, flow)
        )
        for flow in flows
    ]
    return list(pills.values()), cut


def without_operators(scene: Scene, root: Item, operators: Collection[str]) -> Scene:
    """Take the nodes of some types out of the scene, and out of its groups, which keep their costs.

    What fed one then feeds its consumers.
    """
    hidden = {x for x in scene.leaves if x.kind == items.OPERATOR and x.title in operators}
    for group in reversed([root, *root.groups()]):
        group.inside.children = [child for child in group.children if child not in hidden]
        group.numbers = [number for child in group.children for number in child.numbers]
        if not group.children:
            hidden.add(group)

    def shown_feeds(flow: Flow) -> Iterable[Flow]:
        pending, seen = [flow], set[Item]()
        while pending:
            if (source := (each := pending.pop()).source) not in hidden:
                yield each._replace(target=flow.target, is_faint=each.is_faint or flow.is_faint)
            elif source not in seen:
                seen.add(source)
                pending += scene.flows_into(source)

    flows = [each for f in scene.flows if f.target not in hidden for each in shown_feeds(f)]
    return Scene.of([leaf for leaf in scene.leaves if leaf not in hidden], flows)

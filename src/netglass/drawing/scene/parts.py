"""Scenes that show only a part of a model. Pills stand for the values that cross its edge."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Flow, Item, Scene, brief_type
from netglass.errors import UsageError
from netglass.text import quoted, suggestion


def neighbourhood(scene: Scene, name: str, radius: int) -> tuple[Scene, Item]:
    """The nodes up to `radius` steps before or after one."""
    by_id = {leaf.id: leaf for leaf in scene.leaves}
    makers = {flow.value: flow.source for flow in scene.flows}
    if (centre := by_id.get(name) or makers.get(name)) is None:
        advice = suggestion(name, by_id) or "give a node's name, its path, or the name of a value"
        raise UsageError(f"there is no node named {quoted(name)}", help=advice)
    before, after = {centre}, {centre}
    for _ in range(min(radius, len(by_id))):
        before |= {flow.source for flow in scene.flows if flow.target in before}
        after |= {flow.target for flow in scene.flows if flow.source in after}
    kept = before | after
    pills, flows = cut_out(kept, scene.flows)
    return Scene([leaf for leaf in scene.leaves if leaf in kept] + pills, flows), centre


def cut_out(kept: Collection[Item], flows: Iterable[Flow]) -> tuple[list[Item], list[Flow]]:
    """The flows that touch `kept`, and the pills that take the place of their ends outside."""
    pills: dict[tuple[str, str], Item] = {}

    def end(leaf: Item, kind: str, flow: Flow) -> Item:
        if leaf in kept:
            return leaf
        pill = Item(
            f"{kind}:{flow.value}", kind, flow.value, [brief_type(flow.fact)] if flow.type else []
        )
        pill.stands_for = flow.made
        return pills.setdefault((kind, flow.value), leaf if leaf.id == pill.id else pill)

    touching = [
        flow._replace(
            source=end(flow.source, items.INPUT, flow), target=end(flow.target, items.OUTPUT, flow)
        )
        for flow in flows
        if flow.source in kept or flow.target in kept
    ]
    return list(pills.values()), touching


def without_operators(scene: Scene, root: Item, operators: Collection[str]) -> Scene:
    """Take the nodes of some types out of the scene, and out of its groups, which keep their costs.

    What fed one then feeds its consumers.
    """
    hidden = {x for x in scene.leaves if x.kind == items.OPERATOR and x.title in operators}
    for group in reversed([root, *root.groups()]):
        group.children = [child for child in group.children if child not in hidden]
        if not group.children:
            hidden.add(group)
    feeds: dict[Item, list[Flow]] = {leaf: [] for leaf in hidden}
    for flow in scene.flows:
        if flow.target in hidden:
            feeds[flow.target].append(flow)

    def shown_feeds(flow: Flow) -> Iterable[Flow]:
        pending, seen = [flow], set[Item]()
        while pending:
            if (source := (each := pending.pop()).source) not in hidden:
                yield each._replace(target=flow.target, is_faint=each.is_faint or flow.is_faint)
            elif source not in seen:
                seen.add(source)
                pending += feeds[source]

    flows = [each for f in scene.flows if f.target not in hidden for each in shown_feeds(f)]
    return Scene([leaf for leaf in scene.leaves if leaf not in hidden], flows)

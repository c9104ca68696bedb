"""Questions about the whole model. The answers tell only of the items that the page names."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.flows import Scene
from netglass.drawing.scene.items import Item, Produced
from netglass.page.payloads import LineageData, QueryData, ResultsData, ValueId
from netglass.page.search import describe_result, fitting, ranked
from netglass.viewer.payloads import SubjectData
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace


@route
def search(
    workspace: Workspace, subject: SubjectData, query: QueryData, kinds: list[str], most: int
) -> ResultsData:
    found = fitting(workspace.study(subject).index.entries(kinds), query)
    return {
        "first": list(map(describe_result, ranked(found, query)[:most])),
        "total": len(found),
        "hasNodes": any(each.kind == "node" for each in found),
    }


@route
def matches(workspace: Workspace, subject: SubjectData, query: QueryData) -> list[str]:
    """The ids of all the items that fit."""
    return [each.item for each in fitting(workspace.study(subject).index.entries(["node"]), query)]


@route
def matching(
    workspace: Workspace, subject: SubjectData, query: QueryData, among: list[str]
) -> list[str]:
    """Those that fit, or hold an item that does."""
    diagram, found = workspace.study(subject).diagram, matches(workspace, subject, query)
    numbers = diagram.table.numbers_by_id
    leaves = {numbers[each] for each in found if each in numbers}
    others = _with_groups(diagram, _items(diagram, (x for x in found if x not in numbers)))
    shown = _items(diagram, among)
    return [item.id for item in shown if item in others or not leaves.isdisjoint(item.numbers)]


@route
def trace(
    workspace: Workspace,
    subject: SubjectData,
    ids: list[str],
    value: ValueId | None,
    way: str,
    among: list[str],
) -> list[str]:
    """Those that are or hold what lies `up` or `down` the flow, from some items or from a value."""
    diagram = workspace.study(subject).diagram
    starts = _items(diagram, value[:1] if value else ids)
    if value and way == "down":  # The producer's other outputs stay out.
        consumers = (x for leaf in starts for x in diagram.consumers(Produced(leaf, value[1])))
        reached = _reach(diagram.scene, consumers, way).union(leaf.number for leaf in starts)
    else:
        reached = _reach(diagram.scene, starts, way)
    return [item.id for item in _items(diagram, among) if not reached.isdisjoint(item.numbers)]


@route
def lineage(workspace: Workspace, subject: SubjectData, ids: list[str]) -> LineageData:
    diagram = workspace.study(subject).diagram
    named = _items(diagram, ids)
    return {
        "parents": [(item.id, parent.id) for item, parent in _with_groups(diagram, named).items()],
        "unnamed": [item.id for item in named if item.site and str(item.site.path) == item.id],
    }


def _items(diagram: Diagram, ids: Iterable[str]) -> list[Item]:
    return list(filter(None, map(diagram.find, ids)))


def _with_groups(diagram: Diagram, items: Iterable[Item]) -> dict[Item, Item]:
    """Some items and the groups around them, each with its parent."""
    parents: dict[Item, Item] = {}
    for item in items:
        while item is not diagram.root and item not in parents:
            parents[item] = item.parent or diagram.root
            item = parents[item]
    return parents


def _reach(scene: Scene, starts: Iterable[Item], way: str) -> set[int]:
    """The numbers of leaves, so that no item has to be made."""
    reached = {number for item in starts for number in item.numbers}.intersection(scene.order)
    waiting = list(reached)
    while waiting:
        number = waiting.pop()
        for other in scene.sources[number] if way == "up" else scene.consumers.get(number, ()):
            if other not in reached:
                reached.add(other)
                waiting.append(other)
    return reached

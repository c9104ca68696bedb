"""Questions about the whole model. The answers tell only of the items that the page names."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.items import Item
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
    diagram = workspace.study(subject).diagram
    return _holding(diagram, _items(diagram, matches(workspace, subject, query)), among)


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
    waiting = [
        leaf for item in _items(diagram, value[:1] if value else ids) for leaf in item.leaves()
    ]
    reached = set(waiting)
    only = value[1] if value and way == "down" else None  # The producer's other outputs stay out.
    flows_at = diagram.scene.flows_out_of if way == "down" else diagram.scene.flows_into
    while waiting:
        for flow in flows_at(leaf := waiting.pop()):
            near, far = flow[:2] if way == "down" else (flow.target, flow.source)
            if near is leaf and far not in reached and only in (None, flow.made.name):
                reached.add(far)
                waiting.append(far)
        only = None
    return _holding(diagram, reached, among)


@route
def lineage(workspace: Workspace, subject: SubjectData, ids: list[str]) -> LineageData:
    diagram = workspace.study(subject).diagram
    named = _items(diagram, ids)
    return {
        "parents": [(item.id, diagram.parents[item].id) for item in _with_groups(diagram, named)],
        "unnamed": [item.id for item in named if item.site and str(item.site.path) == item.id],
    }


def _items(diagram: Diagram, ids: Iterable[str]) -> list[Item]:
    return list(filter(None, map(diagram.by_id.get, ids)))


def _with_groups(diagram: Diagram, items: Iterable[Item]) -> set[Item]:
    found = {diagram.root}
    for item in items:
        while item not in found:
            found.add(item)
            item = diagram.parents[item]
    return found - {diagram.root}


def _holding(diagram: Diagram, items: Iterable[Item], among: list[str]) -> list[str]:
    found = {item.id for item in _with_groups(diagram, items)}
    return [each for each in among if each in found]

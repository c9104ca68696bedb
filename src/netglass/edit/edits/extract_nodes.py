"""Cutting a model around a selection of nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from netglass.analysis.naming import DEEPEST_SCOPE, scopes_in
from netglass.edit.cutting import cut
from netglass.edit.draft import Draft, Edit
from netglass.edit.places import NodeFinder, Place, name_list, places
from netglass.errors import UsageError
from netglass.model.graph import Node
from netglass.model.index import output_names, reads
from netglass.text import quoted


@dataclass(frozen=True)
class ExtractNodes(Edit):
    """Keep some nodes or whole scopes, with the weights and Constants that they read.

    What else they read becomes an input. What they make is an output, unless only they read it.
    """

    nodes: Sequence[str]

    def run(self, draft: Draft) -> None:
        place, chosen = _in_one_graph(list(_named(places(draft.model), name_list(self.nodes))))
        inside = [node for node in place.body.nodes if id(node) in chosen]
        outside = (node for node in place.body.nodes if id(node) not in chosen)
        made = dict.fromkeys(name for node in inside for name in node.outputs if name)
        read = dict.fromkeys(name for node in inside for name in reads(node))
        wanted = {*output_names(place.body), *(name for node in outside for name in reads(node))}
        homes = ((place.home_of(name) or place, name) for name in read if name not in made)
        inputs = [(home, name) for home, name in homes if name not in home.constant_names]
        outputs = wanted.intersection(made) - place.constant_names
        for node in inside:  # One that would otherwise lead to no output.
            if not any(name in read or name in outputs for name in node.outputs):
                outputs.update(node.outputs)
        cut(draft, place, inputs, [(place, name) for name in made if name in outputs])


def _named(everywhere: list[Place], names: list[str]) -> Iterator[tuple[Place, Node]]:
    """A name that is no node's may be that of a scope of the main graph."""
    finder, main = NodeFinder(everywhere), everywhere[0]
    scopes = {} if all(map(finder.has, names)) else _scopes(main)
    for name in names:
        if not finder.has(name):
            if members := scopes.get(name.strip("/")):
                yield from ((main, node) for node in members)
                continue
            whole = (scope for scope in scopes if scope.endswith(f"/{name.strip('/')}"))
            if meant := next(whole, None):
                message = f"there is no node or scope named {quoted(name)}"
                raise UsageError(message, help=f"did you mean {quoted(meant)}?")
        yield finder.find(name)


def _scopes(place: Place) -> dict[str, list[Node]]:
    members: dict[str, list[Node]] = {}
    for node, scope in zip(place.body.nodes, scopes_in(place.body), strict=True):
        for depth in range(min(len(scope), DEEPEST_SCOPE)):
            members.setdefault("/".join(scope[: depth + 1]), []).append(node)
    return members


def _in_one_graph(found: list[tuple[Place, Node]]) -> tuple[Place, set[int]]:
    """The innermost graph that has all the nodes. One in a subgraph brings the node around it."""
    if not found:
        raise UsageError("name at least one node to extract")
    shared = [each for each in found[0][0].chain if all(each in place.chain for place, _ in found)]
    if not shared:
        advice = "choose the node that calls a function, and not those inside it"
        raise UsageError("the nodes lie in graphs that have nothing in common", help=advice)
    depth = len(shared)
    return shared[-1], {
        id(node if place is shared[-1] else place.chain[depth].holder) for place, node in found
    }

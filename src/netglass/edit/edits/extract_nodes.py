"""Cutting a model around a selection of nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from netglass.edit.cutting import cut
from netglass.edit.draft import Draft, Edit
from netglass.edit.places import NodeFinder, Place, name_list, places
from netglass.errors import UsageError
from netglass.model.graph import Node
from netglass.model.index import output_names, reads


@dataclass(frozen=True)
class ExtractNodes(Edit):
    """Keep some nodes, with the weights and Constants that they read.

    What else they read becomes an input. What they make is an output, unless only they read it.
    """

    nodes: Sequence[str]

    def run(self, draft: Draft) -> None:
        finder = NodeFinder(places(draft.model))
        place, chosen = _in_one_graph([finder.find(name) for name in name_list(self.nodes)])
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

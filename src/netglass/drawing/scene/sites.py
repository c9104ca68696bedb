"""Where in the model each part of a scene comes from."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.drawing.scene.items import Item, Step
from netglass.model.graph import Body, Graph, Node, canonical_domain
from netglass.model.tensor import AnyTensor
from netglass.operators.facts import UNKNOWN, Fact
from netglass.operators.schemas import Schema, find_schema


class Weight(NamedTuple):
    """A value that shows on its readers: an initializer, or a Constant with one reader."""

    tensor: AnyTensor
    fact: Fact
    is_constant: bool = False


class Place(NamedTuple):
    """One graph, or one call of a function."""

    body: Body
    frame: Frame | None
    opsets: Mapping[str, int]
    where: str
    address: str
    """Its path in the file. Unlike `where`, it is the same for all calls of a function."""
    path: tuple[Step, ...]
    sources: ChainMap[str, Item | Weight]

    def fact(self, name: str) -> Fact:
        return self.frame.fact(name) if self.frame else UNKNOWN


@dataclass(slots=True, eq=False)
class Site:
    """A node in its place. With `graph`, one of that node's subgraphs."""

    place: Place
    position: int
    graph: Graph | None = None
    weights: dict[int, Weight] = field(default_factory=dict)
    """By the position of the input."""

    @property
    def node(self) -> Node:
        return self.place.body.nodes[self.position]

    @property
    def where(self) -> str:
        return f"{self.place.where}.node[{self.position}]"

    @property
    def address(self) -> str:
        return f"{self.place.address}.node[{self.position}]"

    @property
    def schema(self) -> Schema | None:
        domain = canonical_domain(self.node.domain)
        return find_schema(domain, self.node.op_type, self.place.opsets.get(domain, 1))

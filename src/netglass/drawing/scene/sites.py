"""Where in the model each part of a scene comes from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.model.graph import Node, canonical_domain, opset_versions
from netglass.model.tensor import AnyTensor
from netglass.operators.facts import Fact
from netglass.operators.schemas import Schema, find_schema


class StoredInput(NamedTuple):
    """A value that shows on its consumers: an initializer, or a Constant with one consumer."""

    tensor: AnyTensor
    fact: Fact
    name: str
    scope: Scope
    """The one that defines it, under that name."""
    is_constant: bool = False


@dataclass(slots=True, eq=False)
class Site:
    """A node where it runs: that of a function has a site in each call."""

    frame: Frame
    position: int
    body_path: Address
    """The way to its graph through the calls. For a function's node, it is no path in the file."""
    subgraph: Scope | None = None
    """If it stands for one of the node's subgraphs."""
    weights: dict[int, StoredInput] = field(default_factory=dict)
    """By the position of the input."""
    caller: Site | None = None
    """The outermost call that it lies in."""

    @property
    def node(self) -> Node:
        return self.frame.scope.nodes[self.position]

    @property
    def path(self) -> Address:
        return self.body_path.node(self.position)

    @property
    def address(self) -> Address:
        """In the file, and so the same for all calls of a function."""
        return self.frame.scope.address.node(self.position)

    @property
    def opset(self) -> int:
        """Of duplicate imports the highest, as the specification has it. Runtimes take the last."""
        scope = self.frame.scope
        highest = opset_versions(scope.tree.dialect.imports(scope.tree.model))
        return highest.get(canonical_domain(self.node.domain)) or scope.opset_of(self.node) or 1

    @property
    def schema(self) -> Schema | None:
        return find_schema(canonical_domain(self.node.domain), self.node.op_type, self.opset)

"""The tensors that a graph or function holds."""

from __future__ import annotations

from typing import NamedTuple

from netglass.checks.locations import Location, at_body, at_node
from netglass.graph.scope import Scope
from netglass.model.attribute import AttributeType
from netglass.model.graph import Graph
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor

_TENSOR_TYPES = {
    *(AttributeType.TENSOR, AttributeType.TENSORS),
    *(AttributeType.SPARSE_TENSOR, AttributeType.SPARSE_TENSORS),
}


class Stored(NamedTuple):
    """A tensor in the file: an initializer, or what an attribute holds."""

    scope: Scope
    tensor: AnyTensor
    name: str
    """Its own, or that of its node's output."""
    position: int
    """In its list of initializers, or that of its node."""
    attribute: str | None = None

    @property
    def parts(self) -> list[Tensor]:
        return self.tensor.parts if isinstance(self.tensor, SparseTensor) else [self.tensor]

    @property
    def location(self) -> Location:
        if self.attribute is not None:
            return at_node(self.scope, self.position, attribute=self.attribute, value=self.name)
        field = "sparse_initializer" if isinstance(self.tensor, SparseTensor) else "initializer"
        return at_body(self.scope, field, self.position, value=self.name)

    @property
    def is_used(self) -> bool:
        return self.scope.is_used(self.name)


def stored_in(scope: Scope) -> list[Stored]:
    body, found = scope.body, list[Stored]()
    if isinstance(body, Graph):
        found += (Stored(scope, t, t.name, at) for at, t in enumerate(body.initializers))
        found += (Stored(scope, t, t.name, at) for at, t in enumerate(body.sparse_initializers))
    for position, node in enumerate(body.nodes):
        for attribute in node.attributes:
            for tensor in attribute.items if attribute.type in _TENSOR_TYPES else ():
                name = node.outputs[0] if node.outputs else tensor.name
                found.append(Stored(scope, tensor, name, position, attribute.name))
    return found

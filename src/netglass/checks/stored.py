"""The tensors that a graph or function holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from netglass.checks.locations import Location, at_body, at_node
from netglass.graph.scope import Scope
from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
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


def stored_in(scope: Scope, only: Callable[[AnyTensor], bool] = bool) -> list[Stored]:
    body, found = scope.body, list[Stored]()
    if isinstance(body, Graph):
        dense, sparse = enumerate(body.initializers), enumerate(body.sparse_initializers)
        found += (Stored(scope, t, t.name, at) for at, t in dense if only(t))
        found += (Stored(scope, t, t.name, at) for at, t in sparse if only(t))
    for position, node in enumerate(body.nodes):
        for attribute in node.attributes:
            if attribute.type in _TENSOR_TYPES:
                for tensor in filter(only, attribute.items):
                    name = node.outputs[0] if node.outputs else tensor.name
                    found.append(Stored(scope, tensor, name, position, attribute.name))
    return found


def is_unusual(tensor: AnyTensor) -> bool:
    """False for one that has just the raw bytes that its type and shape need, and so no fault."""
    if type(tensor) is not Tensor or tensor.raw_data is None:
        return True
    is_whole = len(tensor.raw_data) == _raw_size(tensor.dtype, tuple(tensor.shape))
    return not is_whole or tensor.is_external or bool(tensor.typed_data)


@lru_cache(maxsize=4096)
def _raw_size(dtype: DType, shape: tuple[int, ...]) -> int | None:
    """None where no raw data would be right, or none is needed."""
    return Tensor("", dtype, shape).nbytes or None

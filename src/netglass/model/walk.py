"""Visiting the parts of a model, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from netglass.errors import LimitError
from netglass.limits import MAX_NESTING
from netglass.model.attribute import AttributeType
from netglass.model.graph import Body, Function, Graph, Node, NodeRun, node_templates
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor

GRAPH_TYPES = frozenset({AttributeType.GRAPH, AttributeType.GRAPHS})
_NESTED_TYPES = GRAPH_TYPES | {
    *(AttributeType.TENSOR, AttributeType.TENSORS),
    *(AttributeType.SPARSE_TENSOR, AttributeType.SPARSE_TENSORS),
}
_NODES = attrgetter("nodes")
_FEW_NAMES = 32  # Searching bytes for these is quicker than making the nodes.


class Visit(NamedTuple):
    body: Body
    tensors: list[AnyTensor]
    """Its own initializers, then the tensors in its attributes."""


def walk(model: Model, *, training: bool = False, templates: bool = False) -> list[Visit]:
    """The main graph and the functions, each followed by its subgraphs.

    With `templates` no node is made, and so a small tensor in an attribute may be a stand-in.
    """
    roots: list[Body | None] = [model.graph, *model.functions]
    for info in model.training_info if training else ():
        roots += [info.initialization, info.algorithm]
    nodes_of = node_templates if templates else _NODES
    return [visit for root in roots if root is not None for visit in walk_body(root, nodes_of)]


def walk_body(
    root: Body, nodes_of: Callable[[Body], list[Node]] = _NODES, depth: int = 0
) -> Iterator[Visit]:
    if depth > MAX_NESTING:
        raise LimitError(f"subgraphs nest past the limit of {MAX_NESTING} levels")
    lists = [node.attributes for node in nodes_of(root) if node.attributes]
    if isinstance(root, Function):
        lists.append(root.attribute_defaults)
    graphs: list[Graph] = []
    tensors = root.weights if isinstance(root, Graph) else []
    for attribute in chain.from_iterable(lists):
        if attribute.type in _NESTED_TYPES:
            (graphs if attribute.type in GRAPH_TYPES else tensors).extend(attribute.items)
    yield Visit(root, tensors)
    for graph in graphs:
        yield from walk_body(graph, nodes_of, depth + 1)


def bodies(model: Model) -> list[Body]:
    return [visit.body for visit in walk(model, templates=True)]


def nodes_reading(body: Body, names: Set[str]) -> Iterator[Node]:
    """Those with one of some values as an input, to be looked at. `names` may grow meanwhile."""
    deferred = body.deferred_nodes if isinstance(body, Graph) else ()
    for each in deferred if deferred and len(names) <= _FEW_NAMES else body.nodes:
        if not isinstance(each, NodeRun):
            if not names.isdisjoint(each.inputs):
                yield each
        elif len(names) > _FEW_NAMES or any(map(each.may_mention, names)):
            yield from (node for node in each.nodes() if not names.isdisjoint(node.inputs))


def dense_tensors(visits: list[Visit]) -> list[Tensor]:
    """The dense tensors, then the values and indices of the sparse ones."""
    tensors = list(chain.from_iterable(visit.tensors for visit in visits))
    dense = [tensor for tensor in tensors if isinstance(tensor, Tensor)]
    if len(dense) < len(tensors):
        dense += [part for each in tensors if isinstance(each, SparseTensor) for part in each.parts]
    return dense


def external_tensors(held: Model | Tensor) -> list[Tensor]:
    if isinstance(held, Tensor):
        return [held] if held.is_external else []
    tensors = dense_tensors(walk(held, training=True, templates=True))
    return [tensor for tensor in tensors if tensor.is_external]


def all_tensors(model: Model) -> list[Tensor]:
    """Every tensor that an ONNX file of the model holds."""
    return dense_tensors(walk(model, training=True))

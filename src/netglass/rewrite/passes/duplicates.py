"""Computing each thing once."""

from __future__ import annotations

from collections.abc import Hashable

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait
from netglass.operators.facts import TENSOR
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.matching import COMMUTATIVE
from netglass.rewrite.runner import graph_pass

_PLAIN = (AttributeType.INT, AttributeType.FLOAT, AttributeType.STRING)
_LARGEST_COMPARED_BYTES = 4096


@graph_pass("remove-duplicates")
def remove_duplicates(graph: GraphEditor) -> None:
    """Keep one of the nodes that do the same to the same values."""
    alike: dict[Hashable, Node] = {}
    first: dict[Hashable, Node] = {}
    for node in graph.nodes():
        inputs = sorted(node.inputs) if node.op_type in COMMUTATIVE else node.inputs
        operation = node.op_type, *inputs
        if (earlier := alike.setdefault(operation, node)) is node:
            continue  # As most nodes are alone on their inputs, their settings are never read.
        if earlier in graph and (settings := _settings(graph, earlier)) is not None:
            first.setdefault((operation, settings), earlier)
        if (settings := _settings(graph, node)) is not None:
            kept = first.setdefault((operation, settings), node)
            if kept is not node and kept in graph and _can_stand_for(graph, kept, node):
                graph.replace(node, *kept.outputs)


def _can_stand_for(graph: GraphEditor, kept: Node, node: Node) -> bool:
    """Two outputs of the graph need an Identity, which in old opsets takes only tensors."""
    pairs = zip(node.outputs, kept.outputs, strict=True)
    return all(
        graph.fact(new).kind == TENSOR for old, new in pairs if graph.needs_identity(old, new)
    )


def _settings(graph: GraphEditor, node: Node) -> Hashable | None:
    """All that tells a node from another on the same inputs. None if it has to stay anyway."""
    if node.op_type == "Identity" or not graph.is_op(node, node.op_type):
        return None
    if node.op_type == "Constant" and graph.is_output(node.outputs[0]):
        return None
    values = {each.name: _value(each) for each in node.attributes}
    if has_trait(node, Trait.RANDOM) or None in values.values():
        return None
    return tuple(map(bool, node.outputs)), frozenset(values.items())


def _value(attribute: Attribute) -> Hashable | None:
    if attribute.type.item in _PLAIN:
        return repr(attribute.value)  # It tells 0.0 from -0.0.
    tensor = attribute.stored
    if isinstance(tensor, Tensor) and tensor.nbytes <= _LARGEST_COMPARED_BYTES:
        return tensor.dtype, tensor.shape, tensor.strings or tensor.tobytes()
    return None

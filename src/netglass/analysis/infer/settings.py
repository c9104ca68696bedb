"""A node's attributes as a key, so that what holds for one node is known for all like it."""

from __future__ import annotations

from netglass.model.attribute import AttributeType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.catalog import find_operator

_PLAIN_TYPES = frozenset(
    kind for kind in AttributeType if kind.item.name in ("INT", "FLOAT", "STRING")
)
_PLAIN_VALUES = frozenset({int, float, bytes, tuple})


def plain_settings(node: Node) -> tuple[object, ...] | None:
    """None if an attribute holds a graph, or values that are on disk."""
    settings: list[object] = []
    for each in node.attributes:
        value = each.stored
        if type(value) is Tensor and type(value.raw_data) is bytes and not value.is_external:
            value = value.dtype, value.shape, value.raw_data
        elif type(value) not in _PLAIN_VALUES or each.type not in _PLAIN_TYPES:
            return None
        settings += each.name, each.type, value
    return tuple(settings)


def rough_settings(node: Node) -> tuple[object, ...] | None:
    """The same, but of a factor that may have any value, such as an epsilon, only if it is 0."""
    if (settings := plain_settings(node)) is None:
        return None
    operator, rough = find_operator(node.domain, node.op_type), list(settings)
    for index, each in enumerate(node.attributes):
        if type(each.stored) is float and operator and not operator.allowed(each.name):
            rough[3 * index + 2] = bool(each.stored)
    return tuple(rough)

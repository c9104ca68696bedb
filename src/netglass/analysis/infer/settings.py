"""A node's attributes as a key, so that what holds for one node is known for all like it."""

from __future__ import annotations

from functools import lru_cache

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.catalog import find_operator

_PLAIN_TYPES = frozenset(
    kind for kind in AttributeType if kind.item.name in ("INT", "FLOAT", "STRING")
)
_PLAIN_VALUES = frozenset({int, float, bytes, tuple})


def plain_settings(node: Node, *, rough: bool = False) -> tuple[object, ...] | None:
    """None if an attribute holds a graph, or values that are on disk.

    Of a factor that may have any value, such as an epsilon, a `rough` key says only if it is 0.
    """
    settings: list[object] = []
    for each in node.attributes:
        value = each.stored
        if type(value) is Tensor and (content := content_key(value)):
            value = content
        elif type(value) not in _PLAIN_VALUES or each.type not in _PLAIN_TYPES:
            return None
        elif rough and type(value) is float and _is_free(node.domain, node.op_type, each.name):
            value = bool(value)
        settings += each.name, each.type, value
    return tuple(settings)


def content_key(tensor: Tensor) -> tuple[DType, tuple[int, ...], bytes] | None:
    """None unless its values are raw data in memory."""
    if type(tensor.raw_data) is bytes and not tensor.is_external:
        return tensor.dtype, tuple(tensor.shape), tensor.raw_data
    return None


@lru_cache(maxsize=1024)
def _is_free(domain: str, op_type: str, attribute: str) -> bool:
    operator = find_operator(domain, op_type)
    return operator is not None and not operator.allowed(attribute)

"""The values that a file holds: initializers, and those of Constant nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import DEFAULT_DOMAINS, Body, Node
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.wire.scalars import FLOAT, INT64, Run

FIRST_IR_WITH_DEFAULTS = 4
"""Before, each initializer had to be an input too. Since, one that is an input is its default."""


def is_constant(node: Node) -> bool:
    return node.op_type == "Constant" and node.domain in DEFAULT_DOMAINS


def constant_value(node: Node) -> AnyTensor | None:
    """The value of a Constant node as a tensor, whichever attribute holds it."""
    if not is_constant(node) or not node.attributes or node.attributes[0].reference:
        return None
    attribute = node.attributes[0]
    if attribute.stored is None or isinstance(attribute.stored, (Tensor, SparseTensor)):
        return attribute.stored
    return attribute_tensor(attribute)


def constant_node(output: str, tensor: Tensor) -> Node:
    value = Attribute("value", AttributeType.TENSOR, replace(tensor, name=""))
    return Node("Constant", [], [output], attributes=[value])


def attribute_tensor(attribute: Attribute) -> Tensor | None:
    """Its numbers or strings, if it holds those."""
    kind, items = attribute.type, attribute.items
    shape = (len(items),) if kind.is_list else ()
    if kind.item is AttributeType.FLOAT:
        return Tensor("", DType.FLOAT32, shape, FLOAT.pack(items))
    if kind.item is AttributeType.INT:
        return Tensor("", DType.INT64, shape, None, {"int64_data": Run.of(INT64, items)})
    if kind.item is AttributeType.STRING:
        return Tensor("", DType.STRING, shape, None, {"string_data": items})
    return None


def constants_of(body: Body) -> Iterator[tuple[str, AnyTensor]]:
    """The values of a body's own Constant nodes, under the names of their outputs."""
    for node in body.nodes:
        if node.op_type == "Constant" and (value := constant_value(node)) is not None:
            yield node.outputs[0] if node.outputs else "", value

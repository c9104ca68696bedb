"""The element types of a node's outputs: from its operator's schema, or from an attribute."""

from __future__ import annotations

from collections.abc import Callable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Input
from netglass.operators.facts import TENSOR
from netglass.operators.schemas import only_dtype, port_at


def dtype_by_schema(call: Call, position: int) -> DType:
    port = port_at(call.schema.outputs, position) if call.schema else None
    if call.schema is None or port is None:
        return DType.UNDEFINED
    for index, fact in enumerate(call.inputs) if port.variable else ():
        if fact and fact.dtype and fact.kind == TENSOR:
            source = port_at(call.schema.inputs, index)
            if source and source.variable == port.variable:
                return fact.dtype
    return only_dtype(port) or DType.UNDEFINED


def dtype_from(
    attribute: str = "", like: Input | None = None, default: DType = DType.UNDEFINED
) -> Callable[[Call, int], DType]:
    """The type in an attribute, else that of an input if it is given, else the default."""

    def find(call: Call, position: int) -> DType:
        if attribute and (number := call.integer(attribute, 0)):
            return DType(number)
        return call.input(like).dtype if like is not None and call.has(like) else default

    return find

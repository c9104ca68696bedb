"""The element types of a node's outputs: from its operator's signature, or from an attribute."""

from __future__ import annotations

from collections.abc import Callable

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators.call import Call
from netglass.operators.facts import TENSOR
from netglass.operators.schemas import only_dtype, port_at

_UNDEFINED, _FLOAT32 = DType.UNDEFINED, DType.FLOAT32


def output_dtype(call: Call, position: int) -> DType:
    if special := _SPECIAL.get(call.node.op_type):
        return special(call, position) or _by_signature(call, position)
    return _by_signature(call, position)


def _by_signature(call: Call, position: int) -> DType:
    port = port_at(call.schema.outputs, position) if call.schema else None
    if call.schema is None or port is None:
        return _UNDEFINED
    for index, fact in enumerate(call.inputs) if port.variable else ():
        source = port_at(call.schema.inputs, index)
        if (
            fact
            and fact.dtype
            and fact.kind == TENSOR
            and source
            and source.variable == port.variable
        ):
            return fact.dtype
    return only_dtype(port) or _UNDEFINED


_Special = Callable[[Call, int], DType]


def _named(attribute: str, *like: int, default: DType = _UNDEFINED) -> _Special:
    """The type in an attribute, else that of the first of some inputs that is given."""

    def find(call: Call, position: int) -> DType:
        found = call.attribute(attribute)
        if found is not None and found.type is AttributeType.STRING:  # Cast before opset 6.
            return DType.of(found.value.decode(errors="replace"))
        if found is not None and (number := call.integer(attribute)):
            return DType(number)
        return next((call.input(each).dtype for each in like if call.has(each)), default)

    return find


def _statistics(call: Call, position: int) -> DType:
    """A normalisation's result is like its input, and its mean and deviation are stashed."""
    if position in (0, 3):
        return call.input(1 if "RMS" in call.node.op_type else 0).dtype
    return DType(call.integer("stash_type", _FLOAT32))


_SPECIAL: dict[str, _Special] = {
    op_type: special
    for op_types, special in {
        "Cast BitCast": _named("to"),
        "RandomNormal RandomUniform": _named("dtype", default=_FLOAT32),
        "RandomNormalLike RandomUniformLike Bernoulli EyeLike": _named("dtype", 0),
        "Multinomial": _named("dtype", default=DType.INT32),
        "HannWindow HammingWindow BlackmanWindow MelWeightMatrix": _named(
            "output_datatype", default=_FLOAT32
        ),
        "QuantizeLinear": _named("output_dtype", 2, default=DType.UINT8),
        "DequantizeLinear": _named("output_dtype", 1),
        "DequantizePacked": _named("output_dtype", default=_FLOAT32),
        "Pack": _named("output_type", default=DType.UINT8),
        "QGemm": _named("", 8, default=_FLOAT32),
        "LayerNormalization SimplifiedLayerNormalization RMSNormalization": _statistics,
        "SkipLayerNormalization SkipSimplifiedLayerNormalization": _statistics,
        "LinearAttention": lambda call, at: call.input(3 if at and call.has(3) else 0).dtype,
    }.items()
    for op_type in op_types.split()
}

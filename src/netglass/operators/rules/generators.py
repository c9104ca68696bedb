"""Operators that make a tensor from attributes, or from the shape or values of small ones."""

from __future__ import annotations

import math

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Result, normal_axis, replaced, shape_rule
from netglass.operators.facts import MOST_VALUES, Fact, from_tensor
from netglass.operators.schemas import CONSTANT_DTYPES
from netglass.operators.sizes import Size, ceil_divide, larger
from netglass.operators.values import Ratio


@shape_rule("Constant")
def constant(call: Call) -> Result:
    attribute = next(filter(None, (call.attribute(a.name) for a in call.node.attributes)), None)
    if attribute is None:
        return None
    if attribute.type in (AttributeType.TENSOR, AttributeType.SPARSE_TENSOR):
        return from_tensor(attribute.value)
    dtype, items = CONSTANT_DTYPES[attribute.type.item], attribute.items
    is_followed = dtype is not DType.STRING and len(items) <= MOST_VALUES
    return Fact(
        dtype, (len(items),) if attribute.type.is_list else (), items if is_followed else None
    )


@shape_rule("ConstantOfShape")
def constant_of_shape(call: Call) -> Result:
    given = call.get("value", AttributeType.TENSOR)
    fill = Fact(DType.FLOAT32, (), (0.0,)) if given is None else from_tensor(given)
    if values.values_of(call.input(0)) is None:
        return Fact(fill.dtype)
    shape = call.sizes("", 0)
    is_single = fill.values is not None and len(fill.values) == 1
    return Fact(fill.dtype, shape, values.expanded(fill, shape) if is_single else None)


@shape_rule("Shape")
def shape_of(call: Call) -> Result:
    shape = call.input(0).shape
    if shape is None:
        return (call.fresh(),)
    sizes = shape[call.integer("start", 0) : call.integer("end", len(shape))]
    return Fact(DType.INT64, (len(sizes),), sizes)


@shape_rule("Size")
def size_of(call: Call) -> Result:
    return Fact(DType.INT64, (), (call.input(0).size,))


@shape_rule("Range")
def range_of(call: Call) -> Result:
    bounds = start, limit, delta = [call.scalar(position) for position in range(3)]
    if not isinstance(delta, int | float) or not delta or None in bounds:
        return (call.fresh(),)
    if all(isinstance(each, float) for each in bounds):
        return (max(math.ceil((limit - start) / delta), 0),)
    first, last, step = ratios = list(map(Ratio.of, bounds))
    if not (first and last and step) or any(each and each.bottom != 1 for each in ratios):
        return (call.fresh(),)
    sign = 1 if delta > 0 else -1
    count = larger(ceil_divide((last.top - first.top) * sign, step.top * sign), 0)
    if isinstance(delta, float) or not isinstance(count, int) or count > MOST_VALUES:
        return (count,)
    return Fact(shape=(count,), values=tuple(start + delta * index for index in range(count)))


@shape_rule("RandomNormal RandomUniform DequantizePacked")
def of_given_shape(call: Call) -> Result:
    return tuple(call.ints("shape"))


@shape_rule("Multinomial")
def multinomial(call: Call) -> Result:
    return call.shape(0, rank=2)[0], call.integer("sample_size", 1)


@shape_rule("OneHot")
def one_hot(call: Call) -> Result:
    shape, depth = call.shape(0), values.cast(call.scalar(1), DType.INT64)
    axis = call.axis(len(shape) + 1, -1)
    return (*shape[:axis], call.fresh() if depth is None else depth, *shape[axis:])


@shape_rule("AffineGrid")
def affine_grid(call: Call) -> Result:
    batch, spatial, _ = call.shape(0, rank=3)
    sizes = call.sizes("", 1)[2:]
    return (batch, *sizes, spatial)


@shape_rule("ImageDecoder")
def image_decoder(call: Call) -> Result:
    return (*call.fresh_shape(2), 1 if call.text("pixel_format") == "Grayscale" else 3)


@shape_rule("Pack")
def pack(call: Call) -> Result:
    shape = call.shape(0)
    axis, group = call.axis(len(shape), -1), call.integer("group_size", 1)
    bits = call.integer("bits", 0) or (call.integer("radix") ** min(group, 64) - 1).bit_length()
    word_bits = DType(call.integer("output_type", DType.UINT8)).bits
    packed: Size = ceil_divide(ceil_divide(shape[axis], group) * bits, word_bits)
    return replaced(shape, axis, packed)


@shape_rule("Unpack")
def unpack(call: Call) -> Result:
    shape = call.shape(0)
    return replaced(shape, normal_axis(call.integer("axis", -1), len(shape)), call.size(1))

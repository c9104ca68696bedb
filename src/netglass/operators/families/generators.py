"""Operators that make a tensor from attributes, or from the shape or values of small ones."""

from __future__ import annotations

import math

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE, dtypes
from netglass.operators.demands import holding, not_empty, require, setting, when_constant
from netglass.operators.dtypes import dtype_from
from netglass.operators.entry import Trait, define
from netglass.operators.facts import MOST_VALUES, Fact, from_tensor
from netglass.operators.lanes import every_axis, first_axis
from netglass.operators.layout import Layout, each, scalars
from netglass.operators.schemas import CONSTANT_DTYPES
from netglass.operators.shapes import like_input
from netglass.operators.sizes import ceil_divide, larger
from netglass.operators.values import Ratio

SHAPE, OTHER = Category.SHAPE, Category.OTHER


def _constant(call: Call) -> Result:
    attribute = next(filter(None, (call.attribute(a.name) for a in call.node.attributes)), None)
    if attribute is None:
        return None
    if attribute.type in (AttributeType.TENSOR, AttributeType.SPARSE_TENSOR):
        return from_tensor(attribute.value)
    if (dtype := CONSTANT_DTYPES.get(attribute.type.item)) is None:
        return None
    items = attribute.items
    shape = (len(items),) if attribute.type.is_list else ()
    if dtype is not DType.STRING and len(items) <= MOST_VALUES:
        return Fact(dtype, shape, items)
    return Fact(dtype, shape, extremes=((min(items), max(items)),) if dtype.is_integer else None)


def _constant_of_shape(call: Call) -> Result:
    given = call.get("value", AttributeType.TENSOR)
    fill = Fact(DType.FLOAT32, (), (0.0,)) if given is None else from_tensor(given)
    if values.values_of(call.input(0)) is None:
        return Fact(fill.dtype)
    shape = call.sizes(0)
    is_single = fill.values is not None and len(fill.values) == 1
    return Fact(fill.dtype, shape, values.expanded(fill, shape) if is_single else None)


def _one_fill_value(call: Call) -> None:
    given = call.get("value", AttributeType.TENSOR)
    require(given is None or given.size == 1, "value must have one element")


def _shape(call: Call) -> Result:
    shape = call.input(0).shape
    if shape is None:
        return (call.fresh(),)
    sizes = shape[call.integer("start", 0) : call.integer("end", len(shape))]
    return Fact(DType.INT64, (len(sizes),), sizes)


def _range(call: Call) -> Result:
    start, limit, delta = call.scalar(0), call.scalar(1), call.scalar(2) if call.has(2) else 1
    bounds = start, limit, delta
    require(delta != 0, "delta is 0")
    if not isinstance(delta, int | float) or None in bounds:
        return (call.fresh(),)
    if not all(math.isfinite(each) for each in bounds if isinstance(each, float)):
        return (call.fresh(),)
    if all(isinstance(each, float) for each in bounds):
        return (max(math.ceil((limit - start) / delta), 0),)
    first, last, step = ratios = list(map(Ratio.of, bounds))
    if not (first and last and step) or any(each and each.bottom != 1 for each in ratios):
        return (call.fresh(),)
    sign = 1 if delta > 0 else -1
    count = larger(ceil_divide((last.top - first.top) * sign, step.top * sign), 0)
    if isinstance(delta, float) or not isinstance(count, int):
        return (count,)
    if count > MOST_VALUES:
        low, high = sorted((start, start + delta * (count - 1))) if type(start) is int else (0, -1)
        return Fact(shape=(count,), extremes=((low, high),) if low <= high else None)
    return Fact(shape=(count,), values=tuple(start + delta * index for index in range(count)))


def _one_hot(call: Call) -> Result:
    shape, depth = call.shape(0), values.cast(call.scalar(1), DType.INT64)
    axis = call.axis(len(shape) + 1, -1)
    return (*shape[:axis], call.fresh() if depth is None else depth, *shape[axis:])


def _low_before_high(call: Call) -> None:
    require(call.real("low") <= call.real("high", 1), "low must not be above high")


def _image_decoder(call: Call) -> Result:
    return (*call.fresh_shape(2), 1 if call.text("pixel_format") == "Grayscale" else 3)


_EYE_TYPES = dtypes(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64, DType.UINT64)
_DRAWN = [
    setting("scale", POSITIVE),
    _low_before_high,
    setting("dtype", dtypes(DType.FLOAT32, DType.FLOAT64)),
]

define("Constant", SHAPE, _constant)
define(
    "ConstantOfShape",
    SHAPE,
    _constant_of_shape,
    demands=[Layout(input="_ ..."), _one_fill_value],
    tolerated=[Layout(input="_")],
    inline="input",
)
define("Shape", SHAPE, _shape)
define("Size", SHAPE, lambda call: Fact(DType.INT64, (), (call.input(0).size,)))
define(
    "Range",
    SHAPE,
    _range,
    demands=[scalars("start limit delta")],
    limits=[
        when_constant("start limit delta", each("start limit delta", "")),
    ],
    inline="start limit delta",
)
define("ms:Range", SHAPE, _range, demands=[scalars("start limit delta")])
define(
    "OneHot",
    SHAPE,
    _one_hot,
    demands=[scalars("depth"), holding("depth", POSITIVE), Layout(values="2")],
    lanes=every_axis,
    inline="depth",
)
define(
    "EyeLike",
    SHAPE,
    lambda call: call.shape(0, rank=2),
    limits=[setting("dtype", _EYE_TYPES)],
    dtype=dtype_from("dtype", like=0),
)
define("ImageDecoder", OTHER, _image_decoder)

define(
    "RandomNormal RandomUniform",
    OTHER,
    lambda call: tuple(call.ints("shape")),
    limits=_DRAWN,
    dtype=dtype_from("dtype", default=DType.FLOAT32),
    traits=Trait.RANDOM,
)
define(
    "RandomNormalLike RandomUniformLike",
    OTHER,
    like_input,
    limits=_DRAWN,
    dtype=dtype_from("dtype", like=0),
    traits=Trait.RANDOM,
    lanes=every_axis,
)
define(
    "Bernoulli",
    OTHER,
    like_input,
    dtype=dtype_from("dtype", like=0),
    traits=Trait.RANDOM,
    lanes=every_axis,
)
define(
    "Multinomial",
    OTHER,
    lambda call: (call.shape(0, rank=2)[0], call.integer("sample_size", 1)),
    accepts={"sample_size": POSITIVE},
    limits=[not_empty("input")],
    dtype=dtype_from("dtype", default=DType.INT32),
    traits=Trait.RANDOM,
    lanes=first_axis(),
)

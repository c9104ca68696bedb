"""Activations, and dropout."""

from __future__ import annotations

import math
from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FRACTION, words
from netglass.operators.demands import (
    has_axis,
    holding,
    needs,
    not_of_type,
    require,
    require_stretches,
    since,
    when_given,
)
from netglass.operators.entry import Trait, define
from netglass.operators.families.elementwise import broadcast_inputs, computing, open_meets_fixed
from netglass.operators.lanes import (
    Lane,
    all_but_axis,
    all_but_last,
    before_axis,
    broadcasting,
    every_axis,
)
from netglass.operators.layout import Layout, each, scalars
from netglass.operators.shapes import all_like_input, like_input
from netglass.operators.sizes import Expr, larger

ACTIVATION = Category.ACTIVATION


def _along_an_axis(call: Call) -> Result:
    has_axis(call)
    return call.shape(0)


def _min_before_max(call: Call) -> None:
    if call.opset < 11:
        require(
            call.real("min", -math.inf) <= call.real("max", math.inf), "min must not be above max"
        )


def _bias_of_fast_gelu(call: Call) -> None:
    """For types other than float32 it runs as a function, whose Add broadcasts."""
    if call.input("X").dtype is DType.FLOAT32:
        Layout(X="... width", bias="width")(call)
    elif call.has("bias"):
        broadcast_inputs(call)


def _fused_gelu(call: Call) -> Result:
    is_function = call.has("bias") and call.input(0).dtype is not DType.FLOAT32
    return broadcast_inputs(call) if is_function and call.input(1).shape else call.shape(0)


def _prelu(call: Call) -> Result:
    """The slope should stretch to the data, but onnxruntime stretches both."""
    return call.shape(0) if call.input(1).shape is None else broadcast_inputs(call)


def _softmax_lanes(call: Call) -> Iterable[Lane]:
    return (before_axis(1) if call.opset < 13 else all_but_axis(-1))(call)


define(
    "Celu Elu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus Softsign Swish "
    "Tanh ThresholdedRelu ms:Gelu ms:QuickGelu",
    ACTIVATION,
    like_input,
    lanes=every_axis,
)
define(
    "Relu",
    ACTIVATION,
    computing(
        lambda value: max(value, 0),
        lambda size: larger(size, 0) if isinstance(size, Expr) else None,
    ),
    lanes=every_axis,
)
define(
    "Gelu", ACTIVATION, like_input, accepts={"approximate": words("none tanh")}, lanes=every_axis
)
define(
    "ParametricSoftplus ScaledTanh",
    ACTIVATION,
    like_input,
    demands=[needs("alpha beta")],
    lanes=every_axis,
)
_body_compares = not_of_type("input", DType.BFLOAT16, DType.INT16, DType.UINT16)
"""No kernel takes these, and neither do the Less and Where of its function body."""

define(
    "Clip",
    ACTIVATION,
    like_input,
    demands=[scalars("min max"), _min_before_max],
    limits=[when_given(bound, _body_compares) for bound in ("min", "max")],
    lanes=every_axis,
)
define(
    "PRelu",
    ACTIVATION,
    _prelu,
    demands=[open_meets_fixed],
    tolerated=[since(7, lambda call: require_stretches(call, 1, call.shape(0)))],
    lanes=broadcasting(),
)
define("GeGLU SwiGLU", ACTIVATION, broadcast_inputs, lanes=broadcasting())
define("Softmax LogSoftmax Hardmax", ACTIVATION, _along_an_axis, lanes=_softmax_lanes)

define(
    "ms:BiasGelu ms:FastGelu",
    ACTIVATION,
    _fused_gelu,
    demands=[Layout(A="... width", B="width"), _bias_of_fast_gelu],
    lanes=broadcasting(),
)
define("ms:BiasSoftmax", ACTIVATION, like_input)
define("ms:BiasAdd", Category.MATH, like_input, lanes=all_but_last(1, 2))
define(
    "ms:BiasSplitGelu",
    ACTIVATION,
    Layout(X="*rows 2*width").giving("*rows width"),
    lanes=all_but_last(1),
)
define("ms:ScaledSiLU", ACTIVATION, like_input, demands=[Layout(scale="")], lanes=every_axis)

define(
    "Dropout",
    Category.NORMALIZATION,
    all_like_input,
    demands=[each("ratio training_mode", ""), holding("ratio", FRACTION)],
    traits=Trait.RANDOM,
    lanes=every_axis,
)
define(
    "ms:BiasDropout",
    Category.NORMALIZATION,
    all_like_input,
    traits=Trait.RANDOM,
    lanes=all_but_last(1, 2),
)

define("LUT", ACTIVATION)  # ESP-DL's own. Its dialect has its shape.

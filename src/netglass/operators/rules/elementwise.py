"""Operators whose output has the shape of an input, or of their inputs broadcast."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from netglass.operators import values
from netglass.operators.call import Call, Result, broadcast, shape_rule
from netglass.operators.dtypes import output_dtype
from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Expr, Size, at_most, differ, larger, lowest, smaller
from netglass.operators.values import Ratio


@shape_rule("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh Erf Exp Expm1 Log Log1p")
@shape_rule("Reciprocal Round Sign IsInf IsNaN BitCast BitwiseNot Bernoulli Clip Shrink")
@shape_rule("Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish PRelu Selu Sigmoid Softplus")
@shape_rule("Softsign Swish ThresholdedRelu Hardmax LogSoftmax Softmax CumSum CumProd LogCumSumExp")
@shape_rule(
    "InstanceNormalization GroupNormalization LpNormalization MeanVarianceNormalization LRN"
)
@shape_rule("RMSNormalization QuantizeLinear DequantizeLinear RandomNormalLike RandomUniformLike")
@shape_rule("EyeLike Trilu ReverseSequence RegexFullMatch RotaryEmbedding TensorScatter")
@shape_rule("Scatter ScatterElements ScatterND")
def like_input(call: Call) -> Result:
    return call.shape(0)


@shape_rule("Dropout")
def dropout(call: Call) -> list[Result]:
    return [call.shape(0)] * 2


@shape_rule("Identity")
def identity(call: Call) -> Result:
    return call.input(0)


@shape_rule("Cast CastLike")
def cast(call: Call) -> Result:
    data, dtype = call.input(0), output_dtype(call, 0)
    converted = data.values and tuple(values.cast(value, dtype) for value in data.values)
    return Fact(dtype, data.shape, converted)


@shape_rule("DynamicQuantizeLinear")
def dynamic_quantize(call: Call) -> list[Result]:
    return [call.input(0).shape, (), ()]


@shape_rule("BitShift BitwiseAnd BitwiseOr BitwiseXor Mean StringConcat GeGLU SwiGLU")
def broadcasting(call: Call) -> Result:
    return _broadcast_inputs(call)


def _broadcast_inputs(call: Call) -> Shape:
    if call.opset < 7 and not call.node.domain:  # Only the second input could be stretched then.
        return call.shape(0)
    return broadcast(*map(call.shape, range(len(call.inputs))))


@shape_rule("Where")
def where(call: Call) -> Result:
    shape = broadcast(call.shape(0), call.shape(1), call.shape(2))
    choices, yes, no = (values.expanded(call.input(each), shape) for each in range(3))
    if choices is None:
        return shape
    rows = zip(choices, yes or [None] * len(choices), no or [None] * len(choices), strict=True)
    return Fact(shape=shape, values=tuple(None if c is None else a if c else b for c, a, b in rows))


def _followed(op_types: str, on_numbers: Callable[..., Any], on_sizes: Callable[..., Any]) -> None:
    """Register an operator whose small results are worked out."""

    def compute(*operands: Any) -> Any:
        is_plain = all(isinstance(each, int | float) for each in operands)
        return (on_numbers if is_plain else on_sizes)(*operands)

    @shape_rule(op_types)
    def rule(call: Call) -> Result:
        shape = _broadcast_inputs(call)
        if call.input(0).values is None or call.opset < 7:
            return shape
        dtype = output_dtype(call, 0)
        facts = list(map(call.input, range(len(call.inputs))))
        return Fact(
            dtype, shape, values.combined(facts, shape, lambda *a: values.cast(compute(*a), dtype))
        )


def _exactly(operation: Callable[[Ratio, Ratio], Ratio | None]) -> Callable[..., Any]:
    """Arithmetic on sizes, whether they are integers or on their way through floats."""

    def apply(first: Any, second: Any) -> Any:
        a, b = Ratio.of(first), Ratio.of(second)
        return operation(a, b) if a and b else None

    return lambda *operands: reduce(apply, operands)


def _integers(operation: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        return operation(*operands) if all(isinstance(x, int | Expr) for x in operands) else None

    return apply


def _sum(a: Ratio, b: Ratio, sign: int = 1) -> Ratio:
    return Ratio(a.top * b.bottom + sign * b.top * a.bottom, a.bottom * b.bottom)


def _divide_numbers(first: float, second: float) -> Any:
    if isinstance(first, int) and isinstance(second, int):
        return values.truncated_quotient(first, second)
    return first / second


def _divide_sizes(first: Any, second: Any) -> Any:
    if isinstance(first, int | Expr) and isinstance(second, int | Expr):
        return values.truncated_quotient(first, second)
    a, b = Ratio.of(first), Ratio.of(second)
    if a and b and isinstance(b.top, int) and b.top > 0:
        return Ratio(a.top * b.bottom, a.bottom * b.top)
    return None


def _remainder(first: Any, second: Any) -> Size | None:
    """Only where both of ONNX's kinds of remainder agree."""
    is_safe = all(isinstance(x, int | Expr) and lowest(x) >= 0 for x in (first, second))
    return first - first // second * second if is_safe else None


def _less(first: Size, second: Size) -> bool | None:
    return True if at_most(first + 1, second) else False if at_most(second, first) else None


def _equal(first: Size, second: Size) -> bool | None:
    return True if first == second else False if differ(first, second) else None


def _rounding(direction: Callable[[Ratio], Size]) -> Callable[[Ratio], Ratio]:
    return lambda value: Ratio(direction(value), 1)


def _unknown(*operands: Any) -> None:
    return None


_followed("Add Sum", lambda *terms: sum(terms), _exactly(_sum))
_followed("Sub", operator.sub, _exactly(lambda a, b: _sum(a, b, -1)))
_followed("Mul", operator.mul, _exactly(lambda a, b: Ratio(a.top * b.top, a.bottom * b.bottom)))
_followed("Div", _divide_numbers, _divide_sizes)
_followed("Mod", _remainder, _remainder)
_followed("Neg", operator.neg, _integers(operator.neg))
_followed("Abs", abs, _integers(lambda size: larger(size, -size)))
_followed("Relu", lambda value: max(value, 0), _integers(lambda size: larger(size, 0)))
_followed("Floor", math.floor, _rounding(Ratio.floor))
_followed("Ceil", math.ceil, _rounding(Ratio.ceil))
_followed("Sqrt", math.sqrt, _unknown)
_followed("Pow", math.pow, _unknown)
_followed("Min", lambda *items: min(items), _integers(lambda *sizes: reduce(smaller, sizes)))
_followed("Max", lambda *items: max(items), _integers(lambda *sizes: reduce(larger, sizes)))
_followed("Equal", operator.eq, _integers(_equal))
_followed("Less", operator.lt, _integers(_less))
_followed("Greater", operator.gt, _integers(lambda a, b: _less(b, a)))
_followed("LessOrEqual", operator.le, _integers(lambda a, b: _less(a, b + 1)))
_followed("GreaterOrEqual", operator.ge, _integers(lambda a, b: _less(b, a + 1)))
_followed("Not", operator.not_, _unknown)
_followed("And", operator.and_, _unknown)
_followed("Or", operator.or_, _unknown)
_followed("Xor", operator.xor, _unknown)

"""Arithmetic, comparison and logic on each element. Small results are worked out."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Demand, Result, Rule
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, words
from netglass.operators.demands import before, match, require, require_shape
from netglass.operators.dtypes import dtype_by_schema
from netglass.operators.entry import Trait, define
from netglass.operators.facts import Fact, Shape
from netglass.operators.lanes import broadcasting, every_axis
from netglass.operators.shapes import broadcast, like_input
from netglass.operators.sizes import Expr, Size, at_most, differ, larger, lowest, smaller
from netglass.operators.values import Ratio


def broadcast_inputs(call: Call) -> Shape:
    if call.opset < 7 and not call.node.domain:  # Only the second input could be stretched then.
        return call.shape(0)
    return broadcast(*map(call.shape, range(len(call.inputs))))


def open_meets_fixed(call: Call) -> None:
    """The shape rule finds sizes that clash. This finds a dynamic one that meets a fixed one."""
    shapes = [(at, each.shape) for at, each in enumerate(call.inputs) if each and each.shape]
    for (first, one), (second, other) in pairwise(shapes):
        for a, b in zip(reversed(one), reversed(other), strict=False) if one != other else ():
            size, fixed = (a, b) if isinstance(a, Expr) else (b, a)
            is_clear = isinstance(size, Expr) and (size.low > 1 or size.atom)  # Else it may be 1.
            if is_clear and isinstance(fixed, int) and fixed > 1:
                match(call, size, fixed, partial(_must_broadcast, call, first, second))


def _must_broadcast(call: Call, first: int, second: int) -> str:
    return f"{call.named(first)} must broadcast with {call.named(second)}"


def computing(on_numbers: Callable[..., Any], on_sizes: Callable[..., Any]) -> Rule:
    """The rule of an operator whose small results are worked out."""

    def compute(dtype: DType, *operands: Any) -> Any:
        is_plain = all(isinstance(each, int | float) for each in operands)
        return values.cast((on_numbers if is_plain else on_sizes)(*operands), dtype)

    def rule(call: Call) -> Result:
        shape = broadcast_inputs(call)
        if call.input(0).values is None or call.opset < 7:
            return shape
        dtype, facts = dtype_by_schema(call, 0), list(map(call.input, range(len(call.inputs))))
        if any(fact.dtype != facts[0].dtype for fact in facts) and call.node.op_type != "Pow":
            return shape
        return Fact(dtype, shape, values.combined(facts, shape, partial(compute, dtype)))

    return rule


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


def _sum(a: Ratio, b: Ratio, sign: int = 1) -> Ratio | None:
    if math.gcd(a.odd_divisor, b.odd_divisor) > 1:
        return None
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


def _add(call: Call) -> Result | Sequence[Result]:
    """Positions are often a range with an offset added."""
    result = computing(lambda *terms: sum(terms), _exactly(_sum))(call)
    for span, offset in ((0, 1), (1, 0)) if len(call.inputs) == 2 else ():
        extremes, shift = call.input(span).extremes, call.scalar(offset)
        if extremes and type(shift) is int:
            shifted = tuple((low + shift, high + shift) for low, high in extremes)
            return Fact(shape=broadcast_inputs(call), extremes=shifted)
    return result


def _where(call: Call) -> Result:
    shape = broadcast(call.shape(0), call.shape(1), call.shape(2))
    choices, yes, no = (values.expanded(call.input(each), shape) for each in range(3))
    if choices is None:
        return shape
    rows = zip(choices, yes or [None] * len(choices), no or [None] * len(choices), strict=True)
    return Fact(shape=shape, values=tuple(None if c is None else a if c else b for c, a, b in rows))


def _integer_divisor(call: Call) -> None:
    divisor = call.input(1)
    is_zero = divisor.dtype.is_integer and 0 in (divisor.values or values.extremes_of(divisor))
    require(not is_zero, "it divides integers by zero")


def _remainder_of_floats(call: Call) -> None:
    is_float = call.input(0).dtype.kind == "float"
    require(not is_float or call.integer("fmod", 0), "on floats it needs fmod=1")


def _equal_shapes(call: Call) -> None:
    for position in range(1, len(call.inputs)):
        require_shape(call, position, call.shape(0), "since it broadcasts only from opset 8")


def _unary(names: str, shapes: Rule) -> None:
    define(names, Category.MATH, shapes, lanes=every_axis)


def _binary(names: str, shapes: Rule, *demands: Demand, **accepts: Any) -> None:
    define(
        names,
        Category.MATH,
        shapes,
        accepts=accepts,
        demands=[*demands, open_meets_fixed],
        lanes=broadcasting(),
    )


def _variadic(names: str, shapes: Rule) -> None:
    _binary(names, shapes, before(8, _equal_shapes))


def _magnitude(size: Size) -> Size:
    return larger(size, -size)


def _product(a: Ratio, b: Ratio) -> Ratio | None:
    """None where it may undo a division that was rounded."""
    for divisor, factor in ((a.odd_divisor, b.top), (b.odd_divisor, a.top)):
        if math.gcd(divisor, factor if isinstance(factor, int) else divisor) > 1:
            return None
    return Ratio(a.top * b.top, a.bottom * b.bottom)


def _extreme(of_numbers: Callable[..., Any], of_sizes: Callable[..., Any]) -> Rule:
    def on_numbers(*operands: float) -> Any:
        """Python's min and max would pass over a NaN that does not come first."""
        return math.nan if any(map(math.isnan, operands)) else of_numbers(operands)

    return computing(on_numbers, _integers(lambda *operands: reduce(of_sizes, operands)))


define(
    "Identity MemcpyFromHost MemcpyToHost ms:SampleOp",
    Category.SHAPE,
    lambda call: call.input(0),
    traits=Trait.CONVERTS,
    lanes=every_axis,
)

_unary("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Erf Exp Expm1 Log Log1p", like_input)
_unary("Reciprocal Round Sign IsInf IsNaN BitwiseNot Affine Scale", like_input)
_unary("Neg", computing(operator.neg, _integers(operator.neg)))
_unary("Abs", computing(abs, _integers(_magnitude)))
_unary("Floor", computing(math.floor, _rounding(Ratio.floor)))
_unary("Ceil", computing(math.ceil, _rounding(Ratio.ceil)))
_unary("Sqrt", computing(math.sqrt, _unknown))
_unary("Not", computing(operator.not_, _unknown))

_binary("Add", _add)
_binary("Sub", computing(operator.sub, _exactly(lambda a, b: _sum(a, b, -1))))
_binary("Mul", computing(operator.mul, _exactly(_product)))
_binary("Div", computing(_divide_numbers, _divide_sizes), _integer_divisor)
_binary(
    "Mod",
    computing(_remainder, _remainder),
    _integer_divisor,
    before(28, _remainder_of_floats),
    fmod=FLAG,
)
_binary("Pow", computing(math.pow, _unknown))
_binary("Equal", computing(operator.eq, _integers(_equal)))
_binary("Less", computing(operator.lt, _integers(_less)))
_binary("Greater", computing(operator.gt, _integers(lambda a, b: _less(b, a))))
_binary("LessOrEqual", computing(operator.le, _integers(lambda a, b: _less(a, b + 1))))
_binary("GreaterOrEqual", computing(operator.ge, _integers(lambda a, b: _less(b, a + 1))))
_binary("And", computing(operator.and_, _unknown))
_binary("Or", computing(operator.or_, _unknown))
_binary("Xor", computing(operator.xor, _unknown))
_binary("BitwiseAnd BitwiseOr BitwiseXor", broadcast_inputs)
_binary("BitShift", broadcast_inputs, direction=words("LEFT RIGHT"))
_binary("Where", _where)

_variadic("Sum", _add)
_variadic("Mean", broadcast_inputs)
_variadic("Min", _extreme(min, smaller))
_variadic("Max", _extreme(max, larger))

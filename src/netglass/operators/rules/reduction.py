"""Reductions, losses, optimisers, and normalisations that give their statistics too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from netglass.operators.call import Call, Result, all_known, normal_axis, shape_rule
from netglass.operators.facts import Fact, Shape
from netglass.operators.sizes import Expr, larger, product, smaller, total
from netglass.operators.values import cast

_TRAINING = "ai.onnx.preview.training"
_FOLLOWED: dict[str, Callable[[Sequence[Any]], Any]] = {
    "ReduceSum": total,
    "ReduceProd": product,
    "ReduceMax": lambda sizes: reduce(larger, sizes),
    "ReduceMin": lambda sizes: reduce(smaller, sizes),
}


def reduced(shape: Shape, axes: Sequence[int], keep: bool) -> Shape:
    gone = {normal_axis(axis, len(shape)) for axis in axes}
    return tuple(1 if a in gone else size for a, size in enumerate(shape) if keep or a not in gone)


@shape_rule("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin")
@shape_rule("ReduceProd ReduceSum ReduceSumSquare")
def reduction(call: Call) -> Result:
    data, axes, keep = call.input(0), call.numbers("axes", 1), bool(call.integer("keepdims", 1))
    if not axes and call.integer("noop_with_empty_axes", 0):
        return data.shape
    if not axes and not keep and data.shape is None:
        return ()
    shape = call.shape(0)
    if axes and not all_known(axes) and len(axes) < len(shape):
        if not keep:
            return call.fresh_shape(len(shape) - len(axes))
        return tuple(1 if size == 1 else call.fresh() for size in shape)
    result = reduced(shape, axes if axes and all_known(axes) else range(len(shape)), keep)
    follow = _FOLLOWED.get(call.node.op_type)
    if follow and data.values and product(result) == 1:
        is_exact = all(isinstance(value, int | Expr) for value in data.values)
        return Fact(
            data.dtype, result, (cast(follow(data.values), data.dtype) if is_exact else None,)
        )
    return result


@shape_rule("ArgMax ArgMin")
def arg_extreme(call: Call) -> Result:
    return reduced(call.shape(0), [call.integer("axis", 0)], bool(call.integer("keepdims", 1)))


@shape_rule("LayerNormalization SimplifiedLayerNormalization")
def layer_normalization(call: Call) -> list[Result]:
    shape = call.shape(0)
    statistics = reduced(shape, range(call.axis(len(shape), -1), len(shape)), keep=True)
    return [shape, statistics, statistics]


@shape_rule("BatchNormalization")
def batch_normalization(call: Call) -> list[Result]:
    return [call.input(0).shape, *[call.input(3).shape] * 4]


@shape_rule("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(call: Call) -> list[Result]:
    return [call.input(1).shape if call.text("reduction") == "none" else (), call.input(0).shape]


@shape_rule("Adagrad Adam Momentum", _TRAINING)
def optimiser(call: Call) -> list[Result]:
    """After a rate and a count come groups of tensors. All but the gradients come out updated."""
    count = len(call.inputs) - 2 - len(call.node.outputs)
    updated = [*call.inputs[2 : 2 + count], *call.inputs[2 + 2 * count :]]
    return [fact and fact.with_shape(fact.shape) for fact in updated]


@shape_rule("Gradient", _TRAINING)
def gradient(call: Call) -> list[Result]:
    return [fact and fact.with_shape(fact.shape) for fact in call.inputs]

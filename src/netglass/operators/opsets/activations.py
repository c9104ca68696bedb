"""Activations, and dropout."""

from __future__ import annotations

import math

from netglass.model.dtypes import DType
from netglass.operators.opsets.site import (
    OpsetSite,
    Results,
    approximation,
    down_from,
    expansion,
    up_to,
)


@expansion("HardSwish")
def hard_swish(site: OpsetSite) -> Results:
    return site[0] * site.op.HardSigmoid(site[0], alpha=1 / 6, beta=0.5)


@expansion("Mish")
def mish(site: OpsetSite) -> Results:
    return site[0] * site.op.Tanh(site.op.Softplus(site[0]))


@expansion("Celu")
def celu(site: OpsetSite) -> Results:
    alpha, op = site.real("alpha"), site.op
    if alpha == 1:
        return op.Elu(site[0])
    return op.Where(site[0] > 0, site[0], (op.Exp(site[0] / alpha) - 1) * alpha)


@expansion("Swish SwiGLU")
def swish(site: OpsetSite) -> Results:
    x, alpha = site[0], site.real("alpha")
    gate = x * site.op.Sigmoid(x if alpha == 1 else x * alpha)
    return gate * site[1] if site.has(1) else gate


@expansion("Gelu GeGLU")
def gelu(site: OpsetSite) -> Results:
    """In the order that runtimes know, and fuse again."""
    x, op = site[0].widened(), site.op
    if site.text("approximate") == "tanh":
        curve = op.Tanh((x + op.Pow(x, 3) * 0.044715) * math.sqrt(2 / math.pi))
    else:
        curve = op.Erf(x / math.sqrt(2))
    gate = x * (curve + 1) * 0.5
    return (gate * site[1].widened() if site.has(1) else gate).cast(site[0].dtype)


@approximation("Gelu")
def gelu_by_tanh(site: OpsetSite) -> Results:
    return site.again(site.operands, approximate="tanh")


@approximation("Erf")
def erf_by_tanh(site: OpsetSite) -> Results:
    """The curve of Gelu's own approximation. It is within 0.0004."""
    x = site[0]
    site.refuse_unless(x.dtype.kind == "float", f"the type {x.dtype}")
    return site.op.Tanh(x * (x * x * (2 * 0.044715) + 1) * (2 / math.sqrt(math.pi)))


@expansion("Relu")
def relu(site: OpsetSite) -> Results:
    return site.op.Where(site[0] < 0, 0, site[0])


@up_to(11, "Clip")
def clip_bounds_as_inputs(site: OpsetSite) -> None:
    for position, name in enumerate(("min", "max"), 1):
        if (bound := site.take(name)) is not None:
            site[position] = site.op.constant(bound, site[0].dtype)


@expansion("Clip")
def clip(site: OpsetSite) -> Results:
    x, op = site[0], site.op
    if site.opset < 11:
        clip_bounds_as_inputs(site)
    if low := site.optional(1):
        x = op.Where(x < low, low, x)
    if high := site.optional(2):
        x = op.Where(x > high, high, x)
    return x


def _is_last(site: OpsetSite, axis: int) -> bool:
    shape = site.input(0).shape
    return axis == -1 or (shape is not None and axis == len(shape) - 1)


@up_to(13, "Softmax LogSoftmax Hardmax")
def softmax_over_one_axis(site: OpsetSite) -> Results | None:
    """It used to work over all axes from `axis` on, as if they were one."""
    x, axis, op = site[0], site.integer("axis"), site.op
    shape = x.fact.shape
    if _is_last(site, axis) or (shape and all(size == 1 for size in shape[axis:][1:])):
        site.set(axis=axis)
        return None
    flat = op.at(13).node(site.node.op_type, op.Flatten(x, axis=axis), axis=-1)
    return op.at(14).Reshape(flat, x.size(), allowzero=1)


@down_from(13, "Softmax LogSoftmax Hardmax")
def softmax_over_the_last_axis(site: OpsetSite) -> Results | None:
    x, axis = site[0], site.integer("axis")
    if _is_last(site, axis):
        site.set(axis=axis)
        return None
    order, axis = list(range(x.rank)), site.axis(x.rank)
    order[axis], order[-1] = order[-1], order[axis]
    return site.op.node(site.node.op_type, x.transpose(order), axis=-1).transpose(order)


@up_to(10, "Dropout")
def dropout_with_a_boolean_mask(site: OpsetSite) -> Results | None:
    if not site.gives(1):
        return None
    result, mask = site.op.several(2, "Dropout", site[0], ratio=site.real("ratio"))
    return result, mask.cast(site[0].dtype)


@up_to(12, "Dropout")
def dropout_ratio_as_input(site: OpsetSite) -> None:
    if (ratio := site.take("ratio")) is not None and 0 <= ratio < 1:  # It had no effect.
        site[1] = site.op.constant(ratio, DType.FLOAT32)


@down_from(12, "Dropout")
def dropout_for_inference(site: OpsetSite) -> Results:
    is_training = site.has(2) and site.scalar(2) not in (False, 0)
    site.refuse_unless(not is_training or site.scalar(1) == 0, "a training mode")
    ratio = site.scalar(1) if isinstance(site.scalar(1), float) else None
    everything = site.op.Expand(site.op.constant(True), site[0].size())
    return site.op.Dropout(site[0], ratio=ratio), everything

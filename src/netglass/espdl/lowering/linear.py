"""Conv, Gemm and MatMul, whose sums must be exact before they are rounded."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.errors import UsageError
from netglass.espdl.lowering.context import QUANTIZED, NodeLowering, lowers
from netglass.formats.espdl.layouts import BlockLayout
from netglass.model.dtypes import DType
from netglass.model.exponents import scales
from netglass.model.tensor import Tensor

# float32 counts exactly to 2**24. Half of that leaves room for the 0.5 that rounding adds.
_EXACT_SUM = 2**23
_BYTE = 256


def _activated(step: NodeLowering, value: Any) -> Any:
    activation = step.text("activation", "Linear")
    if activation not in ("Linear", "Relu"):
        raise UsageError(f"the runtime has no fused activation {activation}")
    return step.op.Max(value, 0) if activation == "Relu" else value


@lowers("Conv")
def convolution(step: NodeLowering) -> Any:
    attributes, weight = step.attributes(), step.weight(1)

    def convolve(*inputs: Any) -> Any:
        return step.op.Conv(*inputs, **attributes)

    def compute(data: Any) -> Any:
        if weight is None or step.dtype(0) not in QUANTIZED or _fits_float32(step, weight):
            return convolve(data, step.real(1), step.real(2) if step.has(2) else None)
        return _exact_convolution(step, data, weight, convolve)

    return _activated(step, step.channels_first(compute))


def _largest_sum(weights: NDArray[Any], largest_input: int) -> float:
    per_channel = np.abs(weights.reshape(len(weights), -1).astype(np.float64)).sum(1)
    return float(per_channel.max(initial=0)) * largest_input


def _fits_float32(step: NodeLowering, weight: Tensor) -> bool:
    unit = scales(weight).ravel() * 2.0 ** step.context.exponent(step.name(0))
    bias = np.abs(step.constant(2) / unit).max() if step.has(2) else 0
    return bool(_largest_sum(weight.numpy(), 1 << step.dtype(0).bits - 1) + bias < _EXACT_SUM)


def _exact_convolution(
    step: NodeLowering, data: Any, weight: Tensor, convolve: Callable[..., Any]
) -> Any:
    """onnxruntime has no float64 Conv, so split both sides into digits that float32 can sum."""
    op, exponent = step.op, step.context.exponent(step.name(0))
    steps = op.Mul(data, 2.0**-exponent)
    digits = [(steps, 1)]
    if step.dtype(0) is DType.INT16:
        high = op.Floor(op.Mul(steps, 1 / _BYTE))
        digits = [(high, _BYTE), (op.Sub(steps, op.Mul(high, _BYTE)), 1)]
    result = None
    for part, worth in _digits(weight.numpy().astype(np.int64)):
        kernel = step.g.weight(f"{weight.name}.x{worth}", part.astype(np.float32))
        for digit, digit_worth in digits:
            term = op.Mul(op.Cast(convolve(digit, kernel), to="float64"), worth * digit_worth)
            result = term if result is None else op.Add(result, term)
    by_channel = (-1, *[1] * (len(weight.shape) - 2))
    result = op.Mul(result, (scales(weight) * 2.0**exponent).reshape(by_channel))
    if step.has(2):
        result = op.Add(result, step.constant(2).astype(np.float64).reshape(by_channel))
    return result


def _digits(weights: NDArray[Any], worth: int = 1) -> Iterator[tuple[NDArray[Any], int]]:
    """Parts that, each times its worth, add up to the weights, and whose sums are all exact."""
    bits = int(np.abs(weights).max(initial=0)).bit_length()
    if bits <= 1 or _largest_sum(weights, _BYTE) < 2 * _EXACT_SUM:
        yield weights, worth
        return
    base = 1 << bits // 2
    high = np.sign(weights) * (np.abs(weights) // base)
    yield from _digits(high, worth * base)
    yield from _digits(weights - high * base, worth)


@lowers("Gemm MatMul")
def matrix_product(step: NodeLowering) -> Any:
    op, is_quantized = step.op, step.dtype(0) in QUANTIZED
    left, right = step.real(0), step.real(1)
    if not is_quantized:
        return _activated(
            step, step.g.node(step.node.op_type, step.operands(), attributes=step.attributes())
        )
    if step.node.get("transA") or step.node.get("transB"):
        raise UsageError("the runtime ignores transA and transB")
    if step.weight(1) is None and step.text("input1_layout") != "native_kn":
        right = _unblocked(step, right)
    result = op.MatMul(op.Cast(left, to="float64"), op.Cast(right, to="float64"))
    if step.has(2):
        result = op.Add(result, step.constant(2).astype(np.float64))
    return _activated(step, result)


def _unblocked(step: NodeLowering, right: Any) -> Any:
    """The graph has rearranged a computed operand into the chip's layout, so undo that."""
    shape = step.shape(1)
    if len(shape) < 2:
        return right
    block = 128 // step.dtype(1).bits if step.context.blocks_weights else 0
    places = np.argsort(BlockLayout("MatMul", block).order(shape[-2:])).reshape(shape[-2:])
    return step.op.Gather(step.op.Reshape(right, [*shape[:-2], -1]), places, axis=-1)

"""Windows and Fourier transforms."""

from __future__ import annotations

import math

from netglass.model.dtypes import DType
from netglass.operators.call import normal_axis
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to

_LONGEST_TRANSFORM = 4096
"""Its matrix is stored, and grows with the square of the length."""
_OLD_HAMMING = 25 / 46, 21 / 46


@expansion("HannWindow HammingWindow BlackmanWindow")
def window(site: OpsetSite) -> Results:
    dtype = DType(site.integer("output_datatype"))
    site.refuse_unless(dtype.kind == "float", f"the output type {dtype}")
    op, size = site.op, site[0].scalar().cast(DType.FLOAT32)
    hamming = [site.real(*each) for each in zip(("alpha", "beta"), _OLD_HAMMING, strict=True)]
    terms = {"HannWindow": [0.5, 0.5], "BlackmanWindow": [0.42, 0.5, 0.08]}
    first, second, *third = terms.get(site.node.op_type, hamming)
    angles = op.Range(0, size, 1) * (2 * math.pi / (size if site.integer("periodic") else size - 1))
    result = first - op.Cos(angles) * second
    if third:
        result = result + op.Cos(angles * 2) * third[0]
    return result.cast(dtype)


@up_to(29, "HammingWindow")
def hamming_with_coefficients(site: OpsetSite) -> None:
    site.set(alpha=_OLD_HAMMING[0], beta=_OLD_HAMMING[1])


down_from(29, "HammingWindow")(window)


@up_to(20, "DFT")
def fourier_axis_as_input(site: OpsetSite) -> None:
    site[2] = site.op.constant(site.integer("axis"), DType.INT64)
    site.set(axis=None)


@down_from(20, "DFT")
def fourier_axis_as_attribute(site: OpsetSite) -> None:
    site.set(axis=_fourier_axis(site))
    site[2] = None


def _fourier_axis(site: OpsetSite) -> int:
    axis = site.fixed(2)[0] if site.has(2) else site.integer("axis", -2)
    return normal_axis(axis, site[0].rank)


@expansion("DFT")
def fourier(site: OpsetSite) -> Results:
    x, axis = site[0], _fourier_axis(site)
    is_inverse, is_onesided = site.integer("inverse"), site.integer("onesided")
    site.refuse_unless(not (is_inverse and is_onesided), "a one-sided inverse")
    length = site.fixed(1)[0] if site.has(1) else x.fixed_size(axis)
    order = [*(at for at in range(x.rank - 1) if at != axis), axis, x.rank - 1]
    result = _transformed(site, x.transpose(order), length, is_inverse=bool(is_inverse))
    return result.transpose(list(map(order.index, range(x.rank))))


@expansion("STFT")
def short_time_fourier(site: OpsetSite) -> Results:
    signal, op = site[0] if site[0].rank == 3 else site[0].unsqueeze(2), site.op
    length = site[2].fixed_size(0) if site.has(2) else site.fixed(3)[0]
    end = signal.size(1).scalar() - (length - 1)
    starts = op.Range(0, end, site[1].scalar().cast(DType.INT64))
    frames = op.Gather(signal, starts.unsqueeze(1) + op.Range(0, length, 1), axis=1)
    return _transformed(site, frames * site[2].unsqueeze(1) if site.has(2) else frames, length)


def _transformed(
    site: OpsetSite, x: TensorRef, length: int, *, is_inverse: bool = False
) -> TensorRef:
    """Along the last axis but one, as one product with a matrix. The last has 1 or 2 parts."""
    import numpy as np

    count, parts = x.fixed_size(-2), x.fixed_size(-1)
    site.refuse_unless(max(count, length) <= _LONGEST_TRANSFORM, "too long a transform")
    bins = length // 2 + 1 if site.integer("onesided") else length
    turns = np.outer(np.arange(count), np.arange(bins)) % length / length
    waves = np.exp(2j * np.pi * turns) / length if is_inverse else np.exp(-2j * np.pi * turns)
    waves[length:] = 0  # A longer signal is cut.
    by_part = np.stack([waves, waves * 1j][:parts], axis=1)
    matrix = np.stack([by_part.real, by_part.imag], axis=-1).reshape(count * parts, bins * 2)
    matrix[np.abs(matrix) < 1e-12] = 0  # As a sine of pi is, whose sign would decide a phase.
    leading = [0] * (x.rank - 2)
    return (x.reshape(*leading, count * parts) @ matrix).reshape(*leading, bins, 2)

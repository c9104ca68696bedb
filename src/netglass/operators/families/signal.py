"""Signal processing."""

from __future__ import annotations

import math
from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, Allowed
from netglass.operators.demands import (
    holding,
    not_empty,
    require,
    require_at_most,
    setting,
    single,
    when_constant,
)
from netglass.operators.dtypes import dtype_from
from netglass.operators.entry import define
from netglass.operators.lanes import all_but, first_axis
from netglass.operators.layout import Layout, each
from netglass.operators.shapes import replaced
from netglass.operators.sizes import Size

MATH = Category.MATH


def _fourier(call: Call) -> Result:
    shape, is_onesided = call.shape(0, least=2), call.integer("onesided", 0)
    is_real = is_onesided and call.integer("inverse", 0)
    given = call.scalar(2) if call.has(2) else call.integer("axis", -2)
    if not isinstance(given, int):
        changes = is_onesided or call.has(1)
        return (*(call.fresh_shape(len(shape) - 1) if changes else shape[:-1]), 1 if is_real else 2)
    axis = normal_axis(given, len(shape))
    require(axis < len(shape) - 1, "the last axis holds the real and imaginary parts")
    length = call.size(1) if call.has(1) else 2 * (shape[axis] - 1) if is_real else shape[axis]
    length = length // 2 + 1 if is_onesided and not is_real else length
    return (*replaced(shape, axis, length)[:-1], 1 if is_real else 2)


def _parts(call: Call) -> None:
    """The last axis has a real part, or an imaginary one too."""
    pattern = "... 1 | ... 2 | _ _"
    if call.integer("onesided", 0):
        pattern = "... 2" if call.integer("inverse", 0) else "... 1"
    Layout(input=pattern)(call)


def _something_to_transform(call: Call) -> None:
    is_empty = 0 in call.shape(0) and 0 not in call.output_shape()
    require(not is_empty, f"{call.named(0)} has no samples")


def _frame_length(call: Call) -> Size:
    return call.shape(2, least=1)[0] if call.has(2) else call.size(3)


def _short_time_fourier(call: Call) -> Result:
    batch, samples, *_ = (
        call.shape(0, least=2) if call.input(0).shape is not None else call.fresh_shape(3)
    )
    length = _frame_length(call) if call.has(2) or call.has(3) else samples
    step = call.scalar(1)
    frames = call.fresh() if step in (None, 0) else (samples - length) // step + 1
    return batch, frames, length // 2 + 1 if call.integer("onesided", 1) else length, 2


def _frames_fit(call: Call) -> None:
    require(call.has(2) or call.has(3), "it needs a window or a frame_length")
    length = call.size(3) if call.has(3) else _frame_length(call)
    samples = call.shape(0, least=2)[1]
    # onnxruntime's inference looks at the window's rank only if it can count the frames.
    window = Layout(window="length" if isinstance(samples, int) else "length ...")
    when_constant("frame_step", lambda call: window(call, length=length))(call)
    require_at_most(length, samples, f"{call.named(0)} is shorter than a frame of {length}")


def _edges_within_spectrum(call: Call) -> None:
    length, rate, *edges = map(call.scalar, range(1, 5))
    for edge in (
        edges if isinstance(length, int) and isinstance(rate, int) and rate and length >= 0 else ()
    ):
        if isinstance(edge, float) and math.isfinite(edge):
            is_inside = 0 <= math.floor((length + 1) * edge / rate) <= length // 2
            require(is_inside, f"an edge of {edge:g} Hz is outside the spectrum")


def _transformed_axes(call: Call, rank: int) -> Iterable[int]:
    return normal_axis(call.scalar(2) if call.has(2) else call.integer("axis", -2), rank), rank - 1


_OUTPUT_TYPE = dtype_from("output_datatype", default=DType.FLOAT32)
_PLAIN = Allowed({*range(1, 8), *range(11, 14)}, "float32, float64 or an integer type")

define(
    "HannWindow HammingWindow BlackmanWindow",
    MATH,
    lambda call: (call.size(0),),
    demands=[single("size"), when_constant("size", Layout(size="")), holding("size", POSITIVE)],
    tolerated=[Layout(size="")],
    dtype=_OUTPUT_TYPE,
    inline="size",
)
define(
    "MelWeightMatrix",
    MATH,
    lambda call: (call.size(1) // 2 + 1, call.size(0)),
    demands=[
        when_constant("num_mel_bins dft_length", each("num_mel_bins dft_length", "")),
        holding("num_mel_bins", NOT_NEGATIVE),
        single("num_mel_bins dft_length sample_rate lower_edge_hertz upper_edge_hertz"),
    ],
    limits=[setting("output_datatype", _PLAIN), _edges_within_spectrum],
    dtype=_OUTPUT_TYPE,
    inline="num_mel_bins dft_length",
)
define(
    "DFT",
    MATH,
    _fourier,
    demands=[
        when_constant("axis", Layout(axis="")),
        when_constant("dft_length axis", Layout(dft_length="")),
        not_empty("axis"),
        single("dft_length"),
        holding("dft_length", POSITIVE),
        _parts,
    ],
    limits=[_something_to_transform],
    tolerated=[Layout(dft_length="")],
    lanes=all_but(_transformed_axes),
    inline="axis",
)
define(
    "STFT",
    MATH,
    _short_time_fourier,
    demands=[
        Layout(signal="_ _ 1 | _ _ 2 | _ _", frame_length=""),
        single("frame_step"),
        not_empty("window"),
        holding("frame_step frame_length", POSITIVE),
        _frames_fit,
    ],
    tolerated=[Layout(window="_")],
    lanes=first_axis(),
    inline="frame_step frame_length",
)

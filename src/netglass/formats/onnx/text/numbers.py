"""Floats to text and back, exactly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from netglass.wire.floats import decode_floats, encode_floats, round_float
from netglass.wire.scalars import Run, Scalar
from netglass.wire.sources import read_blob

NAN_PAYLOADS = "the payload bits of NaNs"


def rounded(value: float, scalar: Scalar) -> float:
    """The value as a field of that type holds it."""
    return round_float(value, scalar.fixed_size)


def number_texts(scalar: Scalar, numbers: Run | Sequence[Any], losses: set[str]) -> list[str]:
    """Each number in the fewest digits that read back the same; `inf`, `nan` and `-nan` too."""
    if not scalar.fixed_size:
        values = numbers.values() if isinstance(numbers, Run) else map(scalar.check, numbers)
        return [str(int(value)) for value in values]
    import numpy as np

    size = scalar.fixed_size
    data = read_blob(numbers.packed()) if isinstance(numbers, Run) else scalar.pack(numbers)
    floats = np.frombuffer(data, f"<f{size}")
    with np.errstate(all="ignore"):
        texts: list[str] = [str(value) for value in (floats if size == 4 else floats.tolist())]
        # Readers go through float64, which rounds a few short forms wrongly or past the range.
        wide = np.array(texts, np.float64)
        unsafe = (wide.astype(floats.dtype) != floats) | (np.abs(wide) > np.finfo(floats.dtype).max)
    for index in np.flatnonzero(unsafe):
        bits = data[index * size : (index + 1) * size]
        [value] = decode_floats(bits, size)
        texts[index] = "-nan" if math.isnan(value) and bits[-1] & 0x80 else repr(value)
        if encode_floats([float(texts[index])], size) != bits:
            losses.add(NAN_PAYLOADS)
    return texts

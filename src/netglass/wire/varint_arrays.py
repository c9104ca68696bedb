"""Packed varints to numpy, a block at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from netglass.wire.errors import TruncatedVarintError, VarintTooLongError
from netglass.wire.varint import MAX_VARINT_BYTES


def decode_varint_blocks(blocks: Iterable[bytes]) -> Iterator[NDArray[np.uint64]]:
    """Decode a stream of varints. One may be split between two blocks."""
    unfinished = b""
    for block in blocks:
        data = np.frombuffer(unfinished + block, np.uint8)
        ends = np.flatnonzero(data < 0x80) + 1
        lengths = np.diff(ends, prepend=0)
        unfinished = data[ends[-1] if ends.size else 0 :].tobytes()
        longest = int(lengths.max(initial=0))
        if max(longest, len(unfinished)) > MAX_VARINT_BYTES:
            raise VarintTooLongError(f"a varint runs on past {MAX_VARINT_BYTES} bytes")
        starts = ends - lengths
        values = (data[starts] & 0x7F).astype(np.uint64)
        for group in range(1, longest):
            longer = np.flatnonzero(lengths > group)
            bits = (data[starts[longer] + group] & 0x7F).astype(np.uint64)
            values[longer] |= bits << np.uint64(7 * group)
        yield values
    if unfinished:
        raise TruncatedVarintError("a varint is cut off")

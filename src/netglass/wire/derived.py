"""Sources that hold no bytes of their own: they are cut from others, or computed."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from netglass.wire.sources import Blob, Source, Span, read_blob, view_blob

_PAGE_BYTES = 4096


class JoinedSource(Source):
    """Pieces of other sources, read as one: a member of an archive, or a file yet to be written."""

    def __init__(self, blobs: Sequence[Blob], name: str) -> None:
        self._blobs = blobs
        self._starts = [0, *accumulate(map(len, blobs))]
        self.name = name
        self.size = self._starts[-1]

    def read(self, offset: int, length: int) -> bytes:
        return b"".join(map(read_blob, self.pieces(offset, length)))

    def view(self, offset: int, length: int) -> memoryview:
        pieces = list(self.pieces(offset, length))
        return view_blob(pieces[0] if len(pieces) == 1 else self.read(offset, length))

    def pieces(self, offset: int, length: int) -> Iterator[Blob]:
        end = min(offset + length, self.size)
        while offset < end:
            at = bisect_right(self._starts, offset) - 1
            blob, start = self._blobs[at], offset - self._starts[at]
            count = min(end - offset, len(blob) - start)
            if isinstance(blob, Span):
                yield from blob.source.pieces(blob.offset + start, count)
            else:
                yield blob[start : start + count]
            offset += count


class PagedSource(Source):
    """Keeps each page of another source that is read, for a parser that jumps to and fro."""

    def __init__(self, whole: Source) -> None:
        self.name = whole.name
        self.size = whole.size
        self._whole = whole
        self._pages: dict[int, bytes] = {}

    def read(self, offset: int, length: int) -> bytes:
        number, start = divmod(offset, _PAGE_BYTES)
        if start + length > _PAGE_BYTES:
            return self._whole.read(offset, length)
        if number not in self._pages:
            self._pages[number] = self._whole.read(offset - start, _PAGE_BYTES)
        return self._pages[number][start : start + length]


class ComputedSource(Source):
    """Bytes that are produced anew, from the start, for each read. None of them are kept."""

    def __init__(self, size: int, produce: Callable[[], Iterable[bytes]]) -> None:
        self.name = "a computed tensor"
        self.size = size
        self._produce = produce

    def read(self, offset: int, length: int) -> bytes:
        length = min(length, self.size - offset)
        return b"".join(self.blocks(offset, length, length)) if length > 0 else b""

    def view(self, offset: int, length: int) -> memoryview:
        return memoryview(self.read(offset, length))

    def blocks(self, offset: int, length: int, size: int) -> Iterator[bytes]:
        pending = bytearray()
        for piece in self._produce():
            pending += memoryview(piece)[offset:]
            offset = max(0, offset - len(piece))
            while 0 < (count := min(size, length)) <= len(pending):
                yield bytes(memoryview(pending)[:count])
                del pending[:count]
                length -= count
            if not length:
                return

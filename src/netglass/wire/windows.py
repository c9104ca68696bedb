"""Reading a message of any size through a small window, so that skipped bytes are never read."""

from __future__ import annotations

from netglass.wire.fields import MAX_HEADER_BYTES, Cursor
from netglass.wire.sources import Blob, Source, Span

# Between large weights a small window wastes least. Through a long list it doubles.
SMALLEST_WINDOW_BYTES = 8 << 10
LARGEST_WINDOW_BYTES = 512 << 10

SMALL_BLOB_BYTES = 1024
"""Up to this size a copy costs less than a span, and outlives the file."""


class SourceCursor(Cursor):
    """A cursor whose window slides over a source."""

    window: bytes

    def __init__(self, source: Source) -> None:
        super().__init__(b"")
        self.source = source
        self._last_seekable = -1

    def seek(self, position: int) -> None:
        if not self.base <= position <= self._last_seekable:
            near = abs(position - self._last_seekable) < SMALLEST_WINDOW_BYTES
            size = min(2 * len(self.window), LARGEST_WINDOW_BYTES) if near else 0
            size = max(size, SMALLEST_WINDOW_BYTES)
            self.window, self.base = self.source.window(position, size), position
            if position + len(self.window) < self.source.size:
                size = len(self.window)
            self._last_seekable = position + size - MAX_HEADER_BYTES

    def take(self, start: int, stop: int) -> bytes:
        if self.base <= start and stop <= self.base + len(self.window):
            return self.window[start - self.base : stop - self.base]
        return self.source.read(start, stop - start)

    def blob(self, start: int, stop: int) -> Blob:
        if stop - start <= SMALL_BLOB_BYTES:
            return self.take(start, stop)
        return Span(self.source, start, stop - start)

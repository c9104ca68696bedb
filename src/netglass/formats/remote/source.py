"""A remote file as a source, read in few requests and few bytes."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import RLock
from typing import BinaryIO

from netglass.errors import FileError
from netglass.wire.sources import Source

MOST_PARALLEL_REQUESTS = 8

_PAGE_BYTES = 4096
_LEAST_WINDOW_BYTES, _MOST_WINDOW_BYTES = 8 << 10, 20 << 10
_LEAST_AT_HAND_BYTES = 512
_LARGEST_PAGED_READ = 1 << 20
_MOST_PAGES_KEPT = (64 << 20) // _PAGE_BYTES
_LARGEST_CHUNK_BYTES = 16 << 20
_WIDEST_GAP_BYTES = 128 << 10
"""Fetching this much takes no longer than asking again."""
_STRIDE_TOLERANCE = 1024
_STRIDES_REMEMBERED = 64
_SHARE_FOR_GAPS = 0.03
"""Gaps are fetched to save a request only while no more of the file than this has been."""


class MissingFileError(FileError):
    """The server says that the file is not there, or not for this user."""


class RemoteFile(ABC):
    """One version of a file. Fetching fails once the server has another."""

    name: str
    """Without secrets."""
    size: int
    parallel_requests = 1

    @abstractmethod
    def fetch(self, start: int, stop: int) -> bytes:
        """Exactly those bytes."""

    @abstractmethod
    def beside(self, relative: str) -> RemoteFile:
        """A file in or below the same folder. None of its bytes are fetched."""

    @abstractmethod
    def confirm(self) -> None:
        """Ask the server whether it still has this version, and raise if not."""

    def is_versioned(self) -> bool:
        """Whether a change to the file is sure to be noticed."""
        return True

    def download(self) -> None:
        """Fetch it in one piece, so that all later bytes are of one version."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""

    def changed(self) -> FileError:
        message = f"{self.name} has changed since it was opened"
        return FileError(message, file=self.name, help="it was replaced on the server; try again")


class RemoteSource(Source):
    """Small reads, as of a parser, go through a cache of pages. Weights come in large chunks."""

    is_remote = True

    def __init__(self, file: RemoteFile) -> None:
        self.file = file
        self.name = file.name
        self.size = file.size
        self._data = None
        self._lock = RLock()
        self._window = min(max(file.size // 8000, _LEAST_WINDOW_BYTES), _MOST_WINDOW_BYTES)
        self._pages: dict[int, bytes] = {}
        self._fetched = 0
        self._landings = [0]
        """Where the parser went on after each weight that it skipped."""
        self._reached = 0
        self._may_be_mixed = not file.is_versioned()
        self._chunk = (0, b"")
        self._run = (0, 0)
        """Where the last weight ended, and how many bytes were read in a row up to there."""

    def read(self, offset: int, length: int) -> bytes:
        if self._data is not None:
            return super().read(offset, length)
        stop = min(offset + length, self.size)
        if stop <= offset:
            return b""
        if stop - offset > _LARGEST_PAGED_READ:
            return self.file.fetch(offset, stop)
        numbers = self._numbers(offset, stop)
        with self._lock:
            has_jumped = (
                not self._landings[-1] - self._window <= offset <= self._reached + self._window
            )
            if has_jumped:
                self._landings = [*self._landings[-_STRIDES_REMEMBERED:], offset]
            if any(number not in self._pages for number in numbers):
                in_a_row = max(0, offset - self._landings[-1])
                ahead = min(max(self._window, in_a_row), _LARGEST_CHUNK_BYTES // 4)
                guesses = self._guesses() if has_jumped else []
                self._load([(offset, max(stop, offset + ahead)), *guesses])
            self._reached = stop if has_jumped else max(stop, self._reached)
            data = b"".join(self._pages[number] for number in numbers)
        return data[offset % _PAGE_BYTES :][: stop - offset]

    def window(self, offset: int, length: int) -> bytes:
        if self._data is not None:
            return super().read(offset, length)
        with self._lock:
            self.read(offset, min(length, _LEAST_AT_HAND_BYTES))
            lacking = (
                each for each in self._numbers(offset, offset + length) if each not in self._pages
            )
            return self.read(offset, min(length, next(lacking, self.size) * _PAGE_BYTES - offset))

    def expect(self, offsets: Iterable[int]) -> None:
        if self._data is None and self.file.parallel_requests > 1:
            with self._lock:
                self._load([(max(0, at - _PAGE_BYTES), at + _PAGE_BYTES) for at in offsets])

    def _guesses(self) -> list[tuple[int, int]]:
        """Where the parser will probably land next.

        Each weight must be passed before the next one's place is known, at a request each. But
        layers repeat, so the strides that followed the last such stride are likely to follow again.
        """
        if self.file.parallel_requests == 1:
            return []
        strides = [after - before for before, after in itertools.pairwise(self._landings)]
        periods = range(1, len(strides))
        repeats, period = max(
            ((_repeats(strides, each), -each) for each in periods), default=(0, 0)
        )
        coming = itertools.islice(
            itertools.cycle(strides[period:]), min(repeats, MOST_PARALLEL_REQUESTS - 1)
        )
        places = list(itertools.accumulate(coming, initial=self._landings[-1]))[1:]
        slack = 2 * _STRIDE_TOLERANCE
        return [(max(0, at - slack), at + self._window) for at in places if 0 <= at < self.size]

    def _numbers(self, start: int, stop: int) -> range:
        """Of the pages that hold those bytes."""
        return range(start // _PAGE_BYTES, (min(stop, self.size) - 1) // _PAGE_BYTES + 1)

    def _load(self, ranges: Sequence[tuple[int, int]]) -> None:
        if len(self._pages) > _MOST_PAGES_KEPT:
            self._pages.clear()
        requests = self._requests_for(ranges)
        if not requests:
            return
        with ThreadPoolExecutor(self.file.parallel_requests) as pool:
            # One request stays in this thread, where Ctrl-C reaches it.
            others = pool.map(lambda request: self.file.fetch(*request), requests[1:])
            answers = [self.file.fetch(*requests[0]), *others]
        for (start, _), data in zip(requests, answers, strict=True):
            for at in range(0, len(data), _PAGE_BYTES):
                self._pages[(start + at) // _PAGE_BYTES] = data[at : at + _PAGE_BYTES]

    def _requests_for(self, ranges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """The pages of these ranges that are lacking, with near ones joined."""
        requests: list[tuple[int, int]] = []
        for wanted in sorted(ranges):
            if not (
                lacking := [each for each in self._numbers(*wanted) if each not in self._pages]
            ):
                continue
            first = start = lacking[0] * _PAGE_BYTES
            stop = min((lacking[-1] + 1) * _PAGE_BYTES, self.size)
            if requests and self._is_worth_fetching(gap=start - requests[-1][1]):
                first, start = requests.pop()
                stop = max(start, stop)
            requests.append((first, stop))
            self._fetched += stop - start
        return requests

    def _is_worth_fetching(self, gap: int) -> bool:
        return gap <= max(0, min(_WIDEST_GAP_BYTES, _SHARE_FOR_GAPS * self.size - self._fetched))

    def view(self, offset: int, length: int) -> memoryview:
        return memoryview(self.read(offset, length))

    def blocks(self, offset: int, length: int, size: int) -> Iterator[bytes]:
        if self._data is not None:
            yield from super().blocks(offset, length, size)
            return
        end, (reached, in_a_row) = offset + length, self._run
        if not 0 <= offset - reached <= _WIDEST_GAP_BYTES:
            in_a_row = 0
        # Whoever has read several weights in a row will want the next ones too.
        horizon = min(end + in_a_row, self.size)
        for start in range(offset, end, size):
            stop = min(start + size, end)
            first, chunk = self._chunk
            if start < first or stop > first + len(chunk):
                kept = chunk[start - first :] if start >= first else b""
                last = max(stop, min(start + min(2 * in_a_row, _LARGEST_CHUNK_BYTES), horizon))
                first, chunk = self._chunk = start, kept + self.file.fetch(start + len(kept), last)
            in_a_row += stop - start
            self._run = stop, in_a_row
            yield chunk[start - first : stop - first]

    def copy_to(self, target: BinaryIO, offset: int, length: int) -> Iterator[int]:
        if self._data is None and self._may_be_mixed:
            self.file.download()
            for number, page in self._pages.items():
                if self.file.fetch(start := number * _PAGE_BYTES, start + len(page)) != page:
                    raise self.file.changed()
            self._chunk, self._may_be_mixed = (0, b""), False
        return super().copy_to(target, offset, length)

    def detach(self) -> None:
        self._data = self.read(0, self.size)

    def close(self) -> None:
        self.file.close()


def _repeats(strides: Sequence[int], period: int) -> int:
    """How many of the latest strides are like the one a period before."""
    pairs = zip(reversed(strides), reversed(strides[:-period]), strict=False)
    alike = itertools.takewhile(lambda pair: abs(pair[0] - pair[1]) <= _STRIDE_TOLERANCE, pairs)
    return len(list(alike))

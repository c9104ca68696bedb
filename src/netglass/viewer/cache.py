"""The last few results of some costly work."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from threading import RLock
from typing import Generic, TypeVar

from netglass.viewer.versions import Version

_Result = TypeVar("_Result")
_MOST_KEPT = 4


class Cache(Generic[_Result]):
    """A page asks several things at once, so each result is worked out by one thread only."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[Sequence[Version], _Result]] = {}
        self._lock = RLock()

    def get(
        self, versions: Sequence[Version], settings: Hashable, work: Callable[[], _Result]
    ) -> _Result:
        key = (*(version.id for version in versions), settings)
        if (entry := self._results.get(key)) is None:
            with self._lock:
                entry = self._results.get(key) or (versions, work())
                self._results = dict([*self._results.items(), (key, entry)][-_MOST_KEPT:])
        return entry[1]

    def forget_closed(self) -> None:
        self._results = {
            key: entry
            for key, entry in self._results.items()
            if not any(version.revision.is_closed for version in entry[0])
        }

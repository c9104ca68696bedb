"""Keeping Python's cycle collector out of the way of work that makes many objects and no cycles."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_MANY_OBJECTS = 200_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Otherwise it scans the growing model again and again, which doubles the time to read one."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS:
                _spare_needless_scans()
            gc.enable()


@cache
def _spare_needless_scans() -> None:
    """Save a script the scans of a huge model that would take a quarter of its time.

    Only once: the collector doesn't count what is moved, so a loop could put it off for ever.
    """
    if not gc.get_freeze_count():  # What the program itself froze must stay so.
        gc.freeze()
        gc.unfreeze()  # All is now in the oldest generation, without a scan on the way there.
    # On its way out Python collects before and after it drops the modules. The latter is enough.
    atexit.register(gc.disable)

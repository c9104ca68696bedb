"""Work that stops when nobody waits for it any more."""

from __future__ import annotations

import sys
from collections.abc import Callable
from threading import Thread
from typing import TypeVar

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.2


def run_while(is_wanted: Callable[[], bool], work: Callable[[], _Result]) -> _Result:
    """Work that is no longer wanted is interrupted as by Ctrl+C, which all of netglass survives."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    (worker := Thread(target=run, daemon=True)).start()
    worker.join(_POLL_SECONDS)
    while worker.is_alive():
        if not is_wanted() and not _is_importing(worker):
            _interrupt(worker)
            raise ConnectionAbortedError
        worker.join(_POLL_SECONDS)
    if errors:
        raise errors.pop()
    return results.pop()


def _is_importing(thread: Thread) -> bool:
    """A compiled module that was interrupted while loading can't be loaded again."""
    from traceback import walk_stack

    frame = sys._current_frames().get(thread.ident or 0)
    return frame is None or any(each.f_code.co_name == "<module>" for each, _ in walk_stack(frame))


def _interrupt(thread: Thread) -> None:
    import ctypes

    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(KeyboardInterrupt))

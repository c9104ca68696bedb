"""Work that stops when nobody waits for it any more."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from traceback import walk_stack
from typing import TypeVar

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.2


def run_while(is_wanted: Callable[[], bool], work: Callable[[], _Result]) -> _Result:
    """Work that is no longer wanted is interrupted as by Ctrl+C, which all of netglass survives."""
    result = Future[_Result]()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    (worker := Thread(target=run, daemon=True)).start()
    while wait([result], _POLL_SECONDS).not_done:
        if not is_wanted() and not _is_importing(worker):
            _interrupt(worker)
            raise ConnectionAbortedError
    return result.result()


def _is_importing(thread: Thread) -> bool:
    """A compiled module that was interrupted while loading can't be loaded again."""
    frame = sys._current_frames().get(thread.ident or 0)
    return frame is None or any(each.f_code.co_name == "<module>" for each, _ in walk_stack(frame))


def _interrupt(thread: Thread) -> None:
    import ctypes

    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(KeyboardInterrupt))

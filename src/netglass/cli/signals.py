"""Ending a command with a KeyboardInterrupt, so that its drafts are removed."""

from __future__ import annotations

import _thread
import signal
import sys
import threading
from types import FrameType

_RETRY_SECONDS = 0.05


def interrupt_on_signals() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    for number in (signal.SIGINT, getattr(signal, "SIGHUP", None)):
        if number and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _interrupt)
    sys.unraisablehook = _repeat_lost_interrupt


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Not during an import, which may drop the exception or turn it into another."""
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    if frame is None:
        raise KeyboardInterrupt
    _interrupt_soon()


def _repeat_lost_interrupt(lost: sys.UnraisableHookArgs) -> None:
    """Python drops one that strikes in a finaliser."""
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
    elif threading.current_thread() is threading.main_thread():  # A viewer's job just runs out.
        _interrupt_soon()


def _interrupt_soon() -> None:
    retry = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [signal.SIGTERM])
    retry.daemon = True
    retry.start()

"""Ending a command as by Ctrl+C, so that its drafts are removed."""

from __future__ import annotations

import _thread
import signal
import sys
import threading

_RETRY_SECONDS = 0.05


def interrupt_on_signals() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # Unless under nohup.
    sys.unraisablehook = _repeat_lost_interrupt


def _repeat_lost_interrupt(lost: sys.UnraisableHookArgs) -> None:
    """Python drops an interrupt that strikes in a finaliser, such as each import runs."""
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
    elif threading.current_thread() is threading.main_thread():  # A viewer's job just runs out.
        # Later, or it would strike here and be dropped again.
        retry = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [signal.SIGTERM])
        retry.daemon = True
        retry.start()

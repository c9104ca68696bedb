"""A second process for native code, so that its crash or hang is an error and Ctrl+C works."""

from __future__ import annotations

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Thread
from typing import IO, Any, TypeVar

from netglass.errors import NetglassError, RunError, UsageError

_Result = TypeVar("_Result")

USUAL_SECONDS = 60.0

_POLL_SECONDS = 0.1
_LAST_WORDS_BYTES = 600
_PROGRESS, _RETURNED, _RAISED, _DIED = range(4)
# -P keeps the working folder, which may be a stranger's, off the path.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    # glibc caches the small ends of aligned blocks, which then keep freed tensors from merging.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
}

_time_limit: ContextVar[float | None] = ContextVar("time_limit", default=None)
_idle: dict[int, Child] = {}
"""The child that is kept for the next call, by its parent's id, so that a fork starts its own."""


class AbortedError(RunError):
    """Native code crashed, or passed its time."""

    timed_out = False
    progress: Any = None
    """What it last gave to `report_progress`."""


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """How long each call inside the block may take. None leaves the limit as it is."""
    if seconds is not None and not seconds > 0:
        raise UsageError(f"a timeout must be more than 0 seconds, not {seconds}")
    token = _time_limit.set(seconds or _time_limit.get())
    try:
        yield
    finally:
        _time_limit.reset(token)


class Child:
    """Calls module-level functions in another process. Arguments and results are pickled."""

    _parent = 0
    """The process that started it. A fork of that process must leave it running."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**_ENVIRONMENT, **os.environ},
        )
        self._parent = os.getpid()
        self._progress: Any = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self,
        function: Callable[..., _Result],
        *arguments: Any,
        seconds: float = USUAL_SECONDS,
        title: str = "onnxruntime",
    ) -> _Result:
        """Raises what the function raises, or AbortedError. A `time_limit` overrides `seconds`."""
        if not self.is_alive:
            raise self._crash(title)
        seconds = _time_limit.get() or seconds
        deadline, self._progress = time.monotonic() + seconds, None
        replies = queue.SimpleQueue[tuple[int, Any]]()
        reply = None
        try:
            Thread(
                target=self._exchange, args=((function, arguments), replies), daemon=True
            ).start()
            while reply is None and time.monotonic() < deadline:
                with suppress(queue.Empty):  # Short waits let an interrupt in, in any thread.
                    reply = replies.get(timeout=_POLL_SECONDS)
        finally:
            if reply is None:
                self._kill()
        if reply is None:
            raise self._hang(title, seconds)
        kind, answer = reply
        if kind == _DIED:
            raise self._crash(title)
        if kind == _RAISED:
            raise answer
        result: _Result = answer
        return result

    def stop(self) -> None:
        self._kill()
        for stream in filter(None, (self._process.stdin, self._process.stdout, self._log)):
            with suppress(OSError):
                stream.close()

    def __del__(self) -> None:
        if self._parent == os.getpid():
            self.stop()

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _exchange(self, request: object, replies: queue.SimpleQueue[tuple[int, Any]]) -> None:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        try:
            _send(self._process.stdin, request)
            while (reply := pickle.load(self._process.stdout))[0] == _PROGRESS:
                self._progress = reply[1]
            replies.put(reply)
        except (EOFError, OSError, pickle.UnpicklingError):
            replies.put((_DIED, None))
        except Exception as error:  # The pipes hold half a message now.
            self._kill()
            replies.put((_RAISED, error))

    def _hang(self, title: str, seconds: float) -> AbortedError:
        error = AbortedError(
            f"{title} was stopped after {seconds:g} s without an answer",
            help="a Loop may never end; if the model is only slow, raise --timeout",
        )
        error.timed_out, error.progress = True, self._progress
        return error

    def _crash(self, title: str) -> AbortedError:
        status = self._process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        size = self._log.seek(0, os.SEEK_END)
        self._log.seek(max(size - _LAST_WORDS_BYTES, 0))
        error = AbortedError(
            f"{title} crashed ({str(cause).lower()})",
            detail=self._log.read().decode(errors="replace").strip(),
            help="it may have run out of memory; otherwise `netglass check` may find the cause",
        )
        error.progress = self._progress
        return error


@contextmanager
def borrowed_child(*, keep: bool = True) -> Iterator[Child]:
    """The idle child, or a new one. With `keep` it serves the next borrower too."""
    child = _idle.pop(os.getpid(), None)
    if child is None or not child.is_alive:
        child = Child()
    try:
        yield child
    finally:
        if not (keep and child.is_alive and _idle.setdefault(os.getpid(), child) is child):
            child.stop()


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


# The rest runs in the child.

_replies: list[IO[bytes]] = []


def report_progress(progress: object) -> None:
    """Tell the parent what is being worked on, in case that crashes or hangs."""
    for stream in _replies:
        _send(stream, (_PROGRESS, progress))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl+C does.
    _replies.append(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # What native code prints goes to the log.
    requests = queue.SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]]()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        _send(_replies[0], _answer(*requests.get()))


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, however it ends. That ends a run that hangs, too."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        os._exit(0)
    except Exception as error:
        print(repr(error), file=sys.stderr, flush=True)
        os._exit(1)


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[int, Any]:
    try:
        return _RETURNED, function(*arguments)
    except (NetglassError, MemoryError) as error:
        return _RAISED, error
    except Exception:  # Another library's error may not survive pickling.
        return _RAISED, RuntimeError(f"in the child process:\n{traceback.format_exc()}")

"""What onnxruntime does with a model, from a child process, since a kernel may crash or hang."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import resource
import signal
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi._pybind_state import get_all_opkernel_def

from tools.limits.cases import Case

_CPU_SECONDS = 1
_MEMORY = 2 << 30


class Answer(NamedTuple):
    failure: str = ""
    loads: bool = True
    outputs: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] | None = None
    """The type and shape of each output that numpy can hold."""


def cpu_operators() -> set[tuple[str, str]]:
    kernels = (each for each in get_all_opkernel_def() if each.provider == "CPUExecutionProvider")
    return {(each.domain, each.op_name) for each in kernels}


class Oracle:
    def __init__(self) -> None:
        self._child: Any = None
        self._pipe: Any = None

    def settle(self, case: Case) -> tuple[Case, Answer]:
        """A model that runs, or that fails whatever is fed, and what happens to it.

        Where a failure may lie in what was fed, all but the data become part of the model.
        """
        if not (answer := self.ask(case)).failure:
            return case, answer
        fixed = replace(case, has_open_sizes=False)
        for at, operand in case.operands.items():
            if not operand.is_data:
                fixed = fixed.with_input(at, replace(operand, is_constant=True))
        if str(fixed) != str(case) and not (answer := self.ask(fixed)).failure:
            return fixed, answer
        for fill in (0, 1) if answer.loads and fixed.feeds() else ():
            other = fixed
            for at, operand in fixed.operands.items():
                if operand.is_fed:
                    other = other.with_array(at, np.full_like(operand.array, fill))
            if not (second := self.ask(other)).failure:
                return other, second
        return fixed, answer

    def ask(self, case: Case) -> Answer:
        return self._in_child(_run, case)

    def ask_onnx(self, case: Case) -> Answer:
        """What the onnx package makes of it, for comparison."""
        return self._in_child(_check, case)

    def _in_child(self, question: Callable[[bytes, dict[str, Any]], Answer], case: Case) -> Answer:
        if self._child is None:
            context = multiprocessing.get_context("fork")
            self._pipe, theirs = context.Pipe()
            self._child = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._child.start()
            theirs.close()
        try:
            self._pipe.send((question, case.model().SerializeToString(), case.feeds()))
            answer: Answer = self._pipe.recv()
        except (EOFError, OSError):
            self.restart()
            return Answer("it crashed, or did not end")
        return answer

    def restart(self) -> None:
        """The next answer comes from a process whose memory no earlier kernel has damaged."""
        if self._child is not None:
            self._child.kill()
            self._child.join()
            self._pipe.close()
        self._child = None


def _serve(pipe: Connection) -> None:
    faulthandler.disable()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    while True:
        question, model, feeds = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        pipe.send(question(model, feeds))


def _check(model: bytes, feeds: dict[str, Any]) -> Answer:
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
    except Exception as error:
        return Answer(str(error) or type(error).__name__)
    return Answer()


def _run(model: bytes, feeds: dict[str, Any]) -> Answer:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = None
    try:
        session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], enable_fallback=False
        )
        results = session.run(None, feeds)
    except Exception as error:
        if session and "numpy type" in str(error).lower():  # It ran, and numpy can't hold that.
            return Answer()
        return Answer(str(error) or type(error).__name__, loads=session is not None)
    named = zip(session.get_outputs(), results, strict=True)
    arrays = {output.name: each for output, each in named if isinstance(each, np.ndarray)}
    return Answer(outputs={name: (each.dtype, each.shape) for name, each in arrays.items()})

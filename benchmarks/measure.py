"""Timing whole processes."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

_MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Measurement(NamedTuple):
    seconds: float
    peak_mib: float
    rounds: tuple[float, ...] = ()
    """The seconds of each run, if these are the medians of several."""

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.peak_mib:,.0f} MiB"


def peak_mib(maxrss: int) -> float:
    return maxrss / _MAXRSS_PER_MIB


def run_once(command: Sequence[str]) -> Measurement:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stderr is not None
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{messages.decode(errors='replace')}")
    return Measurement(seconds, peak_mib(usage.ru_maxrss))


def race(
    commands: Mapping[str, Sequence[str]], rounds: int, reset: Callable[[], None]
) -> dict[str, Measurement]:
    """Medians over rounds in which the commands take turns, so that all meet the same noise."""
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            runs[name].append(run_once(command))
            reset()
    # The first round only warms the page cache.
    return {name: median_of(found[1:]) for name, found in runs.items()}


def median_of(runs: Sequence[Measurement]) -> Measurement:
    seconds, peaks, _ = zip(*runs, strict=True)
    return Measurement(statistics.median(seconds), statistics.median(peaks), seconds)

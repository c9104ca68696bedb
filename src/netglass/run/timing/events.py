"""The kernels in a profile that onnxruntime wrote, each with its time in one run."""

from __future__ import annotations

import bisect
import math
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from netglass.errors import UsageError

_SUFFIX = "_kernel_time"
_HOLDERS = {
    *("If", "Loop", "Scan", "SequenceMap"),
    *("BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"),
}
"""The operators that run subgraphs."""


class TimedKernel(NamedTuple):
    name: str
    op: str
    node_index: int | None
    """In onnxruntime's graph, where the file's nodes come first, without Constants."""
    output_shape: tuple[int, ...] | None
    is_nested: bool
    """Whether it ran inside another, such as a Loop, whose time includes its own."""
    microseconds: float
    """The median over the runs, of all its turns in one."""


class _Event(NamedTuple):
    start: float
    duration: float
    name: str
    details: Mapping[str, Any]


def read_kernels(events: Any, *, warm_up: int = 1) -> list[TimedKernel]:
    """In the order in which they ran. The first `warm_up` runs count only if there are no more."""
    try:
        starts = sorted(float(each["ts"]) for each in events if each.get("name") == "model_run")
        timed = [
            _Event(float(each["ts"]), float(each["dur"]), each["name"], each.get("args", {}))
            for each in events
            if each.get("cat") == "Node" and each["name"].endswith(_SUFFIX)
        ]
        return _kernels(
            sorted(timed, key=lambda each: (each.start, -each.duration)), starts, warm_up
        )
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        advice = "write one with SessionOptions.enable_profiling, and take it as it is"
        raise UsageError("this is not a profile from onnxruntime", help=advice) from None


def _kernels(events: list[_Event], starts: list[float], warm_up: int) -> list[TimedKernel]:
    kernels: dict[tuple[str, Any, bool], TimedKernel] = {}
    runs = [Counter[tuple[str, Any, bool]]() for _ in starts or [0]]
    holder_ends = -math.inf
    for start, duration, name, details in events:
        op, index = str(details.get("op_name", "")), details.get("node_index")
        is_nested = start < holder_ends
        if not is_nested and op in _HOLDERS:
            holder_ends = start + duration
        if (key := (name, index, is_nested)) not in kernels:
            shapes = [
                shape for each in details.get("output_type_shape", ()) for shape in each.values()
            ]
            kernels[key] = TimedKernel(
                name.removesuffix(_SUFFIX),
                op,
                None if index is None else int(index),
                tuple(map(int, shapes[0])) if shapes else None,
                is_nested,
                0,
            )
        runs[max(bisect.bisect_right(starts, start) - 1, 0)][key] += round(duration)
    runs = [run for run in runs if run]
    counted = runs[warm_up:] or runs[-1:]
    return [
        kernel._replace(microseconds=statistics.median(run[key] for run in counted))
        for key, kernel in kernels.items()
    ]

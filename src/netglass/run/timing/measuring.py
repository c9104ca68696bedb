"""Timing a model in onnxruntime, as a whole and by node."""

from __future__ import annotations

import json
import statistics
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.errors import UsageError, warn
from netglass.formats.loading import load
from netglass.graph.scope import ScopeTree
from netglass.run.runtime import OPTIMIZED_GRAPH
from netglass.run.session import Session
from netglass.run.tagging import Tags
from netglass.run.timing.attribution import NodeTimes, attribute
from netglass.run.timing.events import read_kernels
from netglass.text import human_time, plural

_WARM_UP_RUNS = 2
_FEWEST_REPEATS, _MOST_REPEATS = 3, 100
_MOST_PROFILED_RUNS = 7
_MICROSECONDS_OF_REPEATS = 2e6


class Measurement(NamedTuple):
    provider: str
    runs: list[float]
    """The microseconds of each whole run, without the profiler."""
    times: NodeTimes

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    def text(self) -> str:
        spread = f"{human_time(min(self.runs))} to {human_time(max(self.runs))}"
        return (
            f"{human_time(self.median)} (the median of {plural(len(self.runs), 'run')}, {spread})"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "microseconds": self.times.microseconds,
            "unattributed_microseconds": sum(self.times.unattributed.values()),
            "unattributed": self.times.unattributed,
            "provider": self.provider,
            "repeats": len(self.runs),
            "median_microseconds": self.median,
            "min_microseconds": min(self.runs),
            "max_microseconds": max(self.runs),
        }


def measure_time(
    analysis: Analysis,
    feeds: Mapping[str, Any],
    *,
    provider: str | None = None,
    repeats: int | None = None,
) -> Measurement:
    """With onnxruntime's default optimisation. By default it repeats for about two seconds."""
    if analysis.tree.dialect.is_compiled:
        message = (
            f"the time of an {analysis.tree.dialect.title} model can only be measured on its chip"
        )
        raise UsageError(message, help="leave out --measure to see its MACs and memory")
    if repeats is not None and repeats < 1:
        raise UsageError(f"repeats must be 1 or more, not {repeats}")
    tags = Tags(analysis.tree)
    with TemporaryDirectory(prefix="netglass-") as folder, tags.restoring_errors():
        with Session(tags.model, provider=provider, trace_folder=folder) as session:
            once = min(session.timed_run(feeds) for _ in range(_WARM_UP_RUNS))
            fitting = round(_MICROSECONDS_OF_REPEATS / max(once, 1))
            repeats = repeats or min(max(fitting, _FEWEST_REPEATS), _MOST_REPEATS)
            for _ in range(min(repeats, _MOST_PROFILED_RUNS)):
                session.timed_run(feeds)
            profile = Path(session.end_profile())
            runs = [session.timed_run(feeds) for _ in range(repeats)]
        events = json.loads(profile.read_text("utf-8", "surrogateescape"), strict=False)
        kernels = read_kernels(events, warm_up=_WARM_UP_RUNS)
        if sum(each["name"] == "model_run" for each in events) <= _WARM_UP_RUNS:
            warn("the run has more steps than onnxruntime's profiler records, so times are missing")
        optimized = None
        if (path := Path(folder, OPTIMIZED_GRAPH)).exists():
            with load(path) as model:
                optimized = ScopeTree(model)
    return Measurement(
        session.provider, runs, attribute(analysis, kernels, tags.nodes_in, optimized)
    )

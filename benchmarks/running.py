"""The targets for running models.

python -m benchmarks.running attribution MODEL...   the kernel time that is traced to nodes
python -m benchmarks.running diff A B               `diff --run` beside running both once
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import netglass as ng
from benchmarks.measure import peak_mib
from netglass.analysis.analysis import Analysis
from netglass.run.feeds import make_feeds
from netglass.run.seeds import with_nodes
from netglass.run.session import Session
from netglass.run.timing.attribution import NodeTimes, attribute
from netglass.run.timing.events import read_kernels

_LEAST_TRACED = 0.98
_MOST_TIMES_ONE_RUN = 5
_MOST_MEGABYTES = 1500

_USAGE = """
import resource
whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
print(sum(resource.getrusage(each).ru_maxrss for each in whose))
"""
_DIFF = """
import sys, netglass as ng
ng.diff(ng.load(sys.argv[1]), ng.load(sys.argv[2]), inputs=sys.argv[3])
"""
_BOTH_ONCE = """
import sys, numpy, onnxruntime
for path in sys.argv[1:3]:
    onnxruntime.InferenceSession(path).run(None, dict(numpy.load(sys.argv[3])))
"""


def attribution(paths: list[Path]) -> bool:
    print("| model | names | `--measure` | a dropped profile |\n|---|---|---|---|")
    shares = []
    for path in paths:
        named = ng.load(path)
        unnamed = with_nodes(named, lambda node: replace(node, name=""))
        for label, model in (("kept", named), ("removed", unnamed)):
            found = ng.profile(model, measure=True, repeats=1)
            assert isinstance(found, ng.MeasuredProfile)
            shares += [found.measured.times.traced_share, _from_profile_alone(model).traced_share]
            print(f"| {path.stem} | {label} | {shares[-2]:.1%} | {shares[-1]:.1%} |", flush=True)
    return min(shares) >= _LEAST_TRACED


def _from_profile_alone(model: ng.Model) -> NodeTimes:
    with tempfile.TemporaryDirectory() as folder, Session(model, trace_folder=folder) as session:
        for _ in range(2):
            session.timed_run(make_feeds(model))
        events = json.loads(Path(session.end_profile()).read_text())
    return attribute(Analysis(model), read_kernels(events))


def diff(paths: list[Path]) -> bool:
    """Memory is the peak of the command plus that of its largest child."""
    import numpy as np

    results = []
    with tempfile.TemporaryDirectory() as folder:
        np.savez(inputs := Path(folder, "inputs.npz"), **make_feeds(ng.load(paths[0])))
        for label, program in (("both once", _BOTH_ONCE), ("diff --run", _DIFF)):
            start, before = time.perf_counter(), os.times()
            command = [sys.executable, "-c", program + _USAGE, *map(str, (*paths, inputs))]
            peak = peak_mib(int(subprocess.check_output(command))) * 2**20 / 1e6
            seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
            print(f"{label}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak:,.0f} MB", flush=True)
            results.append((seconds, cpu, peak))
    (once, once_cpu, _), (seconds, cpu, peak) = results
    print(f"{seconds / once:.2f} times as long, and {cpu / once_cpu:.2f} times the CPU")
    return seconds < _MOST_TIMES_ONE_RUN * once and peak < _MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["attribution", "diff"])
    parser.add_argument("models", nargs="+", type=Path)
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    is_met = (attribution if arguments.target == "attribution" else diff)(arguments.models)
    print("met" if is_met else "MISSED")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())

"""One target under atheris: `python -m fuzz.session TARGET FOLDER MINUTES LAYERS [options]`.

A fault doesn't end the run. The smallest input for each place that fails is kept in FOLDER/faults.
The minutes are CPU time, so a busy machine does no less. FOLDER/tally.json has the counts so far.
"""

from __future__ import annotations

import importlib.util
import json
import os
import re
import resource
import signal
import sys
import time
import traceback
from pathlib import Path
from random import Random
from types import FrameType

import atheris

MEMORY_BYTES = 2**30
CPU_SECONDS_PER_INPUT = 10


def main(name: str, folder: Path, minutes: float, layers: list[str], options: list[str]) -> None:
    _import_instrumented(layers)
    from fuzz.targets import TARGETS

    target = TARGETS[name]
    tally = {"executions": 0, "accepted": 0, "seconds": 0}
    start = time.process_time()

    def run(data: bytes) -> None:
        if (seconds := int(time.process_time() - start)) > tally["seconds"]:
            tally["seconds"] = seconds
            (folder / "tally.json").write_text(json.dumps(tally))
            if seconds >= 60 * minutes:
                os._exit(0)  # libFuzzer can't be told to stop.
        tally["executions"] += 1
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_INPUT)
        try:
            tally["accepted"] += target.run(data)
        except (Exception, _TooSlow) as fault:
            _keep(folder / "faults", data, fault)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        changed = target.mutated(data, Random(seed))
        if changed is None:
            return bytes(atheris.Mutate(data, most))
        return changed if len(changed) <= most else data

    signal.signal(signal.SIGPROF, _give_up)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *options], run, custom_mutator=mutate)
    atheris.Fuzz()


class _TooSlow(BaseException):
    """No `except Exception` on the way may take it."""


def _give_up(number: int, frame: FrameType | None) -> None:
    raise _TooSlow


def _import_instrumented(layers: list[str]) -> None:
    """All at once, since modules that load on first use would escape atheris."""
    spec = importlib.util.find_spec("netglass")
    assert spec is not None
    assert spec.origin is not None
    root = Path(spec.origin).parent
    paths = (path.relative_to(root.parent).with_suffix("") for path in sorted(root.rglob("*.py")))
    modules = {".".join(path.parts).removesuffix(".__init__"): path.parts[1] for path in paths}
    others = [name for name, layer in modules.items() if layer not in layers]
    with atheris.instrument_imports(include=["netglass"], exclude=others):
        for name, layer in modules.items():
            if layer in layers:
                importlib.import_module(name)


def _keep(folder: Path, data: bytes, fault: BaseException) -> None:
    frames = traceback.extract_tb(fault.__traceback__)
    ours = [frame for frame in frames if f"{os.sep}netglass{os.sep}" in frame.filename]
    place = (ours or frames)[-1]
    kind = getattr(fault, "kind", "") or f"{Path(place.filename).stem}-{place.lineno}"
    path = folder / re.sub(r"\W+", "-", f"{type(fault).__name__}-{kind}")[:100]
    if not path.exists() or len(data) < path.stat().st_size:
        folder.mkdir(exist_ok=True)
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(
            "".join(traceback.format_exception(fault)), "utf-8", "replace"
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]), sys.argv[4].split(), sys.argv[5:])

"""One target under atheris: `python -m fuzz.session TARGET FOLDER [libFuzzer's options]`.

A fault doesn't end the run. The smallest input for each place that fails is kept in FOLDER/faults.
"""

from __future__ import annotations

import importlib
import os
import pkgutil
import resource
import signal
import sys
import traceback
from pathlib import Path
from random import Random
from types import FrameType

import atheris

MEMORY_BYTES = 2**30
CPU_SECONDS_PER_INPUT = 10

_LAYERS = ("wire", "model", "graph", "operators", "formats", "analysis", "checks", "drawing")


def main(name: str, folder: Path, options: list[str]) -> None:
    _import_instrumented()
    from fuzz.mutations import mutated
    from fuzz.targets import TARGETS

    target = TARGETS[name]

    def run(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_INPUT)
        try:
            target.run(data)
        except (Exception, _TooSlow) as fault:
            _keep(folder / "faults", data, fault)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        changed = mutated(data, target.form, Random(seed)) if target.form and seed % 2 else None
        return changed[:most] if changed else bytes(atheris.Mutate(data, most))

    signal.signal(signal.SIGPROF, _give_up)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *options], run, custom_mutator=mutate)
    atheris.Fuzz()


class _TooSlow(BaseException):
    """No `except Exception` on the way may take it."""


def _give_up(number: int, frame: FrameType | None) -> None:
    raise _TooSlow


def _import_instrumented() -> None:
    """All at once, since modules that load on first use would escape atheris."""
    with atheris.instrument_imports(include=["netglass"]):
        for layer in _LAYERS:
            package = importlib.import_module(f"netglass.{layer}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)


def _keep(folder: Path, data: bytes, fault: BaseException) -> None:
    frames = traceback.extract_tb(fault.__traceback__)
    ours = [frame for frame in frames if f"{os.sep}netglass{os.sep}" in frame.filename]
    place = (ours or frames)[-1]
    path = folder / f"{type(fault).__name__}-{Path(place.filename).stem}-{place.lineno}"
    if not path.exists() or len(data) < path.stat().st_size:
        folder.mkdir(exist_ok=True)
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(
            "".join(traceback.format_exception(fault)), "utf-8", "replace"
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])

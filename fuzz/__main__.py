"""Fuzz each target in turn, and print a Markdown table. The exit status is 1 if there are faults.

Corpora stay in the folder, so a run goes on where the last one ended, and first retries its faults.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from fuzz import samples
from fuzz.targets import TARGETS

_LONGEST_INPUT_BYTES = 16_384


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("--target", action="append", choices=list(TARGETS), help="may be repeated")
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--folder", type=Path, default=Path("out/fuzz"))
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

    print("| target | executions | CPU minutes | faults |\n| --- | --- | --- | --- |", flush=True)
    faults = []
    for name in arguments.target or TARGETS:
        folder = arguments.folder / name
        _prepare(name, folder)
        executions, seconds = _fuzz(name, folder, arguments.minutes)
        found = sorted((folder / "faults").glob("*.txt"))
        print(f"| {name} | {executions:,} | {seconds / 60:.1f} | {len(found)} |", flush=True)
        faults += found
    for traceback in faults:
        print(f"{traceback.with_suffix('')} fails, as {traceback.name} beside it shows")
    return 1 if faults else 0


@cache
def _models() -> list[bytes]:
    return samples.own_models() + samples.operator_models()


def _prepare(name: str, folder: Path) -> None:
    corpus = folder / "corpus"
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for index, data in enumerate(TARGETS[name].seeds(_models())):
            (corpus / f"seed-{index}").write_bytes(data)
    for traceback in (folder / "faults").glob("*.txt"):
        traceback.with_suffix("").replace(corpus / traceback.stem)
    shutil.rmtree(folder / "faults", ignore_errors=True)


def _fuzz(name: str, folder: Path, minutes: float) -> tuple[int, float]:
    """Give the executions and the CPU seconds."""
    options = [
        f"-max_total_time={round(60 * minutes)}",
        f"-max_len={_LONGEST_INPUT_BYTES}",
        f"-artifact_prefix={folder}/",
        "-print_final_stats=1",
    ]
    command = [sys.executable, "-m", "fuzz.session", name, str(folder), *options]
    # Each of numpy's threads would take a share of the memory cap.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    log, before = folder / "log.txt", os.times()
    with log.open("wb") as file:
        ended = subprocess.run(command, stdout=file, stderr=file, env=environment)
    if ended.returncode:
        raise SystemExit(f"fuzzing {name} ended early: see {log}")
    after = os.times()
    seconds = after.children_user + after.children_system
    [executions] = re.findall(rb"number_of_executed_units: +(\d+)", log.read_bytes())
    return int(executions), seconds - before.children_user - before.children_system


if __name__ == "__main__":
    sys.exit(main())

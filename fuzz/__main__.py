"""Fuzz each target in turn, and print a Markdown table. The exit status is 1 if there are faults.

Corpora stay in the folder, so a run goes on where the last one ended, and first retries its faults.
"""

from __future__ import annotations

import argparse
import json
import os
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
    parser.add_argument("--minutes", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--folder", type=Path, default=Path("out/fuzz"))
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

    print("| target | executions | accepted | CPU minutes | faults |", flush=True)
    print("| --- | --- | --- | --- | --- |", flush=True)
    faults = []
    for name in arguments.target or TARGETS:
        folder = arguments.folder / name
        _prepare(name, folder)
        tally = _fuzz(name, folder, arguments.minutes)
        found = sorted((folder / "faults").glob("*.txt"))
        figures = f"{tally['executions']:,} | {tally['accepted']:,} | {tally['seconds'] / 60:.1f}"
        print(f"| {name} | {figures} | {len(found)} |", flush=True)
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


def _fuzz(name: str, folder: Path, minutes: float) -> dict[str, float]:
    """Give the session's tally."""
    options = [f"-max_len={_LONGEST_INPUT_BYTES}", "-len_control=0", f"-artifact_prefix={folder}/"]
    arguments = [name, str(folder), str(minutes), " ".join(TARGETS[name].layers)]
    command = [sys.executable, "-m", "fuzz.session", *arguments, *options]
    # Each of numpy's threads would take a share of the memory cap.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    log = folder / "log.txt"
    with log.open("wb") as file:
        ended = subprocess.run(command, stdout=file, stderr=file, env=environment)
    if ended.returncode:
        raise SystemExit(f"fuzzing {name} ended early: see {log}")
    return dict(json.loads((folder / "tally.json").read_bytes()))


if __name__ == "__main__":
    sys.exit(main())

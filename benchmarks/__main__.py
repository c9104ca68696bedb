"""Print a Markdown table per suite. The exit status is 1 if a target was missed."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from operator import truediv
from pathlib import Path

from benchmarks.measure import Measurement, race
from benchmarks.suite import Suite, Target
from benchmarks.suites import all_suites
from benchmarks.wheel import use_wheel


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--suite", action="append", choices=[suite.name for suite in all_suites()])
    parser.add_argument("--model", action="append", help="only this model; may be repeated")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--skip", action="append", default=[], metavar="PEER")
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/netglass/models")
    parser.add_argument("--plain", action="store_true", help="as built without a compiler")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    suites = [suite for suite in all_suites() if suite.name in (arguments.suite or [suite.name])]
    with tempfile.TemporaryDirectory() as installed:
        use_wheel(Path(installed), compiled=not arguments.plain)
        met = [_run_suite(suite, arguments) for suite in suites]
    return 0 if all(met) else 1


def _run_suite(suite: Suite, arguments: argparse.Namespace) -> bool:
    names = [name for name in suite.targets if name in (arguments.model or [name])]
    exports = [name for name in names if name.endswith(("_torchscript", "_dynamo"))]
    for name in (each for each in exports if not (arguments.folder / f"{each}.onnx").exists()):
        print(f"\nnot measured: {suite.name} of {name}, which tools/export_models.py makes")
        names.remove(name)
    for name in suite.also_reads if names else ():
        model_path(arguments.folder, name)
    all_met = True
    for index, name in enumerate(names):
        model = model_path(arguments.folder, name) if suite.reads_model else Path()
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            commands = suite.commands(model, Path(scratch))
            commands = {peer: run for peer, run in commands.items() if peer not in arguments.skip}
            results = race(commands, arguments.rounds, lambda: _empty(Path(scratch)))
        if index == 0:
            print(f"\n### {suite.name}\n")
            print_row("model", *results, f"time / {suite.yardstick}", "target")
            print_row(*["---"] * (len(results) + 3))
        base = results[suite.baseline].seconds if suite.baseline else 0
        ratio = (results["netglass"].seconds - base) / results[suite.yardstick].seconds
        verdict, met = _judge(suite.targets[name], suite.yardstick, results)
        print_row(name, *results.values(), f"{ratio:.3f}", verdict)
        all_met &= met
    return all_met


def model_path(folder: Path, name: str) -> Path:
    path = folder / f"{name}.onnx"
    if not path.exists():
        # In another process: children inherit this one's peak memory.
        command = [sys.executable, "-m", "benchmarks.make_models", str(folder), name]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return path


def _judge(target: Target, yardstick: str, results: dict[str, Measurement]) -> tuple[str, bool]:
    ours, theirs, goals = results["netglass"], results[yardstick], {}
    if target.ratio is not None and target.in_every_round:
        worst = max(map(truediv, ours.rounds, theirs.rounds))
        goals[f"{target.ratio:.3g} in every round (worst {worst:.2f})"] = worst <= target.ratio
    elif target.ratio is not None:
        goals[f"{target.ratio:.3g}"] = ours.seconds <= target.ratio * theirs.seconds
    if target.beside is not None and target.beside[0] in results:
        peer, most = target.beside
        goals[f"{most:.3g} of {peer}"] = ours.seconds <= most * results[peer].seconds
    if target.megabytes is not None:
        goals[f"{target.megabytes} MB"] = ours.peak_mib * 2**20 < target.megabytes * 1e6
    met = all(goals.values())
    return f"{', '.join(goals)}: {'met' if met else 'MISSED'}" if goals else "", met


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        path.unlink()


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())

"""Hold `check --target VENDOR` against the vendor's own answer on the file as it is.

    python -m tools.compare_vendors [--every N] [--target NAME]... [MODEL...]

Without models it takes ONNX's node tests. Both sides must say the same of the model (refused,
partly on the CPU, or taken), of each node that the vendor names, and of QNN's partitions. Each
refusal must be on a node. It lists where that fails, and then exits with 1.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

import netglass as ng
from netglass.placement.asking import kept_ready
from netglass.placement.causes import without_trials
from netglass.targets.registry import target_named
from tools.node_tests import node_tests
from tools.vendor_answers import VENDORS, OwnAnswer

_SECONDS = 900


def _answer(vendor: str, path: Path) -> OwnAnswer:
    """This runs in the worker, which the alarm ends if the vendor hangs."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    signal.alarm(_SECONDS)
    answer = VENDORS[vendor](str(path))
    signal.alarm(0)
    return answer


@contextmanager
def own_answers(vendor: str) -> Iterator[Callable[[Path], OwnAnswer]]:
    """One process answers until it crashes."""
    start = partial(ProcessPoolExecutor, 1, get_context("spawn"))
    worker = start()

    def answer(path: Path) -> OwnAnswer:
        nonlocal worker
        try:
            return worker.submit(_answer, vendor, path).result()
        except BrokenExecutor:
            worker = start()
            return OwnAnswer("it crashed")

    try:
        yield answer
    finally:
        worker.shutdown()


def _verdict(is_refused: object, is_on_cpu: object) -> str:
    return "refused" if is_refused else "partly on the CPU" if is_on_cpu else "taken"


def _difference(own: OwnAnswer, report: ng.Report, names: set[str]) -> str:
    """`names` are those of the file's nodes. The vendor's others are of nodes that it made."""
    errors = [each for each in report if each.severity == "error"]
    assert report.placement is not None
    taken, elsewhere = set(report.placement.taken), set(report.placement.elsewhere)
    theirs = _verdict(own.refusal, own.on_cpu)
    ours = _verdict(errors, elsewhere or report.placement.added_on_cpu)
    if theirs != ours:
        return f"{theirs} there, {ours} here: {errors[0].message if errors else own.refusal}"
    if placeless := [each for each in errors if not each.node and each.code == "target-refuses"]:
        return f"on no node: {placeless[0].message}"
    if errors and not any(each.node for each in errors):
        return f"on no node: {errors[0].message}"
    if missed := names.intersection((*own.blamed, *own.on_cpu)) - elsewhere:
        return f"{len(missed)} nodes are not told to be elsewhere, such as {min(missed)}"
    if missed := names.intersection(own.on_target).difference(own.on_cpu) - taken:
        return f"{len(missed)} nodes are not told to be on the target, such as {min(missed)}"
    if own.partitions not in (None, report.placement.partitions):
        return f"{own.partitions} partitions there, {report.placement.partitions} here"
    return ""


def compare(vendor: str, paths: list[Path], answer: Callable[[Path], OwnAnswer]) -> Counter[str]:
    counts = Counter[str]()
    for path in paths:
        own = answer(path)
        with ng.load(path) as model:
            assert model.graph is not None
            uses = Counter(node.name for node in model.graph.nodes)
            names = {name for name, count in uses.items() if name and count == 1}
            # onnxruntime calls the nodes that it adds by their operator.
            names -= {node.op_type for node in model.graph.nodes}
            difference = _difference(own, ng.check(model, target=vendor), names)
        counts.update(["differ" if difference else _verdict(own.refusal, own.on_cpu)])
        if difference:
            print(f"  {path.stem}: {' '.join(difference.split())[:400]}", flush=True)
    return counts


def _saved_node_tests(folder: Path, every: int) -> Iterator[Path]:
    for case in node_tests()[::every]:
        onnx.save(case.model, path := folder / f"{case.name}.onnx")
        yield path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth node test")
    parser.add_argument("--target", action="append", choices=VENDORS)
    given, differences = parser.parse_args(), 0
    with TemporaryDirectory() as folder:
        paths = given.models or list(_saved_node_tests(Path(folder), given.every))
        for vendor in given.target or VENDORS:
            with kept_ready(target_named(vendor)), without_trials(), own_answers(vendor) as answer:
                counts = compare(vendor, paths, answer)
            differences += counts.pop("differ", 0)
            kinds = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common())
            print(f"{vendor}: agrees on {counts.total():,} of {len(paths):,}: {kinds}", flush=True)
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())

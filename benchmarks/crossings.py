"""Edge crossings in flat pictures, beside fast-sugiyama's. Exits with 1 if a target is missed."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import fast_sugiyama

import netglass as ng
from benchmarks.__main__ import model_path, print_row
from benchmarks.suite import REAL_MODELS

_TARGETS = {"minilm": 6, "kokoro": 549, "piper": 756}
"""fast-sugiyama's crossings when it is given these graphs without any Constant node."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", help="only this model; may be repeated")
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/netglass/models")
    arguments = parser.parse_args()
    crossings = import_module("tests.support.geometry").crossings
    print("\n### crossings\n")
    print_row("model", "netglass", "fast-sugiyama", "target")
    print_row(*["---"] * 4)
    all_met = True
    for name in arguments.model or REAL_MODELS:
        edges = ng.draw(model_path(arguments.folder, name), flat=True).to_dict()["edges"]
        ours, theirs = crossings(edges), sum(map(crossings, _laid_out_by_peer(edges)))
        target = min(theirs, _TARGETS.get(name, theirs))
        verdict = "met" if ours <= target else "MISSED"
        print_row(name, f"{ours:,}", f"{theirs:,}", f"{target:,}: {verdict}")
        all_met &= ours <= target
    return 0 if all_met else 1


def _laid_out_by_peer(edges: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """The same edges, by connected part. It numbers the bends of long ones after the nodes."""
    ends = dict.fromkeys(end for edge in edges for end in (edge["from"], edge["to"]))
    numbers = {end: number for number, end in enumerate(ends)}
    pairs = [(numbers[edge["from"]], numbers[edge["to"]]) for edge in edges]
    for part in fast_sugiyama.from_edges(pairs, dummy_vertices=True):
        positions, steps, routed = dict(part[0]), part[3] or [], []
        after_bend = {start: end for start, end in steps if int(start) >= len(numbers)}
        for start, end in (step for step in steps if step[0] not in after_bend):
            path = [start, end]
            while path[-1] in after_bend:
                path.append(after_bend[path[-1]])
            routed.append({"from": start, "to": path[-1], "points": [positions[x] for x in path]})
        yield routed


if __name__ == "__main__":
    sys.exit(main())

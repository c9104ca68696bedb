"""Graphs with many nodes and few weights, where no time is won by leaving weights unread."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass
from benchmarks.suites.checking import full_check

_ARGUMENTS: dict[str, Callable[[Path, Path], list[object]]] = {
    "check": lambda model, scratch: ["check", model],
    "profile": lambda model, scratch: ["profile", model],
    "rename": lambda model, scratch: ["edit", model, "-o", scratch / "a.onnx", "--rename=input=x"],
    "draw": lambda model, scratch: ["draw", model, "-o", scratch / "a.svg"],
    "simplify": lambda model, scratch: ["edit", model, "-o", scratch / "a.onnx", "--simplify"],
}
_TIMES_FULL_CHECK = {"check": 0.7, "profile": 1, "rename": 1, "draw": 1.5, "simplify": 3}


def _beside_full_check(job: str) -> Suite:
    def commands(model: Path, scratch: Path) -> dict[str, list[str]]:
        ours = netglass(*_ARGUMENTS[job](model, scratch))
        return {"netglass": ours, "onnx.checker": full_check(model)}

    targets = dict.fromkeys(("deep-100k", "varied-100k"), Target(_TIMES_FULL_CHECK[job]))
    targets["annotated-100k"] = Target()
    return Suite(f"{job}-100k", commands, "onnx.checker", targets)


def _beside_a_tenth(job: str) -> Suite:
    def commands(model: Path, scratch: Path) -> dict[str, list[str]]:
        models = {"netglass": model, "deep-100k": model.with_name("deep-100k.onnx")}
        return {name: netglass(*_ARGUMENTS[job](each, scratch)) for name, each in models.items()}

    targets = {"deep-1m": Target(12, 2000)}
    return Suite(f"{job}-1m", commands, "deep-100k", targets, also_reads=("deep-100k",))


SUITES = [*map(_beside_full_check, _TIMES_FULL_CHECK), *map(_beside_a_tenth, ("check", "draw"))]

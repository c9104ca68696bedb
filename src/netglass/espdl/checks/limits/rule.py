"""ESP-DL's limits: what the runtime's modules and the exporter refuse or get wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem
from netglass.espdl.checks.network import Layer, Network, chip_rule
from netglass.espdl.operators import EXPORTER, RUNTIME
from netglass.targets.target import When
from netglass.text import listing, quoted


class Breach(NamedTuple):
    what: str
    """It follows "ESP-DL can't run" or "esp-ppq can't export"."""
    fix: str
    attribute: str | None = None
    input: int | None = None
    severity: Severity | None = None


Finder: TypeAlias = Callable[[Layer], Iterator[Breach]]


class _Limits:
    def __init__(self, refusal: str) -> None:
        self._refusal = refusal
        self._finders: dict[str, list[Finder]] = {}

    def __call__(self, op_types: str) -> Callable[[Finder], Finder]:
        def register(find: Finder) -> Finder:
            for op_type in op_types.split():
                self._finders.setdefault(op_type, []).append(find)
            return find

        return register

    def breaches(self, layer: Layer) -> list[Breach]:
        return [breach for find in self._finders.get(layer.op, ()) for breach in find(layer)]

    def problem(self, layer: Layer, breach: Breach) -> Problem:
        location = layer.at(attribute=breach.attribute, input=breach.input)
        return Problem(location, f"{self._refusal} {breach.what}", breach.fix, breach.severity)


runtime_limit = _Limits(f"{RUNTIME} can't run")
"""For what a module of the runtime assumes. It holds before the export and after."""
export_limit = _Limits(f"{EXPORTER} can't export")
"""For what makes the exporter stop, or change the meaning of a node."""


@chip_rule("espdl-limit", Severity.ERROR, When.CHIP)
def espdl_limit(network: Network) -> Iterator[Problem]:
    """A node passes a limit of the runtime, such as a negative index or a batch above 1.

    The runtime then stops, or silently gives other results than the exporter's simulator.
    """
    for layer in network.layers:
        yield from (runtime_limit.problem(layer, each) for each in runtime_limit.breaches(layer))


@chip_rule("espdl-export", Severity.ERROR, When.QUANTISING)
def espdl_export(network: Network) -> Iterator[Problem]:
    """esp-ppq stops at a node, or exports one that computes something else."""
    for layer in network.layers:
        if all(each.severity for each in runtime_limit.breaches(layer)):
            yield from (export_limit.problem(layer, each) for each in export_limit.breaches(layer))


def only_with(layer: Layer, name: str, *allowed: object) -> Iterator[Breach]:
    """The first that is allowed must be the attribute's default."""
    if (value := layer.setting(name, allowed[0])) not in allowed:
        fix = f"use {listing(list(map(str, allowed)), last='or')}"
        yield Breach(f"{layer.op} with {name} {value}", fix, name)


def stated(layer: Layer, *names: str, severity: Severity | None = None) -> Iterator[Breach]:
    """For attributes whose default, which ONNX has, the runtime or the exporter lacks."""
    if missing := [name for name in names if layer.node.attribute(name) is None]:
        fix = "state the default in the ONNX model, as with `netglass edit --set-attribute`"
        yield Breach(f"{layer.op} without {listing(missing)}", fix, severity=severity)


def constant(layer: Layer, *positions: int) -> Iterator[Breach]:
    for position in positions:
        if layer.is_computed(position):
            what = f"{layer.op} with {quoted(layer.input(position))} computed at run time"
            yield Breach(what, "make it constant", input=position)

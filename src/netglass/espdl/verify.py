"""Replaying an ESP-DL model's test vectors on this computer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netglass.checks.findings import Finding, Fold, Severity
from netglass.checks.runner import check
from netglass.errors import UsageError, warn
from netglass.espdl.hints import chip_hint, chips_by_weights
from netglass.espdl.lowering.driver import Lowered, lower_for
from netglass.formats.espdl.files import container_of
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.model import Model, checked
from netglass.model.tensor import Tensor
from netglass.run.distance import EXACT, Tolerance, measure
from netglass.run.session import run_model
from netglass.targets.espressif import CHIPS, Chip, chip_named
from netglass.text import quoted

# As in the runtime's own self-test. int8 must be equal.
_INT16_TOLERANCE = Tolerance(atol=1)
_FLOAT_TOLERANCE = Tolerance(atol=2e-5)
# With these warnings too, the chip computes something else than the simulator and the replay.
_DEPARTURES = ("espdl-exponent-mismatch", "espdl-overwritten")


class OutputReplay(NamedTuple):
    name: str
    mismatches: int
    """The elements beyond the runtime's own tolerance."""
    total: int
    max_difference: float
    """In integer steps, or as it is for floats."""


@dataclass(frozen=True)
class Verification:
    by_chip: dict[str, list[OutputReplay]]
    """The result with each chip's arithmetic, best first."""
    ruled_out: dict[str, str]
    """The chips that can't run these weights, and why."""
    faults: dict[str, list[Finding]] = field(default_factory=dict)
    """By chip, why its runtime would not give what the replay does."""

    @property
    def target(self) -> str:
        return next(iter(self.by_chip))

    @property
    def outputs(self) -> list[OutputReplay]:
        return self.by_chip[self.target]

    @property
    def matches(self) -> list[str]:
        return [
            chip
            for chip, outputs in self.by_chip.items()
            if not self.faults.get(chip) and not any(each.mismatches for each in outputs)
        ]

    def to_dict(self) -> dict[str, Any]:
        by_chip = {chip: [o._asdict() for o in outputs] for chip, outputs in self.by_chip.items()}
        return {
            "outputs": by_chip[self.target],
            "target": self.target,
            "matches": self.matches,
            "chips": by_chip,
            "ruled_out": self.ruled_out,
            "faults": {
                chip: [Fold(finding, []).to_dict() for finding in findings]
                for chip, findings in self.faults.items()
            },
        }


def verify(model: Model, *, target: str | None = None) -> Verification:
    """Replay the embedded test vectors for one chip, or for each that can run the weights.

    A chip matches only if `check` also finds nothing that keeps its runtime from doing the same.
    """
    checked(model)
    name, graph = (model.origin and model.origin.name) or "the model", model.graph or Graph()
    if model.format != "espdl":
        raise UsageError(f"{name} is ONNX, and only ESP-DL models hold test vectors")
    if not graph.test_outputs:
        advice = "export it again with export_test_values=True"
        raise UsageError(f"{name} has no test vectors", help=advice)
    able = chips_by_weights(graph)
    likely = chip_hint(model).chips
    chips = [chip_named(target)] if target else sorted(able.chips, key=lambda c: c not in likely)
    lowered = {chip.name: lower_for(model, chip, expose_tests=True) for chip in chips}
    for note in next(iter(lowered.values())).notes:
        warn(note)
    results = {chip: replay(graph, each) for chip, each in lowered.items()}
    best_first = sorted(results.items(), key=lambda item: distance(item[1]))
    unable: list[Chip] = [] if target else [chip for chip in CHIPS if chip not in chips]
    faults = {chip: found for chip in results if (found := _faults(model, chip))}
    return Verification(dict(best_first), {chip.name: able.reason for chip in unable}, faults)


def _faults(model: Model, chip: str) -> list[Finding]:
    container = container_of(model)
    # The runtime that read EDL1 took the int32 biases that later ones refuse.
    is_old = container is not None and container.data.startswith(b"EDL1")
    report = check(model, target=chip, ignore="espdl-bias-type" if is_old else ())
    return [each for each in report if each.severity is Severity.ERROR or each.code in _DEPARTURES]


def distance(outputs: list[OutputReplay]) -> tuple[int, float]:
    return sum(each.mismatches for each in outputs), max(each.max_difference for each in outputs)


def replay(graph: Graph, lowered: Lowered) -> list[OutputReplay]:
    assert lowered.model.graph is not None
    given, inputs = {tensor.name: tensor for tensor in graph.test_inputs}, {}
    for value in lowered.model.graph.inputs:
        declared: Any = value.type
        if value.name in lowered.states:
            inputs[value.name] = np.zeros(declared.shape, declared.dtype.numpy())
        elif value.name in given:
            inputs[value.name] = given[value.name].numpy()
        else:
            raise UsageError(f"the test vectors lack the input {quoted(value.name)}")
    found = run_model(lowered.model, inputs)
    return [_compare(expected, found[expected.name]) for expected in graph.test_outputs]


def _compare(expected: Tensor, found: NDArray[Any]) -> OutputReplay:
    wanted = expected.numpy()
    if wanted.size != found.size:
        return OutputReplay(expected.name, wanted.size, wanted.size, float("inf"))
    tolerance = _FLOAT_TOLERANCE if expected.dtype.kind == "float" else EXACT
    tolerance = _INT16_TOLERANCE if expected.dtype is DType.INT16 else tolerance
    apart = measure([wanted.ravel()], [found.ravel()], tolerance)
    return OutputReplay(expected.name, apart.mismatches, apart.total, apart.max_abs or 0.0)

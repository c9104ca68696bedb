"""Checking a model."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

# It rejects Kokoro, which runs. Its time is then that to the first complaint.
_FULL_CHECK = """import contextlib, onnx
with contextlib.suppress(onnx.shape_inference.InferenceError):
    onnx.checker.check_model(sys.argv[1], full_check=True)
"""


def full_check(model: Path) -> list[str]:
    return python(_FULL_CHECK, model)


def _check(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {"netglass": netglass("check", model), "onnx.checker": full_check(model)}


def _scan(model: Path, scratch: Path) -> dict[str, list[str]]:
    return _check(model, scratch) | {"netglass": netglass("check", "--weights", model)}


_TARGETS = {
    "heavy-1g": Target(1 / 10),
    "minilm": Target(1),
    "kokoro": Target(1),
    "piper": Target(1),
}

SUITES = [
    Suite("check", _check, "onnx.checker", _TARGETS),
    Suite("check-weights", _scan, "onnx.checker", {"heavy-1g": Target(megabytes=100)}),
]

"""Inferring shapes and counting cost."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import REAL_MODELS, Suite, Target, netglass, python
from benchmarks.suites.files import info_commands


def _profile(model: Path, scratch: Path) -> dict[str, list[str]]:
    imports = "import onnx_ir; from onnx_shape_inference import infer_symbolic_shapes; "
    peer = imports + "infer_symbolic_shapes(onnx_ir.load(sys.argv[1]))"
    return {"netglass": netglass("profile", model), "onnx-shape-inference": python(peer, model)}


def _profile_deep(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("profile", model),
        "onnx-ir opening": info_commands(model, scratch)["onnx-ir"],
    }


SUITES = [
    Suite("profile", _profile, "onnx-shape-inference", dict.fromkeys(REAL_MODELS, Target(1 / 2))),
    Suite("profile-deep", _profile_deep, "onnx-ir opening", {"deep-100k": Target(1)}),
]

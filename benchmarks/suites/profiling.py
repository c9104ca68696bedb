"""Inferring shapes and counting cost."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import REAL_MODELS, Suite, Target, netglass, python


def _profile(model: Path, scratch: Path) -> dict[str, list[str]]:
    imports = "import onnx_ir; from onnx_shape_inference import infer_symbolic_shapes; "
    peer = imports + "infer_symbolic_shapes(onnx_ir.load(sys.argv[1]))"
    return {"netglass": netglass("profile", model), "onnx-shape-inference": python(peer, model)}


SUITES = [
    Suite("profile", _profile, "onnx-shape-inference", dict.fromkeys(REAL_MODELS, Target(1 / 2))),
]

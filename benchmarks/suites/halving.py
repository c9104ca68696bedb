"""Converting to float16 from the graph alone, as the peers do."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

_ONNXRUNTIME = """import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
onnx.save(convert_float_to_float16(onnx.load(sys.argv[1]), keep_io_types=True), sys.argv[2])
"""


def _float16(model: Path, scratch: Path) -> dict[str, list[str]]:
    half = scratch / "half.onnx"
    return {
        "netglass": netglass("edit", model, "-o", half, "--float16", "--no-run"),
        "onnxruntime": python(_ONNXRUNTIME, model, half),
    }


_MODELS = ("minilm", "smollm2_dynamo", "smollm2_torchscript")

SUITES = [Suite("float16", _float16, "onnxruntime", dict.fromkeys(_MODELS, Target(1, 400)))]

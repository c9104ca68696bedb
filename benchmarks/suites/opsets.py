"""Converting to another opset."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

_OPSET = 21
"""onnx's converter takes none of these models down."""
_ONNX_CONVERT = f"""import onnx, onnx.version_converter
model = onnx.version_converter.convert_version(onnx.load(sys.argv[1]), {_OPSET})
onnx.save(model, sys.argv[2])
"""


def _convert(model: Path, scratch: Path) -> dict[str, list[str]]:
    copy = scratch / "converted.onnx"
    return {
        "netglass": netglass("edit", model, "-o", copy, "--opset", _OPSET),
        "onnx": python(_ONNX_CONVERT, model, copy),
        "down to 11": netglass("edit", model, "-o", scratch / "old.onnx", "--opset", 11),
    }


SUITES = [
    Suite(
        "opset",
        _convert,
        "onnx",
        {name: Target(1, 400) for name in ("minilm", "smollm2_dynamo", "smollm2_torchscript")},
    )
]

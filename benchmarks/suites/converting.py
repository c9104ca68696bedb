"""Converting, exporting tensors, and ESP-DL's own commands."""

from __future__ import annotations

import subprocess
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

_VECTORS = Path(__file__).parents[2] / "tests/espdl/vectors"
_LOAD = "import onnx; m = onnx.load(sys.argv[1]); "
_SAVE_SPLIT = "onnx.save(m, sys.argv[2], save_as_external_data=True, location='split.data')"
_SAVE_NPZ = (
    "import numpy; from onnx.numpy_helper import to_array; "
    "numpy.savez(sys.argv[2], **{t.name: to_array(t) for t in m.graph.initializer})"
)


def _convert(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("convert", model, scratch / "split.onnx", "--external-data"),
        "onnx": python(_LOAD + _SAVE_SPLIT, model, scratch / "split.onnx"),
    }


def _tensor(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("tensor", model, "-o", scratch / "weights.npz"),
        "onnx": python(_LOAD + _SAVE_NPZ, model, scratch / "weights.npz"),
    }


def _verify(model: Path, scratch: Path) -> dict[str, list[str]]:
    """No other tool replays ESP-DL on a host, so the peer is the least that any could take."""
    return {
        "netglass": netglass("verify", _VECTORS / "lstm_p4_s8.espdl"),
        "import onnxruntime": python("import onnxruntime"),
    }


def _pack(model: Path, scratch: Path) -> dict[str, list[str]]:
    members = list(map(str, sorted(_VECTORS.glob("*.espdl"))))
    return {
        "netglass": netglass("pack", *members, "-o", scratch / "pack.espdl"),
        "cp": ["cp", *members, str(scratch)],
    }


def _unpack(model: Path, scratch: Path) -> dict[str, list[str]]:
    members = list(map(str, sorted(_VECTORS.glob("*.espdl"))))
    pack = scratch.with_name("vectors.espdl")
    subprocess.run(netglass("pack", *members, "-o", pack), check=True, capture_output=True)
    return {
        "netglass": netglass("unpack", pack, "-o", scratch),
        "cp": ["cp", *members, str(scratch)],
    }


_MODELS = {"minilm": Target(), "kokoro": Target()}

SUITES = [
    Suite("convert", _convert, "onnx", _MODELS),
    Suite("tensor", _tensor, "onnx", _MODELS),
    Suite("verify", _verify, "import onnxruntime", {"an LSTM": Target()}, reads_model=False),
    Suite("pack", _pack, "cp", {"small models": Target()}, reads_model=False),
    Suite("unpack", _unpack, "cp", {"small models": Target()}, reads_model=False),
]

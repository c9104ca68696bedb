"""What asking a vendor adds to a check, beside the vendor's own load of a model that it takes."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass

_ALSO_AS_A_WHOLE = Target(2, beside=("own load", 2))
_TARGETS = {
    # TensorRT loads vit_dynamo without touching its weights, sooner than a plain check ends.
    "tensorrt": {
        "minilm": _ALSO_AS_A_WHOLE,
        "vit_torchscript": _ALSO_AS_A_WHOLE,
        "vit_dynamo": Target(2),
    },
    "webgpu": dict.fromkeys(("minilm", "vit_dynamo"), _ALSO_AS_A_WHOLE),
    "openvino": dict.fromkeys(("minilm", "vit_dynamo", "piper"), _ALSO_AS_A_WHOLE),
    "qnn": {"minilm": _ALSO_AS_A_WHOLE},
}


def _commands(target: str, model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("check", model, "--target", target),
        "own load": [sys.executable, "-m", "tools.vendor_answers", target, str(model)],
        "plain check": netglass("check", model),
    }


SUITES = [
    Suite(f"check-{name}", partial(_commands, name), "own load", targets, baseline="plain check")
    for name, targets in _TARGETS.items()
]

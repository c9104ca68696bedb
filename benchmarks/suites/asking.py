"""What asking a vendor adds to a check, beside the vendor's own load of a model that it takes."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass

_TWICE = Target(2, beside=("own load", 2))
"""For what asking adds, and for the whole command."""
_MODELS = {
    "tensorrt": ("minilm", "vit_torchscript", "vit_dynamo"),
    "webgpu": ("minilm", "vit_dynamo"),
    "openvino": ("minilm", "vit_dynamo", "piper"),
    "qnn": ("minilm",),
}


def _commands(target: str, model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("check", model, "--target", target),
        "own load": [sys.executable, "-m", "tools.vendor_answers", target, str(model)],
        "plain check": netglass("check", model),
    }


SUITES = [
    Suite(
        f"check-{name}",
        partial(_commands, name),
        "own load",
        dict.fromkeys(models, _TWICE),
        baseline="plain check",
    )
    for name, models in _MODELS.items()
]

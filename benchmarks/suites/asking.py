"""Asking a vendor about a model that it takes, beside the vendor's own load."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass

_MODELS = {
    "tensorrt": ("minilm", "vit_dynamo"),
    "webgpu": ("minilm", "vit_dynamo"),
    "openvino": ("minilm", "vit_dynamo", "piper"),
    "qnn": ("minilm",),
}


def _commands(target: str, model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("check", model, "--target", target),
        "own load": [sys.executable, "-m", "tools.vendor_answers", target, str(model)],
    }


SUITES = [
    Suite(f"check-{name}", partial(_commands, name), "own load", dict.fromkeys(models, Target(2)))
    for name, models in _MODELS.items()
]

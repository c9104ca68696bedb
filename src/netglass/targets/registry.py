"""The kinds of target, and finding one by its name."""

from __future__ import annotations

from netglass.errors import UsageError
from netglass.targets.espressif import Chips
from netglass.targets.onnxruntime import Release
from netglass.targets.openvino import OpenVino
from netglass.targets.provider import Provider
from netglass.targets.qnn import Qnn
from netglass.targets.target import Target
from netglass.targets.tensorrt import TensorRt
from netglass.targets.webgpu import WebGpu
from netglass.text import listing, quoted

TARGETS: list[type[Target]] = [Release, Chips, TensorRt, WebGpu, Qnn, OpenVino, Provider]


def target_named(name: str) -> Target:
    for kind in TARGETS:
        if target := kind.named(str(name).strip()):
            return target
    advice = f"use {listing(target_names(), most=20, last='or')}, or a release: onnxruntime:1.17"
    raise UsageError(f"{quoted(str(name))} is not a target", help=advice)


def target_names(model_format: str = "onnx") -> list[str]:
    """Of those that take a model of that format."""
    kinds = (kind for kind in TARGETS if model_format in kind.occasions)
    return [name for kind in kinds for name in kind.usual_names()]

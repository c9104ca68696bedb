"""What an ESP-DL model says beyond ONNX, and which chip it is for. No field names the chip."""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from netglass.errors import TensorDataError
from netglass.formats.espdl import containers
from netglass.formats.espdl.files import container_of
from netglass.formats.espdl.layouts import block_size
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.targets.espressif import (
    CHIPS,
    ESP32,
    ESP32_P4,
    ESP32_S3,
    S3_BIAS_BITS,
    Chip,
    find_chip,
)
from netglass.wire.sources import read_blob


class ChipHint(NamedTuple):
    chips: tuple[Chip, ...]
    reason: str


def quant_type(node: Node) -> str:
    value = node.get("quant_type", b"")
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def chips_by_weights(graph: Graph) -> ChipHint:
    """The chips that can run these weights at all."""
    blocks = {block_size(tensor.layout) for tensor in graph.initializers} - {None}
    if blocks == {0}:
        return ChipHint((ESP32,), "its weights have a plain layout")
    if any(len(tensor.exponents) > 1 for tensor in graph.initializers):
        return ChipHint((ESP32_P4,), "it has an exponent per channel")
    if not blocks:
        return ChipHint(CHIPS, "nothing in it tells")
    if wide_biases(graph):
        return ChipHint(
            (ESP32_P4,), f"its weights are blocked, and a bias needs over {S3_BIAS_BITS} bits"
        )
    return ChipHint((ESP32_S3, ESP32_P4), "its weights are blocked")


def chip_hint(model: Model) -> ChipHint:
    if chip := find_chip(model.metadata.get("target", "")):
        return ChipHint((chip,), "its metadata says so")
    return chips_by_weights(model.graph or Graph())


def chip_in_path(model: Model) -> Chip | None:
    """The weakest hint: `s3` or `p4` as a word in the name of the file or of its folder."""
    origin, container = model.origin, container_of(model)
    parts = [container.member if container else ""]
    parts += reversed(origin.path.parts[-2:]) if origin and origin.path else ()
    for part in parts:
        words = set(re.findall(r"(?<![a-z0-9])(?:esp32)?(s3|p4)(?![a-z0-9])", part.lower()))
        if len(words) == 1:
            return find_chip(words.pop())
    return None


def wide_biases(graph: Graph) -> list[Tensor]:
    """The biases of int8 layers that do not fit in the bits that the ESP32-S3 has for them."""
    names = {n.inputs[2] for n in graph.nodes if len(n.inputs) > 2 and quant_type(n) == "S8"}
    biases = (t for t in graph.initializers if t.name in names and t.dtype is DType.INT32)
    limit = 1 << S3_BIAS_BITS - 1
    return [t for t in biases if (v := _integers(t)) and not -limit <= min(v) <= max(v) < limit]


def _integers(bias: Tensor) -> tuple[int, ...]:
    """Without numpy, which `info` does not import."""
    try:
        return struct.unpack(f"<{bias.size}i", read_blob(bias.raw_data or b""))
    except (struct.error, OverflowError, TensorDataError):
        return ()


def espdl_facts(model: Model) -> dict[str, Any]:
    """The keys that `info --json` adds for ESP-DL."""
    graph, hint, container = model.graph or Graph(), chip_hint(model), container_of(model)
    pack = containers.read_pack(container.pack, "") if container and container.pack else None
    named = chip_in_path(model)
    return {
        "container": pack.kind if pack else container.data[:4].decode() if container else None,
        "encrypted": bool(container and container.key),
        "members": list(pack.members) if pack else [],
        "member": container.member if container and pack else None,
        "pack_version": pack.version or None if pack else None,
        "chips": [chip.name for chip in hint.chips],
        "chip_reason": hint.reason,
        "chip_in_path": named and named.name,
        "quant_types": _counts(map(quant_type, graph.nodes)),
        "layouts": _counts(tensor.layout for tensor in graph.initializers),
        "test_inputs": [tensor.name for tensor in graph.test_inputs],
        "test_outputs": [tensor.name for tensor in graph.test_outputs],
    }


def _counts(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(name for name in names if name not in ("", "UNK")).most_common())

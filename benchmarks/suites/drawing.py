"""Laying out and drawing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass


def _draw(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": netglass("draw", model, "--flat", "-o", scratch / "picture.svg"),
        "Netron": [sys.executable, "-m", "benchmarks.netron_show", str(model)],
    }


def _draw_beside(*flags: str, peer: str) -> Callable[[Path, Path], dict[str, list[str]]]:
    """A model drawn by default or with `flags`, beside deep-10k."""

    def commands(model: Path, scratch: Path) -> dict[str, list[str]]:
        draw = netglass("draw", "-o", scratch / "picture.svg")
        deep = [*draw, str(model.with_name("deep-10k.onnx")), *peer.split()[1:]]
        return {"netglass": [*draw, str(model), *flags], peer: deep}

    return commands


SUITES = [
    Suite("draw", _draw, "Netron", {"piper": Target(1 / 3)}),
    Suite(
        "draw-deep",
        _draw_beside(peer="deep-10k"),
        "deep-10k",
        {"deep-100k": Target(13)},
        also_reads=("deep-10k",),
    ),
    Suite(
        "draw-flat",
        _draw_beside("--flat", peer="deep-10k --flat"),
        "deep-10k --flat",
        {
            "flat-10k": Target(1.25),
            "wide-5k": Target(1.25),
            "deep-100k": Target(13),
        },
        also_reads=("deep-10k",),
    ),
]

"""What a model is checked for: a release of onnxruntime, or one of Espressif's chips."""

from __future__ import annotations

from typing import TypeAlias

from netglass.errors import UsageError
from netglass.operators.chips import CHIPS, Chip, find_chip
from netglass.operators.runtime import Release, newest_release, releases
from netglass.text import listing, quoted

Target: TypeAlias = Release | Chip


def target_named(name: str) -> Target:
    """For `onnxruntime`, `onnxruntime:1.17`, or a chip."""
    runtime, _, version = str(name).lower().partition(":")
    if runtime == "onnxruntime":
        return _release(version) if version else newest_release()
    if chip := find_chip(str(name)):
        return chip
    names = ["onnxruntime", "onnxruntime:1.17", *(chip.name for chip in CHIPS)]
    raise UsageError(
        f"{quoted(str(name))} is not a target", help=f"use {listing(names, last='or')}"
    )


def _release(version: str) -> Release:
    if release := releases().get(".".join(version.split(".")[:2])):
        return release
    first, *_, last = releases()
    raise UsageError(
        f"there are no facts about onnxruntime {quoted(version)}",
        help=f"name a release from {first} to {last}; a later one loads all that {last} does",
    )


def title_of(target: Target) -> str:
    return f"onnxruntime {target.name}" if isinstance(target, Release) else target.name

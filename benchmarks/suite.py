"""What a suite is: commands that race, and the targets."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

REAL_MODELS = ("minilm", "minilm_q", "piper", "kokoro", "kokoro_q")


class Target(NamedTuple):
    """At most `ratio` times the peer's time, in under `megabytes`."""

    ratio: float | None = None
    megabytes: float | None = None
    beside: tuple[str, float] | None = None
    """A second peer, and the ratio to its time."""
    in_every_round: bool = False
    """Whether `ratio` holds for each round, and not only for the medians."""


@dataclass(frozen=True)
class Suite:
    name: str
    commands: Callable[[Path, Path], dict[str, list[str]]]
    """For a model and a scratch folder, netglass's command and then its peers'."""
    yardstick: str
    """The peer that the targets refer to."""
    targets: dict[str, Target]
    reads_model: bool = True
    also_reads: tuple[str, ...] = ()
    baseline: str = ""
    """A command whose time is taken off netglass's, where only what a flag adds is judged."""


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", f"import sys; {code}", *map(str, arguments)]


def netglass(*arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("netglass")), *map(str, arguments)]

"""Where a vendor's runtime puts the nodes of a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Crossing(NamedTuple):
    value: str
    to: str
    """`cpu` or `target`."""
    bytes: int | None


@dataclass(frozen=True)
class NodePlacement:
    """Nodes go by their ids. One that the runtime folds or fuses away is in neither list."""

    taken: list[str]
    elsewhere: list[str]
    """Those that it refuses, or leaves on the CPU."""
    partitions: int
    macs_share: float | None
    """Of those on the target. None if sizes are open."""
    crossings: list[Crossing]
    """Apart from those of shape and mask arithmetic."""
    added_on_cpu: dict[str, int] = field(default_factory=dict)
    """By operator, the nodes that the runtime makes and leaves on the CPU."""

    @property
    def on_target(self) -> int:
        return len(self.taken)

    def to_dict(self) -> dict[str, Any]:
        return {
            "on_target": self.on_target,
            "elsewhere": self.elsewhere,
            "added_on_cpu": self.added_on_cpu,
            "partitions": self.partitions,
            "macs_share": self.macs_share,
            "crossings": [each._asdict() for each in self.crossings],
        }

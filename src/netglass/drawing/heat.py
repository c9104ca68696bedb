"""Colouring boxes by a figure, in steps that a legend can name."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.analysis.cost import FIGURES
from netglass.drawing.scene.items import Item

MEASURES = {"macs": "MACs", "parameters": "Parameters", "memory": "Activation memory"}
COSTS = ("macs", "memory")
"""The measures that need a size for every dimension."""

SCALE = (256, 64, 16, 4, 1)
"""Each step reaches up to the largest figure divided by this: costs span orders of magnitude."""


class Heat:
    def __init__(self, measure: str, shown: Iterable[Item], assumed: list[str]) -> None:
        self.figure_name = "activation_bytes" if measure == "memory" else measure
        self.largest = max(map(self._known, shown), default=0)
        sizes = ", ".join(f"{name} = 1" for name in assumed[:4])
        if len(assumed) > 4:
            sizes += ", …"
        self.title = MEASURES[measure] + (f" at {sizes}" if sizes else "")

    def _known(self, item: Item) -> int:
        return item.cost.figure(self.figure_name).known

    def bounds(self) -> list[int]:
        """The most that each step stands for."""
        return [self.largest // divisor for divisor in SCALE]

    def labels(self) -> list[str]:
        return list(map(self.text, self.bounds()))

    def step(self, item: Item) -> int | None:
        figure = self._known(item)
        return sum(figure > bound for bound in self.bounds()[:-1]) if figure else None

    def text(self, figure: int) -> str:
        return FIGURES[self.figure_name](figure)

    def note(self, item: Item) -> str:
        """Colour is never the only sign, so each box states its figure."""
        name, figure = self.figure_name, item.cost.figure(self.figure_name)
        if figure.exact == 0 or (name == "parameters" and item.is_group):
            return ""
        unit = {"macs": " MACs", "parameters": " params"}.get(name, "" if figure.known else " size")
        return item.cost.text(name) + unit

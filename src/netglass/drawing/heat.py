"""Colouring boxes by a figure, in steps that a legend can name."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.drawing.scene.items import Item
from netglass.text import human_bytes, human_count

MEASURES = {"macs": "MACs", "parameters": "Parameters", "memory": "Activation memory"}
COSTS = ("macs", "memory")
"""The measures that need a size for every dimension."""

SCALE = (256, 64, 16, 4, 1)
"""Each step reaches up to the largest figure divided by this: costs span orders of magnitude."""


class Heat:
    def __init__(self, measure: str, shown: Iterable[Item], assumed: list[str]) -> None:
        self.measure = measure
        self.largest = max((self.figure(item) or 0 for item in shown), default=0)
        sizes = ", ".join(f"{name} = 1" for name in assumed[:4]) + ", …" * (len(assumed) > 4)
        self.title = MEASURES[measure] + (f" at {sizes}" if sizes else "")

    def figure(self, item: Item) -> int | None:
        figure: int | None = getattr(item.figures, self.measure)
        return figure

    def bounds(self) -> list[int]:
        """The most that each step stands for."""
        return [self.largest // divisor for divisor in SCALE]

    def labels(self) -> list[str]:
        return list(map(self.text, self.bounds()))

    def step(self, item: Item) -> int | None:
        figure = self.figure(item)
        return sum(figure > bound for bound in self.bounds()[:-1]) if figure else None

    def text(self, figure: int) -> str:
        return human_bytes(figure) if self.measure == "memory" else human_count(figure)

    def note(self, item: Item) -> str:
        """Colour is never the only sign, so each box states its figure."""
        figure, unit = (
            self.figure(item),
            {"macs": " MACs", "parameters": " params"}.get(self.measure, ""),
        )
        if figure is None:
            return f"unknown{unit or ' size'}"
        is_stated = self.measure == "parameters" and item.children
        return f"{self.text(figure)}{unit}" if figure and not is_stated else ""

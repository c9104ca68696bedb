"""Which groups a reader has opened and closed."""

from __future__ import annotations

from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items, opening
from netglass.drawing.scene.items import Item
from netglass.page import Data


class Folds:
    """Kept as differences from a starting point, so that a link stays short."""

    def __init__(self, diagram: Diagram, start: str, opened: list[str], closed: list[str]) -> None:
        """`start` is `overview`, `all` or `none`. Ids that the model has lost are passed over."""
        self.diagram = diagram
        self.start = set() if start == "none" else set(diagram.overview)
        if start == "all":
            self.start |= opening.expanded(diagram.root, ["all"])
        self.opened = (self.start | self._groups(opened)) - self._groups(closed)

    @property
    def chosen(self) -> set[Item]:
        """Those that the reader opened."""
        return self.opened - self.start

    def reveal(self, ids: list[str]) -> None:
        """Open the groups on the way to some items."""
        for item in filter(None, map(self.diagram.by_id.get, ids)):
            self.opened.update(self.diagram.groups_around(item))

    def open_within(self, ids: list[str]) -> None:
        for group in self._groups(ids):
            self.opened.add(group)
            self.opened.update(each for each in group.groups() if each.kind not in items.CHAINS)

    def describe(self) -> Data:
        differences = {"open": self.chosen, "shut": self.start - self.opened}
        return {key: sorted(item.id for item in found) for key, found in differences.items()}

    def _groups(self, ids: list[str]) -> set[Item]:
        found = filter(None, map(self.diagram.by_id.get, ids))
        return {item for item in found if item.children and item is not self.diagram.root}

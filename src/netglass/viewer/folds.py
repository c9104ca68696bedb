"""Which groups the user has opened, closed or entered."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.drawing.captions import Captions
from netglass.drawing.diagram import Diagram, Look
from netglass.drawing.scene import items, opening
from netglass.drawing.scene.items import Item
from netglass.drawing.sheet import Sheet
from netglass.errors import LimitError
from netglass.limits import MAX_OPENED_NODES
from netglass.viewer.payloads import LayoutData


def require_room(nodes: int) -> None:
    if nodes > MAX_OPENED_NODES:
        raise LimitError(
            f"that would show {nodes:,} nodes at once, past the limit of {MAX_OPENED_NODES:,}",
            help='select a smaller group, and choose "Open all within"',
        )


class Folds:
    """Kept as differences from a starting point, so that a link stays short."""

    def __init__(self, diagram: Diagram, layout: LayoutData) -> None:
        """The start is `overview`, `all` or `none`. Ids that the model has lost are passed over."""
        self.diagram = diagram
        self.look = Look(layout["sideways"], layout["color"], Captions(**layout["captions"]))
        self.start = set() if layout["start"] == "none" else set(diagram.overview)
        if layout["start"] == "all":
            require_room(len(diagram.root.numbers))
            self.start |= opening.expanded(diagram.root, ["all"])
        self.opened = (self.start | self._groups(layout["open"])) - self._groups(layout["shut"])
        self.inside = next(iter(self._groups([layout["inside"]])), diagram.root)
        for group in self._groups([layout.get("within", "")]):
            require_room(len(group.numbers))
            self.opened.add(group)
            self.opened.update(each for each in group.groups() if each.kind not in items.CHAINS)
        if "reveal" in layout and (wanted := diagram.find(layout["reveal"])):
            self.opened.update(around := diagram.groups_around(wanted))
            self.inside = self.inside if self.inside in around else diagram.root

    @property
    def chosen(self) -> set[Item]:
        """Those that the user opened."""
        return self.opened - self.start

    def sheet(self) -> Sheet:
        return self.diagram.sheet(self.opened, self.look, inside=self.inside, framed=self.chosen)

    def _groups(self, ids: Iterable[str]) -> set[Item]:
        found = filter(None, map(self.diagram.find, ids))
        return {item for item in found if item.is_group and item is not self.diagram.root}

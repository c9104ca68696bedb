"""Which groups are open."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.errors import UsageError
from netglass.text import quoted, suggestion

SMALL_MODEL = 48
"""With at most this many operators, a model is drawn flat."""

_ENOUGH_BOXES, _MOST_BOXES = 10, 40
_LARGEST_SHARE = 0.6


def overview(root: Item) -> set[Item]:
    """Open the largest groups, alike ones together, until the picture explains the model."""
    opened, shown, too_wide = set[Item](), list(root.children), set[int]()
    while True:
        closed = [i for i in shown if i.children and i.kind not in items.CHAINS]
        closed = [item for item in closed if item.signature not in too_wide]
        largest = max(closed, key=lambda item: item.operators, default=None)
        if largest is None:
            return opened
        if len(shown) >= _ENOUGH_BOXES and largest.operators <= _LARGEST_SHARE * root.operators:
            return opened
        alike = {item for item in closed if item.signature == largest.signature}
        after = [each for item in shown for each in (item.children if item in alike else [item])]
        if len(after) > _MOST_BOXES and len(shown) >= _ENOUGH_BOXES // 2:
            too_wide.add(largest.signature)
        else:
            opened, shown = opened | alike, after


def expanded(root: Item, names: Iterable[str]) -> set[Item]:
    """The groups named, with those around and within them."""
    parents = {child: item for item in (root, *root.groups()) for child in item.children}
    opened = set[Item]()
    for name in names:
        wanted = name.strip("/")
        found = [root] if name == "all" else _named(root, wanted)
        if not found:
            ids = [item.id for item in root.groups() if item.kind not in items.CHAINS]
            advice = suggestion(wanted, ids) or "give a scope from the nodes' names, or all"
            raise UsageError(f"there is no group named {quoted(name)}", help=advice)
        for item in found:
            opened.update(each for each in item.groups() if each.kind not in items.CHAINS)
            while item is not root:
                opened.add(item)
                item = parents[item]
    return opened


def _named(root: Item, name: str) -> list[Item]:
    """By id, else as a scope that was cut or merged with another, else by its last steps."""
    for fits in (
        lambda whole: name in (whole, whole.rpartition("#")[0]),
        lambda whole: whole.startswith(f"{name}/"),
        lambda whole: f"/{name}/" in f"/{whole.partition('#')[0]}/",
    ):
        if found := [item for item in root.groups() if fits(item.id)]:
            return found
    return []

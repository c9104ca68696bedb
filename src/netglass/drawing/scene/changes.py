"""Showing what differs between two models on the groups of their merged scene."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from netglass.compare.changes import ADDED, CHANGED, REMOVED
from netglass.compare.comparison import Diff, diff
from netglass.compare.report.merging import Merged, merge
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.model.model import Model


class ComparedModels(NamedTuple):
    merged: Merged
    diff: Diff
    latest: Model


def compared_models(first: Model, second: Model) -> ComparedModels:
    found = diff(first, second)
    return ComparedModels(merge(first, second, found), found, second)


def mark_groups(group: Item, merged: Merged) -> Counter[str]:
    """Give each group a line that counts the changes within it. Gives those of `group`."""
    if group.kind == items.FUNCTION and group.site:
        group.mark = merged.mark_of(group.site.node, group.site.address)
    counts = Counter[str]()
    for child in group.children:
        counts += mark_groups(child, merged)
    if counts:
        told = (f"{counts[kind]:,} {kind}" for kind in (ADDED, REMOVED, CHANGED) if counts[kind])
        group.lines = [", ".join(told)]
        kinds = {child.change for child in group.children}
        group.change = kinds.pop() if len(kinds) == 1 else CHANGED
    if group.mark:
        group.change = group.mark.kind
        counts[group.change] += 1
    return counts

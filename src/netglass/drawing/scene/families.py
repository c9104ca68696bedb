"""Inputs and outputs that share a box."""

from __future__ import annotations

import re
from collections.abc import Sequence

from netglass.drawing.scene import items
from netglass.drawing.scene.groups import make_group
from netglass.drawing.scene.items import Item

_MOST_PORTS, _MOST_FAMILY_PORTS = 12, 3


def with_families(children: Sequence[Item], prefix: str) -> list[Item]:
    """A decoder's dozens of caches would be wider than all the rest, so they share a box."""
    ports = [child for child in children if child.kind in items.PILLS]
    if len(ports) <= _MOST_FAMILY_PORTS:
        return list(children)
    box_of: dict[Item, Item] = {}
    for kind in items.PILLS:
        families: dict[str, list[Item]] = {}
        for pill in (each for each in ports if each.kind == kind):
            families.setdefault(re.split(r"\d", pill.title, maxsplit=1)[0], []).append(pill)
        families = {stem: each for stem, each in families.items() if len(each) > _MOST_FAMILY_PORTS}
        boxes = [_family(f"{prefix}{kind}:{stem}*", f"{stem}*", x) for stem, x in families.items()]
        box_of |= {pill: box for box in boxes for pill in box.children}
        if len(singles := [x for x in ports if x.kind == kind and x not in box_of]) > _MOST_PORTS:
            others = singles[_MOST_FAMILY_PORTS:]
            title = f"{others[0].title} … {others[-1].title}"
            box_of |= dict.fromkeys(others, _family(f"{prefix}{kind}s", title, others))
    inputs = [box for pill, box in box_of.items() if pill.kind == items.INPUT]
    outputs = [box for pill, box in box_of.items() if pill.kind == items.OUTPUT]
    rest = [child for child in children if child not in box_of]
    return [*dict.fromkeys(inputs), *rest, *dict.fromkeys(outputs)]


def _family(group_id: str, title: str, pills: list[Item]) -> Item:
    family = make_group(group_id, items.RUN, title, pills)
    types = {line for pill in pills for line in pill.lines}
    family.lines = list(types) if len(types) == 1 else []
    return family

"""Making a group, and saying what it consists of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from netglass.analysis.cost import Cost, total_cost
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Inside, Item

FEWEST_LAYERS = 3
_MOST_PARTS_NAMED, _MOST_LISTED = 4, 3
_NUMBERED = re.compile(r"(\D*|.*\D)(\d{1,9})")
"""A member of a list of modules, as `layers.3`."""


def make_group(group_id: str, kind: str, title: str, children: list[Item]) -> Item:
    numbers = list(chain.from_iterable(child.numbers for child in children))
    group = Item(group_id, kind, title, numbers, known_inside=Inside(children))
    group.cost = cost_of_children(children)
    group.signature = sum(child.signature for child in children)
    group.has_weights = any(child.has_weights for child in children)
    for child in children:
        child.parent = group
    return group


def cost_of_children(children: list[Item]) -> Cost:
    """A subgraph's cost is part of its node's."""
    return total_cost(child.cost for child in children if child.kind != items.SUBGRAPH)


def describe_layers(group: Item, inside: Inside, members: Sequence[Item]) -> None:
    """Say what a group is made of: a few operators, a list of modules, or equal layers."""
    layers = [member for member in members if member.is_block]
    if group.kind == items.SCOPE and not group.only_operator and 1 < group.size <= _MOST_LISTED:
        inside.makeup = ", ".join(leaf.title for member in members for leaf in member.leaves())
        return
    if 4 * sum(layer.size for layer in layers) <= 3 * group.size:
        return
    are_equal = len(layers) >= FEWEST_LAYERS and len({layer.signature for layer in layers}) == 1
    if are_equal and all(layer.alike for layer in layers):
        inside.layers, inside.last_layer = len(layers), layers[-1]
    elif group.kind == items.SCOPE and (span := span_of(layers)) and span.stem.endswith("s."):
        inside.makeup = f"{span.last - span.first + 1:,} {span.stem[:-1]}"


def outline_of(group: Item) -> str:
    inside = group.inside
    parts = parts_of(inside.last_layer) if inside.last_layer and not inside.outline else ""
    return f"each: {parts}" if parts else inside.outline


def is_named(item: Item) -> bool:
    """Whether it is a group that has its name from the model."""
    return item.is_block and (
        item.kind != items.RUN or item.is_stack or span_of([item]) is not None
    )


def parts_of(group: Item) -> str:
    """The names of its largest modules, in their order."""
    while len(named := list(filter(is_named, group.children))) == 1:
        group = named[0]
    largest = sorted(named, key=lambda block: -block.cost.parameters)[:_MOST_PARTS_NAMED]
    titles = list(dict.fromkeys(block.name or block.title for block in named if block in largest))
    return ", ".join(titles if len(named) == len(largest) else [*titles, "…"])


class NumberedSpan(NamedTuple):
    stem: str
    first: int
    last: int


def span_of(blocks: Sequence[Item]) -> NumberedSpan | None:
    """The numbers of some modules or series of them, if they are all of one list."""
    names = {_numbered(_end_of(block, end)) for block in blocks for end in (0, -1)}
    numbered = sorted(filter(None, names))
    if not numbered or None in names or numbered[0][0] != numbered[-1][0]:
        return None
    return NumberedSpan(*numbered[0], numbered[-1][1])


def _end_of(block: Item, end: int) -> str:
    """The name of the first or last module of a series."""
    while block.kind == items.RUN and not block.opener:
        block = block.children[end]
    return block.name if block.kind == items.SCOPE else ""


@lru_cache(maxsize=4096)
def _numbered(name: str) -> tuple[str, int] | None:
    found = _NUMBERED.fullmatch(name)
    return (found[1], int(found[2])) if found else None

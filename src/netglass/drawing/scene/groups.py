"""Making a group, and saying what it consists of."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from netglass.analysis.cost import total_cost
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item

FEWEST_LAYERS = 3
_MOST_PARTS_NAMED, _MOST_LISTED = 4, 3
_NUMBERED = re.compile(r"(\D*|.*\D)(\d{1,9})")
"""A member of a list of modules, as `layers.3`."""


def make_group(group_id: str, kind: str, title: str, children: list[Item]) -> Item:
    # A subgraph's cost is part of its node's.
    cost = total_cost(child.cost for child in children if child.kind != items.SUBGRAPH)
    signature = sum(child.signature for child in children)
    group = Item(group_id, kind, title, cost=cost, children=children, signature=signature)
    group.has_weights = any(child.has_weights for child in children)
    if kind == items.SCOPE and len(children) == 1 and children[0].kind == items.OPERATOR:
        group.only_operator = children[0]
    return group


def describe_layers(group: Item, members: Sequence[Item]) -> None:
    """Say what a group is made of: a few operators, a list of modules, or equal layers."""
    layers = [member for member in members if member.is_block]
    if group.kind == items.SCOPE and not group.only_operator and 1 < group.size <= _MOST_LISTED:
        group.makeup = ", ".join(leaf.title for leaf in group.leaves())
        return
    if 4 * sum(layer.size for layer in layers) <= 3 * group.size:
        return
    if len(layers) >= FEWEST_LAYERS and all(
        layer.alike and layer.signature == layers[0].signature for layer in layers
    ):
        group.layers, group.alike = len(layers), f"{len(layers):,} alike"
        group.lines = [f"each: {parts}"] if (parts := parts_of(layers[-1])) else []
    elif group.kind == items.SCOPE and (span := span_of(layers)) and span.stem.endswith("s."):
        group.makeup = f"{span.last - span.first + 1:,} {span.stem[:-1]}"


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
    titles = [block.title.partition("/")[0] for block in named if block in largest]
    return ", ".join(titles if len(named) == len(titles) else [*titles, "…"])


class NumberedSpan(NamedTuple):
    stem: str
    first: int
    last: int


def span_of(blocks: Sequence[Item]) -> NumberedSpan | None:
    """The numbers of some modules or series of them, if they are all of one list."""
    names = []
    for end, block in itertools.product((0, -1), blocks):
        while block.kind == items.RUN:
            block = block.children[end]
        name = _NUMBERED.fullmatch(block.title.partition("/")[0])
        if name is None or block.kind != items.SCOPE:
            return None
        names.append((name[1], int(name[2])))
    if len({stem for stem, _ in names}) != 1:
        return None
    return NumberedSpan(*min(names), max(names)[1])

"""Detail that can be folded away: the computing of shapes, and quantise-dequantise pairs."""

from __future__ import annotations

from collections import Counter

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, Scene, Step


def mark_chains(scene: Scene) -> None:
    """Give the members of each chain a further step in their paths, which makes it a group."""
    leader: dict[Item, Item] = {}
    readers = Counter(flow.source for flow in scene.flows)

    def find(item: Item) -> Item:
        while (above := leader.setdefault(item, item)) is not item:
            leader[item] = leader[above]
            item = above
        return item

    for source, target, *_ in scene.flows:
        is_pair = (source.title, target.title) == ("QuantizeLinear", "DequantizeLinear")
        is_chain = (source.is_faint and target.is_faint) or (is_pair and readers[source] == 1)
        if is_chain and source.path == target.path:
            leader[find(source)] = find(target)
    numbers: dict[Item, int] = {}
    for item in list(leader):
        key = numbers.setdefault(find(item), len(numbers))
        kind, title = (items.SHAPES, "shape") if item.is_faint else (items.QUANTIZATION, "quantise")
        item.path = (*item.path, Step(kind, title, key))

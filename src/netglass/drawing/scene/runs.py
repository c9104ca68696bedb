"""Making groups, marking those that repeat, and keeping any one level short enough to read."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Figures, Item, known_sum
from netglass.operators.categories import Category

_LONGEST_RUN = 12
_SHORTEST_STRETCH = 3
_LARGE_LEVEL = 200
_MOST_CHILDREN = 48
_FEW_PARAMETERS = 16  # Sizes, axes and scales.
_CHUNKS, _SMALLEST_CHUNK = 12, 8


def make_group(group_id: str, kind: str, title: str, children: list[Item]) -> Item:
    columns = zip(*(child.figures for child in children), strict=True)
    return Item(
        group_id,
        kind,
        title,
        figures=Figures(*map(known_sum, columns)),
        is_faint=kind == items.SHAPES,
        children=children,
        operators=sum(child.operators for child in children),
        signature=hash(tuple(sorted(child.signature for child in children))),
    )


def fold_runs(
    children: list[Item], parts: list[list[Item]], readers: Mapping[Item, list[Item]], prefix: str
) -> list[Item]:
    """`parts` holds each child's leaves. The children are in an order that can run."""
    blocks = [child for child in children if child.children and child.kind not in items.CHAINS]
    counts, seen = Counter(block.signature for block in blocks), Counter[int]()
    for block in blocks:
        seen[block.signature] += 1
        if counts[block.signature] > 1:
            block.alike = f"{seen[block.signature]:,} of {counts[block.signature]:,} alike"
    is_large = bool(blocks) and sum(child.operators for child in children) > _LARGE_LEVEL
    if len(children) <= _MOST_CHILDREN and not is_large and len(blocks) <= _LONGEST_RUN:
        return children
    widths = dict(zip(children, _widths(parts, readers), strict=True))
    pills = {kind: [c for c in children if c.kind == kind] for kind in (items.INPUT, items.OUTPUT)}
    inner = [child for child in children if child.kind not in pills]
    # Beside large blocks, a stretch of single operators is one more block.
    are_dwarfed = is_large and 2 * sum(b.operators for b in blocks) > sum(
        c.operators for c in inner
    )
    folded = []
    for key, run in itertools.groupby(inner, _run_key):
        members = list(run)
        fewest = (
            _LONGEST_RUN + 1
            if key is not None
            else _SHORTEST_STRETCH
            if are_dwarfed
            else len(inner)
        )
        if fewest <= len(members) < len(inner):
            widths[whole := _chunk(members, widths, prefix)] = widths[members[-1]]
            members = [whole]
        folded += members
    first, last = (_gathered(kind, each, prefix) for kind, each in pills.items())
    return [*first, *_shortened(folded, widths, prefix), *last]


def _run_key(child: Item) -> int | None:
    is_block = child.children and child.kind not in items.CHAINS
    return child.signature if is_block else None


def _gathered(kind: str, pills: list[Item], prefix: str) -> list[Item]:
    """A decoder's dozens of cache inputs would be wider than all the rest."""
    if len(pills) <= _LONGEST_RUN:
        return pills
    return [make_group(f"{prefix}{kind}s", items.RUN, f"{len(pills):,} {kind}s", pills)]


def _widths(parts: list[list[Item]], readers: Mapping[Item, list[Item]]) -> list[int]:
    """How many values pass after each child."""
    number_of = {leaf: number for number, part in enumerate(parts) for leaf in part}
    changes = [0] * len(parts)
    for leaf, number in number_of.items():
        changes[number] += 1
        changes[max([number, *(number_of.get(reader, 0) for reader in readers[leaf])])] -= 1
    return list(itertools.accumulate(changes))


def _shortened(children: list[Item], widths: dict[Item, int], prefix: str) -> list[Item]:
    """Cut a long level into about equal chunks, each cut where the fewest values pass."""
    is_run = len(children) > 2 * _LONGEST_RUN and all(child.alike for child in children)
    if len(children) <= _MOST_CHILDREN and not is_run:
        return children
    size = max(-(-len(children) // _CHUNKS), _LONGEST_RUN if is_run else _SMALLEST_CHUNK)
    cuts = [0]
    for ideal in range(size, len(children) - size // 2, size):
        near = range(ideal - size // 3, ideal + size // 3 + 1)
        cuts.append(min(near, key=lambda cut: (widths[children[cut - 1]], abs(cut - ideal))))
    return [
        _chunk(children[a:b], widths, prefix) for a, b in itertools.pairwise([*cuts, len(children)])
    ]


def _importance(item: Item) -> int:
    """Layers say more about a stretch than the arithmetic between them, and that than plumbing."""
    if (parameters := item.figures.parameters or 0) > _FEW_PARAMETERS:
        return 100 * parameters.bit_length()
    if item.is_faint or item.category is Category.SHAPE:
        return int(not item.is_faint)
    return 100 if item.category is Category.LAYER else 10


def _chunk(members: list[Item], widths: dict[Item, int], prefix: str) -> Item:
    first, last = members[0], members[-1]
    if first.kind == last.kind == items.SCOPE:
        title = f"{first.title} … {last.title}"
    else:
        weights = Counter[str]()
        for member in members:
            weights[member.title] += _importance(member)
        title = ", ".join(title for title, _ in weights.most_common(2)) + ", …" * (len(weights) > 2)
    chunk = make_group(
        f"{prefix}{first.id} …", items.RUN, title, _shortened(members, widths, prefix)
    )
    if first.alike and all(member.signature == first.signature for member in members):
        chunk.alike = f"{len(members):,} alike"
    return chunk

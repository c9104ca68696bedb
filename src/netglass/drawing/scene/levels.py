"""Keeping the inside of any one group short enough to read."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Mapping

from netglass.drawing.scene import items
from netglass.drawing.scene.families import with_families
from netglass.drawing.scene.flows import Sources
from netglass.drawing.scene.groups import (
    FEWEST_LAYERS,
    describe_layers,
    is_named,
    make_group,
    span_of,
)
from netglass.drawing.scene.idioms import ATTENTION_MASK, SHAPE_ARITHMETIC
from netglass.drawing.scene.items import Item
from netglass.drawing.scene.repeats import repeats_in
from netglass.drawing.scene.titles import describe_work
from netglass.drawing.scene.wiring import ItemWiring, components

_MOST_SERIES = 16
_LARGE_LEVEL = 200
_MOST_CHILDREN, _MOST_LAYERS = 48, 128
_CHUNKS, _SMALLEST_CHUNK = 12, 8


def shortened_level(children: list[Item], sources: Sources, prefix: str) -> list[Item]:
    """The children come in an order that can run."""
    blocks = [child for child in children if child.is_block]
    if len(blocks) > 1:
        _mark_alike([block for block in blocks if block.kind != items.RUN])
    elif len(children) <= _MOST_CHILDREN and not blocks:
        return with_families(children, prefix)
    size = sum(child.size for child in children)
    is_dwarfed = size > _LARGE_LEVEL and 2 * sum(block.size for block in blocks) > size
    may_be_series = len(blocks) >= FEWEST_LAYERS and any(map(_may_be_in_series, blocks))
    if may_be_series or is_dwarfed or len(children) > _MOST_CHILDREN:
        level = _Regrouper(
            ItemWiring.of({child: child.numbers for child in children}, sources), prefix
        )
        level.gather_series()
        if level.gather_repeats() or is_dwarfed:
            level.gather_loose_nodes()
        return level.chunked()
    return with_families(children, prefix)


def _may_be_in_series(block: Item) -> bool:
    return block.kind == items.FUNCTION or span_of([block]) is not None


def _is_series(blocks: list[Item]) -> bool:
    """Two will do if one is a stack, which takes opening them to tell."""
    return len(blocks) >= FEWEST_LAYERS or (len(blocks) > 1 and any(x.is_stack for x in blocks))


def _are_layers(children: list[Item]) -> bool:
    return 2 * sum(bool(child.alike) for child in children) >= len(children)


def _mark_alike(blocks: list[Item]) -> None:
    blocks = [block for block in blocks if block.signature and not block.only_operator]
    counts, seen = Counter(block.signature for block in blocks), Counter[int]()
    for block in blocks:
        seen[block.signature] += 1
        if counts[block.signature] > 1:
            block.likeness = f"{seen[block.signature]:,} of {counts[block.signature]:,} alike"


class _Regrouper:
    """Gathers the children of one group into fewer."""

    def __init__(self, wiring: ItemWiring[Item], prefix: str) -> None:
        self.wiring = wiring
        self.prefix = prefix

    def _gather(
        self, keys: Mapping[Item, Hashable], make: Callable[[list[Item]], Item | None]
    ) -> dict[Hashable, Item]:
        """Put children of equal key into groups, where `make` gives one. Gives those by key."""
        made: dict[Hashable, Item] = {}
        if not keys:
            return made
        order = self.wiring.order
        inner = sum(not child.is_port for child in order)
        members: dict[Item, list[Item]] = {}
        for part in self.wiring.gathered({child: keys.get(child, id(child)) for child in order}):
            # A group of all that a module has would only be one more to open.
            is_worthwhile = len(part) > 1 and (len(part) < inner or not self.prefix)
            group = make(part) if is_worthwhile else None
            members |= {group: part} if group else {child: [child] for child in part}
            if group:
                made[keys[part[0]]] = group
        self.wiring = self.wiring.between(members)
        return made

    def gather_series(self) -> None:
        """Equal layers in a row become a stack. Then the modules of one list are joined."""
        self._gather(self._series_keys(alike=True), self._series)
        self._gather(self._series_keys(alike=False), self._series)

    def _series_keys(self, *, alike: bool) -> dict[Item, Hashable]:
        rows: dict[Hashable, list[Item]] = {}
        latest: dict[str, tuple[int, Hashable]] = {}
        for stem, first, last, block in sorted(self._numbered(alike), key=lambda row: row[:2]):
            number, key = latest.get(stem, (first, block))
            follows = key in rows and first - number in (0, 1)
            if not follows or (alike and rows[key][-1].signature != block.signature):
                key = block
            rows.setdefault(key, []).append(block)
            latest[stem] = last, key
        keys: dict[Item, Hashable] = {}
        for key in sorted(rows, key=lambda key: -len(rows[key]))[:_MOST_SERIES]:
            if _is_series(rows[key]):
                keys |= dict.fromkeys([*self._in_between(rows[key]), *rows[key]], key)
        return keys

    def _numbered(self, alike: bool) -> list[tuple[str, int, int, Item]]:
        """The blocks that may be in a series: its name, and the numbers that each covers."""
        found, calls = [], Counter[str]()
        for block in self.wiring.order:
            if not block.is_block or (alike and not block.likeness):
                continue
            if block.kind == items.FUNCTION and alike:
                calls[block.title] += 1
                found.append((f"{block.title}()", calls[block.title], calls[block.title], block))
            elif (span := span_of([block])) and (alike or span.stem[-1:] in ("", ".")):
                found.append((*span, block))  # `conv1` and `conv2` are no list, unless equal.
        return found

    def _in_between(self, blocks: list[Item]) -> list[Item]:
        """The single nodes on the way from one block to another, as a residual Add may be."""
        wiring = self.wiring
        positions = [wiring.position[block] for block in blocks]
        span = [x for x in wiring.order[min(positions) : max(positions)] if not x.is_block]
        after, before = set(blocks), set(blocks)
        after.update(x for x in span if not after.isdisjoint(wiring.producers[x]))
        before.update(x for x in reversed(span) if not before.isdisjoint(wiring.consumers[x]))
        return [each for each in span if each in after and each in before]

    def _series(self, members: list[Item]) -> Item | None:
        blocks = [member for member in members if member.is_block]
        if not _is_series(blocks):
            return None
        if span := span_of(blocks):
            title = f"{span.stem}{span.first} … {span.last}"
        else:
            title = " … ".join(dict.fromkeys([blocks[0].title, blocks[-1].title]))
        group = self._run(members, title)
        describe_layers(group, group.inside, members)
        return group

    def gather_repeats(self) -> bool:
        """In a long row without names, find layers by the pattern of their operators, if any."""
        row = [child for child in self.wiring.order if not child.is_port]
        if len(row) <= _MOST_CHILDREN or any(map(is_named, row)):
            return False
        passing = self._values_passing(row)
        places = [at for at, child in enumerate(row) if child.signature]
        # Before each child that computes, the cut at which the fewest values pass.
        cuts = [0] + [
            min(range(before + 1, after + 1), key=lambda cut: passing[cut - 1])
            for before, after in itertools.pairwise([*places, len(row)])
        ]
        stacks: list[list[list[Item]]] = []
        for start, stop, period in repeats_in([row[at].signature for at in places]):
            starts = range(start, start + (stop - start) % period + 1)
            first = min(reversed(starts), key=lambda at: passing[cuts[at + period] - 1])
            stacks.append(
                [row[a:b] for a, b in itertools.pairwise(cuts[first : stop + 1 : period])]
            )
        stacks = [layers for layers in stacks if len(layers[0]) >= FEWEST_LAYERS]
        keys: dict[Item, Hashable] = {
            child: layer[0]
            for layers in stacks
            for layer in layers
            for child in layer
            if child.title != ATTENTION_MASK  # It serves them all.
        }
        blocks = self._gather(keys, self._unnamed)
        rows = [[blocks[x[0]] for x in layers if x[0] in blocks] for layers in stacks]
        for layers in rows:
            _mark_alike(layers)
        keys = {layer: layers[0] for layers in rows for layer in layers}
        return bool(self._gather(keys, self._stack))

    def _stack(self, layers: list[Item]) -> Item:
        stack = self._run(layers, layers[0].title)
        stack.inside.layers, stack.inside.outline = len(layers), f"each: {layers[0].inside.makeup}"
        return stack

    def gather_loose_nodes(self) -> None:
        """Beside large blocks, connected single nodes are one more block, and so are all shapes."""
        wiring = self.wiring
        loose = {x for x in wiring.order if not x.is_block or x.kind == items.SUBGRAPH}
        links = [
            (source, target)
            for source in wiring.order
            for target in wiring.consumers[source]
            if source in loose and target in loose and target.kind != items.OUTPUT
            if not (source.is_port and target.is_faint)
        ]
        leaders = components(links)
        keys = {x: leaders.get(x, x) for x in wiring.order if x in loose and not x.is_port}
        computing = {key for child, key in keys.items() if not child.is_faint}
        self._gather(
            {child: key if key in computing else items.SHAPES for child, key in keys.items()},
            self._unnamed,
        )

    def _unnamed(self, members: list[Item]) -> Item:
        if all(member.is_faint for member in members):
            leaves = [leaf for member in members for leaf in member.leaves()]
            group = make_group(f"{self.prefix}shape", items.SHAPES, SHAPE_ARITHMETIC, leaves)
            group.is_faint = True
            return group
        title, operators = describe_work(members)
        group = self._run(members, title)
        group.inside.makeup = operators
        return group

    def _run(self, members: list[Item], title: str) -> Item:
        first = members[0].id.removeprefix(self.prefix)
        return make_group(f"{self.prefix}{first} …", items.RUN, title, self._cut(members))

    def chunked(self) -> list[Item]:
        children = with_families(self.wiring.order, self.prefix)
        inner = [child for child in children if not child.is_port]
        if (chunks := self._cut(inner)) is inner:
            return children
        ends = [child for child in children if child.is_port]
        inputs = [end for end in ends if next(end.leaves()).kind == items.INPUT]
        return [*inputs, *chunks, *(end for end in ends if end not in inputs)]

    def _cut(self, children: list[Item]) -> list[Item]:
        """Cut a long row into about equal chunks, each cut where the fewest values pass."""
        if len(children) <= _MOST_CHILDREN or (
            len(children) <= _MOST_LAYERS and _are_layers(children)
        ):
            return children
        passing = self._values_passing(children)
        size = max(-(-len(children) // _CHUNKS), _SMALLEST_CHUNK)
        cuts = [0]
        for ideal in range(size, len(children) - size // 2, size):
            near = range(ideal - size // 3, ideal + size // 3 + 1)
            cuts.append(min(near, key=lambda cut: (passing[cut - 1], abs(cut - ideal))))
        return [self._chunk(children[a:b]) for a, b in itertools.pairwise([*cuts, len(children)])]

    def _chunk(self, members: list[Item]) -> Item:
        are_modules = members[0].kind == members[-1].kind == items.SCOPE
        return (self._series(members) if are_modules else None) or self._unnamed(members)

    def _values_passing(self, children: list[Item]) -> list[int]:
        """How many children, up to each, are still needed after it."""
        position = {child: at for at, child in enumerate(children)}
        changes = [0] * len(children)
        for child, at in position.items():
            changes[at] += 1
            changes[max([at, *(position.get(x, 0) for x in self.wiring.consumers[child])])] -= 1
        return list(itertools.accumulate(changes))

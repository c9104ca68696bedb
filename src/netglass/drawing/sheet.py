"""Laying a scene out: each open group by itself, then as one box among its neighbours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, TypeAlias

from netglass.drawing import cards
from netglass.drawing.captions import Captions
from netglass.drawing.cards import Card
from netglass.drawing.edges import EdgeThinner, main_flows
from netglass.drawing.heat import Heat
from netglass.drawing.layout.graph import FIRST, LAST, Box, Link, Point, flow_order, run_against
from netglass.drawing.layout.routes import Arrangement, lay_out
from netglass.drawing.scene import items
from netglass.drawing.scene.idioms import ATTENTION_MASK
from netglass.drawing.scene.items import Flow, Item
from netglass.drawing.scene.opening import Opening

MARGIN, HEADER, _FRAME_PADDING = 16, 22, 14
_LABEL_HEIGHT, LABEL_INSET = 13, 6
_MOST_PINNED_INPUTS, _LARGEST_PINNED_LEVEL = 6, 60


class Placed(NamedTuple):
    item: Item
    card: Card
    x: float
    y: float
    width: float
    height: float


class Edge(NamedTuple):
    flow: Flow
    points: list[Point]

    @property
    def is_faint(self) -> bool:
        return self.flow.is_faint


class Label(NamedTuple):
    text: str
    x: float
    y: float
    item: Item
    """The box whose edges it stands beside."""


@dataclass
class Sheet:
    """A finished layout."""

    is_sideways: bool
    heat: Heat | None
    width: float = 0
    height: float = 0
    boxes: list[Placed] = field(default_factory=list)
    frames: list[Placed] = field(default_factory=list)
    """The open groups, outer ones first."""
    edges: list[Edge] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    stubs: list[Flow] = field(default_factory=list)
    """The flows that are not drawn: shapes that pass between groups, and values read everywhere."""

    def shares(self) -> dict[Item, float]:
        """Each closed group's share of the cost: of the figure coloured, else of the parameters."""
        measure = self.heat.figure_name if self.heat else "parameters"
        figures = {box.item: box.item.cost.figure(measure).known for box in self.boxes}
        whole = sum(n for item, n in figures.items() if item.kind != items.SUBGRAPH)
        return {x: 1000 * n // max(whole, n) / 1000 for x, n in figures.items() if n and x.is_group}


# What a link joins within one group: a child, or the place where a box's value enters or leaves.
_End: TypeAlias = Item | tuple[int, Item]
_Leg: TypeAlias = tuple[_End, _End, Item]


class _OpenGroup:
    """The inside of one open group."""

    def __init__(self, group: Item, children: list[Item]) -> None:
        self.group = group
        self.children = children
        self.ends: dict[_End, int] = {child: n for n, child in enumerate(children)}
        self.legs: dict[_Leg, int] = {}
        self.layout = Arrangement(0, 0, [], [], [])
        self.inset: Point = (0, 0)
        self.size: Point = (0, 0)
        self.origin: Point = (0, 0)
        """All three across and along the flow."""

    def add(self, leg: _Leg) -> int:
        for end in leg[:2]:
            self.ends.setdefault(end, len(self.ends))
        return self.legs.setdefault(leg, len(self.legs))

    def gate(self, side: int, source: Item) -> float:
        """Where a value crosses the frame, from its centre."""
        return self.inset[0] + self.layout.corners[self.ends[side, source]][0] - self.size[0] / 2


def _may_pin_inputs(level: _OpenGroup) -> bool:
    """Whether the inputs can share the first layer: they are few, and nothing feeds them."""
    inputs = [child for child in level.children if child.kind == items.INPUT]
    is_small = len(inputs) <= _MOST_PINNED_INPUTS and len(level.ends) <= _LARGEST_PINNED_LEVEL
    return is_small and not any(leg[1] in inputs for leg in level.legs)


def _unwrapped(group: Item, unframed: set[Item]) -> list[Item]:
    return [
        member
        for child in group.children
        for member in (_unwrapped(child, unframed) if child in unframed else [child])
    ]


def compose(
    root: Item,
    opening: Opening,
    flows: list[Flow],
    blank: Sheet,
    captions: Captions,
    *,
    stubs: bool = True,
) -> Sheet:
    """Fill a blank sheet."""
    return _Composer(root, opening, blank, captions).compose(flows, stubs)


class _Composer:
    def __init__(self, root: Item, opening: Opening, sheet: Sheet, captions: Captions) -> None:
        self.sheet, self.captions, self.unframed = sheet, captions, opening.frameless
        stacks = (group for group in opening.groups if group.is_stack)
        self.stack_of = {layer: stack for stack in stacks for layer in stack.children}
        self.levels: dict[Item, _OpenGroup] = {}
        self.around: dict[Item, tuple[Item, ...]] = {root: ()}
        """The open groups around each visible item, from the root."""
        self.shown_as: dict[int, Item] = {}
        """The box of each leaf, by its number."""
        self.cards: dict[Item, Card] = {}
        self.labels: dict[Item, str] = {}
        self.notes: dict[Item, list[str]] = {}
        self._survey(root, opening.groups)

    def _survey(self, group: Item, opened: set[Item]) -> None:
        level = self.levels[group] = _OpenGroup(group, _unwrapped(group, self.unframed))
        around = (*self.around[group], group)
        for child in level.children:
            self.around[child] = around
            if child in opened:
                self._survey(child, opened)
            else:
                self.shown_as.update(dict.fromkeys(child.numbers, child))

    def compose(self, flows: list[Flow], stubs: bool) -> Sheet:
        drawn = main_flows(flows, self.shown_as)
        if stubs:
            thinner = EdgeThinner(self.around, self.stack_of, self.levels)
            drawn = thinner.thinned(drawn)
            self.sheet.stubs, self.notes = thinner.stubs, thinner.notes
        self._label(drawn)
        backward = self._against_the_flow(drawn) if len(self.levels) > 1 else set()
        paths = [
            self._legs(f.target, f.source) if f in backward else self._legs(f.source, f.target)
            for f in drawn
        ]
        for level in reversed(self.levels.values()):
            self._lay_out(level)
        root = next(iter(self.levels.values()))
        self.sheet.width, self.sheet.height = self._turned(root.size)
        for level in self.levels.values():
            self._place(level)
        for flow, path in zip(drawn, paths, strict=True):
            points = self._points(path)
            self.sheet.edges.append(Edge(flow, points[::-1] if flow in backward else points))
        return self.sheet

    def _label(self, flows: list[Flow]) -> None:
        """A box gets one label, so only if all that leaves it gets the same. Pills have theirs."""
        texts = defaultdict[Item, set[str]](set)
        for flow in flows:
            if not self._goes_without_saying(flow):
                texts[flow.source].add(self.captions.label(flow))
        self.labels = {item: found.pop() for item, found in texts.items() if len(found) == 1}

    def _goes_without_saying(self, flow: Flow) -> bool:
        source, target = flow[:2]
        is_in_stack = source in self.stack_of and self.stack_of[source] is self.stack_of.get(target)
        is_aside = flow.is_faint or source.title == ATTENTION_MASK
        return source.is_port or target.is_port or is_aside or is_in_stack

    def _against_the_flow(self, flows: list[Flow]) -> set[Flow]:
        """Those that close a cycle. Frames open at the top, so these are routed in reverse."""
        numbers = {item: number for number, item in enumerate(self.around)}
        pairs = []
        for flow in flows:
            up, down, top = self._parting(flow.source, flow.target)
            pairs.append((numbers[up[top + 1]], numbers[down[top + 1]]))
        return set(compress(flows, run_against(flow_order(len(numbers), pairs), pairs)))

    def _parting(self, source: Item, target: Item) -> tuple[Sequence[Item], Sequence[Item], int]:
        """The paths from the root to two items, and the depth of the last group on both."""
        up, down = (*self.around[source], source), (*self.around[target], target)
        top = len(up) - 2
        while top >= len(down) - 1 or up[top] is not down[top]:
            top -= 1
        return up, down, top

    def _legs(self, source: Item, target: Item) -> list[tuple[_OpenGroup, int]]:
        """Out of the groups around the source, across, and into those around the target."""
        up, down, top = self._parting(source, target)
        legs: list[tuple[Item, _Leg]] = [
            (up[at], (up[at + 1], (LAST, source), source)) for at in range(len(up) - 2, top, -1)
        ]
        legs.append((up[top], (up[top + 1], down[top + 1], source)))
        legs += [
            (down[at], ((FIRST, source), down[at + 1], source))
            for at in range(top + 1, len(down) - 1)
        ]
        return [(self.levels[group], self.levels[group].add(leg)) for group, leg in legs]

    def _card(self, item: Item) -> Card:
        if item not in self.cards:
            heat, notes = self.sheet.heat, self.notes.get(item, [])[:4]
            figure = [note] if heat and (note := heat.note(item)) else []
            if item in self.levels:
                self.cards[item] = cards.frame_card(item, figure)
            else:
                self.cards[item] = cards.card_of(item, [*self.captions.lines(item), *figure], notes)
        return self.cards[item]

    def _box(self, end: _End, pins_inputs: bool) -> Box:
        if isinstance(end, tuple):
            return Box(0, 0, pin=end[0])
        if end in self.levels:
            return Box(*self.levels[end].size)
        card, text = self._card(end), self.labels.get(end)
        room = (
            (cards.text_width(text, cards.LABEL_SIZE) + LABEL_INSET, _LABEL_HEIGHT)
            if text
            else (0, 0)
        )
        reach, tail = self._turned(room)
        pin = FIRST if pins_inputs and end.kind == items.INPUT else 0
        return Box(*self._turned((card.width, card.height)), tail, reach, pin)

    def _lay_out(self, level: _OpenGroup) -> None:
        def gate(end: _End, side: int, source: Item) -> float | None:
            return self.levels[end].gate(side, source) if end in self.levels else None

        is_root = not self.around[level.group]
        pins_inputs = is_root and _may_pin_inputs(level)
        links = [
            Link(
                level.ends[start],
                level.ends[end],
                source.is_faint or (isinstance(end, Item) and end.is_faint),
                gate(start, LAST, source),
                gate(end, FIRST, source),
            )
            for start, end, source in level.legs
        ]
        level.layout = layout = lay_out([self._box(end, pins_inputs) for end in level.ends], links)
        if is_root:
            level.inset, level.size = (
                (MARGIN, MARGIN),
                (layout.width + 2 * MARGIN, layout.height + 2 * MARGIN),
            )
            return
        title = self._card(level.group).width
        sides = {end[0] for end in level.ends if isinstance(end, tuple)}
        before, after = (0 if side in sides else _FRAME_PADDING for side in (FIRST, LAST))
        if self.sheet.is_sideways:
            level.inset = (2 * HEADER, before)
            level.size = (
                layout.width + level.inset[0] + _FRAME_PADDING,
                max(layout.height + before + after, title),
            )
            return
        before = HEADER if before else 0  # Room for its second line, which edges would leave.
        # Edges come down through the header, so the title keeps to the left of them.
        entries = (
            layout.corners[n][0]
            for e, n in level.ends.items()
            if isinstance(e, tuple) and e[0] == FIRST
        )
        left = max(_FRAME_PADDING, title - min(entries, default=title))
        level.inset = (left, HEADER + before)
        level.size = (
            max(left + layout.width + _FRAME_PADDING, title),
            HEADER + before + layout.height + after,
        )

    def _place(self, level: _OpenGroup) -> None:
        across, along = level.origin
        for child, corner, label_at in zip(
            level.children, level.layout.corners, level.layout.labels, strict=False
        ):
            at = across + level.inset[0] + corner[0], along + level.inset[1] + corner[1]
            card = self._card(child)
            if child in self.levels:
                self.levels[child].origin = at
                size = self._turned(self.levels[child].size)
                self.sheet.frames.append(Placed(child, card, *self._turned(at), *size))
                continue
            self.sheet.boxes.append(Placed(child, card, *self._turned(at), card.width, card.height))
            if text := self.labels.get(child):
                edge, end = (
                    across + level.inset[0] + label_at,
                    at[1] + self._turned((card.width, card.height))[1],
                )
                x, y = (
                    (end + LABEL_INSET, edge + _LABEL_HEIGHT)
                    if self.sheet.is_sideways
                    else (edge + LABEL_INSET, end + _LABEL_HEIGHT)
                )
                self.sheet.labels.append(Label(text, x, y, child))

    def _points(self, path: list[tuple[_OpenGroup, int]]) -> list[Point]:
        points: list[Point] = []
        for level, leg in path:
            across, along = level.origin[0] + level.inset[0], level.origin[1] + level.inset[1]
            for x, y in level.layout.routes[leg]:
                point = round(across + x, 1), round(along + y, 1)
                if len(points) > 1 and points[-2][0] == points[-1][0] == point[0]:
                    points.pop()
                if not points or points[-1] != point:
                    points.append(point)
        return list(map(self._turned, points)) if self.sheet.is_sideways else points

    def _turned(self, pair: Point) -> Point:
        """Between x and y, and across and along the flow."""
        return (pair[1], pair[0]) if self.sheet.is_sideways else (pair[0], pair[1])

"""Leaves into a tree of groups, none of which depends on a group that depends on it.

A group gets its figures from the numbers of its leaves. Its inside is made when it is looked at.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from threading import RLock
from typing import NamedTuple, TypeAlias

from netglass.analysis.cost import total_cost
from netglass.drawing.scene import items
from netglass.drawing.scene.groups import cost_of_children, describe_layers
from netglass.drawing.scene.idioms import IdiomFinder
from netglass.drawing.scene.items import Inside, Item, Nest, NestPath
from netglass.drawing.scene.leaves import LeafTable
from netglass.drawing.scene.levels import shortened_level
from netglass.drawing.scene.sites import Site
from netglass.drawing.scene.wiring import ItemWiring

_OWN_KINDS = (items.SCOPE, *items.BODIES)
"""The groups that the model itself has. They are drawn even around a single node."""

_Run: TypeAlias = tuple[str | Nest | int, list[int]]
"""Some leaves with their next step, or one that has none with its number."""


class GroupTree:
    def __init__(self, table: LeafTable, idioms: IdiomFinder | None) -> None:
        self.table, self.idioms = table, idioms
        self.lock = RLock()
        self.owners: dict[str, str] = {}
        """The ids of groups, each with the prefix of those among which it was given out."""
        self.root = Item("", items.SCOPE, "", table.order)
        self._top = _Namesakes(self, "")
        self._top.add(self.root, (), is_part=False)
        self.root.cost = cost_of_children(self.root.children)

    def find(self, item_id: str) -> Item | None:
        found = self._top.find(item_id) if item_id else self.root
        if found is None and (number := self.table.numbers_by_id.get(item_id)):
            self.place(found := self.table.item(number))
        return found

    def subgraphs(self) -> Iterator[Item]:
        """The groups of those that have a leaf."""
        paths, found = self.table.paths, set[Nest]()
        for number in self.table.order if len(self.table.bodies) > 1 else ():
            nests = (x for x in paths[number] if isinstance(x, Nest) and x.kind == items.SUBGRAPH)
            for nest in itertools.filterfalse(found.__contains__, nests):
                found.add(nest)
                self.place(group := self.table.item(number))
                while group.site is not nest.key and group.parent:
                    group = group.parent
                yield group

    def place(self, leaf: Item) -> None:
        """Make the groups around it, so that it has a parent."""
        namesakes, prefix, depth = self._top, "", 0
        while depth < len(path := self.table.paths[leaf.number]):  # An idiom makes it longer.
            prefix += f"{_id_of(path[depth])}/"
            namesakes, depth = namesakes.opened().inner.get(prefix, namesakes), depth + 1
            namesakes.opened()


class _Closed(NamedTuple):
    path: NestPath
    is_part: bool
    """Whether its leaves are not all that its module has."""


class _MadeInsides(NamedTuple):
    insides: dict[Item, Inside]
    by_id: dict[str, Item]
    inner: dict[str, _Namesakes]
    """By their prefix."""


class _Namesakes:
    """The groups that want one id: the parts of a module, or the calls of a function.

    They are opened together, so that no id or title within depends on what was opened first.
    """

    def __init__(self, tree: GroupTree, prefix: str) -> None:
        self._tree, self._table, self._prefix = tree, tree.table, prefix
        self._groups: dict[Item, _Closed] = {}
        self._opened: _MadeInsides | None = None

    def add(self, group: Item, path: NestPath, *, is_part: bool) -> None:
        self._groups[group], group.opener = _Closed(path, is_part), self._inside_of

    def _inside_of(self, group: Item) -> Inside:
        return self.opened().insides[group]

    def opened(self) -> _MadeInsides:
        """It is set in one step, since the viewer's threads share it and may be interrupted."""
        with self._tree.lock:
            self._opened = self._opened or self._open()
        return self._opened

    def find(self, item_id: str) -> Item | None:
        _, by_id, inner = self.opened()
        ends = (at + 1 for at, char in enumerate(item_id) if char == "/")
        found = (inner[item_id[:end]].find(item_id) for end in ends if item_id[:end] in inner)
        return by_id.get(item_id) or next(filter(None, found), None)

    def _open(self) -> _MadeInsides:
        opened = _MadeInsides({}, {}, {})
        levels = {group: self._children(group, opened.inner) for group in self._groups}
        for group, children in levels.items():
            levels[group] = shortened_level(children, self._table.sources, self._prefix)
        uses = Counter[str]()
        for group, children in levels.items():
            is_module = group.kind == items.SCOPE and group is not self._tree.root
            idiom = _sole_idiom(children) if is_module else None
            inside = opened.insides[group] = Inside(idiom.children if idiom else children)
            if is_module:
                describe_layers(group, inside, inside.children)
            if idiom:
                inside.makeup = idiom.title
            else:
                self._name(children, opened.by_id, uses)
            for child in inside.children:
                child.parent = group
        for namesakes in opened.inner.values():
            namesakes._number_parts()
        return opened

    def _children(self, group: Item, inner: dict[str, _Namesakes]) -> list[Item]:
        path, is_part = self._groups[group]
        parts = self._parts(group.numbers, path)
        counts = Counter(step for step, _ in parts)
        return [
            self._leaf(numbers[0])
            if len(numbers) == 1 and (isinstance(step, int) or _kind_of(step) not in _OWN_KINDS)
            else self._group(numbers, len(path), is_part or counts[step] > 1, inner)
            for step, numbers in parts
        ]

    def _leaf(self, number: int) -> Item:
        leaf, path = self._table.item(number), self._table.paths[number]
        leaf.idiom = _title_of(path[-1]) if path and _kind_of(path[-1]) == items.RUN else ""
        return leaf

    def _parts(self, numbers: Sequence[int], path: NestPath) -> list[_Run]:
        """The leaves by their next step, in an order that can run."""
        paths, depth, idioms = self._table.paths, len(path), self._tree.idioms

        def step_of(number: int) -> str | Nest | int:
            path = paths[number]
            return path[depth] if len(path) > depth else number

        runs = [(step, list(run)) for step, run in itertools.groupby(numbers, step_of)]
        loose = [step for step, _ in runs if isinstance(step, int)]
        if idioms and (not path or _kind_of(path[-1]) in _OWN_KINDS) and idioms.mark(loose):
            runs = [(step_of(run[0]), run) for _, run in runs]
        if len(runs) == len({step for step, _ in runs}):  # As an exporter usually leaves them.
            return runs
        steps = {number: step for step, run in runs for number in run}
        return [(steps[part[0]], part) for part in self._gathered(steps, depth)]

    def _gathered(self, steps: Mapping[int, Hashable], depth: int) -> list[list[int]]:
        """Where a module has to be cut, the cut goes through no call or subgraph."""
        table = self._table
        wiring = ItemWiring.of({number: (number,) for number in steps}, table.sources)
        parts = wiring.gathered(steps)
        if len(table.bodies) == 1 or len(parts) == len(set(steps.values())):
            return parts
        bodies = {x: items.body_nest(table.paths[x][depth:]) or x for x in steps}
        units = {unit[0]: unit for unit in wiring.gathered(bodies)}
        parts = wiring.between(units).gathered({first: steps[first] for first in units})
        return [[leaf for first in part for leaf in units[first]] for part in parts]

    def _group(
        self, numbers: list[int], depth: int, is_part: bool, inner: dict[str, _Namesakes]
    ) -> Item:
        table, full_path = self._table, self._table.paths[numbers[0]]
        path = full_path[: depth + 1 if is_part else self._past_wrappers(numbers, depth)]
        step, steps = path[-1], path[depth:]
        group_id = self._prefix + "/".join(map(_id_of, steps))
        group = Item(group_id, _kind_of(step), _joined_title(steps), numbers)
        group.name = _title_of(steps[0])
        traits = list(map(table.traits.__getitem__, numbers))
        group.signature = sum(map(attrgetter("signature"), traits))
        group.has_weights = any(map(attrgetter("has_weights"), traits))
        group.cost = total_cost(table.cost_of(numbers, len(path)))
        if isinstance(step, Nest):
            group.site = step.key if isinstance(step.key, Site) else None
            group.cost, group.is_faint = step.cost or group.cost, step.kind == items.SHAPES
        elif len(numbers) == 1 and len(full_path) == len(path):
            group.only_operator = table.item(numbers[0])
        else:
            group.is_faint = all(map(attrgetter("is_faint"), traits))
        prefix = f"{group_id}/"
        inner.setdefault(prefix, _Namesakes(self._tree, prefix)).add(group, path, is_part=is_part)
        return group

    def _past_wrappers(self, numbers: list[int], depth: int) -> int:
        """The length of a group's path. A module that only holds another needs no box."""
        paths, path = self._table.paths, self._table.paths[numbers[0]]
        end = depth + 1
        while (
            end < len(path)
            and isinstance(path[end - 1], str)
            and isinstance(path[end], str)
            and all(paths[x][end : end + 1] == path[end : end + 1] for x in reversed(numbers))
        ):
            end += 1
        return end

    def _name(self, children: Iterable[Item], by_id: dict[str, Item], uses: Counter[str]) -> None:
        """Make the ids of the new groups unique."""
        for child in children:
            wanted = child.id
            while child.is_group and (child.id in by_id or not self._claim(child.id)):
                uses[wanted] += 1
                child.id = f"{wanted}#{uses[wanted] + 1}"
            by_id[child.id] = child
            if child.is_group and child.opener is None:
                self._name(child.children, by_id, uses)

    def _claim(self, group_id: str) -> bool:
        is_leaf = group_id in self._table.pills or self._table.is_node_id(group_id)
        return not is_leaf and self._tree.owners.setdefault(group_id, self._prefix) == self._prefix

    def _number_parts(self) -> None:
        """Number the groups into which a module or a call was cut, and give each their total."""
        by_path: dict[NestPath, list[Item]] = {}
        for group, closed in self._groups.items():
            if closed.is_part and group.kind in _OWN_KINDS:
                by_path.setdefault(closed.path, []).append(group)
        for parts in by_path.values():
            whole = total_cost(part.cost for part in parts)
            for number, part in enumerate(parts, 1) if len(parts) > 1 else ():
                part.title, part.whole_cost = f"{part.title} ({number}/{len(parts)})", whole


def _sole_idiom(children: list[Item]) -> Item | None:
    """If a module has only that, its name stands for the idiom."""
    is_idiom = len(children) == 1 and children[0].kind in (items.RUN, *items.CHAINS)
    return children[0] if is_idiom and children[0].opener else None


def _kind_of(step: str | Nest) -> str:
    return items.SCOPE if isinstance(step, str) else step.kind


def _title_of(step: str | Nest) -> str:
    return step if isinstance(step, str) else step.title


def _id_of(step: str | Nest) -> str:
    return "shape" if _kind_of(step) == items.SHAPES else _title_of(step)


def _joined_title(steps: NestPath) -> str:
    """A wrapper with its module's own name is not told twice."""
    title = _title_of(steps[-1])
    for wrapper in map(_title_of, reversed(steps[:-1])):
        title = title if title == wrapper else f"{wrapper}/{title}"
    return title

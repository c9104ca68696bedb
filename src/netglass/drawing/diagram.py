"""A model made ready to draw: its scene as a tree of groups, from which sheets are laid out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.drawing.captions import Captions
from netglass.drawing.heat import Heat
from netglass.drawing.scene import items, opening, parts
from netglass.drawing.scene.chains import mark_chains
from netglass.drawing.scene.gather import gather
from netglass.drawing.scene.grouping import group
from netglass.drawing.scene.items import Flow, Item, Scene
from netglass.drawing.sheet import Sheet, compose
from netglass.errors import UsageError
from netglass.model.graph import Body
from netglass.model.model import Model
from netglass.text import quoted

if TYPE_CHECKING:
    from netglass.compare.comparison import Diff
    from netglass.compare.report.merging import Merged

AUTO, SCOPES, FLAT = "auto", "scopes", "flat"
"""How nodes are grouped. AUTO is by SCOPES, unless the model is small enough to show whole."""

_MOST_FLAT_WITHOUT_STUBS = 5000
_MOST_CHANGES_OPENED = 6


class Look(NamedTuple):
    """The choices that change a sheet but not the groups."""

    sideways: bool = False
    color: str | None = None
    captions: Captions = Captions()


class Diagram:
    def __init__(
        self,
        model: Model,
        *,
        other: Model | None = None,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        costed: bool = False,
        grouping: str = AUTO,
        around: tuple[str, int] | None = None,
        hidden: Collection[str] = (),
        body: str = "graph",
    ) -> None:
        """If `costed`, dims without a size count as 1. `around` is a node and a radius.

        `hidden` names operator types to leave out. `body` is a path from `outer_bodies`.
        With `other`, it is of the two models merged, with their differences marked.
        """
        self.latest = other or model
        self.diff: Diff | None = None
        merged = None
        if other is not None:
            from netglass.compare import comparison
            from netglass.compare.report import merging

            self.diff = comparison.diff(model, other)
            merged = merging.merge(model, other, self.diff)
            model = merged.model
        self.model = model
        self.assumed = Analysis(model, dims, shapes).open_symbols if costed else []
        if self.assumed:
            dims = {**dict.fromkeys(self.assumed, 1), **(dims or {})}
        analysis = Analysis(model, dims, shapes)
        self.symbols = list(analysis.engine.symbols)
        frame = _frame_of(analysis, body)
        scene = gather(model, frame, merged, open_functions=grouping != FLAT, with_macs=costed)
        scene = parts.without_operators(scene, hidden) if hidden else scene
        self.focus: Item | None = None
        if around:
            scene, self.focus = parts.neighbourhood(scene, *around)
        self.scene = scene
        self.is_flat = grouping == FLAT or around is not None
        self.root, self.overview = _tree(self.scene, FLAT if self.is_flat else grouping)
        """`overview` holds the groups that are open at first."""
        if merged:
            self._show_changes(merged)

    def _show_changes(self, merged: Merged) -> None:
        from netglass.drawing.scene.changes import mark_groups

        if mark_groups(self.root, merged).total() <= _MOST_CHANGES_OPENED:
            for item in self.root.within():
                self.overview.update(self.groups_around(item) if item.mark else ())

    @cached_property
    def parents(self) -> dict[Item, Item]:
        return {child: each for each in (self.root, *self.root.groups()) for child in each.children}

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in (self.root, *self.parents)}

    @cached_property
    def flows_at(self) -> dict[Item, list[Flow]]:
        """What enters and leaves each leaf."""
        flows: dict[Item, list[Flow]] = {leaf: [] for leaf in self.scene.leaves}
        for flow in self.scene.flows:
            for end in dict.fromkeys(flow[:2]):
                flows[end].append(flow)
        return flows

    def item(self, item_id: str) -> Item:
        if item_id not in self.by_id:
            raise UsageError(f"there is no node or group named {quoted(item_id)}")
        return self.by_id[item_id]

    def groups_around(self, item: Item) -> list[Item]:
        """Outer ones first, without the root."""
        groups = []
        while (item := self.parents.get(item, self.root)) is not self.root:
            groups.append(item)
        return groups[::-1]

    def flows_of(self, group: Item) -> list[Flow]:
        """Those within a group, and those that enter or leave it."""
        return list(dict.fromkeys(flow for leaf in group.leaves() for flow in self.flows_at[leaf]))

    def sheet(
        self,
        opened: set[Item],
        look: Look,
        *,
        inside: Item | None = None,
        framed: Collection[Item] = (),
    ) -> Sheet:
        """Lay out the whole, or the `inside` of one group. Only `framed` runs get a frame."""
        root, flows = self.root, self.scene.flows
        if inside is not None and inside is not root:
            pills, flows = parts.cut_out(set(inside.leaves()), self.flows_of(inside))
            root = Item(inside.id, items.SCOPE, inside.title, children=[*inside.children, *pills])
        heat = Heat(look.color, _shown(root, opened), self.assumed) if look.color else None
        return compose(
            root,
            opened,
            flows,
            Sheet(look.sideways, heat),
            look.captions,
            stubs=not self.is_flat or len(self.scene.leaves) > _MOST_FLAT_WITHOUT_STUBS,
            framed=framed,
        )


def outer_bodies(model: Model) -> dict[str, Body]:
    """The graphs and functions that no node holds, by their paths."""
    found: dict[str, Body | None] = {"graph": model.graph}
    found |= {f"functions[{at}]": function for at, function in enumerate(model.functions)}
    for at, info in enumerate(model.training_info):
        found[f"training_info[{at}].initialization"] = info.initialization
        found[f"training_info[{at}].algorithm"] = info.algorithm
    return {path: body for path, body in found.items() if body is not None}


def _frame_of(analysis: Analysis, path: str) -> Frame:
    tree = analysis.tree
    for scope in (tree.main, *tree.functions, *tree.training):
        if str(scope.address) == path:
            if scope.is_main:
                return analysis.main
            frame = Frame(analysis.engine, scope)
            frame.run([])
            return frame
    raise UsageError(f"the model has no {quoted(path)}")


def _tree(scene: Scene, grouping: str) -> tuple[Item, set[Item]]:
    operators = sum(leaf.operators for leaf in scene.leaves)
    if grouping == FLAT:
        return Item("", items.SCOPE, "", children=scene.leaves, operators=operators), set()
    if grouping == AUTO and operators <= opening.SMALL_MODEL:
        for leaf in scene.leaves:
            leaf.path = tuple(step for step in leaf.path if step.kind != items.SCOPE)
        root = group(scene)
        return root, set(root.groups())
    mark_chains(scene)
    root = group(scene)
    return root, opening.overview(root)


def _shown(group: Item, opened: set[Item]) -> list[Item]:
    return [
        each
        for child in group.children
        for each in (_shown(child, opened) if child in opened else [child])
    ]

"""A model made ready to draw: its scene as a tree of groups, from which sheets are laid out."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.drawing.captions import Captions
from netglass.drawing.heat import Heat
from netglass.drawing.scene import items, opening, parts
from netglass.drawing.scene.gather import gather
from netglass.drawing.scene.groups import make_group
from netglass.drawing.scene.idioms import mark_idioms
from netglass.drawing.scene.items import Flow, Item, Produced
from netglass.drawing.scene.nesting import group, wiring_of
from netglass.drawing.scene.opening import Opening
from netglass.drawing.sheet import Sheet, compose
from netglass.errors import UsageError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.walk import all_tensors
from netglass.text import quoted

if TYPE_CHECKING:
    from netglass.compare.report.merging import Merged
    from netglass.drawing.scene.changes import ComparedModels

AUTO, SCOPES, FLAT = "auto", "scopes", "flat"
"""How nodes are grouped. AUTO is by SCOPES, unless the model is small enough to show whole."""

_MOST_FLAT_WITHOUT_STUBS = 5000
_MOST_CHANGES_OPENED = 6
_FIRST_SCREEN = 720, 675
"""What a window of 1024 by 700 shows of a sheet while its text can still be read."""


class Look(NamedTuple):
    """The choices that change a sheet but not the groups."""

    sideways: bool = False
    color: str | None = None
    captions: Captions = Captions()


class Diagram:
    def __init__(
        self,
        analysis: Analysis,
        *,
        compared: ComparedModels | None = None,
        costed: bool = False,
        grouping: str = AUTO,
        around: tuple[str, int] | None = None,
        hidden: Collection[str] = (),
        body: str = "graph",
    ) -> None:
        """If `costed`, dims without a size count as 1. `around` is a node and a radius.

        `hidden` names operator types to leave out. `body` is a key of `outer_scopes`.
        With `compared`, the analysis is that of its merged model, and differences are marked.
        """
        self._given = analysis
        self._draw_again = partial(
            Diagram,
            compared=compared,
            costed=costed,
            grouping=grouping,
            around=around,
            hidden=hidden,
            body=body,
        )
        self.assumed = analysis.open_symbols if costed else []
        self.analysis = analysis = analysis.at_sizes(dict.fromkeys(self.assumed, 1))
        self.model = analysis.model
        self.latest = compared.latest if compared else self.model
        self.diff = compared and compared.diff
        self.symbols = list(analysis.engine.symbols)
        if (scope := outer_scopes(analysis.tree).get(body)) is None:
            raise UsageError(f"the model has no {quoted(body)}")
        costs = analysis.costs
        drawn = costs.main if scope.is_main else costs.by_itself(analysis.frame(scope))
        merged = compared.merged if compared else None
        self.scene = gather(drawn, merged, open_functions=grouping != FLAT)
        self.focus: Item | None = None
        if around:
            self.scene, self.focus = parts.neighbourhood(self.scene, *around)
        self.is_flat = grouping == FLAT or around is not None
        self._first = self._group(FLAT if self.is_flat else grouping)
        self.overview = set(self._first.groups)
        """The groups that are open at first."""
        if scope.is_main and not around:
            self.root.cost = costs.total
        if hidden:
            self.scene = parts.without_operators(self.scene, self.root, hidden)
            self.overview.intersection_update(self.root.groups())
        if merged:
            self._show_changes(merged)

    def without_external_values(self) -> Diagram:
        """The same, for a file that will be sent on."""
        given = self._given
        if not any(tensor.is_external for tensor in all_tensors(self.model)):
            return self
        return self._draw_again(
            Analysis(given.tree, given.dims, given.shapes, read_external_data=False)
        )

    def _group(self, grouping: str) -> Opening:
        leaves = self.scene.leaves
        if grouping == FLAT:
            self.root = make_group("", items.SCOPE, "", leaves)
            return Opening(set(), set())
        operators = sum(leaf.kind == items.OPERATOR for leaf in leaves)
        wiring = wiring_of(self.scene)
        if grouping == AUTO and operators <= opening.SMALL_MODEL:
            for leaf in leaves:
                leaf.path = tuple(nest for nest in leaf.path if nest.kind != items.SCOPE)
            self.root = group(wiring)
            return Opening(set(), set()).changed(set(self.root.groups()))
        mark_idioms(wiring)
        self.root = group(wiring)
        return opening.overview(self.root, self._fits)

    def _fits(self, trial: Opening) -> bool:
        sheet = compose(self.root, trial, self.scene.flows, Sheet(False, None), Captions())
        return sheet.width <= _FIRST_SCREEN[0] and sheet.height <= _FIRST_SCREEN[1]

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

    @cached_property
    def consumers(self) -> dict[Produced, list[Item]]:
        found: dict[Produced, list[Item]] = {}
        for flow in self.scene.flows:
            found.setdefault(flow.made, []).append(flow.target)
        return found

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
        """Lay out the whole, or the `inside` of one group. The reader opened the `framed`."""
        root, flows = self.root, self.scene.flows
        if inside is not None and inside is not root:
            pills, flows = parts.cut_out(set(inside.leaves()), self.flows_of(inside))
            root = Item(inside.id, items.SCOPE, inside.title, children=[*inside.children, *pills])
        heat = Heat(look.color, _shown(root, opened), self.assumed) if look.color else None
        return compose(
            root,
            self._first.changed(opened, framed),
            flows,
            Sheet(look.sideways, heat),
            look.captions,
            stubs=not self.is_flat or len(self.scene.leaves) > _MOST_FLAT_WITHOUT_STUBS,
        )


def outer_scopes(tree: ScopeTree) -> dict[str, Scope]:
    """The graphs and functions that no node holds, by their addresses."""
    return {str(scope.address): scope for scope in (tree.main, *tree.functions, *tree.training)}


def _shown(group: Item, opened: set[Item]) -> list[Item]:
    return [
        each
        for child in group.children
        for each in (_shown(child, opened) if child in opened else [child])
    ]

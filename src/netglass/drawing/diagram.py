"""A model made ready to draw: its scene as a tree of groups, from which sheets are laid out."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.drawing.captions import Captions
from netglass.drawing.heat import Heat
from netglass.drawing.scene import items, opening, parts
from netglass.drawing.scene.flows import Scene
from netglass.drawing.scene.gather import gather
from netglass.drawing.scene.groups import make_group
from netglass.drawing.scene.idioms import IdiomFinder
from netglass.drawing.scene.items import Flow, Inside, Item, Nest, Produced
from netglass.drawing.scene.nesting import GroupTree
from netglass.drawing.scene.opening import Opening
from netglass.drawing.sheet import Sheet, compose
from netglass.errors import UsageError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.walk import external_tensors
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
        self.table = table = gather(drawn, merged, open_functions=grouping != FLAT)
        self.scene = Scene(table.order, table.sources, table.item, table.flows_into)
        self._tree: GroupTree | None = None
        """Unless all items have been made."""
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
            self._tree = None
        if merged:
            self._show_changes(merged)

    def without_external_values(self) -> Diagram:
        """The same, for a file that will be sent on."""
        given = self._given
        if not external_tensors(self.model):
            return self
        return self._draw_again(
            Analysis(given.tree, given.dims, given.shapes, read_external_data=False)
        )

    def _group(self, grouping: str) -> Opening:
        table, closed = self.table, Opening(set(), set())
        if grouping == FLAT:
            self.root = make_group("", items.SCOPE, "", self.scene.leaves)
            return closed
        if grouping == AUTO and len(table.order) - len(table.pills) <= opening.SMALL_MODEL:
            table.paths = [tuple(x for x in path if isinstance(x, Nest)) for path in table.paths]
            self.root = GroupTree(table, None).root
            return closed.changed(set(self.root.groups()))
        self._tree = GroupTree(table, IdiomFinder(table, self.scene))
        self.root = self._tree.root
        return opening.overview(self.root, self._fits)

    def _fits(self, trial: Opening) -> bool:
        flows = self._flows_into(_shown(self.root, trial.groups))
        sheet = compose(self.root, trial, flows, Sheet(False, None), Captions())
        return sheet.width <= _FIRST_SCREEN[0] and sheet.height <= _FIRST_SCREEN[1]

    def _show_changes(self, merged: Merged) -> None:
        from netglass.drawing.scene.changes import mark_groups

        if mark_groups(self.root, merged).total() <= _MOST_CHANGES_OPENED:
            for item in self.root.within():
                self.overview.update(self.groups_around(item) if item.mark else ())

    @cached_property
    def by_id(self) -> dict[str, Item]:
        """This makes every item. `find` makes only the groups around one."""
        return {item.id: item for item in (self.root, *self.root.within())}

    def find(self, item_id: str) -> Item | None:
        return self._tree.find(item_id) if self._tree else self.by_id.get(item_id)

    def item(self, item_id: str) -> Item:
        if (found := self.find(item_id)) is None:
            raise UsageError(f"there is no node or group named {quoted(item_id)}")
        return found

    def has(self, leaf: Item) -> bool:
        """False for one that is hidden, or outside a neighbourhood."""
        return self._tree is not None or self.by_id.get(leaf.id) is leaf

    def groups_around(self, item: Item) -> list[Item]:
        """Outer ones first, without the root."""
        if self._tree and not item.is_group and not item.stands_for:
            self._tree.place(item)
        groups, group = [], item.parent
        while group and group is not self.root:
            groups.append(group)
            group = group.parent
        return groups[::-1]

    def consumers(self, made: Produced) -> list[Item]:
        sources = [made.leaf]
        if not self.has(made.leaf):  # At a neighbourhood's edge, a pill takes its place.
            sources = [leaf for leaf in self.scene.leaves if leaf.stands_for == made]
        flows = (flow for leaf in sources for flow in self.scene.flows_out_of(leaf))
        return [flow.target for flow in flows if flow.made == made]

    def subgraphs(self) -> Iterator[Item]:
        """Their groups. Only the groups around those that are taken get made."""
        if self._tree is None:
            return (group for group in self.root.groups() if group.kind == items.SUBGRAPH)
        return self._tree.subgraphs()

    def _flows_into(self, boxes: list[Item]) -> list[Flow]:
        flows = (flow for box in boxes for flow in self.scene.flows_into(box))
        return sorted(flows, key=lambda flow: flow.target.number)

    def sheet(
        self,
        opened: set[Item],
        look: Look,
        *,
        inside: Item | None = None,
        framed: Collection[Item] = (),
    ) -> Sheet:
        """Lay out the whole, or the `inside` of one group. The reader opened the `framed`."""
        root = inside or self.root
        flows = self._flows_into(_shown(root, opened))
        if root is not self.root:
            pills, flows = parts.cut_out({*root.numbers}, flows + self.scene.flows_out_of(root))
            root = Item(root.id, items.SCOPE, "", known_inside=Inside([*root.children, *pills]))
        heat = Heat(look.color, _shown(root, opened), self.assumed) if look.color else None
        return compose(
            root,
            self._first.changed(opened, framed),
            flows,
            Sheet(look.sideways, heat),
            look.captions,
            stubs=not self.is_flat or len(self.scene.order) > _MOST_FLAT_WITHOUT_STUBS,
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

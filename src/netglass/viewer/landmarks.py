"""Finding a node again in another export, where its name or its place may be another node's."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from netglass.edit.lookup import node_label
from netglass.graph.modules import module_of
from netglass.graph.scope import Scope, ScopeTree


class Landmark(NamedTuple):
    label: str
    """What a message calls the node."""
    op_type: str
    names: Hashable
    """Edits keep these apart, but an exporter may number its nodes and values anew."""
    signs: tuple[Hashable, ...]
    """What no other node had: its turn among its kind, and what comes before or after it."""


class _Bearer(NamedTuple):
    scope: Scope
    position: int


class Survey:
    """The nodes of one model, by what tells them apart."""

    def __init__(self, tree: ScopeTree) -> None:
        self.tree = tree
        self._signs: dict[_Bearer, list[Hashable]] = {}
        self._bearers: dict[Hashable, list[_Bearer]] = {}
        self._surveyed: set[str] = set()

    def landmark(self, scope: Scope, position: int) -> Landmark:
        node = scope.nodes[position]
        self._survey(node.op_type)
        names, *signs = self._signs[_Bearer(scope, position)]
        unique = tuple(sign for sign in signs if len(self._bearers[sign]) == 1)
        return Landmark(node_label(node), node.op_type, names, unique)

    def find(self, landmark: Landmark, *, is_same_export: bool) -> tuple[Scope, int] | None:
        """None unless all the signs that single out a node agree on which."""
        self._survey(landmark.op_type)
        if is_same_export and len(named := self._bearers.get(landmark.names, [])) == 1:
            return named[0]
        bearers = (self._bearers.get(sign, []) for sign in landmark.signs)
        found = {each[0] for each in bearers if len(each) == 1}
        return found.pop() if len(found) == 1 else None

    def _survey(self, op_type: str) -> None:
        if op_type in self._surveyed:
            return
        self._surveyed.add(op_type)
        kinds: dict[Hashable, list[_Bearer]] = {}
        for scope in self.tree.walk():
            for position, node in enumerate(scope.nodes):
                if node.op_type == op_type:
                    kind: Hashable = (_whereabouts(scope), _kind(scope, position))
                    kinds.setdefault(kind, []).append(_Bearer(scope, position))
        for kind, bearers in kinds.items():
            for turn, bearer in enumerate(bearers):
                signs = _signs(bearer, turn, len(bearers))
                self._signs[bearer] = [(kind, at, sign) for at, sign in enumerate(signs)]
                for sign in self._signs[bearer]:
                    self._bearers.setdefault(sign, []).append(bearer)


def _signs(bearer: _Bearer, turn: int, count: int) -> list[Hashable]:
    scope, position = bearer
    node = scope.nodes[position]
    names = (node.name, *node.outputs)
    before = tuple(
        _kind(scope, scope.producer[name]) if name in scope.producer else name
        for name in node.inputs
    )
    after = tuple(
        _kind(scope, consumer)
        for name in node.outputs
        for consumer in scope.consumers.get(name, ())
    )
    # One neighbour is too little to go by once nodes of its kind have come or gone.
    return [names, (names, turn, count), (before, count), (after, count), (before, after)]


def _kind(scope: Scope, position: int) -> Hashable:
    node = scope.nodes[position]
    return node.op_type, node.domain, module_of(node)


def _whereabouts(scope: Scope) -> Hashable:
    holders = tuple(each.holder.label for each in scope.outwards() if each.holder)
    return holders, scope.function and scope.function.key

"""Further trials, for the branches of Ifs that the inputs did not lead into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netglass.compare.differences import Differences
from netglass.compare.match.pairing import BodyPair
from netglass.compare.run.plan import Trial
from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.text import quoted

_MOST_TRIALS = 16
_READ_ONLY_SIZES = {"Shape", "Size"}


class UnrunBranch(NamedTuple):
    node: str
    branch: str
    may_differ: bool
    """If so, the models can't be said to agree."""


class _Condition(NamedTuple):
    depends_on_sizes: bool
    depends_on_values: bool
    inputs: list[str]
    """Those of the main graph whose values it depends on."""


class BranchCoverage:
    """A boolean input is flipped where that decides. Otherwise the If's choice is inverted."""

    def __init__(self, differences: Differences, *, is_any_changed: bool) -> None:
        self._differences = differences
        self._is_any_changed = is_any_changed
        models = differences.models
        self._trees = models.before.tree, models.after.tree
        self._pairs = {
            side.scope: pair for pair in differences.nodes for side in (pair.before, pair.after)
        }
        self._entered_in: tuple[dict[Address, Trial], dict[Address, Trial]] = {}, {}

    @property
    def exist(self) -> bool:
        holders = (scope.holder for tree in self._trees for scope in tree.walk())
        return any(each.node.op == "If" for each in holders if each)

    def note(self, trial: Trial, entered: tuple[set[Address], set[Address]]) -> None:
        for known, addresses in zip(self._entered_in, entered, strict=True):
            known.update((each, trial) for each in addresses if each not in known)

    def trials(self) -> Iterator[Trial]:
        """Each must be noted before the next is asked for, if it ran."""
        tried: set[tuple[Scope, bool]] = set()
        for _ in range(_MOST_TRIALS):
            attempts = (
                (branch, flips, trial)
                for flips in (True, False)
                for side, branch in self._unentered()
                if (branch, flips) not in tried
                and (trial := (self._flipped if flips else self._inverted)(side, branch))
            )
            if (attempt := next(attempts, None)) is None:
                return
            branch, flips, trial = attempt
            pair = self._pairs.get(branch)
            tried.update(
                (s, flips) for s in ((pair.before.scope, pair.after.scope) if pair else [branch])
            )
            yield trial

    def unrun(self) -> list[UnrunBranch]:
        found: dict[object, UnrunBranch] = {}
        for _, branch in self._unentered():
            assert branch.holder is not None
            is_reachable = _condition(branch).depends_on_values and self._is_any_changed
            node = branch.holder.scope.node_id(branch.holder.position)
            unrun = UnrunBranch(node, branch.holder.label, is_reachable or self._differs(branch))
            found.setdefault(self._pairs.get(branch, branch), unrun)
        return list(found.values())

    def _unentered(self) -> Iterator[tuple[int, Scope]]:
        """The branches whose If ran, with their model's number. A constant condition has none."""
        for side in (1, 0):
            entered = self._entered_in[side]
            for scope in self._trees[side].walk():
                if scope.holder is None or scope.holder.node.op != "If" or scope.address in entered:
                    continue
                siblings = scope.holder.scope.children[scope.holder.position]
                if any(each.address in entered for each in siblings) and any(_condition(scope)[:2]):
                    yield side, scope

    def _base(self, side: int, branch: Scope) -> Trial:
        assert branch.parent is not None
        return self._entered_in[side][branch.parent.address]

    def _flipped(self, side: int, branch: Scope) -> Trial | None:
        base, main = self._base(side, branch), self._differences.models.main
        values = ((name, base.feeds[side].get(name)) for name in _condition(branch).inputs)
        flags = (
            n
            for n, v in values
            if isinstance(v, np.ndarray) and v.dtype.kind == "b" and v.size == 1
        )
        if (flag := next(flags, None)) is None:
            return None
        names = next((p for p in main.values.items() if p[side] == flag), (flag, flag))
        first, second = (
            {
                name: np.asarray(value == 0, value.dtype) if name == own else value
                for name, value in feeds.items()
            }
            for own, feeds in zip(names, base.feeds, strict=True)
        )
        state = "true" if (first, second)[side][flag].item() else "false"
        return Trial((first, second), base.inverted, f"with {quoted(flag)} {state}")

    def _inverted(self, side: int, branch: Scope) -> Trial | None:
        """A branch that sizes choose seldom suits others, so it is forced only if it changed."""
        pair = self._pairs.get(branch)
        if pair is None or not (_condition(branch).depends_on_values or self._differs(branch)):
            return None
        base, holders = (
            self._base(side, branch),
            (pair.before.scope.holder, pair.after.scope.holder),
        )
        first, second = (
            inverted ^ {holder.scope.address.node(holder.position)}
            for inverted, holder in zip(base.inverted, filter(None, holders), strict=True)
        )
        assert branch.holder is not None
        node = branch.holder.scope.node_id(branch.holder.position)
        return Trial(base.feeds, (first, second), f"in the {branch.holder.label} of {quoted(node)}")

    def _differs(self, branch: Scope) -> bool:
        pair = self._pairs.get(branch)
        return pair is None or any(map(self._has_changes, pair.with_nested()))

    def _has_changes(self, pair: BodyPair) -> bool:
        differences, side = self._differences, pair.after
        changed = {after for _, after in differences.weights.changes}
        weights = map(side.weight_behind, [*side.scope.consumers, *side.scope.outputs])
        nodes = differences.nodes[pair] or pair.added() or pair.removed()
        return bool(nodes) or not changed.isdisjoint(weights)


def _condition(branch: Scope) -> _Condition:
    """What the choice of a branch depends on."""
    assert branch.holder is not None
    depends_on_sizes, depends_on_values, inputs = False, False, []
    waiting = [(branch.holder.scope, name) for name in branch.holder.node.inputs]
    seen: set[tuple[Scope, str]] = set()
    while waiting:
        user, name = waiting.pop()
        if (scope := user.definer(name)) is None or (scope, name) in seen:
            continue
        seen.add((scope, name))
        if (position := scope.producer.get(name)) is not None:
            if scope.nodes[position].op in _READ_ONLY_SIZES:
                depends_on_sizes = True
            else:
                waiting += ((scope, each) for each in scope.reads[position])
        elif scope.function and scope is scope.root:
            waiting += _arguments(scope, scope.inputs.index(name))
        elif name in scope.inputs and scope.constant(name) is None:
            depends_on_values = True
            if scope.is_main:
                inputs.append(name)
    return _Condition(depends_on_sizes, depends_on_values, inputs)


def _arguments(function: Scope, slot: int) -> Iterator[tuple[Scope, str]]:
    for scope in function.tree.walk():
        calls = (node for node in scope.nodes if function.tree.callee(node) is function)
        yield from ((scope, name) for node in calls for name in node.inputs[slot : slot + 1])

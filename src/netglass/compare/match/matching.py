"""Which node of one body is which node of the other.

Nodes that are unmistakable are matched first. The match then grows along the edges, always by the
pair with the most evidence. Each step looks at a bounded neighbourhood, so the time is near linear.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum
from itertools import islice, product
from typing import NamedTuple, TypeAlias

from netglass.compare.match.likeness import alike_nodes
from netglass.compare.match.partners import MOST_NEIGHBOURS, Partners, VertexMatch
from netglass.compare.match.wiring import Edges, Wiring
from netglass.compare.quantized import RESHAPES

Key: TypeAlias = Callable[[Wiring, int], Hashable]
"""What a node is recognised by. None says nothing."""

_MOST_PAIRS_TRIED = 36
_LONGEST_DETOUR = 4  # Add(bias), Cast and Mul(scale) lie between a ConvInteger and its consumer.
_MOST_SWEEPS = 4
_ENOUGH_EVIDENCE = 2.0
_FEW_FAULTS = 2
_RENAMING = 0.25  # What a new name weighs, beside a fault.


def match_nodes(before: Wiring, after: Wiring) -> dict[int, int]:
    """Positions in `after` by positions in `before`.

    Names are believed, unless ignoring them explains clearly more: exporters number their nodes,
    so one new node can hand every later name to another.
    """
    named = _Matcher(before, after)
    for key in _NAME_KEYS:
        named.anchor(key)
    if not (namesakes := named.pairs()):
        return named.complete()
    named.trusts_names = 2 * len(namesakes) >= min(len(before.nodes), len(after.nodes))
    named.complete()
    if named.faults() < _FEW_FAULTS:
        return named.pairs()
    blind = _Matcher(before, after)
    blind.complete()
    saved = sum(named.faults_at(a) - blind.faults_at(a) for a in namesakes)
    renames = sum(blind.forward[a] != b for a, b in namesakes.items())
    is_clearly_better = renames and saved > _FEW_FAULTS + renames * _RENAMING
    return (blind if is_clearly_better or not blind.faults() else named).pairs()


def _name(wiring: Wiring, at: int) -> Hashable:
    return wiring.nodes[at].name or None


def _name_and_result(wiring: Wiring, at: int) -> Hashable:
    node = wiring.nodes[at]
    return node.name, node.op_type, *node.outputs


def _result(wiring: Wiring, at: int) -> Hashable:
    return (wiring.families[at], *wiring.nodes[at].outputs[:1])


def _surroundings(wiring: Wiring, at: int) -> Hashable:
    return wiring.history[at], wiring.future[at]


def _telling_label(wiring: Wiring, at: int) -> Hashable:
    weights = map(wiring.side.weight, wiring.nodes[at].inputs)
    return wiring.labels[at] if any(weight and weight.is_telling for weight in weights) else None


def _family(wiring: Wiring, at: int) -> Hashable:
    return wiring.families[at]


def _is_absorbed(ours: Wiring, a: int, theirs: Wiring, b: int) -> bool:
    """A Reshape in the place of a node with learnt weights did not take over its work."""
    return theirs.families[b] in RESHAPES and _telling_label(ours, a) is not None


_NAME_KEYS = (_name_and_result, _name, _result)
_CROWD_KEYS: tuple[Key, ...] = (
    _surroundings,
    lambda wiring, at: wiring.history[at],
    lambda wiring, at: wiring.future[at],
    lambda wiring, at: wiring.labels[at],
    _family,
)


class _MatchingStage(Enum):
    NEIGHBOURS = "like operators next to a matched pair"
    DETOURS = "like operators a few unmatched nodes away"
    REPLACEMENTS = "unlike operators in just the same place"


class _Proposal(NamedTuple):
    has_rival: bool
    """Such a pair waits, since the match may yet reach it from a side that tells the two apart."""
    rank: float
    """The evidence, negated for the heap."""
    a: int
    b: int
    bonus: float


class _Agreement(NamedTuple):
    """Of two nodes' matched neighbours on one side."""

    shared: int
    same_ports: int
    conflicts: bool
    """Each has one that the other lacks."""


class _Matcher(VertexMatch):
    def __init__(self, before: Wiring, after: Wiring) -> None:
        super().__init__(before, after)
        self.unmatched = min(len(before.nodes), len(after.nodes))
        self.trusts_names = False
        self._directions = (before.sources, after.sources), (before.consumers, after.consumers)
        self._stage = _MatchingStage.NEIGHBOURS
        self._proposals: list[_Proposal] = []

    def anchor(self, key: Key) -> None:
        """Match the nodes whose key is theirs alone."""
        for first, second in self._groups(key, *self._leftovers()) if self.unmatched else ():
            if len(first) == len(second) == 1:
                self._join(first[0], second[0])

    def complete(self) -> dict[int, int]:
        self.anchor(_surroundings)
        self.anchor(_telling_label)
        if self.unmatched:
            for a, b in alike_nodes(self.before.side, self.after.side, *self._leftovers()):
                self._join(a, b)
        for stage in _MatchingStage:
            self._stage = stage
            for _ in range(_MOST_SWEEPS):
                if not self.unmatched or not self._sweep():
                    break
        if not self.trusts_names:
            self.repair()
        return self.pairs()

    def _join(self, a: int, b: int) -> None:
        self.link(a, b)
        self.unmatched -= 1

    def _leftovers(self) -> tuple[list[int], list[int]]:
        return (
            [a for a in range(len(self.before.nodes)) if self.forward[a] is None],
            [b for b in range(len(self.after.nodes)) if self.backward[b] is None],
        )

    def _groups(
        self, key: Key, first: Iterable[int], second: Iterable[int]
    ) -> Iterator[tuple[list[int], list[int]]]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = {}
        for a in first:
            groups.setdefault(key(self.before, a), ([], []))[0].append(a)
        groups.pop(None, None)
        for b in second:
            if group := groups.get(key(self.after, b)):
                group[1].append(b)
        return (group for group in groups.values() if group[1])

    def _sweep(self) -> bool:
        """Grow the match from all its edges. Says whether it grew."""
        unmatched = self.unmatched
        first, second = self._leftovers()
        rim = {at for a in first for edges, _ in self._directions for at in edges[a]}
        for a in sorted(rim):
            if (b := self.forward[a]) is not None:
                self._propose_around(a, b)
        for twins in self._groups(_surroundings, first, second):
            self._propose(zip(*twins, strict=False))
        while self._proposals:
            proposal = heapq.heappop(self._proposals)
            _, rank, a, b, bonus = proposal
            if self.forward[a] is not None or self.backward[b] is not None:
                continue
            if (evidence := self._evidence(a, b) + bonus) >= -rank:
                self._join(a, b)
                self._propose_around(a, b)
            elif evidence >= _ENOUGH_EVIDENCE:  # Later matches spoke against it.
                heapq.heappush(self._proposals, proposal._replace(rank=-evidence))
        return self.unmatched < unmatched

    def _propose(self, pairs: Iterable[tuple[int, int]], bonus: float = 0) -> None:
        rated = sorted((-self._evidence(a, b) - bonus, a, b) for a, b in pairs)
        rated = [each for each in rated if -each[0] >= _ENOUGH_EVIDENCE]
        ranks: dict[int, list[float]] = {}  # By node, best first. Those of `after` are inverted.
        for rank, a, b in rated:
            ranks.setdefault(a, []).append(rank)
            ranks.setdefault(~b, []).append(rank)
        for rank, a, b in rated:
            has_rival = any(len(ranks[at]) > 1 and ranks[at][1] <= rank for at in (a, ~b))
            heapq.heappush(self._proposals, _Proposal(has_rival, rank, a, b, bonus))

    def _propose_around(self, a: int, b: int) -> None:
        reach = 1 if self._stage is _MatchingStage.NEIGHBOURS else _LONGEST_DETOUR
        for ours, theirs in self._directions:
            first = _nearby(a, ours, self.forward, len(self.before.nodes), reach)
            second = first and _nearby(b, theirs, self.backward, len(self.after.nodes), reach)
            if not second:
                continue
            if (
                self._stage is not _MatchingStage.DETOURS
                or len(first) * len(second) > _MOST_PAIRS_TRIED**2
            ):
                near = (
                    [at for at, way in each.items() if way.steps == 1] for each in (first, second)
                )
                self._propose(self._plausible_pairs(*near))
            if self._stage is not _MatchingStage.NEIGHBOURS:
                self._propose_detours(first, second)

    def _propose_detours(self, first: dict[int, _Way], second: dict[int, _Way]) -> None:
        for ours, theirs in self._groups(_family, first, second):
            is_alone = len(ours) == len(theirs) == 1
            for a, b in self._plausible_pairs(ours, theirs):
                bonus = 1.5 + is_alone / 2 + (first[a].ports == second[b].ports) / 2
                self._propose([(a, b)], bonus - (first[a].steps + second[b].steps) / 10)

    def _plausible_pairs(self, first: list[int], second: list[int]) -> Iterable[tuple[int, int]]:
        """All pairs of a few nodes. Of a crowd, those that have something in common."""
        if len(first) * len(second) <= _MOST_PAIRS_TRIED:
            return product(first, second)
        pairs: set[tuple[int, int]] = set()
        for key in _CROWD_KEYS:
            for ours, theirs in self._groups(key, first, second):
                is_few = len(ours) * len(theirs) <= _MOST_PAIRS_TRIED
                pairs.update(product(ours, theirs) if is_few else zip(ours, theirs, strict=False))
        return pairs

    def _evidence(self, a: int, b: int) -> float:
        before, after = self.before, self.after
        is_alike = before.families[a] == after.families[b]
        if not is_alike and self._stage is not _MatchingStage.REPLACEMENTS:
            return 0
        if not is_alike and (
            _is_absorbed(before, a, after, b) or _is_absorbed(after, b, before, a)
        ):
            return 0
        sources, consumers = (self._agreement(a, b, *edges) for edges in self._directions)
        if not is_alike:
            are_unread = not before.consumers[a] and not after.consumers[b]
            if not (sources.shared and (consumers.shared or are_unread)):
                return 0
        first, second = before.nodes[a], after.nodes[b]
        # Where other nodes kept their names, two names are likely to mean two nodes.
        doubt = 5 if self.trusts_names else 1
        is_stranger = self.trusts_names and first.op_type == second.op_type
        return (
            (sources.shared + sources.same_ports + consumers.shared + consumers.same_ports)
            - doubt * (sources.conflicts + consumers.conflicts)
            - 2.5 * is_stranger
            + (before.history[a] == after.history[b])
            + (before.future[a] == after.future[b])
            + (before.labels[a] == after.labels[b])
            + (is_alike + (first.op_type == second.op_type)) / 2
            + (bool(first.name) and second.name.startswith(first.name)) / 4
        )

    def _agreement(self, a: int, b: int, ours: Edges, theirs: Edges) -> _Agreement:
        first, second = ours[a], theirs[b]
        shared = same_ports = 0
        lacks = False
        for at, ports in islice(first.items(), MOST_NEIGHBOURS):
            if (partner := self.forward[at]) in second:
                shared += 1
                same_ports += second[partner] == ports
            elif partner is not None:
                lacks = True
        partners = (self.backward[at] for at in islice(second, MOST_NEIGHBOURS))
        conflicts = lacks and any(at is not None and at not in first for at in partners)
        return _Agreement(shared, same_ports, conflicts)


class _Way(NamedTuple):
    ports: int
    """Those of its first edge."""
    steps: int


def _nearby(
    start: int, edges: Edges, partners: Partners, nodes: int, reach: int
) -> dict[int, _Way]:
    """The unmatched nodes that are up to `reach` steps away, by way of unmatched nodes."""
    found = {
        at: _Way(ports, 1)
        for at, ports in edges[start].items()
        if at < nodes and partners[at] is None
    }
    rim = list(found)
    for steps in range(2, reach + 1):
        beyond = {
            at: _Way(found[near].ports, steps)
            for near in rim
            for at in islice(edges[near], MOST_NEIGHBOURS)
            if at < nodes and partners[at] is None and at not in found
        }
        found |= beyond
        rim = list(beyond)[: max(len(rim), MOST_NEIGHBOURS)]
    return found

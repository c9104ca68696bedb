"""How many changes a match of nodes leaves to report, and exchanges that leave fewer."""

from __future__ import annotations

from itertools import product
from typing import TypeAlias

from netglass.compare.match.wiring import Wiring

Partners: TypeAlias = list[int | None]

_REROUTING = 0.25  # A node that reads an added or removed one is hardly a change of its own.
_MOST_SUSPECTS = 100
MOST_NEIGHBOURS = 24


class VertexMatch:
    """Each vertex's partner in the other body, in both directions."""

    def __init__(self, before: Wiring, after: Wiring) -> None:
        self.before, self.after = before, after
        self.forward: Partners = [None] * len(before.labels)
        self.backward: Partners = [None] * len(after.labels)
        for token, a in before.terminals.items():
            self.link(a, after.terminals.get(token))

    def link(self, a: int | None, b: int | None) -> None:
        if a is not None:
            self.forward[a] = b
        if b is not None:
            self.backward[b] = a

    def pairs(self) -> dict[int, int]:
        partners = self.forward[: len(self.before.nodes)]
        return {a: b for a, b in enumerate(partners) if b is not None}

    def faults(self) -> float:
        return sum(map(self.faults_at, range(len(self.forward)))) + self.backward.count(None)

    def faults_at(self, a: int) -> float:
        if (b := self.forward[a]) is None:
            return 1
        sources, theirs = self.before.sources[a], self.after.sources[b]
        ours = {self.forward[at]: ports for at, ports in sources.items()}
        faults = float(self.before.labels[a] != self.after.labels[b])
        if ours == theirs:
            return faults
        is_rerouted = None in ours or any(self.backward[at] is None for at in theirs)
        return faults + (_REROUTING if is_rerouted else 1)

    def repair(self) -> None:
        """A greedy match can take a node for its look-alike. Near the faults, try each exchange."""
        improved = True
        while improved:
            improved = sum(self._exchange(a, b) for a, b in self._suspects()) > 0

    def _suspects(self) -> list[tuple[int, int]]:
        before, after = self.before, self.after
        faulty = [a for a in range(len(self.forward)) if self.faults_at(a)]
        near = {at for a in faulty for at in (a, *before.sources[a], *before.consumers[a])}
        first = sorted(a for a in near if a < len(before.nodes))
        partners = {self.forward[a] for a in first}
        second = [b for b in range(len(after.nodes)) if self.backward[b] is None or b in partners]
        if max(len(first), len(second)) > _MOST_SUSPECTS:
            return []  # The models differ too much for a few exchanges to matter.
        return [(a, b) for a, b in product(first, second) if before.labels[a] == after.labels[b]]

    def _exchange(self, a: int, b: int) -> bool:
        """Match `a` with `b`, and their partners with each other, if that leaves fewer faults."""
        rival, partner = self.backward[b], self.forward[a]
        if rival == a:
            return False
        moved = {a} if rival is None else {a, rival}
        affected = moved.union(*(self.before.consumers[at] for at in moved))
        for at in (b,) if partner is None else (b, partner):
            affected.update(
                o for r in self.after.consumers[at] if (o := self.backward[r]) is not None
            )
        if len(affected) > MOST_NEIGHBOURS:
            return False
        faults = sum(map(self.faults_at, affected)) + (rival is None and partner is None)
        self.link(rival, partner)
        self.link(a, b)
        if sum(map(self.faults_at, affected)) < faults:
            return True
        self.link(a, partner)
        self.link(rival, b)
        return False

"""Finding, by trial on copies, the remedies after which a target takes a model's nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from netglass.edit.draft import Draft
from netglass.edit.fitting.remedies import EXPANDING, NARROWING, Remedy
from netglass.edit.fitting.verdict import FitVerdict, NodeAddress, ask, nodes_at
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.model.walk import bodies
from netglass.operators.opsets.operand import NotConvertibleError
from netglass.rewrite.editor import Removed
from netglass.targets.target import Target

_MOST_ROUNDS = 3
"""Of remedies for the nodes that remedies brought."""

Round: TypeAlias = dict[NodeAddress, Remedy]


class _RemedyChoice(NamedTuple):
    node: Hashable
    """A node of the model as it was, or else the choice that brought it and its number there."""
    remedy: Remedy


class FitPlan(NamedTuple):
    rounds: list[Round]
    verdict: FitVerdict
    """After them."""
    excuses: dict[NodeAddress, str]
    """For the nodes still at fault, why, if there is more to say than that no remedy applies."""


def plan(
    draft: Draft,
    target: Target,
    verdict: FitVerdict,
    remedies: Sequence[Remedy],
    then: Sequence[Remedy] = (),
) -> FitPlan:
    """A remedy is dropped if a node that it brings stays at fault. Those also get `then`."""
    if not verdict.places:
        return FitPlan([], verdict, {})
    failed: set[_RemedyChoice] = set()
    while True:
        trial = _FitTrial(Draft(draft.model), target, verdict, failed)
        while len(trial.rounds) < _MOST_ROUNDS:
            if not trial.advance((*remedies, *then) if trial.rounds else remedies):
                break
        if not (failures := set(trial.failures(len(verdict.findings)))):
            return FitPlan(trial.rounds, trial.verdict, dict(trial.excuses()))
        failed |= failures


class _FitTrial:
    def __init__(
        self, draft: Draft, target: Target, verdict: FitVerdict, failed: set[_RemedyChoice]
    ) -> None:
        self._draft, self._target, self._failed = draft, target, failed
        self._descents: dict[int, tuple[Node, _RemedyChoice, int]] = {}
        """For each new node by its `id`, the choice that brought it, and its number there."""
        self._excuses: dict[int, tuple[Node, str]] = {}
        self.verdict = verdict
        self.rounds: list[Round] = []

    def advance(self, remedies: Sequence[Remedy]) -> bool:
        """Tries a remedy on each node at fault, and asks again. False if there was none."""
        applied = {
            place: remedy
            for place, site in self._faults()
            if (remedy := self._treat(*site, remedies))
        }
        if applied:
            self.rounds.append(applied)
            self._draft.commit()
            self.verdict = ask(self._draft, self._target)
        return bool(applied)

    def _faults(self) -> Iterator[tuple[NodeAddress, tuple[Scope, Node]]]:
        return zip(self.verdict.places, self.verdict.nodes(self._draft), strict=True)

    def _treat(self, scope: Scope, node: Node, remedies: Sequence[Remedy]) -> Remedy | None:
        graph, descent = self._draft.editor.graph(scope), self._descents.get(id(node))
        identity = descent[1:] if descent else self._draft.origin_of(node)
        for remedy in remedies if node in graph else ():
            if (choice := _RemedyChoice(identity, remedy)) in self._failed:
                self._excuses[id(node)] = node, "the target does not take its other forms either"
                continue
            try:
                made = remedy.write(graph, node, self._target)
            except NotConvertibleError as error:
                if remedy is EXPANDING and error.args:
                    self._excuses[id(node)] = node, f"it can't be rewritten, since it {error}"
                continue
            self._descents.update((id(new), (new, choice, at)) for at, new in enumerate(made))
            return remedy
        return None

    def failures(self, former_findings: int) -> Iterator[_RemedyChoice]:
        """Where a wide input or output is left, so is a Cast. That passes if it is a gain."""
        is_gain = len(self.verdict.findings) < former_findings
        for _, node in self.verdict.nodes(self._draft):
            descent = self._descents.get(id(node))
            if descent and not (is_gain and _is_at_border(node, descent[1])):
                yield descent[1]

    def excuses(self) -> Iterator[tuple[NodeAddress, str]]:
        for place, (_, node) in self._faults():
            if id(node) in self._descents:
                yield place, "it converts a 64-bit value: give that a shorter type with --set-type"
            elif id(node) in self._excuses:
                yield place, self._excuses[id(node)][1]


def _is_at_border(node: Node, brought_by: _RemedyChoice) -> bool:
    return node.op_type == "Cast" and brought_by.remedy in NARROWING


def carry_out(draft: Draft, target: Target, rounds: list[Round]) -> dict[Remedy, Counter[str]]:
    """Gives the operators that each remedy treated."""
    done: dict[Remedy, Counter[str]] = {}
    domains = _domains(draft)
    for remedies in rounds:
        sites = nodes_at(draft, list(remedies))
        for (scope, node), remedy in zip(sites, remedies.values(), strict=True):
            done.setdefault(remedy, Counter())[node.op_type] += 1
            remedy.write(draft.editor.graph(scope), node, target)
        draft.editor.leftovers = Removed()  # They are part of the remedies.
        draft.commit()
    if gone := domains - _domains(draft) - {""}:
        draft.model.opsets = [each for each in draft.model.opsets if each.domain not in gone]
        draft.commit()
    return done


def _domains(draft: Draft) -> set[str]:
    return {node.key[0] for body in bodies(draft.model) for node in body.nodes}

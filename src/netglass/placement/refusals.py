"""Finding every node that a vendor refuses, though it may stop at the first or name none."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property, partial

from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.placement.asking import Asker
from netglass.placement.causes import Cause, cause_of_lacking, cause_of_version
from netglass.placement.sample import NodeSite, Sample
from netglass.placement.versions import refused_versions
from netglass.targets.vendor import Answer, Refusal

_MOST_ROUNDS = 100
_MOST_ALONE = 400
"""Of the kinds of node that are shown alone."""


class RefusalSearch:
    """Each refused node is taken out, and the vendor is asked again until it takes the rest."""

    def __init__(self, asker: Asker, sample: Sample) -> None:
        self._asker = asker
        self._sample = sample
        self.reasons: dict[NodeSite, str] = {}
        self.causes: dict[NodeSite, Cause] = {}
        """Those that need no search."""
        self.of_whole_model = ""
        """Why it refuses the model, if no node is at fault."""
        self.answer: Answer | None = None
        """About the rest. None if the search did not get that far."""
        self.sides_alone: dict[NodeSite, bool] = {}
        """For the nodes that it could be shown only alone, whether they are on the target."""
        self.unasked = 0
        """How many nodes behind refused ones it could not be shown at all."""
        self._has_asked_about_versions = False
        self._refused_in_place: set[Hashable] = set()
        self._alone: dict[Hashable, Answer | None] = {}

    def run(self) -> None:
        self._take_out_refused()
        if self.reasons:
            hidden = self._sample.left_out if self.answer else set(self._sample.sites)
            hidden = hidden - self.reasons.keys()
            self._ask_alone([site for site in self._sample.sites if site in hidden])

    def _ask_alone(self, sites: list[NodeSite]) -> None:
        """Those that it never saw, since it takes no input in the place of a refused result."""
        for site in sites:
            if (answer := self._answer_alone(site)) is None:
                self.unasked += 1
            elif answer.refusals:
                self.reasons[site] = self._sample.untagged(answer.refusals[0].reason)
            else:
                self.sides_alone[site] = all(each.is_on_target for each in answer.assignments or ())

    def _take_out_refused(self) -> None:
        sample = self._sample
        for _ in range(_MOST_ROUNDS):
            rest = sample.rest()
            if self.reasons and not (rest.graph and rest.graph.outputs):
                self.answer = Answer(assignments=[])
                return
            if not (answer := self._asker.ask(rest)).refusals:
                self.answer = answer
                return
            if not (found := self._named(answer)) and self._blame_versions():
                continue
            found = found or self._by_halving(rest)
            if new := {site: why for site, why in found.items() if site not in sample.left_out}:
                self.reasons |= {site: sample.untagged(why) for site, why in new.items()}
                sample.take_out(new)
            elif not self.reasons:
                self.of_whole_model = self.of_whole_model or sample.untagged(
                    answer.refusals[0].reason
                )
                return
            elif not sample.avoid_rare_types():  # It refuses what stands in for a node.
                return

    def _named(self, answer: Answer) -> dict[NodeSite, str]:
        sample = self._sample
        found: dict[NodeSite, str] = {}
        for refusal in (each for each in answer.refusals if each.op):
            using = (site for site in sample.sites if site.node.op == refusal.op)
            sites = self._sites_of(refusal) or [s for s in using if s not in sample.left_out]
            found |= dict.fromkeys(sites, refusal.reason)
        if found:
            self.causes |= {site: cause_of_lacking(self._asker.vendor, site) for site in found}
            return found
        named = {site: each.reason for each in answer.refusals for site in self._sites_of(each)}
        # Only the first is sure to be no echo of another.
        first = next((site for site in sample.sites if site in named), None)
        return {} if first is None else self._with_its_like(first, named[first])

    def _sites_of(self, refusal: Refusal) -> list[NodeSite]:
        # Of several names, the last is that of the innermost node.
        tagged = self._sample.sites_in(refusal.node)[-1:]
        return tagged or self._producers.get(refusal.value) or self._only_consumer(refusal.reads)

    def _only_consumer(self, value: str) -> list[NodeSite]:
        consumers = [site for site in self._sample.shown if value and value in site.node.inputs]
        return consumers if len(consumers) == 1 else []

    @cached_property
    def _producers(self) -> dict[str, list[NodeSite]]:
        """Only for the names that one node makes. Sibling subgraphs may share one."""
        found: dict[str, list[NodeSite]] = {}
        for site in self._sample.sites:
            for name in filter(None, site.node.outputs):
                found[name] = [] if name in found else [site]
        return found

    def _blame_versions(self) -> bool:
        """Whether it refuses a version. That bears on each node which is of that version."""
        if self._has_asked_about_versions:
            return False
        self._has_asked_about_versions = True
        sample, refused = self._sample, refused_versions(self._asker, self._sample.model)
        for each in sorted(refused, key=lambda each: each.domain is not None):
            sites = [site for site in sample.sites if each.domain in (None, site.node.key[0])]
            self.reasons |= dict.fromkeys(sites, each.reason)
            self.causes |= dict.fromkeys(sites, cause_of_version(self._asker.vendor, each))
            if not sites:
                self.of_whole_model = each.reason
            sample.take_out(sites)
            sample.restamp(each.domain, each.taken)
        return bool(refused)

    def _by_halving(self, model: Model) -> dict[NodeSite, str]:
        """The node that ends the shortest beginning of the graph which is refused.

        If no beginning is, the fault is in giving an output, and its producer is blamed.
        """
        sample, graph = self._sample, model.graph or Graph()
        self._asker.confirm_that_it_works()
        if found := self._first_refused(len(graph.nodes), partial(sample.beginning, model)):
            sites = sample.sites_in(graph.nodes[found[0]].name)
        elif found := self._first_refused(len(graph.outputs), partial(sample.giving, model)):
            name = graph.outputs[found[0]].name
            sites = [s for n in graph.nodes if name in n.outputs for s in sample.sites_in(n.name)]
        return self._with_its_like(sites[0], found[1]) if found and sites else {}

    def _first_refused(self, count: int, part: Callable[[int], Model]) -> tuple[int, str] | None:
        """The index of the item with which a model of the first few is refused, and the reason."""
        reasons: dict[int, str] = {}

        def is_refused_up_to(last: int) -> bool:
            if (reason := self._asker.refusal(part(last + 1))) is not None:
                reasons[last] = reason
            return reason is not None

        first = bisect_left(range(count), True, key=is_refused_up_to)
        return (first, reasons[first]) if first in reasons else None

    def _with_its_like(self, site: NodeSite, reason: str) -> dict[NodeSite, str]:
        """Nodes that are refused alone for the same reason need no round of their own.

        Nor do the twins of a node that is refused only in its place, once a second one has been.
        """
        sample = self._sample
        others = [
            each
            for each in sample.sites
            if each.node.key == site.node.key and each != site and each not in sample.left_out
        ]
        if not others or site in sample.left_out:
            return {site: reason}
        if self._reason_alone(site) == _gist(reason):
            alike = [each for each in others if self._reason_alone(each) == _gist(reason)]
        else:
            place = self._surroundings(site)
            is_repeated = (place, _gist(reason)) in self._refused_in_place
            self._refused_in_place.add((place, _gist(reason)))
            alike = [each for each in others if is_repeated and self._surroundings(each) == place]
        return dict.fromkeys([site, *alike], reason)

    def _surroundings(self, site: NodeSite) -> Hashable:
        """Its kind, and those of the nodes that it reads from."""
        before = (NodeSite(site.scope, at) for at in site.scope.predecessors(site.position))
        return tuple(map(self._sample.kind_of, (site, *before)))

    def _reason_alone(self, site: NodeSite) -> str | None:
        answer = self._answer_alone(site)
        return _gist(answer.refusals[0].reason) if answer and answer.refusals else None

    def _answer_alone(self, site: NodeSite) -> Answer | None:
        if (kind := self._sample.kind_of(site)) not in self._alone:
            model = self._sample.alone(site) if len(self._alone) < _MOST_ALONE else None
            self._alone[kind] = self._asker.ask(model) if model else None
        return self._alone[kind]


def _gist(reason: str) -> str:
    """Without the numbers, among which is the node's."""
    return re.sub(r"\d+", "", reason)

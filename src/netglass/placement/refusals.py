"""Finding every node that a vendor refuses, though it may stop at the first or name none."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Hashable
from functools import cached_property

from netglass.analysis.infer.engine import plain_settings
from netglass.model.model import Model
from netglass.placement.asking import Asker, plainest
from netglass.placement.sample import NodeSite, Sample
from netglass.targets.vendor import Answer, Refusal

_MOST_ROUNDS = 100


class RefusalSearch:
    """Each refused node is taken out, and the vendor is asked again until it takes the rest."""

    def __init__(self, asker: Asker, sample: Sample) -> None:
        self._asker = asker
        self._sample = sample
        self.reasons: dict[NodeSite, str] = {}
        self.lacking: set[NodeSite] = set()
        """The nodes whose operator it says it does not have."""
        self.of_whole_model = ""
        """Why it refuses the model, if no node is at fault."""
        self.answer: Answer | None = None
        """About the rest. None if the search did not get that far."""
        self._alone: dict[Hashable, str | None] = {}

    def run(self) -> None:
        sample = self._sample
        for _ in range(_MOST_ROUNDS):
            rest = sample.rest()
            if self.reasons and not (rest.graph and rest.graph.outputs):
                self.answer = Answer(assignments=[])
                return
            if not (answer := self._asker.ask(rest)).refusals:
                self.answer = answer
                return
            found = self._named(answer) or self._by_halving(rest)
            if new := {site: why for site, why in found.items() if site not in sample.left_out}:
                self.reasons |= {site: sample.untagged(why) for site, why in new.items()}
                sample.take_out(new)
            elif not self.reasons:
                self.of_whole_model = sample.untagged(answer.refusals[0].reason)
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
            self.lacking.update(found)
            return found
        named = {site: each.reason for each in answer.refusals for site in self._sites_of(each)}
        # Only the first is sure to be no echo of another.
        first = next((site for site in sample.sites if site in named), None)
        return {} if first is None else self._with_its_like(first, named[first])

    def _sites_of(self, refusal: Refusal) -> list[NodeSite]:
        # Of several names, the last is that of the innermost node.
        tagged = self._sample.sites_in(refusal.node)[-1:]
        return tagged or self._producers.get(refusal.value, [])

    @cached_property
    def _producers(self) -> dict[str, list[NodeSite]]:
        """Only for the names that one node makes. Sibling subgraphs may share one."""
        found: dict[str, list[NodeSite]] = {}
        for site in self._sample.sites:
            for name in filter(None, site.node.outputs):
                found[name] = [] if name in found else [site]
        return found

    def _by_halving(self, model: Model) -> dict[NodeSite, str]:
        """The node that ends the shortest beginning of the graph which is refused."""
        asker, nodes = self._asker, model.graph.nodes if model.graph else []
        asker.confirm_that_it_works()
        if asker.ask(plainest(model)).refusals:
            return {}
        reasons: dict[int, str] = {}

        def is_refused_up_to(last: int) -> bool:
            if refusals := asker.ask(self._sample.beginning(model, last + 1)).refusals:
                reasons[last] = refusals[0].reason
            return bool(refusals)

        first = bisect_left(range(len(nodes)), True, key=is_refused_up_to)
        if first == len(nodes):  # Then it is about the outputs, as the model declares them.
            return {}
        sites = self._sample.sites_in(nodes[first].name)
        return self._with_its_like(sites[0], reasons[first]) if sites else {}

    def _with_its_like(self, site: NodeSite, reason: str) -> dict[NodeSite, str]:
        """Nodes that are refused alone for the same reason need no round of their own."""
        sample = self._sample
        others = [
            each
            for each in sample.sites
            if each.node.key == site.node.key and each != site and each not in sample.left_out
        ]
        if not others or site in sample.left_out or self._reason_alone(site) != _gist(reason):
            return {site: reason}
        alike = [each for each in others if self._reason_alone(each) == _gist(reason)]
        return dict.fromkeys([site, *alike], reason)

    def _reason_alone(self, site: NodeSite) -> str | None:
        if (kind := kind_of(self._sample, site)) not in self._alone:
            model = self._sample.alone(site)
            refusals = self._asker.ask(model).refusals if model else ()
            self._alone[kind] = _gist(refusals[0].reason) if refusals else None
        return self._alone[kind]


def _gist(reason: str) -> str:
    """Without the numbers, among which is the node's."""
    return re.sub(r"\d+", "", reason)


def kind_of(sample: Sample, site: NodeSite) -> Hashable:
    """Equal for two nodes only if they are the same when each is alone, larger weights aside."""
    node, scope = site.node, site.scope
    settings = plain_settings(node) if node.attributes else ()
    if settings is None:
        return site
    inputs = [(sample.fact(scope, name), scope.constant(name) is None) for name in node.inputs]
    return node.key, settings, len(node.outputs), *inputs

"""What stands between a model and its target."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from netglass.checks.findings import Finding, Severity
from netglass.checks.registry import RULES
from netglass.checks.runner import check_analysis
from netglass.edit.draft import Draft
from netglass.edit.new_findings import locate
from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.targets.target import Target, When
from netglass.text import plural

_OF_KERNELS = ("no-kernel", "release-too-old", "release-defect", "kernel-limit")

NodeAddress: TypeAlias = tuple[Address, int]
"""A graph, and a position among its nodes. It holds for each copy of a model."""


class FitVerdict(NamedTuple):
    title: str
    caveats: tuple[str, ...]
    findings: dict[Finding, NodeAddress | None]
    """The errors, and the warnings about the target. Each with its node, if a remedy may help."""

    @property
    def summary(self) -> str:
        if self.findings:
            return (
                f"the model does not suit {self.title}: {plural(len(self.findings), 'fault')} left"
            )
        limits = f", as far as checked: {'; '.join(self.caveats)}" if self.caveats else ""
        return f"the model suits {self.title}{limits}"

    @property
    def places(self) -> list[NodeAddress]:
        return list(dict.fromkeys(filter(None, self.findings.values())))

    def nodes(self, draft: Draft) -> list[tuple[Scope, Node]]:
        return nodes_at(draft, self.places)


def nodes_at(draft: Draft, places: list[NodeAddress]) -> list[tuple[Scope, Node]]:
    scopes = _scopes(draft)
    return [(scopes[graph], scopes[graph].nodes[at]) for graph, at in places]


def ask(draft: Draft, target: Target) -> FitVerdict:
    report, scopes = check_analysis(draft.analysis, target=target.name), _scopes(draft)
    findings: dict[Finding, NodeAddress | None] = {}
    for each in (each for each in report if each.severity is not Severity.NOTE):
        if each.code in _OF_KERNELS or When.RUNTIME not in RULES[each.code].when:
            scope, steps = locate(scopes, each.address)
            is_of_node = steps and steps[0].field == "node"
            findings[each] = (
                (scope.address, steps[0].position or 0) if scope and is_of_node else None
            )
        elif each.severity is Severity.ERROR:
            findings[each] = None
    return FitVerdict(report.target, report.caveats, findings)


def _scopes(draft: Draft) -> dict[Address, Scope]:
    return {scope.address: scope for scope in draft.editor.tree.walk()}

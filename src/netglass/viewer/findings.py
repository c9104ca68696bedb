"""The checker's findings, each with the boxes that it belongs on."""

from __future__ import annotations

from collections import Counter

from netglass.checks.findings import Finding, Report
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.items import Item
from netglass.graph.address import MAIN_GRAPH, Address
from netglass.graph.scope import Scope
from netglass.targets.placement import NodePlacement
from netglass.viewer.advice import for_the_page
from netglass.viewer.payloads import CheckReportData, FindingData, PlacementData

_MOST_OF_A_KIND = 500
_ADVICE = {"placement": "colour the graph by Placement to see which"}
"""By code, where the page has its own way."""


def describe_report(diagram: Diagram, report: Report) -> CheckReportData:
    finder, seen = _FaultFinder(diagram) if report.findings else None, Counter[str]()
    findings: list[FindingData] = []
    for finding in report:
        seen[finding.code] += 1
        if finder and seen[finding.code] <= _MOST_OF_A_KIND:
            at_fault = finder.items_of(finding)
            groups = {group.id for item in at_fault for group in diagram.groups_around(item)}
            ids = [item.id for item in at_fault]
            findings.append({**describe_finding(finding), "items": ids, "groups": list(groups)})
    return {
        "target": report.target,
        "caveats": list(report.caveats),
        "placement": _describe_placement(diagram, report.placement) if report.placement else None,
        "counts": Counter(finding.severity for finding in report),
        "totals": seen,
        "findings": findings,
    }


def _describe_placement(diagram: Diagram, placement: NodePlacement) -> PlacementData:
    """A node of a function has a box in each call."""
    boxes: dict[str, list[str]] = {}
    for item in diagram.root.within():
        if (site := item.site) and site.subgraph is None:
            boxes.setdefault(site.frame.scope.node_id(site.position), []).append(item.id)
    return {
        "taken": [box for node in placement.taken for box in boxes.get(node, ())],
        "elsewhere": [box for node in placement.elsewhere for box in boxes.get(node, ())],
        "partitions": placement.partitions,
    }


def describe_finding(finding: Finding) -> FindingData:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "where": finding.where,
        "fix": _ADVICE.get(finding.code) or for_the_page(finding.fix),
        "fixable": finding.fixable,
        "excerpt": list(finding.excerpt),
        "items": [],
        "groups": [],
    }


class _FaultFinder:
    def __init__(self, diagram: Diagram) -> None:
        self.by_address: dict[Address | None, list[Item]] = {}
        """A node of a function is drawn once for each call."""
        self.by_value: dict[tuple[Address, str], list[Item]] = {}
        """By the graph that defines it, since branches may each have a value of one name."""
        for item in diagram.root.within():
            values: list[tuple[Scope, str]] = []
            if item.frame:
                values.append((item.frame.scope, item.title))
            elif (site := item.site) and site.subgraph is None:
                self.by_address.setdefault(site.address, []).append(item)
                values += [(weight.scope, weight.name) for weight in site.weights.values()]
                values += [(site.frame.scope, name) for name in site.node.outputs]
            for scope, name in dict.fromkeys(values):
                self.by_value.setdefault((scope.address, name), []).append(item)

    def items_of(self, finding: Finding) -> list[Item]:
        """A fault of a weight, or of a Constant that is drawn within its consumer, shows there."""
        if finding.node and (calls := self.by_address.get(finding.address)):
            return list(filter(_fails, calls)) or calls
        address: Address | None = finding.address or MAIN_GRAPH
        while address is not None and (address, finding.value) not in self.by_value:
            address = address.parent
        return self.by_value.get((address or MAIN_GRAPH, finding.value), [])


def _fails(item: Item) -> bool:
    """Whether the node can't run on what this call gives it."""
    return item.site is not None and item.site.position in item.site.frame.objections

"""The checker's findings, each with the boxes that it belongs on."""

from __future__ import annotations

from collections import Counter

from netglass.checks.findings import Finding, Report
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.targets.registry import target_names
from netglass.viewer.payloads import CheckReportData, FindingData

_MOST_OF_A_KIND = 500


def describe_report(diagram: Diagram, report: Report) -> CheckReportData:
    finder, seen = _Finder(diagram) if report.findings else None, Counter[str]()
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
        "targets": target_names(diagram.model.format),
        "counts": Counter(finding.severity for finding in report),
        "totals": seen,
        "findings": findings,
    }


def describe_finding(finding: Finding) -> FindingData:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "where": finding.where,
        "fix": finding.fix,
        "fixable": finding.fixable,
        "excerpt": list(finding.excerpt),
        "items": [],
        "groups": [],
    }


class _Finder:
    def __init__(self, diagram: Diagram) -> None:
        self.by_address: dict[str, list[Item]] = {}
        """A node of a function is drawn once for each call."""
        self.by_value: dict[str, list[Item]] = {}
        for item in diagram.parents:
            if item.site and item.site.graph is None:
                self.by_address.setdefault(item.site.address, []).append(item)
                for position in item.site.weights:
                    self.by_value.setdefault(item.site.node.inputs[position], []).append(item)
            elif item.kind in (items.INPUT, items.OUTPUT):
                self.by_value.setdefault(item.title, []).append(item)
        for flow in diagram.scene.flows:
            self.by_value.setdefault(flow.made.name, [flow.source])

    def items_of(self, finding: Finding) -> list[Item]:
        """A fault of a weight, or of a Constant that is drawn within its reader, shows there."""
        on_node = self.by_address.get(str(finding.address)) if finding.node else None
        return on_node or self.by_value.get(finding.value, [])

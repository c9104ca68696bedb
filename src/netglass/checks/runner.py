"""Running every rule over every graph of a model."""

from __future__ import annotations

import netglass.checks.rules  # noqa: F401 (registers them)
from netglass.checks.findings import Finding, Report, Severity
from netglass.checks.registry import RULES
from netglass.checks.scope import scopes
from netglass.formats.collector import collector_paused
from netglass.model.model import Model, checked

_NO_GRAPH = Finding(
    "no-graph", Severity.ERROR, "the model has no graph", "graph", "export it again"
)


def check(model: Model) -> Report:
    """Find what is wrong with a model's structure, all in one pass. Reads no weights."""
    checked(model)
    findings = [] if model.graph else [_NO_GRAPH]
    with collector_paused():
        for scope in scopes(model):
            for code, severity, find in RULES.values():
                findings += (
                    Finding(code, severity, problem.message, problem.where, problem.fix)
                    for problem in find(scope)
                )
    findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    return Report(findings)

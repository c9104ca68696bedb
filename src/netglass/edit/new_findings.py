"""Telling the findings that edits brought from those that the model had."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping

from netglass.analysis.analysis import Analysis
from netglass.checks.findings import Finding, Severity
from netglass.checks.runner import check_analysis
from netglass.edit.draft import Draft
from netglass.graph.address import Address
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Node


def new_findings(draft: Draft) -> list[Finding]:
    """A finding is old if the original had one of its code about the same value or node."""
    report = check_analysis(draft.analysis, target=draft.target)
    after = [finding for finding in report if finding.severity is not Severity.NOTE]
    if not after:
        return []
    original = Analysis(draft.original)
    before = check_analysis(original, target=draft.target).findings
    unmatched: dict[Hashable, list[int]] = {}
    for index, subjects in enumerate(_subjects(before, original.tree, id, {})):
        for subject in subjects:
            unmatched.setdefault(subject, []).append(index)
    renames, messages = draft.editor.former_names, {finding.message for finding in before}
    pairs = zip(after, _subjects(after, draft.editor.tree, draft.origin_of, renames), strict=True)
    new, matched = [], set[int]()
    for finding, subjects in sorted(pairs, key=lambda pair: pair[0].message not in messages):
        candidates = (index for each in subjects for index in _drained(unmatched.get(each, [])))
        if (match := next((each for each in candidates if each not in matched), None)) is None:
            new.append(finding)
        else:
            matched.add(match)
    return new


def _drained(indices: list[int]) -> Iterator[int]:
    while indices:
        yield indices.pop()


def _subjects(
    findings: list[Finding],
    tree: ScopeTree,
    identify: Callable[[Node], Hashable],
    former_names: Mapping[str, str],
) -> Iterator[list[Hashable]]:
    """What each finding is about, in terms that outlast moves, renames and replacements."""
    scopes = {scope.address: scope for scope in tree.walk(training=True)}
    for finding in findings:
        things: list[Hashable] = [finding.value, former_names.get(finding.value, finding.value)]
        scope, steps = locate(scopes, finding.address)
        if scope and steps and steps[0].field == "node" and not finding.value:
            node = scope.nodes[steps[0].position or 0]
            things = [identify(node), *node.outputs[:1]]
        yield [(finding.code, finding.severity, finding.attribute, each) for each in things]


def locate(
    scopes: dict[Address, Scope], address: Address | None
) -> tuple[Scope | None, list[Address]]:
    """The innermost scope around an address, and the steps that lead on from there."""
    steps: list[Address] = []
    while address is not None and address not in scopes:
        steps.insert(0, address)
        address = address.parent
    return address and scopes[address], steps

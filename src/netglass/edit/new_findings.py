"""Telling the findings that edits brought from those that the model had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from netglass.checks.findings import Finding, Severity
from netglass.checks.runner import check
from netglass.edit.draft import Draft
from netglass.graph.address import Address
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Node


def new_findings(draft: Draft) -> list[Finding]:
    """A finding is old if the original had one of its code about the same value or node."""
    report = check(draft.model, target=draft.target)
    after = [finding for finding in report if finding.severity is not Severity.NOTE]
    if not after:
        return []
    before, former_tree = (
        check(draft.original, target=draft.target).findings,
        ScopeTree(draft.original),
    )
    known = Counter(_subjects(before, former_tree, id, lambda name: name))
    renames = draft.editor.former_names
    subjects = _subjects(after, draft.editor.tree, draft.origin_of, lambda n: renames.get(n, n))
    messages, new = {finding.message for finding in before}, []
    pairs = zip(after, subjects, strict=True)
    for finding, subject in sorted(pairs, key=lambda pair: pair[0].message not in messages):
        known[subject] -= 1
        if known[subject] < 0:
            new.append(finding)
    return new


def _subjects(
    findings: list[Finding],
    tree: ScopeTree,
    identify: Callable[[Node], Hashable],
    former_name: Callable[[str], str],
) -> Iterator[Hashable]:
    """What each finding is about, in terms that outlast moves and renames."""
    scopes = {scope.address: scope for scope in tree.walk(training=True)}
    for finding in findings:
        subject: Hashable = former_name(finding.value)
        scope, steps = locate(scopes, finding.address)
        if scope and steps and steps[0].field == "node" and not subject:
            node = scope.nodes[steps[0].position or 0]
            slots = (step.position or 0 for step in steps[1:2] if step.field == "attribute")
            subject = identify(node), *(node.attributes[slot].name for slot in slots)
        yield finding.code, finding.severity, subject


def locate(
    scopes: dict[Address, Scope], address: Address | None
) -> tuple[Scope | None, list[Address]]:
    """The innermost scope around an address, and the steps that lead on from there."""
    steps: list[Address] = []
    while address is not None and address not in scopes:
        steps.insert(0, address)
        address = address.parent
    return address and scopes[address], steps

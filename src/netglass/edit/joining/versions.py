"""Bringing two models to the same opsets and IR version."""

from __future__ import annotations

from netglass.edit.draft import Draft, EditError
from netglass.edit.edits.set_opset import SetOpset
from netglass.errors import UsageError
from netglass.model.graph import Node, Opset, canonical_domain
from netglass.operators.schemas import find_schema, is_known_domain
from netglass.rewrite.opsets import OLDEST_TARGET, set_ir_version
from netglass.text import quoted


def align_versions(own: Draft, other: Draft) -> None:
    """Each domain gets the higher of the two versions, or failing that the lower."""
    ours, theirs = dict(own.editor.tree.opsets), dict(other.editor.tree.opsets)
    agreed = ours | theirs
    for domain in sorted(name for name in ours.keys() & theirs if ours[name] != theirs[name]):
        lower, higher = (own, other) if ours[domain] < theirs[domain] else (other, own)
        versions = sorted((ours[domain], theirs[domain]))
        align = _align_domain if domain else _align_default
        agreed[domain] = align(domain, lower, higher, *versions)
    ir_version = max(own.model.ir_version, other.model.ir_version)
    for draft in (own, other):
        set_ir_version(draft.model, ir_version)
        for imports in (draft.model.opsets, *(each.opsets for each in draft.model.functions)):
            for opset in imports:
                opset.version = agreed.get(canonical_domain(opset.domain), opset.version)
    own.model.opsets += [Opset(domain, agreed[domain]) for domain in theirs if domain not in ours]
    own.commit()
    other.commit()


def _align_default(domain: str, lower: Draft, higher: Draft, low: int, high: int) -> int:
    try:
        SetOpset(high).run(lower)
    except EditError as refusal:
        try:
            SetOpset(max(low, OLDEST_TARGET)).run(higher)
            SetOpset(max(low, OLDEST_TARGET)).run(lower)
        except EditError:
            raise refusal from None
        return max(low, OLDEST_TARGET)
    return high


def _align_domain(domain: str, lower: Draft, higher: Draft, low: int, high: int) -> int:
    for draft, version in ((lower, high), (higher, low)):
        if all(_suits(node, version) for node in _operators_of(draft, domain)):
            return version
    raise UsageError(
        f"the models import versions {low} and {high} of {quoted(domain)}, and neither suits both",
        help="netglass converts only the default domain; export one for the other's version",
    )


def _operators_of(draft: Draft, domain: str) -> list[Node]:
    tree = draft.editor.tree
    nodes = (node for scope in tree.walk() for node in scope.nodes)
    return [node for node in nodes if node.key[0] == domain and not tree.callee(node)]


def _suits(node: Node, version: int) -> bool:
    """Later versions of ai.onnx.ml's operators only add to them, or rename their attributes."""
    domain = node.key[0]
    schema = find_schema(domain, node.op_type, version) if is_known_domain(domain) else None
    if schema is None or schema.deprecated:
        return False
    return all(attribute.name in schema.attributes for attribute in node.attributes)

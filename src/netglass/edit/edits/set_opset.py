"""Converting the default domain to another opset."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from netglass.checks.findings import Finding, Severity
from netglass.checks.locations import at_node
from netglass.edit.draft import Draft, Edit, EditError
from netglass.edit.lookup import node_label
from netglass.edit.tracing.plan import finding_at
from netglass.errors import UsageError
from netglass.operators.versions import newest_opset
from netglass.rewrite.editor import Removed
from netglass.text import listing, plural, printable

if TYPE_CHECKING:
    from netglass.rewrite.opsets import Conversion


@dataclass(frozen=True)
class SetOpset(Edit):
    """Convert the default domain to another opset: up from 7, or down as far as 11.

    Every node computes what it did. If one can't, the edit is refused, even with `force`.
    """

    opset: int | str

    def run(self, draft: Draft) -> None:
        from netglass.rewrite.opsets import plan_conversion

        editor, former_ir = draft.editor, draft.model.ir_version
        source = editor.tree.opsets.get("")
        if (target := self._checked(draft, source)) == source:
            draft.say(f"the model has opset {target} already")
            return
        conversion, inlined = plan_conversion(editor, target)
        if conversion.refusals:
            raise _refusal(conversion, source)
        kinds = Counter(node.op_type for node, _ in conversion.rewritten.values())
        draft.findings += _phase_warnings(conversion)
        conversion.carry_out(editor)
        editor.leftovers = Removed()  # Such as the axes that became attributes.
        draft.rounds_differently |= bool(kinds)
        now = draft.model.ir_version
        ir = f", and from IR version {former_ir} to {now}" if now != former_ir else ""
        draft.say(f"converted from opset {source or 'none'} to {target}{ir}")
        if inlined:
            draft.say(f"inlined {plural(inlined, 'function')} whose calls need different nodes")
        if kinds:
            counts = [f"{count:,} {printable(op_type)}" for op_type, count in kinds.most_common()]
            draft.say(f"rewrote {plural(kinds.total(), 'node')}: {listing(counts, most=8)}")

    def _checked(self, draft: Draft, source: int | None) -> int:
        from netglass.rewrite.opsets import OLDEST_TARGET

        draft.require_onnx("change its opset")
        target, newest = self.opset, newest_opset("") or 0
        if source is not None and source > newest and source != target:
            advice = f"netglass knows opsets up to {newest}; upgrade it, or export the model again"
            raise UsageError(f"the model has opset {source}", help=advice)
        lowest = min(source or OLDEST_TARGET, OLDEST_TARGET)
        if not isinstance(target, int) or not lowest <= target <= newest:
            advice = f"this model can go to opsets {lowest} to {newest}"
            raise UsageError(f"can't convert to opset {printable(str(target))}", help=advice)
        return target


def _phase_warnings(conversion: Conversion) -> list[Finding]:
    """A matrix product rounds otherwise than a fast transform, and a phase can turn on that."""
    transforms = [
        node_label(node)
        for node, written in conversion.rewritten.values()
        if node.op_type in ("DFT", "STFT") and any(n.op_type == "MatMul" for n in written.nodes)
    ]
    message = (
        f"{listing(transforms, most=3)} became a product with a matrix, which rounds otherwise"
    )
    fix = "if the model takes the phases, those of faint bins may differ wholly: use --verify"
    return [Finding("not-verified", Severity.WARNING, message, "graph", fix)] if transforms else []


def _refusal(conversion: Conversion, source: int | None) -> EditError:
    nearest, target = conversion.nearest_opset(), conversion.opset
    fix = f"the nearest opset that works is {nearest}"
    fix += ", the model's own" if nearest == source else ""
    findings, alike = [], dict[tuple[str, str], list[str]]()
    for scope, position, reason in conversion.refusals:
        node = scope.nodes[position]
        if not scope.defaults.isdisjoint(node.inputs) and "--freeze-weights" not in fix:
            fix += "; or try --freeze-weights first, as a caller may now replace some constants"
        message = f"{node_label(node)} {reason}"
        findings.append((at_node(scope, position), message))
        alike.setdefault((node.op_type, reason), []).append(scope.node_id(position))
    lines = [
        f"{printable(op_type)} {reason}: {', '.join(map(printable, nodes))}"
        for (op_type, reason), nodes in alike.items()
    ]
    error = EditError(
        f"{plural(len(findings), 'node')} can't be written in opset {target}",
        detail="\n".join(lines),
        help=fix,
    )
    error.findings = [
        finding_at(location, "not-convertible", Severity.ERROR, message, fix)
        for location, message in findings
    ]
    return error

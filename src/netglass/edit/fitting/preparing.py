"""The changes to a whole model that come before any node's remedy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.inputs import sizes_for
from netglass.edit.dims import dims_of
from netglass.edit.draft import Draft, Edit, EditError
from netglass.edit.edits.inline_functions import InlineFunctions
from netglass.edit.edits.set_dim import SetDim, SetDims
from netglass.edit.edits.set_opset import SetOpset
from netglass.edit.edits.simplify import Rewrite
from netglass.edit.fitting.verdict import FitVerdict, ask
from netglass.errors import UsageError
from netglass.operators.schemas import find_schema
from netglass.operators.versions import lowest_ir_version
from netglass.placement.asking import USUAL_OPSET, Asker, vendor_process
from netglass.placement.versions import refused_versions
from netglass.rewrite.opsets import OLDEST_TARGET, Conversion, has_recipe
from netglass.rewrite.passes.activations import fuse_gelu
from netglass.targets.onnxruntime import release_of
from netglass.targets.target import Target
from netglass.targets.vendor import Vendor
from netglass.text import listing, quoted

_OPSET_OF_GELU = 20


def fix_sizes(
    draft: Draft, target: Target, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
) -> None:
    """At those that are given. One without a name goes by its axis."""
    tree, sizes = draft.editor.tree, dict[str, int]()
    sized = Analysis(tree, *sizes_for(draft.model, dims, shapes))
    for value in draft.graph.required_inputs:
        pairs = zip(
            dims_of(value.type), sized.fact(tree.main, value.name).shape or (), strict=False
        )
        for axis, (dim, size) in enumerate(pairs):
            if isinstance(size, int) and not isinstance(dim, int):
                sizes[dim or f"{value.name}:{axis}"] = size
    if sizes:
        _make([SetDims([SetDim(name, size) for name, size in sizes.items()])], draft)
    if left := sorted(draft.analysis.open_symbols):
        message = f"the target {target.name} needs a size for {listing(list(map(quoted, left)))}"
        raise UsageError(message, help="give each with --dim NAME=N, or whole shapes with --shape")


def prepared(draft: Draft, target: Target) -> FitVerdict:
    """Makes the changes that the target needs, and gives its verdict after them."""
    _lower_versions(draft, target)
    verdict = ask(draft, target)
    for preparation in (_inlining, _newer_opset, _older_opset, _fusing_gelu):
        if edits := preparation(draft, target, verdict):
            _make(edits, draft)
            verdict = ask(draft, target)
    return verdict


def _make(edits: list[Edit], draft: Draft) -> None:
    for edit in edits:
        edit.run(draft)
        draft.commit()


def _helps(edits: list[Edit], draft: Draft, target: Target, verdict: FitVerdict) -> bool:
    try:
        _make(edits, trial := Draft(draft.model))
    except (EditError, UsageError):
        return False
    return len(ask(trial, target).findings) < len(verdict.findings)


def _lower_versions(draft: Draft, target: Target) -> None:
    ir_version, opset = _highest_versions(draft, target)
    if draft.editor.tree.opsets.get("", 0) > opset:
        _make([SetOpset(opset)], draft)
    old, needed = draft.model.ir_version, lowest_ir_version(draft.model, counts_metadata=False)
    if needed <= ir_version < old:
        draft.model.ir_version = ir_version
        draft.say(f"lowered the IR version from {old} to {ir_version}")
        draft.commit()


def _highest_versions(draft: Draft, target: Target) -> tuple[int, int]:
    """Of the IR and the opset. A vendor is asked only whether it takes the model's."""
    if not isinstance(target, Vendor):
        release = release_of(target.runtime_version)
        return release.ir_version, release.opsets[""]
    with vendor_process(target) as process, TemporaryDirectory(prefix="netglass-") as folder:
        refused = refused_versions(Asker(process, Path(folder)), draft.model)
    taken = {each.domain: each.taken for each in refused}
    own_opset = draft.editor.tree.opsets.get("", 0)
    return taken.get(None, draft.model.ir_version), taken.get("", own_opset)


def _inlining(draft: Draft, target: Target, verdict: FitVerdict) -> list[Edit]:
    """The calls of a function may need different remedies."""
    tree = draft.editor.tree
    is_needed = any(scope.function or tree.callee(node) for scope, node in verdict.nodes(draft))
    return [InlineFunctions()] if is_needed else []


def _newer_opset(draft: Draft, target: Target, verdict: FitVerdict) -> list[Edit]:
    """Remedies are written for a fairly new one, and a vendor may lack only the old versions."""
    opset = min(USUAL_OPSET, release_of(target.runtime_version).opsets[""])
    if not verdict.places or not draft.editor.tree.opsets.get("", 0) < OLDEST_TARGET <= opset:
        return []
    edits: list[Edit] = [SetOpset(opset)]
    if any(has_recipe(node) for _, node in verdict.nodes(draft)):
        return [] if Conversion(draft.analysis, opset).refusals else edits
    return edits if _helps(edits, draft, target, verdict) else []


def _older_opset(draft: Draft, target: Target, verdict: FitVerdict) -> list[Edit]:
    """A runtime may lack only the latest version of an operator. Then the node can stay."""
    if not (target.is_release or (isinstance(target, Vendor) and target.has_versioned_kernels)):
        return []
    own, by_opset = draft.editor.tree.opsets.get("", 0), dict[int, set[int]]()
    for _, node in verdict.nodes(draft):
        if (schema := find_schema("", node.op, own)) and schema.since > OLDEST_TARGET:
            by_opset.setdefault(schema.since - 1, set()).add(id(node))
    for opset, nodes in sorted(by_opset.items()):
        conversion = Conversion(draft.analysis, opset)
        if conversion.refusals or not nodes.isdisjoint(conversion.rewritten):
            continue
        if _helps([SetOpset(opset)], draft, target, verdict):
            return [SetOpset(opset)]
    return []


def _fusing_gelu(draft: Draft, target: Target, verdict: FitVerdict) -> list[Edit]:
    """A target may have Gelu, and lack the Erf with which exporters spell it out."""
    if not any(node.op == "Erf" for _, node in verdict.nodes(draft)):
        return []
    is_new_enough = draft.editor.tree.opsets.get("", 0) >= _OPSET_OF_GELU
    edits: list[Edit] = [] if is_new_enough else [SetOpset(_OPSET_OF_GELU)]
    edits.append(Rewrite([fuse_gelu]))
    return edits if _helps(edits, draft, target, verdict) else []

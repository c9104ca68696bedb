"""Repairing what `check` marks as fixable."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from netglass.checks.findings import Finding, Severity
from netglass.checks.runner import check_analysis
from netglass.edit.declarations import certain_type, declarations
from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.sort import sort_nodes
from netglass.edit.lookup import within
from netglass.edit.new_findings import locate
from netglass.formats.file_names import stored_name
from netglass.formats.onnx.compaction import compact
from netglass.formats.onnx.external import (
    DataFolder,
    attach_data_files,
    location_of,
    relative_location,
)
from netglass.graph.scope import Scope
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.model.walk import external_tensors
from netglass.operators.versions import lowest_ir_version
from netglass.text import human_bytes, plural, printable, quoted


@dataclass(frozen=True)
class Fix(Edit):
    """Repair each finding that `check` marks as fixable, for `target` or else that of `apply`."""

    target: str | None = None

    def run(self, draft: Draft) -> None:
        target = self.target or draft.target
        findings = check_analysis(draft.analysis, target=target).findings
        for code, repair in REPAIRS.items():
            if fixable := [each for each in findings if each.fixable and each.code == code]:
                repair(draft, fixable)
                draft.commit()
                # One fault can hide another.
                findings = check_analysis(draft.analysis, target=target).findings
        if left := sum(finding.severity is not Severity.NOTE for finding in findings):
            draft.say(f"left {plural(left, 'finding')} without a safe fix; see `netglass check`")


def _scopes_of(draft: Draft, findings: list[Finding]) -> list[Scope]:
    """The graph that each finding is in."""
    tree = draft.editor.tree
    scopes = {scope.address: scope for scope in tree.walk()}
    return [locate(scopes, finding.address)[0] or tree.main for finding in findings]


def _sort(draft: Draft, findings: list[Finding]) -> None:
    for scope in dict.fromkeys(_scopes_of(draft, findings)):
        sort_nodes(draft, scope)


def _number_nodes(draft: Draft, findings: list[Finding]) -> None:
    names = draft.editor.names.nodes
    for scope in dict.fromkeys(_scopes_of(draft, findings)):
        seen, count = set(), 0
        for node in scope.nodes:
            if node.name and node.name in seen:
                node.name, count = names.fresh(node.name), count + 1
            seen.add(node.name)
        draft.say(f"numbered {plural(count, 'node')} whose name another had{within(scope)}")


def _lower_ir_version(draft: Draft, findings: list[Finding]) -> None:
    old, draft.model.ir_version = draft.model.ir_version, lowest_ir_version(draft.model)
    draft.say(f"lowered the IR version from {old} to {draft.model.ir_version}")


def _redeclare(draft: Draft, findings: list[Finding]) -> None:
    wrong: dict[Scope, set[str]] = {}
    for finding, scope in zip(findings, _scopes_of(draft, findings), strict=True):
        wrong.setdefault(scope, set()).add(finding.value)
    corrected = {}
    for scope, names in wrong.items():
        for value in (each for each in declarations(scope.body) if each.name in names):
            found = certain_type(draft.analysis, scope, value.name)
            if isinstance(value.type, TensorType) and isinstance(found, TensorType):
                value.type = corrected[scope, value.name] = _corrected(value.type, found)
    for (scope, name), declared in list(corrected.items())[:3]:
        draft.say(f"declared {quoted(name)} as {printable(str(declared))}{within(scope)}")
    if len(corrected) > 3:
        draft.say(f"corrected {plural(len(corrected) - 3, 'more declared shape')}")


def _corrected(declared: TensorType, found: TensorType) -> TensorType:
    """Only numbers and ranks can be wrong, so names stay."""
    if declared.shape is None or found.shape is None:
        return declared
    if len(declared.shape) != len(found.shape):
        return declared.with_shape(found.shape)
    pairs = zip(declared.shape, found.shape, strict=True)
    shape = tuple(size if isinstance(dim, int) and dim >= 0 else dim for dim, size in pairs)
    return declared if shape == declared.shape else declared.with_shape(shape)


def _by_location(draft: Draft) -> dict[str, list[Tensor]]:
    users: dict[str, list[Tensor]] = {}
    for tensor in external_tensors(draft.model):
        users.setdefault(location_of(tensor), []).append(tensor)
    return users


def _relocate(draft: Draft, tensors: list[Tensor], location: str) -> None:
    draft.say(f"changed the data location {quoted(location_of(tensors[0]))} to {quoted(location)}")
    for tensor in tensors:
        tensor.external_data = {**tensor.external_data, "location": stored_name(location)}


def _use_slashes(draft: Draft, findings: list[Finding]) -> None:
    for location, tensors in _by_location(draft).items():
        if "\\" in location and (plain := relative_location(location)):
            _relocate(draft, tensors, plain)


def _use_the_file_beside(draft: Draft, findings: list[Finding]) -> None:
    origin = draft.model.origin
    assert origin is not None
    folder = DataFolder(Path(origin.sources[0].name))
    for location, tensors in _by_location(draft).items():
        path = PureWindowsPath(location)
        if path.anchor and isinstance(folder.find(path.name), Path):
            _relocate(draft, tensors, path.name)
            unopened = [each for each in tensors if not (each.data_file and each.data_file.source)]
            opened = attach_data_files(unopened, folder.open)
            draft.model.origin = origin = origin._replace(sources=(*origin.sources, *opened))


def _state_lengths(draft: Draft, findings: list[Finding]) -> None:
    count = 0
    for tensor in external_tensors(draft.model):
        if tensor.stated_length() == 0 and tensor.nbytes:
            tensor.external_data = {**tensor.external_data, "length": str(tensor.nbytes)}
            count += 1
    draft.say(f"gave {plural(count, 'external tensor')} the length that its shape needs")


def _drop_orphans(draft: Draft, findings: list[Finding]) -> None:
    draft.say(f"dropped {human_bytes(compact(draft.model))} of external data that no tensor uses")


REPAIRS: dict[str, Callable[[Draft, list[Finding]], None]] = {
    "unsorted-nodes": _sort,
    "duplicate-node-name": _number_nodes,
    "ir-version-too-new": _lower_ir_version,
    "external-data-outside": _use_the_file_beside,
    "external-data-backslash": _use_slashes,
    "external-data-length-zero": _state_lengths,
    "external-data-orphaned": _drop_orphans,
    "wrong-declared-shape": _redeclare,
    "stale-shape": _redeclare,
}
"""By the code of the finding. A repair stands after those that can uncover its fault."""

"""Versions: the IR version and the opset imports."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body, at_field, at_node
from netglass.checks.registry import Problem, model_rule, scope_rule
from netglass.checks.subject import Subject, When
from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS
from netglass.graph.scope import Scope, last_imports
from netglass.model.graph import Function, canonical_domain
from netglass.operators.versions import lowest_ir_version
from netglass.targets.onnxruntime import upgrade_advice
from netglass.text import listing, quoted

_IR_VERSION = at_field("ir_version")


def domain_name(domain: str) -> str:
    return quoted(domain or "ai.onnx")


@model_rule("no-ir-version", Severity.ERROR)
def no_ir_version(subject: Subject) -> Iterator[Problem]:
    """The model does not say which version of the format it follows."""
    if subject.model.graph and subject.model.ir_version <= 0:
        fix = f"set it to {lowest_ir_version(subject.model)}"
        yield Problem(_IR_VERSION, "the model has no IR version", fix)


@model_rule("ir-version-too-new", Severity.ERROR, When.RUNTIME)
def ir_version_too_new(subject: Subject) -> Iterator[Problem]:
    """The IR version is above the highest that onnxruntime loads.

    The onnx package writes its own newest by default, whatever the model needs.
    """
    version, release = subject.model.ir_version, subject.release
    if version > release.ir_version:
        needed = lowest_ir_version(subject.model)
        is_needless = needed <= release.ir_version
        fix = f"set it to {needed}, which has all that the model uses"
        fix = fix if is_needless else "export it for an older opset"
        yield Problem(
            _IR_VERSION,
            f"the IR version is {version}, and {subject.title} loads up to {release.ir_version}",
            fix + upgrade_advice(release, lambda each: each.ir_version >= version),
            fixable=is_needless,
        )


@scope_rule("opset-too-new", Severity.ERROR, When.RUNTIME)
def opset_too_new(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A domain is imported at a version above the highest that onnxruntime loads."""
    is_function = isinstance(scope.body, Function)
    if scope.parent is not None:
        return
    for position, opset in enumerate((scope.function or subject.model).opsets):
        domain, version = canonical_domain(opset.domain), opset.version
        highest = subject.release.opsets.get(domain, version)
        is_echo = is_function and scope.tree.model.opset_versions.get(domain, 0) > highest
        if version > highest and not is_echo:
            yield Problem(
                at_body(scope, "opset_import", position)
                if is_function
                else at_field("opset_import", position),
                f"opset {version} of {domain_name(domain)} is imported, "
                f"and {subject.title} loads up to {highest}",
                f"export it for opset {highest} or lower{_first_with(subject, domain, version)}",
            )


def _first_with(subject: Subject, domain: str, version: int) -> str:
    return upgrade_advice(subject.release, lambda release: release.opsets[domain] >= version)


@scope_rule("missing-import", Severity.ERROR)
def missing_import(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A node's domain is not imported, so nothing says which version of it is meant.

    Only a warning where onnxruntime knows the domain, and takes its newest version.
    """
    nodes, is_in_function = scope.nodes, scope.function is not None
    imports = last_imports((scope.function or subject.model).opsets)
    for domain in dict.fromkeys(map(canonical_domain, {node.domain: 0 for node in nodes})):
        if domain not in imports:
            first = next(at for at, n in enumerate(nodes) if canonical_domain(n.domain) == domain)
            is_assumed = imports and not is_in_function and domain in subject.release.opsets
            yield Problem(
                at_node(scope, first),
                f"the domain {domain_name(domain)} is used but not imported",
                f"add it to the opset imports{' of the function' if is_in_function else ''}",
                Severity.WARNING if is_assumed else Severity.ERROR,
            )
    if scope.main_graph and scope.body.outputs and not nodes and not imports:
        yield Problem(at_field("opset_import"), "the model imports no opset", "import one")


@model_rule("duplicate-import", Severity.WARNING)
def duplicate_import(subject: Subject) -> Iterator[Problem]:
    """A domain is imported at two versions. The specification takes the highest, tools the last."""
    versions: dict[str, list[int]] = {}
    for opset in subject.model.opsets:
        versions.setdefault(canonical_domain(opset.domain), []).append(opset.version)
    for domain, found in versions.items():
        if len(set(found)) > 1:
            message = f"{domain_name(domain)} is imported at {listing(list(map(str, found)))}"
            if found[-1] != max(found):
                message += f": the specification takes {max(found)}, onnxruntime {found[-1]}"
            yield Problem(at_field("opset_import"), message, "keep only the import that is meant")


@model_rule("ir-version-too-low", Severity.WARNING)
def ir_version_too_low(subject: Subject) -> Iterator[Problem]:
    """A weight is no input, which IR version 3 forbids. An error if nothing reads it either."""
    model = subject.model
    if 0 < model.ir_version < FIRST_IR_WITH_DEFAULTS and (graph := model.graph):
        inputs = {value.name for value in graph.inputs}
        if free := [each.name for each in graph.weights if each.name not in inputs]:
            yield Problem(
                _IR_VERSION,
                f"below IR version 4 each weight must be an input, and {quoted(free[0])} is not",
                f"set the IR version to {lowest_ir_version(model)}",
                None if all(map(subject.scopes[0].is_used, free)) else Severity.ERROR,
            )

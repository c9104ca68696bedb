"""onnxruntime: its CPU provider has an implementation of each node."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body, at_node
from netglass.checks.registry import Problem, model_rule, node_rule, scope_rule
from netglass.checks.rules.types import has_faulty_types, type_list
from netglass.checks.subject import Subject, When
from netglass.checks.uses import Use, type_name
from netglass.graph.scope import Scope
from netglass.operators.schemas import Schema, versions_of
from netglass.targets.defects import can_feed, defects_of
from netglass.targets.onnxruntime import Release, can_hold, release_of, takes, upgrade_advice
from netglass.text import listing, plural, quoted


@node_rule("release-too-old", Severity.ERROR, When.RUNTIME)
def release_too_old(use: Use) -> Iterator[Problem]:
    """The target's release of onnxruntime lacks an operator, or one of its inputs or attributes.

    The operators of com.microsoft have grown from release to release, all within opset 1.
    """
    release = use.subject.release
    if release.is_newest or not _is_loaded(use) or _lack(release_of(), use):
        return
    if lack := _lack(release, use):
        upgrade = upgrade_advice(release, lambda each: not _lack(each, use) and _runs(each, use))
        yield Problem(use.at(), f"{release.title} {lack}", f"export it for that release{upgrade}")


@model_rule("release-defect", Severity.ERROR, When.RUNTIME, is_symptom=True)
def release_defect(subject: Subject) -> Iterator[Problem]:
    """The target's release of onnxruntime fails on a node that later ones run.

    Where that depends on what the model is fed, the last line of the verdict says so.
    """
    release, defects = subject.release, defects_of(subject.release)
    for scope in filter(subject.is_reached, subject.scopes if defects else ()):
        for position, node in enumerate(scope.nodes):
            if not (node.op in defects and node.inputs and node.outputs):
                continue
            defect = defects[node.op]
            fault = f"fails on a {node.op} {defect.what}"
            if strikes := defect.strikes(node, partial(subject.fact, scope)):
                fix = f"use onnxruntime {defect.mended} or later"
                yield Problem(at_node(scope, position), f"{release.title} {fault}", fix)
            elif strikes is None and f"it {fault}" not in subject.caveats:
                subject.caveats.append(f"it {fault}")
    inputs = subject.model.graph.inputs if subject.model.graph else ()
    if not all(can_feed(release, value.type) for value in inputs):
        subject.caveats.append("its Python API can't feed an optional sequence")


@scope_rule("unsupported-input", Severity.ERROR, When.RUNTIME)
def unsupported_input(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """An input has a type that onnxruntime can't hold, such as complex64, even if it is unused."""
    for position, name in enumerate(scope.inputs if scope.is_main else ()):
        if not can_hold(found := type_name(subject.fact(scope, name))):
            yield Problem(
                at_body(scope, "input", position, value=name),
                f"the input {quoted(name)} is {found}, a type that {subject.title} does not have",
                "export the model with another type, such as two floats for a complex number",
            )


def _lack(release: Release, use: Use) -> str:
    """What the node uses, and the release's version of the operator does not have."""
    assert use.schema is not None
    if (interface := release.interface_of(use.schema)) is None:
        return f"has no operator {use.node.op}"
    for side, (fewest, most) in {"input": interface.inputs, "output": interface.outputs}.items():
        count = len(getattr(use.node, f"{side}s"))
        if count < fewest or count > (most or count):
            return f"has no {use.node.op} with {plural(count, side)}"
    unknown = [name for name in use.attributes if name not in interface.attributes]
    if unknown and not release.takes_any_attribute(use.schema):
        return f"has no attribute {quoted(unknown[0])} for {use.node.op}"
    for names in release.late_settings(use.schema):
        if all(name in use.attributes and use.attributes[name].stored for name in names):
            return f"can't run {use.node.op} with {listing(names)}"
    missing = [name for name in interface.required if name not in use.attributes]
    return f"needs the attribute {quoted(missing[0])} for {use.node.op}" if missing else ""


def _is_loaded(use: Use) -> bool:
    """Whether the release gets as far as the node."""
    return bool(use.schema and (use.opset or 0) <= use.subject.release.opsets.get(use.domain, 0))


@node_rule("no-kernel", Severity.ERROR, When.RUNTIME, is_symptom=True)
def no_kernel(use: Use) -> Iterator[Problem]:
    """The node is valid, but onnxruntime can't run it on a CPU, or not for these element types.

    Types that it covers by computing in float32, or through the operator's function body, pass.
    """
    release, schema = use.subject.release, use.schema
    if schema is None or not _is_loaded(use) or _runs(release, use) or has_faulty_types(use):
        return
    if release.interface_of(schema) is None:
        return
    kernels, types = release.kernels_of(schema), _bound_types(use)
    if kernels:
        # The types that no kernel takes, or else all, since none takes their combination.
        bound = {name: found for name, found in types.items() if name in kernels[0]}
        refused = {n: t for n, t in bound.items() if not any(takes(k, {n: t}) for k in kernels)}
        name, shown = next(iter(refused or bound)), list(dict.fromkeys((refused or bound).values()))
        taken = {each for kernel in kernels for each in kernel.get(name, ())} - {types[name]}
        fix = f"Cast to {type_list(taken)} around the node, or export the model in such a type"
    else:
        shown, fix = list(filter(None, [_first_type(use)])), _other_versions(release, schema)
    message = f"{release.title} has no CPU kernel for {use.title}"
    yield Problem(
        use.at(),
        f"{message} on {listing(shown)}" if shown else message,
        fix + upgrade_advice(release, lambda each: _runs(each, use)),
    )


def _runs(release: Release, use: Use) -> bool:
    if (schema := use.schema) is None:
        return True
    has_mode = any(
        isinstance(given.stored, bytes)
        and given.stored != getattr(schema.attributes.get(name), "default", None)
        for name, given in use.attributes.items()
    )
    return release.runs(schema, use.opset or 0, _bound_types(use), has_mode=has_mode)


def _first_type(use: Use) -> str:
    return use.type_of(use.node.inputs[0]) if use.node.inputs else ""


def _bound_types(use: Use) -> dict[str, str]:
    """The known types, under both names that a kernel may use for them."""
    ports = [*use.typed("outputs"), *use.typed("inputs")]
    types = {name: found for _, port, found in ports for name in (port.name, port.variable) if name}
    # The values of an If, a Loop or a Scan need not share a type. The first chooses the kernel.
    for side in ("outputs", "inputs"):
        for index, port, found in use.typed(side):
            is_first = index == len(getattr(use.schema, side)) - 1
            if is_first and port.option == "variadic" and not port.variable:
                types["V"] = found
    return types


def _other_versions(release: Release, schema: Schema) -> str:
    versions = versions_of(schema.domain, schema.name)
    served = [s.since for s in versions if release.interface_of(s) and release.kernels_of(s)]
    if later := [since for since in served if since > schema.since]:
        return f"export the model for opset {later[0]} or later"
    if served:
        return f"export the model for opset {served[-1]}"
    if schema.domain:
        return "run it with an execution provider that has it, or export the model for the CPU"
    return "export it for another opset or type, or write it with other operators"

"""Operators: each exists at the imported opset, and has the inputs and outputs that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, node_rule
from netglass.checks.uses import Use
from netglass.model.graph import canonical_domain
from netglass.operators.runtime import own_versions
from netglass.operators.schemas import (
    Port,
    arity,
    find_schema,
    is_known_domain,
    operator_names,
    port_at,
    port_list,
    versions_of,
)
from netglass.targets.target import When
from netglass.text import plural, quoted, suggestion

_SUCCESSORS = {
    "Upsample": "Resize",
    "Scatter": "ScatterElements",
    "TreeEnsembleClassifier": "TreeEnsemble",
    "TreeEnsembleRegressor": "TreeEnsemble",
}


@node_rule("unknown-operator", Severity.ERROR, When.UNASKED)
def unknown_operator(use: Use) -> Iterator[Problem]:
    """A standard domain has no such operator at the imported opset: not yet, no more, or never."""
    if use.schema or use.function or use.opset is None or not _is_standard(use):
        return
    op_type, domain = use.node.op_type, use.domain or "ai.onnx"
    versions = versions_of(domain, op_type) or own_versions(domain, op_type)
    past = [each for each in versions if each.since <= use.opset]
    if later := [each.since for each in versions[len(past) :] if not each.deprecated]:
        message = f"{op_type} arrived in opset {later[0]}, and the model imports {use.opset}"
        fix = f"export the model for opset {later[0]} or later"
    elif past:
        message = f"{op_type} was withdrawn in opset {past[-1].since}; the model has {use.opset}"
        fix = f"use {_SUCCESSORS.get(op_type, 'its successor')}, or an older opset"
    else:
        message, fix = (
            f"{domain} has no operator {op_type or 'without a name'}",
            _what_was_meant(use),
        )
    yield Problem(use.at(), message, fix)


def _is_standard(use: Use) -> bool:
    return is_known_domain(use.domain) or use.domain in use.subject.release.opsets


def _what_was_meant(use: Use) -> str:
    op_type, subject = use.node.op_type, use.subject
    homes = [domain for domain in subject.release.opsets if versions_of(domain, op_type)]
    if homes := [each.domain for each in subject.model.functions if each.name == op_type] + homes:
        return f"it is in the domain {quoted(homes[0] or 'ai.onnx')}: give the node that domain"
    near = _nearest(use.domain, op_type)
    return near or "an operator of your own needs a domain of its own, and a plug-in or a function"


@lru_cache
def _nearest(domain: str, op_type: str) -> str:
    return suggestion(op_type, operator_names(domain)) if op_type else ""


@node_rule("custom-operator", Severity.WARNING, When.UNASKED)
def custom_operator(use: Use) -> Iterator[Problem]:
    """An operator of an unknown domain has no function, so it runs only with a plug-in library."""
    if use.function or use.opset is None or _is_standard(use):
        return
    siblings = [each.name for each in use.subject.model.functions if each.key[0] == use.domain]
    fix = "register the library that implements it, or export it as a function"
    if use.node.op_type in siblings:
        fix = f"no function of that name has the overload {quoted(use.node.overload)}"
    elif siblings:
        fix = suggestion(use.node.op_type, siblings) or fix
    message = f"{use.node.op} is neither a standard operator nor one of the model's functions"
    yield Problem(use.at(), message, fix)


@node_rule("runtime-only-operator", Severity.WARNING, When.UNASKED)
def runtime_only_operator(use: Use) -> Iterator[Problem]:
    """An operator in the default domain is not ONNX's at that opset. Only onnxruntime has it."""
    if use.schema and use.opset and not use.domain:
        standard = find_schema("", use.node.op_type, use.opset)
        if standard is None or standard.deprecated or canonical_domain(use.node.domain):
            message = f"{use.title} is not a standard operator, so only onnxruntime runs it"
            fix = "for other runtimes, export it for a later opset or without onnxruntime's fusions"
            yield Problem(use.at(), message, fix)


@node_rule("wrong-arity", Severity.ERROR)
def wrong_arity(use: Use) -> Iterator[Problem]:
    """A node has too few or too many inputs or outputs, or leaves a required one unnamed."""
    if use.schema is not None:
        yield from _arity(use, "input", use.node.inputs, use.schema.inputs)
        yield from _arity(use, "output", use.node.outputs, use.schema.outputs)


def _arity(use: Use, side: str, names: list[str], ports: Sequence[Port]) -> Iterator[Problem]:
    fewest, most = arity(ports)
    if len(names) < fewest or (most is not None and len(names) > most):
        # An attribute that has since become an input is the cause, and is reported as that.
        if side == "output" or not any(port.name in use.attributes for port in ports[len(names) :]):
            message = f"{use.title} can't have {plural(len(names), side)}"
            severity = Severity.WARNING if use.becomes_weight and side == "input" else None
            yield Problem(use.at(), message, f"its {side}s are: {port_list(ports)}", severity)
        return
    skipped = [
        (index, port)
        for index, name in enumerate(names)
        if not name and (port := port_at(ports, index)) and _is_needed(side, port)
    ]
    for index, port in skipped[:1]:
        place = use.at(input=index) if side == "input" else use.at(output=index)
        message = f"{use.title} needs its {side} {port.name}, and the name is empty"
        yield Problem(place, message, _how_to_skip(use, side, index))


def _is_needed(side: str, port: Port) -> bool:
    return port.option == "single" or (port.option == "variadic" and side == "input")


def _how_to_skip(use: Use, side: str, index: int) -> str:
    for later in versions_of(use.domain, use.node.op_type):
        port = port_at(getattr(later, f"{side}s"), index)
        if later.since > (use.opset or 0) and port and port.option == "optional":
            return f"it may be skipped from opset {later.since}; before, give an empty tensor"
    return f"only an optional {side} may be skipped"

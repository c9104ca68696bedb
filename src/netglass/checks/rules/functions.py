"""Functions: the operators that a model defines itself."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body, function_name
from netglass.checks.registry import Problem, model_rule, node_rule
from netglass.checks.subject import Subject
from netglass.checks.uses import Use
from netglass.graph.scope import last_imports
from netglass.model.graph import Body, Function
from netglass.operators.runtime import runtime_schema
from netglass.text import listing, plural, quoted, suggestion


@model_rule("duplicate-function", Severity.ERROR)
def duplicate_function(subject: Subject) -> Iterator[Problem]:
    """Two functions have the same domain, name and overload."""
    seen = set()
    for scope in subject.scopes:
        if isinstance(function := scope.body, Function):
            if function.key in seen:
                message = f"the function {function_name(function)} is defined twice"
                yield Problem(at_body(scope), message, "remove or rename one", Severity.ERROR)
            seen.add(function.key)


@model_rule("recursive-function", Severity.ERROR)
def recursive_function(subject: Subject) -> Iterator[Problem]:
    """A function calls itself, directly or through others, so it can't be expanded."""
    from graphlib import CycleError, TopologicalSorter

    calls = {scope: subject.tree.callees(scope) for scope in subject.tree.functions}
    while calls:
        try:
            return TopologicalSorter(calls).prepare()
        except CycleError as error:
            ring = error.args[1][1:]
        names = listing([function_name(scope.body) for scope in ring])
        message = f"{names} {'call each other' if ring[1:] else 'calls itself'}"
        yield Problem(at_body(ring[0]), message, "repeat the work with a Loop", Severity.ERROR)
        for scope in ring:
            del calls[scope]


@node_rule("function-call", Severity.ERROR)
def function_call(use: Use) -> Iterator[Problem]:
    """A call does not fit its function: too many inputs, other outputs, or a needed input left out.

    An attribute that the function does not have is a warning.
    """
    if (function := use.function) is None:
        return
    node = use.node
    for side, given, formal in (
        ("input", node.inputs, function.inputs),
        ("output", node.outputs, function.outputs),
    ):
        if len(given) > len(formal) or (side == "output" and len(given) < len(formal)):
            message = f"{use.title} has {plural(len(formal), side)}, and the call {len(given)}"
            yield Problem(use.at(), message, f"its {side}s are: {', '.join(formal) or 'none'}")
    for index, name in enumerate(function.inputs):
        if not any(node.inputs[index : index + 1]) and (needy := _needs(use, function, name)):
            message = f"the call leaves out the input {quoted(name)}, which its {needy} needs"
            yield Problem(use.at(), message, f"give input {index} of {use.title}")
    known = _attribute_names(function)
    for name in (each.name for each in node.attributes if each.name not in known):
        message = f"{use.title} has no attribute {quoted(name)}, so it has no effect"
        fix = suggestion(name, known) or "remove it"
        yield Problem(use.at(attribute=name), message, fix, Severity.WARNING)


def _needs(use: Use, function: Function, name: str) -> str:
    """The operator of a node in the function that can't do without an input, if there is one."""
    for node in function.nodes:
        opset = use.scope.opsets.get(node.domain)
        schema = runtime_schema(node.domain, node.op_type, opset) if opset else None
        ports = zip(node.inputs, schema.inputs if schema else (), strict=False)
        if any(given == name and port.option != "optional" for given, port in ports):
            return node.op_type
    return ""


@node_rule("function-opset", Severity.WARNING)
def function_opset(use: Use) -> Iterator[Problem]:
    """A function imports another version of an operator than the model, whose version wins."""
    function = use.scope.function
    if function is None or use.schema is None:
        return
    own = last_imports(function.opsets).get(use.domain, use.opset)
    meant = runtime_schema(use.domain, use.node.op_type, own) if own else None
    if meant is not None and meant.attributes != use.schema.attributes:
        message = (
            f"the function imports opset {own} and the model {use.opset}, "
            f"between which {use.node.op} has changed"
        )
        yield Problem(use.at(), message, "export both for one opset")


@node_rule("undefined-attribute", Severity.WARNING)
def undefined_attribute(use: Use) -> Iterator[Problem]:
    """An attribute refers to one that its function does not have, or stands in no function."""
    known = _attribute_names(use.scope.root.body)
    for each in use.node.attributes:
        if each.reference and each.reference not in known:
            message = f"{quoted(each.name)} refers to {quoted(each.reference)}, which is undefined"
            fix = suggestion(each.reference, known) or "give it a value"
            yield Problem(use.at(attribute=each.name), message, fix)


def _attribute_names(body: Body) -> list[str]:
    if not isinstance(body, Function):
        return []
    return [*body.attribute_names, *(each.name for each in body.attribute_defaults)]

"""Names: every value is defined once, and every name that is used leads to one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope
from netglass.checks.subject import When
from netglass.checks.uses import Use
from netglass.model.graph import Graph
from netglass.model.index import given_names, output_names
from netglass.operators.schemas import port_at
from netglass.text import quoted, suggestion, unicode_safe

# Each suggestion compares with every name, so a graph with thousands of faults would take minutes.
_MOST_SUGGESTIONS = 5


@rule("undefined-input", Severity.ERROR, When.ALWAYS)
def undefined_input(scope: Scope) -> Iterator[Problem]:
    """A node reads a value that nothing defines, so no runtime can load the model."""
    reported = 0
    for name, readers in scope.index.consumers.items():
        if name in scope.index.producer or scope.defines(name):
            continue
        # A use inside a subgraph is reported there.
        reader = next((each for each in readers if name in scope.body.nodes[each].inputs), None)
        if reader is not None:
            reported += 1
            near = _nearest(scope, name) if reported <= _MOST_SUGGESTIONS else ""
            fix = near or "add it as a graph input or an initializer"
            use = Use(scope, None, reader)
            index = use.node.inputs.index(name)
            port = port_at(use.schema.inputs, index) if use.schema else None
            place = use.at(input=index, label=f"input {port.name}" if port else "", value=name)
            yield Problem(place, f"nothing defines {quoted(name)}", fix)


def _nearest(scope: Scope, name: str) -> str:
    """A rename leaves behind a value that nothing reads, so those are the likeliest."""
    unread = [each for each in scope.index.producer if not scope.is_used(each)]
    return suggestion(name, unread) or suggestion(name, scope.visible_names())


@rule("undefined-output", Severity.ERROR, When.ALWAYS)
def undefined_output(scope: Scope) -> Iterator[Problem]:
    """An output names a value that nothing defines."""
    missing = [each for each in enumerate(output_names(scope.body)) if not scope.defines(each[1])]
    for count, (position, name) in enumerate(missing):
        near = suggestion(name, scope.index.producer) if count < _MOST_SUGGESTIONS else ""
        fix = near or "remove the output, or add the node that makes it"
        message = f"nothing defines the output {quoted(name)}"
        yield Problem(scope.at(f"output[{position}]", name), message, fix)


@rule("defined-twice", Severity.ERROR, When.ALWAYS)
def defined_twice(scope: Scope) -> Iterator[Problem]:
    """A name is defined twice, in one graph or by a node of a subgraph and by an outer graph."""
    body, fix = scope.body, "rename one of them, and its uses"
    inputs = Counter(given_names(body)[: len(body.inputs)])
    for name in (name for name, count in inputs.items() if count > 1):
        yield Problem(scope.at(value=name), f"two inputs are named {quoted(name)}", fix)
    seen = set(scope.index.given)
    for position, node in enumerate(body.nodes):
        for name in filter(None, node.outputs):
            if name in seen or (scope.parent and scope.inherits(name)):
                place = "" if name in seen else " in an outer graph"
                message = f"{quoted(name)} is already defined{place}"
                at = scope.at_node(position, output=node.outputs.index(name), value=name)
                first = scope.index.producer.get(name, position)
                is_harmless = first != position and all(
                    _is_constant(scope, n) for n in (first, position)
                )
                yield Problem(
                    at, message, fix, Severity.WARNING if is_harmless and scope.main_graph else None
                )
            seen.add(name)


@rule("duplicate-initializer", Severity.WARNING, When.ALWAYS)
def duplicate_initializer(scope: Scope) -> Iterator[Problem]:
    """Two initializers have one name. onnxruntime takes the last; other tools refuse."""
    weights = scope.body.weights if isinstance(scope.body, Graph) else []
    for name, count in Counter(weight.name for weight in weights).items():
        if count > 1:
            message = f"{count} initializers are named {quoted(name)}"
            yield Problem(scope.at(value=name), message, "remove or rename all but one")


@rule("shadowed-name", Severity.WARNING)
def shadowed_name(scope: Scope) -> Iterator[Problem]:
    """A subgraph's input or initializer hides a value of an outer graph."""
    for name in filter(scope.inherits, dict.fromkeys(given_names(scope.body))):
        message = f"{quoted(name)} hides the value of that name in an outer graph"
        yield Problem(scope.at(value=name), message, "rename it in the subgraph")


@rule("duplicate-node-name", Severity.ERROR, When.ALWAYS)
def duplicate_node_name(scope: Scope) -> Iterator[Problem]:
    """Two nodes of a graph have one name. onnxruntime refuses that, though onnx.checker doesn't.

    Only a warning if one of them is a Constant.
    """
    first: dict[str, int] = {}
    for position, node in enumerate(scope.body.nodes):
        if node.name and (other := first.setdefault(node.name, position)) != position:
            is_harmless = _is_constant(scope, position) or _is_constant(scope, other)
            first[node.name] = position if _is_constant(scope, other) else other
            yield Problem(
                scope.at_node(position),
                f"node {other} is named {quoted(node.name)} too",
                "rename one of them",
                Severity.WARNING if is_harmless else None,
                fixable=True,
            )


def _is_constant(scope: Scope, position: int) -> bool:
    """onnxruntime makes weights of those before it looks at names."""
    return scope.body.nodes[position].op == "Constant"


@rule("name-not-utf8", Severity.WARNING)
def name_not_utf8(scope: Scope) -> Iterator[Problem]:
    """A name is not UTF-8, which protobuf requires. onnxruntime runs it; other tools refuse."""
    fix = "rename it; the exporter wrote it in a local encoding"
    for name in filter(_has_stray_bytes, filterfalse(str.isascii, given_names(scope.body))):
        yield Problem(scope.at(value=name), f"the name {quoted(name)} is not UTF-8", fix)
    for position, node in enumerate(scope.body.nodes):
        if not (node.name.isascii() and all(map(str.isascii, node.outputs))):
            for name in filter(_has_stray_bytes, (node.name, *node.outputs)):
                yield Problem(scope.at_node(position), f"the name {quoted(name)} is not UTF-8", fix)


def _has_stray_bytes(name: str) -> bool:
    return unicode_safe(name) != name

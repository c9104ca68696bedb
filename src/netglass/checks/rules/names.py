"""Names: every value is defined once, and every name that is used leads to one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body, at_node
from netglass.checks.registry import Problem, rule, scope_rule
from netglass.checks.subject import Subject, When
from netglass.checks.uses import Use
from netglass.graph.scope import Scope
from netglass.model.graph import Graph
from netglass.operators.schemas import port_at
from netglass.text import quoted, suggestion, unicode_safe

# Each suggestion compares with every name, so a graph with thousands of faults would take minutes.
_MOST_SUGGESTIONS = 5


@scope_rule("undefined-input", Severity.ERROR, When.ALWAYS)
def undefined_input(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A node reads a value that nothing defines, so no runtime can load the model."""
    if len(scope.consumers) + len(subject.unread(scope)) == len(scope.given) + len(scope.producer):
        return  # All that is read is its own.
    reported = 0
    for name, readers in scope.consumers.items():
        if name in scope.producer or scope.definer(name):
            continue
        # A use inside a subgraph is reported there.
        reader = next((each for each in readers if name in scope.nodes[each].inputs), None)
        if reader is not None:
            reported += 1
            near = _nearest(scope, name) if reported <= _MOST_SUGGESTIONS else ""
            fix = near or "add it as a graph input or an initializer"
            use = Use(subject, scope, reader)
            index = use.node.inputs.index(name)
            port = port_at(use.schema.inputs, index) if use.schema else None
            place = use.at(input=index, label=f"input {port.name}" if port else "", value=name)
            yield Problem(place, f"nothing defines {quoted(name)}", fix)


def _nearest(scope: Scope, name: str) -> str:
    """A rename leaves behind a value that nothing reads, so those are the likeliest."""
    unread = [each for each in scope.producer if not scope.is_used(each)]
    visible = (each for outer in scope.outwards() for each in outer.defined_names)
    return suggestion(name, unread) or suggestion(name, visible)


@rule("undefined-output", Severity.ERROR, When.ALWAYS)
def undefined_output(scope: Scope) -> Iterator[Problem]:
    """An output names a value that nothing defines."""
    missing = [each for each in enumerate(scope.outputs) if not scope.definer(each[1])]
    for count, (position, name) in enumerate(missing):
        near = suggestion(name, scope.producer) if count < _MOST_SUGGESTIONS else ""
        fix = near or "remove the output, or add the node that makes it"
        message = f"nothing defines the output {quoted(name)}"
        yield Problem(at_body(scope, "output", position, value=name), message, fix)


@rule("defined-twice", Severity.ERROR, When.ALWAYS)
def defined_twice(scope: Scope) -> Iterator[Problem]:
    """A name is defined twice, in one graph or by a node of a subgraph and by an outer graph."""
    fix = "rename one of them, and its uses"
    inputs = Counter(scope.inputs)
    for name in (name for name, count in inputs.items() if count > 1):
        yield Problem(at_body(scope, value=name), f"two inputs are named {quoted(name)}", fix)
    inherited = [n for n in scope.producer if _is_inherited(scope, n)] if scope.parent else []
    again = [(scope.producer[name], name, " in an outer graph") for name in inherited]
    again += ((at, name, "") for name, positions in scope.redefiners.items() for at in positions)
    for position, name, where in sorted(again):
        first = scope.producer.get(name, position)
        are_constants = all(_is_constant(scope, each) for each in (first, position))
        yield Problem(
            at_node(scope, position, output=scope.nodes[position].outputs.index(name), value=name),
            f"{quoted(name)} is already defined{where}",
            fix,
            Severity.WARNING if are_constants and first != position and scope.is_main else None,
        )


def _is_inherited(scope: Scope, name: str) -> bool:
    """Whether an outer graph has defined the name by the time that this one runs."""
    if scope.holder is None:
        return False
    outer, position = scope.holder.scope, scope.holder.position
    is_defined = name in outer.given or outer.producer.get(name, position) < position
    return is_defined or _is_inherited(outer, name)


@rule("duplicate-initializer", Severity.WARNING, When.ALWAYS)
def duplicate_initializer(scope: Scope) -> Iterator[Problem]:
    """Two initializers have one name. onnxruntime takes the last; other tools refuse."""
    weights = scope.body.weights if isinstance(scope.body, Graph) else []
    if len(weights) == len(scope.initializers):
        return
    for name, count in Counter(weight.name for weight in weights).items():
        if count > 1:
            message = f"{count} initializers are named {quoted(name)}"
            yield Problem(at_body(scope, value=name), message, "remove or rename all but one")


@rule("shadowed-name", Severity.WARNING)
def shadowed_name(scope: Scope) -> Iterator[Problem]:
    """A subgraph's input or initializer hides a value of an outer graph."""
    for name in filter(partial(_is_inherited, scope), scope.given if scope.parent else ()):
        message = f"{quoted(name)} hides the value of that name in an outer graph"
        yield Problem(at_body(scope, value=name), message, "rename it in the subgraph")


@rule("duplicate-node-name", Severity.ERROR, When.ALWAYS)
def duplicate_node_name(scope: Scope) -> Iterator[Problem]:
    """Two nodes of a graph have one name. onnxruntime refuses that, though onnx.checker doesn't.

    Only a warning if one of them is a Constant.
    """
    names = [node.name for node in scope.nodes if node.name]
    if len(set(names)) == len(names):
        return
    first: dict[str, int] = {}
    for position, node in enumerate(scope.nodes):
        if node.name and (other := first.setdefault(node.name, position)) != position:
            is_harmless = _is_constant(scope, position) or _is_constant(scope, other)
            first[node.name] = position if _is_constant(scope, other) else other
            yield Problem(
                at_node(scope, position),
                f"node {other} is named {quoted(node.name)} too",
                "rename one of them",
                Severity.WARNING if is_harmless else None,
                fixable=True,
            )


def _is_constant(scope: Scope, position: int) -> bool:
    """onnxruntime makes weights of those before it looks at names."""
    return scope.nodes[position].op == "Constant"


@rule("name-not-utf8", Severity.WARNING)
def name_not_utf8(scope: Scope) -> Iterator[Problem]:
    """A name is not UTF-8, which protobuf requires. onnxruntime runs it; other tools refuse."""
    fix = "rename it; the exporter wrote it in a local encoding"
    if all(map(str.isascii, chain(scope.defined_names, [node.name for node in scope.nodes]))):
        return
    for name in filter(_has_stray_bytes, scope.given):
        yield Problem(at_body(scope, value=name), f"the name {quoted(name)} is not UTF-8", fix)
    for position, node in enumerate(scope.nodes):
        for name in filter(_has_stray_bytes, (node.name, *node.outputs)):
            yield Problem(at_node(scope, position), f"the name {quoted(name)} is not UTF-8", fix)


def _has_stray_bytes(name: str) -> bool:
    return unicode_safe(name) != name

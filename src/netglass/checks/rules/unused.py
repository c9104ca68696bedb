"""Leftovers: parts that no output needs."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body, at_node, function_name, node_label
from netglass.checks.registry import Problem, scope_rule
from netglass.checks.stored import stored_in
from netglass.checks.subject import Subject
from netglass.graph.constants import is_constant
from netglass.graph.liveness import upstream
from netglass.graph.scope import Scope
from netglass.model.graph import Function
from netglass.text import human_bytes, plural, quoted


def _is_connected(scope: Scope) -> bool:
    """Where a name is lost or given twice, what seems unused is an echo of that."""
    return bool(scope.outputs) and not scope.redefiners and all(map(scope.definer, scope.captures))


@scope_rule("dead-node", Severity.WARNING, is_symptom=True)
def dead_node(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """Nothing reads a node's outputs. A chain of such nodes is reported once, at its end."""
    unread = subject.unread(scope) - scope.output_set
    ends = [
        position
        for position in sorted({scope.producer[name] for name in unread if name in scope.producer})
        if not is_constant(scope.nodes[position])
        and not any(map(scope.is_used, scope.nodes[position].outputs))
    ]
    if not ends or not _is_connected(scope):
        return
    reached = upstream(scope, (scope.producer[n] for n in scope.outputs if n in scope.producer))
    for position in ends:
        before = len(reached)
        message = f"no output needs {node_label(scope, position)}"
        if more := len(upstream(scope, [position], reached)) - before - 1:
            message += f", or the {plural(more, 'node')} before it"
        fix = "remove it, or declare its result as an output"
        yield Problem(at_node(scope, position, output=0), message, fix)


@scope_rule("unused-weight", Severity.WARNING)
def unused_weight(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """Nothing reads an initializer. A note for a Constant node, which exporters often leave."""
    if scope.tree.model.training_info:  # Training graphs read the main graph's weights.
        return
    if subject.unread(scope) <= scope.output_set and all(node.outputs for node in scope.nodes):
        return
    unused = [
        stored
        for stored in stored_in(scope)
        if not stored.is_used
        and (stored.attribute is None or scope.nodes[stored.position].op_type == "Constant")
    ]
    for stored in unused if unused and _is_connected(scope) else ():
        message = f"nothing reads {quoted(stored.name)} ({human_bytes(stored.tensor.nbytes)})"
        severity = None if stored.attribute is None else Severity.NOTE
        yield Problem(stored.location, message, "remove it", severity)


@scope_rule("unused-function", Severity.NOTE)
def unused_function(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """Nothing calls a function. Most errors inside it are then only warnings."""
    if isinstance(scope.body, Function) and subject.is_idle(scope):
        yield Problem(at_body(scope), f"nothing calls {function_name(scope.body)}", "remove it")

"""Leftovers: parts that no output needs."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope, function_name
from netglass.model.graph import Function
from netglass.text import human_bytes, plural, quoted


def _is_connected(scope: Scope) -> bool:
    """Where a name is lost or given twice, what seems unused is an echo of that."""
    index, nodes = scope.index, scope.body.nodes
    if not scope.outputs or sum(bool(name) for n in nodes for name in n.outputs) > len(
        index.producer
    ):
        return False
    unmade = (index.consumers.keys() | scope.outputs) - index.producer.keys()
    return all(map(scope.defines, unmade))


@rule("dead-node", Severity.WARNING, is_symptom=True)
def dead_node(scope: Scope) -> Iterator[Problem]:
    """Nothing reads a node's outputs. A chain of such nodes is reported once, at its end."""
    index, nodes = scope.index, scope.body.nodes
    unread = index.producer.keys() - index.consumers.keys() - scope.outputs
    ends = [
        position
        for position in sorted({index.producer[name] for name in unread})
        if nodes[position].op_type != "Constant"
        and not any(map(scope.is_used, nodes[position].outputs))
    ]
    if not ends or not _is_connected(scope):
        return
    reached = _upstream(
        scope, [index.producer[n] for n in scope.outputs if n in index.producer], set()
    )
    for position in ends:
        before = len(reached)
        more = len(_upstream(scope, [position], reached)) - before - 1
        message = f"no output needs {scope.node_label(position)}"
        message += f", or the {plural(more, 'node')} before it" * bool(more)
        fix = "remove it, or declare its result as an output"
        yield Problem(scope.at_node(position, output=0), message, fix)


def _upstream(scope: Scope, pending: list[int], reached: set[int]) -> set[int]:
    """Add to `reached` some nodes, and all that they need."""
    while pending:
        if (position := pending.pop()) not in reached:
            reached.add(position)
            pending += scope.index.predecessors(position)
    return reached


@rule("unused-weight", Severity.WARNING)
def unused_weight(scope: Scope) -> Iterator[Problem]:
    """Nothing reads an initializer. A note for a Constant node, which exporters often leave."""
    if scope.model.training_info:  # Training graphs read the main graph's weights.
        return
    unused = [
        stored
        for stored in scope.stored
        if not stored.is_used
        and (stored.attribute is None or scope.body.nodes[stored.position].op_type == "Constant")
    ]
    for stored in unused if unused and _is_connected(scope) else ():
        message = f"nothing reads {quoted(stored.name)} ({human_bytes(stored.tensor.nbytes)})"
        severity = None if stored.attribute is None else Severity.NOTE
        yield Problem(stored.place, message, "remove it", severity)


@rule("unused-function", Severity.NOTE)
def unused_function(scope: Scope) -> Iterator[Problem]:
    """Nothing calls a function. Most errors inside it are then only warnings."""
    if isinstance(scope.body, Function) and scope.is_idle:
        yield Problem(scope.at(), f"nothing calls {function_name(scope.body)}", "remove it")

"""Order: values are made before they are read."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_node, node_label
from netglass.checks.registry import Problem, rule, scope_rule
from netglass.checks.subject import Subject, When
from netglass.graph.order import first_early_read, run_order
from netglass.graph.scope import Scope
from netglass.text import listing, quoted


@rule("cycle", Severity.ERROR, When.ALWAYS)
def cycle(scope: Scope) -> Iterator[Problem]:
    """Nodes wait for each other's outputs, so none of them can run."""
    stuck = set(run_order(scope).stuck)
    visited: set[int] = set()
    for position in sorted(stuck):
        # Going upstream from a stuck node always ends in a cycle, or on an earlier such walk.
        trail = []
        while position not in visited:
            visited.add(position)
            trail.append(position)
            position = next(each for each in scope.predecessors(position) if each in stuck)
        if position in trail:
            ring = sorted(trail[trail.index(position) :])
            labels = listing([node_label(scope, each) for each in ring])
            message = f"{labels} {'need each other' if ring[1:] else 'needs its own output'}"
            fix = "break the cycle; state that is fed back must be a graph input and output"
            yield Problem(at_node(scope, ring[0]), message, fix)


@scope_rule("unsorted-nodes", Severity.WARNING, When.ALWAYS)
def unsorted_nodes(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A node stands before one that it needs. onnxruntime sorts them; other tools refuse.

    An error in a subgraph or a function, which onnxruntime does not sort.
    """
    early = first_early_read(scope)
    if early is not None and not run_order(scope).stuck:
        reader, name = early
        maker = node_label(scope, scope.producer[name])
        message = f"{quoted(name)} is read before {maker} makes it"
        inputs = scope.nodes[reader].inputs
        place = at_node(scope, reader, input=inputs.index(name) if name in inputs else None)
        severity = (
            Severity.WARNING if scope.main_graph or subject.is_idle(scope) else Severity.ERROR
        )
        yield Problem(place, message, "sort the nodes topologically", severity, fixable=True)

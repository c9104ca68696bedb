"""Order: values are made before they are read."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope
from netglass.checks.subject import When
from netglass.text import listing, quoted


@rule("cycle", Severity.ERROR, When.ALWAYS)
def cycle(scope: Scope) -> Iterator[Problem]:
    """Nodes wait for each other's outputs, so none of them can run."""
    stuck = set(range(len(scope.body.nodes))).difference(scope.index.run_order())
    visited: set[int] = set()
    for position in sorted(stuck):
        # Going upstream from a stuck node always ends in a cycle, or on an earlier such walk.
        trail = []
        while position not in visited:
            visited.add(position)
            trail.append(position)
            position = next(each for each in scope.index.predecessors(position) if each in stuck)
        if position in trail:
            ring = sorted(trail[trail.index(position) :])
            labels = listing([scope.node_label(each) for each in ring])
            message = f"{labels} {'need each other' if ring[1:] else 'needs its own output'}"
            fix = "break the cycle; state that is fed back must be a graph input and output"
            yield Problem(scope.at_node(ring[0]), message, fix)


@rule("unsorted-nodes", Severity.WARNING, When.ALWAYS)
def unsorted_nodes(scope: Scope) -> Iterator[Problem]:
    """A node stands before one that it needs. onnxruntime sorts them; other tools refuse.

    An error in a subgraph or a function, which onnxruntime does not sort.
    """
    early = scope.index.first_early_read()
    if early is not None and len(scope.index.run_order()) == len(scope.body.nodes):
        reader, name = early
        maker = scope.node_label(scope.index.producer[name])
        message = f"{quoted(name)} is read before {maker} makes it"
        inputs = scope.body.nodes[reader].inputs
        place = scope.at_node(reader, input=inputs.index(name) if name in inputs else None)
        severity = Severity.WARNING if scope.main_graph or scope.is_idle else Severity.ERROR
        yield Problem(place, message, "sort the nodes topologically", severity, fixable=True)

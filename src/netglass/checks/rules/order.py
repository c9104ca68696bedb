"""Nodes can be run, and stand, in an order in which values are made before they are read."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope
from netglass.text import listing, quoted


@rule("cycle", Severity.ERROR)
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
            yield Problem(scope.node_place(ring[0]), message, fix)


@rule("unsorted-nodes", Severity.WARNING)
def unsorted_nodes(scope: Scope) -> Iterator[Problem]:
    """A node stands before one that it needs. onnxruntime sorts them; other tools refuse."""
    early = scope.index.first_early_read()
    if early is not None and len(scope.index.run_order()) == len(scope.body.nodes):
        reader, name = early
        maker = scope.node_label(scope.index.producer[name])
        message = f"{quoted(name)} is read before {maker} makes it"
        yield Problem(scope.node_place(reader), message, "sort the nodes topologically")

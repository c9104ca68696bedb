"""How much of the error in a value gets through to an output.

An error may fade on its way, as when a value is only arranged differently or a Softmax ignores it.
So along a path the best SNR counts, and of all paths the worst.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping

from netglass.compare.run.anomalies import ValueAddress
from netglass.graph.order import run_order
from netglass.graph.scope import Scope, ScopeTree


def lasting(tree: ScopeTree, figures: Mapping[ValueAddress, float]) -> dict[ValueAddress, float]:
    """For each value that has a figure, the highest on its lowest path to an output."""
    found: dict[ValueAddress, float] = {}
    exits: dict[Scope, float] = {tree.main: -math.inf}
    waiting = [tree.main]
    while waiting:
        scope = waiting.pop()
        onward = dict.fromkeys(scope.outputs, exits[scope])
        for position in reversed(run_order(scope).positions):
            node, lowest = scope.nodes[position], math.inf
            for name in filter(onward.__contains__, node.outputs):
                address = ValueAddress(scope.address, name)
                level = max(onward[name], figures.get(address, -math.inf))
                lowest = min(lowest, level)
                if address in figures:
                    found[address] = level
            for name in scope.reads[position]:
                onward[name] = min(onward.get(name, math.inf), lowest)
            for inner in filter(None, [tree.callee(node), *scope.children.get(position, ())]):
                if lowest < exits.get(inner, math.inf):
                    exits[inner] = lowest
                    waiting.append(inner)
    return {address: found.get(address, math.inf) for address in figures}


def inherited(tree: ScopeTree, figures: Mapping[ValueAddress, float]) -> dict[ValueAddress, float]:
    """For each value that has a figure, the lowest among the nearest such values before it."""
    found: dict[ValueAddress, float] = {}
    for scope in tree.walk():
        levels: dict[str, float] = {}
        for position in run_order(scope).positions:
            reads = scope.reads[position]
            lowest = min((levels.get(name, math.inf) for name in reads), default=math.inf)
            for name in scope.nodes[position].outputs:
                address = ValueAddress(scope.address, name)
                levels[name] = figures.get(address, lowest)
                if address in figures:
                    found[address] = lowest
    return found


def values_behind(scope: Scope, name: str, is_boundary: Callable[[str], bool]) -> Iterable[str]:
    """A value, then those that it is computed from since the last boundaries, nearest first."""
    found, seen = [name], {name}
    for each in found:
        yield each
        for source in scope.reads[scope.producer[each]]:
            if source in scope.producer and source not in seen and not is_boundary(source):
                seen.add(source)
                found.append(source)

"""Telling root causes from their echoes."""

from __future__ import annotations

from typing import TypeAlias

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, Rule
from netglass.checks.scope import Scope
from netglass.checks.uses import type_name

Found: TypeAlias = tuple[Rule, Problem]


def root_causes(found: list[Found]) -> list[Found]:
    """`found` is in the order of the rules, in which causes come before their effects."""
    return _without_type_echoes(_without_symptoms(found))


def _without_symptoms(found: list[Found]) -> list[Found]:
    # A name, an order or an element type changes nothing about a node's shapes.
    broken = {
        (problem.place.scope, problem.place.position)
        for rule, problem in found
        if not (rule.is_symptom or problem.fixable or problem.types)
        and problem.place.position is not None
        and (problem.severity or rule.severity) is Severity.ERROR
    }
    # Behind a broken node a declaration may be all that is right, so no repair goes by inference.
    return [
        (rule, problem._replace(fixable=False) if rule.is_symptom and broken else problem)
        for rule, problem in found
        if not (rule.is_symptom and (problem.place.scope, problem.place.position) in broken)
    ]


def _without_type_echoes(found: list[Found]) -> list[Found]:
    of_types: dict[Scope, dict[int, list[Problem]]] = {}
    for _, problem in found:
        scope, position = problem.place.scope, problem.place.position
        if problem.types and scope is not None and position is not None:
            of_types.setdefault(scope, {}).setdefault(position, []).append(problem)
    echoes = {id(each) for scope, at in of_types.items() for each in _type_echoes(scope, at)}
    return [(rule, problem) for rule, problem in found if id(problem) not in echoes]


def _type_echoes(scope: Scope, by_position: dict[int, list[Problem]]) -> list[Problem]:
    """A value of the wrong type troubles every node downstream, until one converts it."""
    echoes: list[Problem] = []
    doubts: dict[str, frozenset[str]] = {}
    for position in scope.index.run_order():
        node, own = scope.body.nodes[position], by_position.get(position, [])
        doubt = frozenset[str]().union(*(doubts.get(name, ()) for name in node.inputs))
        inherited, doubt = doubt, frozenset() if node.op_type == "Cast" else doubt
        for problem in own:
            echoes += [problem] * (problem.types <= inherited | doubt)
            doubt |= problem.types
        for name in node.outputs if doubt else ():
            if name and type_name(scope.fact(name)) in doubt:
                doubts[name] = doubt
    return echoes

"""Telling root causes from their echoes."""

from __future__ import annotations

from typing import TypeAlias

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, Rule
from netglass.checks.subject import Subject
from netglass.checks.uses import type_name
from netglass.graph.order import run_order
from netglass.graph.scope import Scope

Found: TypeAlias = tuple[Rule, Problem]


def root_causes(subject: Subject, found: list[Found]) -> list[Found]:
    """`found` is in the order of the rules, in which causes come before their effects."""
    return _without_type_echoes(subject, _without_symptoms(found))


def _without_symptoms(found: list[Found]) -> list[Found]:
    # A name, an order or an element type changes nothing about a node's shapes.
    broken = {
        (problem.location.scope, problem.location.position)
        for rule, problem in found
        if not (rule.is_symptom or problem.fixable or problem.types)
        and problem.location.position is not None
        and (problem.severity or rule.severity) is Severity.ERROR
    }
    # Behind a broken node a declaration may be all that is right, so no repair goes by inference.
    return [
        (rule, problem._replace(fixable=False) if rule.is_symptom and broken else problem)
        for rule, problem in found
        if not (rule.is_symptom and (problem.location.scope, problem.location.position) in broken)
    ]


def _without_type_echoes(subject: Subject, found: list[Found]) -> list[Found]:
    of_types: dict[Scope, dict[int, list[Problem]]] = {}
    for _, problem in found:
        scope, position = problem.location.scope, problem.location.position
        if problem.types and scope is not None and position is not None:
            of_types.setdefault(scope, {}).setdefault(position, []).append(problem)
    echoes = {
        id(each) for scope, at in of_types.items() for each in _type_echoes(subject, scope, at)
    }
    return [(rule, problem) for rule, problem in found if id(problem) not in echoes]


def _type_echoes(
    subject: Subject, scope: Scope, by_position: dict[int, list[Problem]]
) -> list[Problem]:
    """A value of the wrong type troubles every node downstream, until one converts it."""
    echoes: list[Problem] = []
    suspect_types: dict[str, frozenset[str]] = {}
    for position in run_order(scope).positions:
        node = scope.nodes[position]
        inherited = frozenset[str]().union(*(suspect_types.get(name, ()) for name in node.inputs))
        suspect = frozenset() if node.op_type == "Cast" else inherited
        for problem in by_position.get(position, ()):
            if problem.types <= inherited | suspect:
                echoes.append(problem)
            suspect |= problem.types
        for name in node.outputs if suspect else ():
            if name and type_name(subject.fact(scope, name)) in suspect:
                suspect_types[name] = suspect
    return echoes

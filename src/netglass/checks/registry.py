"""Rules: each finds one kind of fault, never prints, and is documented by its docstring."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from netglass.checks.findings import Severity
from netglass.checks.scope import Scope


class Problem(NamedTuple):
    where: str
    message: str
    fix: str


Finder: TypeAlias = Callable[[Scope], Iterator[Problem]]


class Rule(NamedTuple):
    code: str
    severity: Severity
    find: Finder


RULES: dict[str, Rule] = {}


def rule(code: str, severity: Severity) -> Callable[[Finder], Finder]:
    def register(find: Finder) -> Finder:
        RULES[code] = Rule(code, severity, find)
        return find

    return register

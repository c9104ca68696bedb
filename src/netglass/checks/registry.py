"""Rules: each finds one kind of fault, never prints, and is documented by its docstring."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, ParamSpec, TypeAlias

from netglass.checks.findings import Severity
from netglass.checks.locations import Location
from netglass.checks.subject import Subject, When
from netglass.checks.uses import Use
from netglass.graph.scope import Scope

Seen = ParamSpec("Seen")
_Finder: TypeAlias = Callable[Seen, Iterator["Problem"]]


class Problem(NamedTuple):
    location: Location
    message: str
    fix: str
    severity: Severity | None = None
    """If it is not the rule's usual one."""
    fixable: bool = False
    kind: str = ""
    """Problems of one rule are folded together unless this differs."""
    types: frozenset[str] = frozenset()
    """For a fault of types, those involved. Further trouble among them downstream is its echo."""


class Rule(NamedTuple):
    code: str
    severity: Severity
    find: _Finder[...]
    when: When
    is_symptom: bool
    """Whether it keeps quiet about a node whose operator, attributes or wiring are at fault."""

    @property
    def paragraphs(self) -> list[str]:
        """Its docstring, which is its entry in the manual."""
        return [" ".join(each.split()) for each in (self.find.__doc__ or "").split("\n\n")]

    @property
    def summary(self) -> str:
        return self.paragraphs[0]


RULES: dict[str, Rule] = {}


class Level(Generic[Seen]):
    """Registers the rules that look at one kind of thing."""

    def __init__(self) -> None:
        self._rules: list[Rule] = []

    def __call__(
        self, code: str, severity: Severity, when: When = When.ONNX, *, is_symptom: bool = False
    ) -> Callable[[_Finder[Seen]], _Finder[Seen]]:
        def register(find: _Finder[Seen]) -> _Finder[Seen]:
            RULES[code] = Rule(code, severity, find, when, is_symptom)
            self._rules.append(RULES[code])
            return find

        return register

    def applying(self, occasion: When) -> list[Rule]:
        return [each for each in self._rules if occasion in each.when]


model_rule = Level[[Subject]]()
"""For a rule that looks at the model once."""
rule = Level[[Scope]]()
"""For a rule that looks at the structure of each graph and function."""
scope_rule = Level[[Scope, Subject]]()
"""For one that also needs what was inferred, the target or the weights."""
node_rule = Level[[Use]]()
"""For a rule that looks at a node's operator, attributes and element types, and at nothing else.

Nodes that are alike in those are skipped once one of them has passed.
"""

TARGET_LEVELS: list[tuple[Level[...], Callable[[Subject], object | None]]] = []
"""The levels that targets add, each with the function that makes what its rules look at."""

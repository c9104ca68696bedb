"""Finding a plan without obstacles, where a baked number can be read in more than one way."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from netglass.edit.tracing.plan import Choice, Obstacle, Picks, TracePlan
from netglass.graph.scope import Scope

# Each try infers the whole model, and a wrong choice shows soon after it is made.
_CHOICES_LOOKED_BACK = 8

_Plan = TypeVar("_Plan", bound=TracePlan)


def best_plan(
    main: Scope,
    trace: Callable[[Picks], _Plan],
    fatal: Callable[[_Plan], list[Obstacle]],
    start: Picks | None = None,
    settled: Hashable = None,
) -> _Plan:
    """Take the likeliest option everywhere; at an obstacle, change a choice that leads past it.

    The search may `start` from other picks, and then leaves the choice `settled` as it is there.
    """
    plan = trace(start or {})
    while obstacles := fatal(plan):
        nearest = islice(
            (each for each in _choices_before(main, plan, obstacles[0]) if each.key != settled),
            _CHOICES_LOOKED_BACK,
        )
        for other in map(trace, alternatives(plan, nearest)):
            if all(each.progress > obstacles[0].progress for each in fatal(other)):
                plan = other
                break
        else:
            break
    return plan


def alternatives(plan: TracePlan, choices: Iterable[Choice]) -> Iterator[Picks]:
    """The plan's picks, with one of them changed."""
    for choice in choices:
        others = (pick for pick in range(choice.options) if pick != plan.picks.get(choice.key, 0))
        yield from ({**plan.picks, choice.key: pick} for pick in others)


def _choices_before(main: Scope, plan: TracePlan, obstacle: Obstacle) -> Iterator[Choice]:
    """Those that it follows from, the nearest first, and each key once."""
    deciding: dict[str, list[Choice]] = {}
    for choice in plan.choices:
        for name in choice.values:
            deciding.setdefault(name, []).append(choice)
    waiting, seen, keys = deque(obstacle.reads), set(obstacle.reads), set()
    while waiting:
        name = waiting.popleft()
        for choice in reversed(deciding.get(name, ())):
            if choice.key not in keys:
                keys.add(choice.key)
                yield choice
        reads = main.reads[main.producer[name]] if name in main.producer else ()
        waiting += (each for each in dict.fromkeys(reads) if each not in seen)
        seen.update(reads)

"""Finding a plan without obstacles, where a baked 1 can be read in more than one way."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import inf

from netglass.edit.batch.inputs import Batch
from netglass.edit.batch.plan import Harm, Obstacle, Plan
from netglass.edit.batch.tracer import Tracer
from netglass.model.graph import Graph
from netglass.model.model import Model

# Each try infers the whole model, and a wrong choice shows within a few reshapes.
_CHOICES_LOOKED_BACK = 6


def best_plan(model: Model, graph: Graph, batch: Batch) -> Plan:
    """Take the likeliest option everywhere; at an obstacle, change a choice that leads past it."""
    picks: dict[Hashable, int] = {}
    plan = Tracer(model, batch, picks).plan(graph)
    while (reach := _reach(plan, batch)) < inf:
        for changed in _alternatives(plan, picks, reach):
            other = Tracer(model, batch, changed).plan(graph)
            if _reach(other, batch) > reach:
                plan, picks = other, changed
                break
        else:
            break
    return plan


def fatal_obstacles(plan: Plan, batch: Batch) -> list[Obstacle]:
    """A model that was dynamic all along is not made worse by how it treats its rows."""
    if batch.size is None and not plan.patches:
        return [each for each in plan.obstacles if each.harm is Harm.FAILS]
    return [each for each in plan.obstacles if each.harm is not Harm.SHARES_SCALE]


def _reach(plan: Plan, batch: Batch) -> float:
    return min((each.progress for each in fatal_obstacles(plan, batch)), default=inf)


def _alternatives(
    plan: Plan, picks: dict[Hashable, int], reach: float
) -> Iterator[dict[Hashable, int]]:
    of_inputs = [choice for choice in plan.choices if choice.progress == 0]
    of_nodes = [choice for choice in plan.choices if 0 < choice.progress <= reach]
    for key, options, _ in reversed(of_inputs + of_nodes[-_CHOICES_LOOKED_BACK:]):
        yield from (picks | {key: pick} for pick in range(options) if pick != picks.get(key, 0))

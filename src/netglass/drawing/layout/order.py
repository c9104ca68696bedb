"""The order from left to right, chosen so that few links cross.

Sifting can't turn a large part of a graph round. So it works on the graph's core, in which such
parts are single blocks, and starts from several orders. The best result is then refined.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import islice

from netglass.drawing.layout.blocks import BlockGraph, chains_of, core_of, places_of
from netglass.drawing.layout.first_orders import depth_first, swept
from netglass.drawing.layout.sifting import Sifter, work_of_pass

_EFFORT = 1_000_000
"""The work of one pass, times the tries. Small graphs get many, and the largest get one."""
_MOST_TRIES = 6
_MOST_WORK_PER_BLOCK = 500
"""A graph that takes more, and more than the whole effort, is too dense to be sifted."""
_SMALL = 60
_CROSSINGS_PER_COLUMN = 0.25


def orders(graph: BlockGraph) -> list[list[float]]:
    """Places for the blocks. A small graph may get several choices, to be judged when drawn."""
    chains = chains_of(graph)
    return [chains.spread(places) for places in _choices(chains.graph)]


def _choices(graph: BlockGraph) -> list[list[float]]:
    choices = _tries(graph) if len(graph) <= _SMALL else []
    if len(choices) == 1:  # It has no crossings.
        return choices
    core = core_of(graph)
    places = core.spread(_best_of(core.graph, _tries(core.graph)))
    if graph.crossings(places) and _affordable_tries(graph):
        places = Sifter(graph).sifted(places)
    return [list(each) for each in dict.fromkeys(map(tuple, [*choices, places]))]


def _tries(graph: BlockGraph) -> list[list[float]]:
    """The sweep comes first, since it keeps the boxes most nearly as they were given."""
    first = places_of(swept(graph))
    if not graph.crossings(first) or not (count := _affordable_tries(graph)):
        return [first]
    others = map(places_of, islice(_depth_first_orders(graph), count - 1))
    return list(map(Sifter(graph).sifted, [first, *others]))


def _affordable_tries(graph: BlockGraph) -> int:
    work = max(work_of_pass(graph), 1)
    return min(_EFFORT // work, _MOST_TRIES) or int(work <= _MOST_WORK_PER_BLOCK * len(graph))


def _depth_first_orders(graph: BlockGraph) -> Iterator[list[int]]:
    yield depth_first(graph, key=lambda segment: graph.tops[segment.upper])
    yield depth_first(graph, key=lambda segment: segment.lower_port)
    chance = random.Random(0)
    while True:
        yield depth_first(graph, key=lambda _: chance.random())


def _best_of(graph: BlockGraph, tries: list[list[float]]) -> list[float]:
    """Breadth counts too: long links that end inside a model's layers push each further aside."""

    def demerits(places: list[float]) -> float:
        return graph.crossings(places) + graph.breadth(places) * _CROSSINGS_PER_COLUMN

    return min(tries, key=demerits) if len(tries) > 1 else tries[0]

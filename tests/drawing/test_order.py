"""The order of boxes and tracks, held to the crossings that are measured in the finished layout."""

import itertools
import random

import pytest

from netglass.drawing.layout.blocks import blocks_of, chains_of, order_of, places_of
from netglass.drawing.layout.columns import columns
from netglass.drawing.layout.graph import Box, Dag, Link
from netglass.drawing.layout.ranks import rank
from netglass.drawing.layout.routes import lay_out
from netglass.drawing.layout.sifting import Sifter
from tests.support.geometry import crossings


def random_links(rng, count):
    pairs = {(rng.randrange(max(b - 8, 0), b), b) for b in range(1, count) for _ in range(2)}
    return [Link(*pair) for pair in sorted(pairs) if rng.random() < 0.8]


def series_parallel(rng, steps):
    """Links are split in two or given a detour, so that the graph stays planar."""
    pairs, count = [(0, 1)], 2
    for _ in range(steps):
        at = rng.randrange(len(pairs))
        source, target = pairs.pop(at) if rng.random() < 0.5 else pairs[at]
        pairs += [(source, count), (count, target)]
        count += 1
    rng.shuffle(pairs)
    return count, [Link(*pair) for pair in pairs]


def drawn_crossings(count, links):
    routes = lay_out([Box(64, 28)] * count, links).routes
    edges = zip(links, routes, strict=True)
    return crossings([{"from": x.source, "to": x.target, "points": at} for x, at in edges])


def shuffled_places(rng, graph):
    return places_of(rng.sample(range(len(graph)), len(graph)))


def count_pair_by_pair(graph, places):
    count = 0
    for gap in graph.gaps:
        passing = [b for b in range(len(graph)) if graph.tops[b] < gap <= graph.bottoms[b]]
        lines = [(places[b], places[b]) for b in passing]
        lines += [(places[a], places[b]) for a, b, *_ in graph.segments if graph.tops[b] == gap]
        count += sum((a - c) * (b - d) < 0 for (a, b), (c, d) in itertools.combinations(lines, 2))
    return count


@pytest.mark.parametrize("seed", range(10))
def test_crossings_are_counted_right_and_sifting_never_adds_one(seed):
    rng = random.Random(seed)
    dag = Dag([Box(64, 28)] * 30, random_links(rng, 30))
    graph = chains_of(blocks_of(dag, rank(dag))).graph
    places = shuffled_places(rng, graph)

    counts = []
    for _ in range(4):
        counts.append(count_pair_by_pair(graph, places))
        assert graph.crossings(places) == counts[-1]
        places = Sifter(graph).sifted(places)

    assert counts == sorted(counts, reverse=True)
    assert counts[-1] < counts[0]


@pytest.mark.parametrize("seed", range(10))
def test_any_order_is_kept_by_the_columns(seed):
    rng = random.Random(seed)
    dag = Dag([Box(rng.choice([64, 200]), 28) for _ in range(30)], random_links(rng, 30))
    graph = blocks_of(dag, rank(dag))
    places = shuffled_places(rng, graph)

    centres = columns(dag, graph, places).centres

    for layer in range(max(graph.bottoms) + 1):
        row = [centres[b] for b in order_of(places) if graph.tops[b] <= layer <= graph.bottoms[b]]
        assert all(left < right for left, right in itertools.pairwise(row))


@pytest.mark.parametrize("steps", [10, 60, 300])
def test_nested_branches_do_not_cross(steps):
    for seed in range(5):
        assert drawn_crossings(*series_parallel(random.Random(seed), steps)) == 0


def test_links_with_set_ports_do_not_cross():
    ports = [30, -90, 90, -30]
    links = [Link(0, box, source_at=port) for box, port in enumerate(ports, 1)]
    links += [Link(box, 5, target_at=port) for box, port in enumerate(ports, 1)]

    corners = lay_out([Box(200, 28), *[Box(64, 28)] * 4, Box(200, 28)], links).corners

    assert sorted(range(4), key=lambda at: corners[at + 1][0]) == [1, 3, 0, 2]

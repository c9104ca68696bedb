"""The geometry of pictures, measured from their JSON."""

import random

import pytest
from onnx import helper

import netglass as ng
from tests.support.geometry import assert_sound, crossings
from tests.support.models import onnx_bytes, value

SCOPES = ["", "", "/a", "/a/x", "/a/y", "/b", "/b/x/deep", "/c"]
VIEWS = [{}, {"flat": True}, {"expand": "all"}]
SUGIYAMA_CROSSINGS = {"minilm": 6, "kokoro": 549, "piper": 756}


def random_graph(seed, *, cycles=False):
    """Scopes are dealt at random, so that groups depend on each other both ways."""
    rng = random.Random(seed)
    count, reach = rng.choice([1, 3, 12, 40, 90]), rng.choice([2, 6, 100])
    names = ["x", "mask", *(f"v{n}" for n in range(count))]
    nodes = []
    for n in range(count):
        near = names if cycles and rng.random() < 0.2 else names[max(n + 2 - reach, 0) : n + 2]
        op = rng.choice(["Sum", "Concat", "Shape", "AnOperatorWithAVeryLongName"])
        inputs = rng.choices(near, k=rng.choice([0, 1, 1, 2, 2, 5]))
        nodes.append(helper.make_node(op, inputs, [f"v{n}"], f"{rng.choice(SCOPES)}/{op}_{n}"))
    outputs = [value(name) for name in sorted({names[-1], rng.choice(names)})]
    return ng.load(onnx_bytes(nodes, [value("x"), value("mask")], outputs))


def graph_of(*links):
    readers = {target: [s for s, t in links if t == target] for _, target in links}
    nodes = [helper.make_node("Sum", inputs, [name], name) for name, inputs in readers.items()]
    return ng.load(onnx_bytes(nodes, [value("x")], [value(links[-1][1])]))


@pytest.mark.parametrize("view", VIEWS, ids=str)
@pytest.mark.parametrize(("direction", "axis"), [("down", 1), ("right", 0)])
def test_random_graphs_are_sound(view, direction, axis):
    for seed in range(60):
        assert_sound(ng.draw(random_graph(seed), direction=direction, **view).to_dict(), axis=axis)


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_graphs_with_cycles_are_drawn_without_overlaps(view):
    for seed in range(60):
        assert_sound(ng.draw(random_graph(seed, cycles=True), **view).to_dict(), acyclic=False)


def test_flat_has_every_operator_and_every_link():
    for seed in range(40):
        model = random_graph(seed)
        makers = {node.outputs[0]: node.name for node in model.graph.nodes}

        layout = ng.draw(model, flat=True).to_dict()

        assert {n["id"] for n in layout["nodes"] if n["kind"] == "operator"} == {*makers.values()}
        assert {(e["from"], e["to"]) for e in layout["edges"]} >= {
            (makers.get(name, f"input:{name}"), node.name)
            for node in model.graph.nodes
            for name in node.inputs
        }


@pytest.mark.parametrize("name", ["minilm", "minilm_q", "kokoro", "piper"])
@pytest.mark.parametrize("view", [{}, {"expand": "all"}], ids=str)
def test_real_models_are_sound_when_folded(real_model, name, view):
    assert_sound(ng.draw(ng.load(real_model(name)), **view).to_dict())


@pytest.mark.parametrize("name", SUGIYAMA_CROSSINGS)
def test_flat_real_models_cross_no_more_than_with_fast_sugiyama(real_model, name):
    layout = ng.draw(ng.load(real_model(name)), flat=True).to_dict()

    assert_sound(layout)
    assert not layout["stubs"]
    assert not layout["groups"]
    assert crossings(layout["edges"]) <= SUGIYAMA_CROSSINGS[name]


def test_a_graph_that_no_plane_can_hold_is_counted_as_crossing():
    both_ways = [(upper, lower) for lower in "def" for upper in "abc"]
    model = graph_of(*(("x", name) for name in "abc"), *both_ways)

    assert crossings(ng.draw(model).to_dict()["edges"]) > 0


def test_the_main_path_is_straight_and_a_skip_runs_beside_it():
    model = graph_of(("x", "a"), ("a", "b"), ("b", "c"), ("a", "d"), ("c", "d"))

    layout = ng.draw(model).to_dict()

    centres = [node["x"] + node["width"] / 2 for node in layout["nodes"]]
    assert max(centres) - min(centres) < 0.2
    assert crossings(layout["edges"]) == 0


def test_a_long_edge_has_no_more_points_for_being_longer():
    def points(length):
        chain = [(f"n{n}", f"n{n + 1}") for n in range(length)]
        model = graph_of(("x", "n0"), *chain, ("n0", f"n{length}"))
        return max(len(edge["points"]) for edge in ng.draw(model, flat=True).to_dict()["edges"])

    assert points(3000) == points(10)

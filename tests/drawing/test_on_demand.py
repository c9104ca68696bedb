"""A diagram makes only what is looked at, and that is the same whatever was looked at first."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.drawing.diagram import SCOPES, Diagram, Look
from netglass.drawing.scene import leaves, nesting
from tests.drawing.test_figures import NESTED, tangled_model
from tests.support.networks import decoder

MODELS = {
    "decoder": lambda: decoder(5),
    "nested": lambda: ng.load(NESTED.encode()),
    **{f"tangled-{seed}": lambda seed=seed: tangled_model(seed) for seed in range(4)},
}


def diagram_of(model):
    return Diagram(Analysis(model), grouping=SCOPES)


def described(diagram, item):
    around = [group.id for group in diagram.groups_around(item)]
    return item.id, item.kind, item.title, item.cost, item.alike, around


def everything(diagram):
    return [described(diagram, item) for item in diagram.root.within()]


def test_an_overview_makes_no_items_deep_inside_closed_groups(monkeypatch):
    made, item = [], leaves.Item
    monkeypatch.setattr(leaves, "Item", lambda *a, **k: made.append(a[0]) or item(*a, **k))
    diagram = Diagram(Analysis(decoder(60)))

    diagram.sheet(diagram.overview, Look())

    assert len(made) < len(diagram.scene.order) / 3
    assert not [name for name in made if "layers.30/mlp" in name]


@pytest.mark.parametrize("name", MODELS)
def test_items_are_found_alike_in_any_order_and_from_several_threads(name):
    model = MODELS[name]()
    expected = everything(diagram_of(model))
    random.Random(0).shuffle(expected)
    diagram = diagram_of(model)

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda row: described(diagram, diagram.item(row[0])), expected))

    assert found == expected
    assert diagram.find("no/such/group") is None


@pytest.mark.parametrize("name", MODELS)
def test_the_flows_at_a_border_are_those_of_all_flows_that_cross_it(name):
    diagram = diagram_of(MODELS[name]())
    scene = diagram.scene

    for group in diagram.root.groups():
        inside = set(group.leaves())
        crossing = [x for x in scene.flows if (x.source in inside) != (x.target in inside)]
        entering, found = [x for x in crossing if x.target in inside], scene.flows_into(group)
        assert set(found) <= set(entering)
        assert {flow[2:] for flow in found} == {flow[2:] for flow in entering}
        assert set(scene.flows_out_of(group)) == {x for x in crossing if x.source in inside}


def test_opening_that_was_interrupted_can_be_done_again(monkeypatch):
    model = decoder(5)
    expected, diagram = everything(diagram_of(model)), diagram_of(model)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(nesting, "describe_layers", interrupt)
        with pytest.raises(KeyboardInterrupt):
            everything(diagram)

    assert everything(diagram) == expected

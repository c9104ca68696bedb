"""The groups of models as PyTorch exports them."""

import netglass as ng
from tests.support.exports import layers, learnt, model_with, node


def test_layers_that_share_a_weight_are_all_alike():
    svg = ng.draw(layers(20)).svg()

    assert "20 alike" in svg


def test_a_stretch_is_named_after_its_largest_weights():
    nodes = [node("Gather", "table rows", "a0")]
    nodes += [node("Add" if at % 2 else "Mul", f"a{at} k{at}", f"a{at + 1}") for at in range(150)]
    weights = {f"k{at}": learnt(1) for at in range(150)}
    model = model_with(nodes, {}, {"a150": [1, 8]}, table=learnt(500, 8), rows=[0], **weights)

    labels = [box["label"] for box in ng.draw(model).to_dict()["nodes"]]

    assert any(label.startswith("embedding") for label in labels)

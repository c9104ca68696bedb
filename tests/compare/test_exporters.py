"""One network as two exporters, or an exporter and an optimiser, write it."""

import pytest

import netglass as ng
from netglass.compare.report.story import story
from netglass.run.feeds import make_feeds
from tests.compare.support import reported
from tests.support.exports import learnt, model_with, node


def test_an_exporter_s_metadata_is_one_change_of_the_model():
    plain, noted = (
        model_with([node("Relu", "x", "y", modules=modules)], {"x": [2]}, {"y": [2]})
        for modules in (None, ["", "act"])
    )
    noted.graph.inputs[0].metadata["pkg.torch.onnx.original_node_name"] = "x"

    assert reported(ng.diff(plain, noted)) == {
        "properties": ["exporter's metadata added: 2 places"]
    }


@pytest.mark.parametrize(("op", "is_order"), [("Add", True), ("Sub", False)])
def test_swapped_inputs_are_only_an_order_where_it_does_not_matter(op, is_order):
    first, second = (
        model_with([node(op, inputs, "y")], {"x": [8]}, {"y": [8]}, bias=learnt(8))
        for inputs in ("bias x", "x bias")
    )

    [changed] = ng.diff(first, second).changed

    assert (list(map(str, changed.details)) == ["order of inputs changed"]) is is_order


def test_a_gemm_between_reshapes_took_over_the_bias():
    ports = {"x": [1, 3, 8]}, {"y": [1, 3, 8]}
    weights = {"w": learnt(8, 8), "bias": learnt(8)}
    plain = [node("MatMul", "x w", "product"), node("Add", "product bias", "sum")]
    fused = [
        node("Reshape", "x flat", "rows"),
        node("Gemm", "rows w bias", "gemm"),
        back := node("Reshape", "gemm whole", "sum"),
    ]
    back.name, last = "back", node("Relu", "sum", "y")

    found = ng.diff(
        model_with([*plain, last], *ports, **weights),
        model_with([*fused, last], *ports, **weights, flat=[3, 8], whole=[1, 3, 8]),
    )

    assert story(found)["Nodes"][0] == "(MatMul, Add) became Gemm"
    assert [each.op for each in found.added] == ["Reshape", "Reshape"]


def test_a_value_in_another_shape_is_no_parting_if_the_next_ones_agree():
    def model(middle, last):
        nodes = [node("Reshape", "x middle", "a"), node("Reshape", "a last", "y")]
        return model_with(nodes, {"x": [12]}, {"y": last}, middle=middle, last=last)

    healed = ng.diff(model([3, 4], [2, 6]), model([4, 3], [2, 6]), run=True).run
    lasting = ng.diff(model([3, 4], [2, 6]), model([4, 3], [6, 2]), run=True).run

    assert healed.first_difference is None
    assert lasting.first_difference.place.node == "node_a"


def test_alike_changes_to_many_outputs_are_summed_up():
    names = [f"y{at}" for at in range(6)]
    nodes = [node("Relu", "x", name) for name in names]
    first = model_with(nodes, {"x": ["n", 2]}, {name: [f"{name}_dim_0", 2] for name in names})
    second = model_with(nodes, {"x": ["n", 2]}, {name: ["n", 2] for name in names})

    found = ng.diff(first, second)

    assert len(found.interface) == len(names)
    assert story(found)["Interface"] == [
        "output y0: float32[y0_dim_0,2] -> float32[n,2]",
        "likewise y1, y2 and 3 more",
    ]


@pytest.mark.parametrize(
    ("sizes", "length"),
    [
        ({}, 8),
        ({"dims": {"past": 5}}, 13),
        ({"dims": {"sequence": 1}, "shapes": {"past_key": [1, 4]}}, 5),
        ({"dims": {"past": 5, "total": 2}}, 2),
    ],
)
def test_a_decoder_s_mask_covers_the_cache_and_the_new_tokens(sizes, length):
    nodes = [node("Concat", "past_key x", "all", axis=1), node("Mul", "all mask", "y")]
    inputs = {"x": [1, "sequence"], "mask": [1, "total"], "past_key": [1, "past"]}

    feeds = make_feeds(model_with(nodes, inputs, {"y": None}), **sizes)

    assert feeds["mask"].shape == (1, length)

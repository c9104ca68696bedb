"""Edits of models as exporters and quantisers leave them."""

from netglass.edit import ExtractNodes, Prune, SetBatch, apply
from tests.support.exports import layers, model_with, node


def test_a_scope_is_extracted_whole():
    result = apply(layers(3), [ExtractNodes(["layers.1"])], verify=True)

    graph = result.model.graph
    assert [each.outputs[0] for each in graph.nodes] == ["a1", "b1", "h2"]
    assert [value.name for value in (*graph.inputs, *graph.outputs)] == ["h1", "h2"]
    assert result.outputs[0].agrees


def test_the_end_of_a_scope_s_name_is_enough():
    nodes = [node("Relu", "x", "y", modules=["", "encoder", "encoder.act"])]

    result = apply(model_with(nodes, {"x": [2]}, {"y": [2]}), [ExtractNodes(["act"])])

    assert [each.op for each in result.model.graph.nodes] == ["Relu"]


def test_dynamic_quantisation_is_a_warning_also_when_verified():
    nodes = [node("DynamicQuantizeLinear", "x", "q s z"), node("DequantizeLinear", "q s z", "y")]

    result = apply(model_with(nodes, {"x": [1, 9]}, {"y": [1, 9]}), [SetBatch(4)], verify=True)

    assert [finding.code for finding in result.findings] == ["mixed-rows"]
    assert (result.outputs[0].agrees, result.outputs[0].distance.total) == (True, 4 * 9)


def test_many_inputs_of_one_type_get_one_line():
    inputs = {f"past{at}": [1, 2] for at in range(5)}
    model = model_with([node("Sum", " ".join(inputs), "y")], inputs, {"y": [1, 2]})

    assert apply(model, [SetBatch(3)]).changes == [
        "inputs 'past0', 'past1' and 3 more are now float32[3,2]",
        "output 'y' is now float32[3,2]",
    ]


def test_a_decoder_is_verified_with_a_cache_of_the_size_asked_for():
    nodes = [
        node("Concat", "past_key x", "all", axis=1),
        node("Transpose", "all", "t", perm=[0, 2, 1]),
    ]
    nodes.append(node("Mul", "t mask", "y"))
    inputs = {"x": [1, "sequence", 2], "mask": [1, "total"], "past_key": [1, "past", 2]}
    model = model_with(nodes, inputs, {"y": [1, 2, "total"]})

    [output] = apply(model, [Prune()], verify=True, dims={"past": 4, "sequence": 3}).outputs

    assert (output.agrees, output.distance.total) == (True, 2 * (4 + 3))

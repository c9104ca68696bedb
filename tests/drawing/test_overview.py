"""The first picture of a model should be the one that its authors would draw."""

import json

import numpy as np
import pytest

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.repeats import Repeat, repeats_in
from netglass.page.details import Details
from tests.support.geometry import assert_sound
from tests.support.networks import decoder, unnamed


def labels(model, **view):
    layout = ng.draw(model, **view).to_dict()
    assert_sound(layout)
    return [box["label"] for box in layout["nodes"]]


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_a_decoder_is_its_modules_with_one_stack_and_one_box_for_each_cache(exporter):
    layout = ng.draw(decoder(30, exporter)).to_dict()

    assert_sound(layout)
    assert {box["label"] for box in layout["nodes"] if box["kind"] != "shapes"} == {
        *("input_ids", "attention_mask", "past_key_values.*"),
        *("embed_tokens", "attention mask", "layers.0 … 29", "norm", "lm_head"),
        *("logits", "present.*"),
    }
    assert layout["groups"] == []


def test_shapes_between_groups_are_not_drawn_and_an_edge_is_that_of_the_main_tensor():
    layout = ng.draw(decoder(12)).to_dict()

    ids = {box["label"]: box["id"] for box in layout["nodes"]}
    into_stack = {e["from"]: e["type"] for e in layout["edges"] if e["to"] == ids["layers.0 … 11"]}
    assert into_stack[ids["embed_tokens"]] == "float32[batch,seq,8]"
    assert ids["shape arithmetic"] not in into_stack
    assert ids["shape arithmetic"] in {stub["from"] for stub in layout["stubs"]}


def test_layers_of_another_size_are_not_called_alike():
    svg = ng.draw(decoder(12, wider=[0])).svg()

    assert "11 alike" in svg
    assert "12 alike" not in svg


def test_without_any_names_the_layers_are_still_one_stack():
    picture = ng.draw(unnamed(decoder(12)))

    assert "12 alike" in picture.svg()
    assert {"attention, linear", "attention mask", "layer norm"} <= {*labels(unnamed(decoder(12)))}


def test_a_module_of_one_node_opens_into_that_node():
    opened = labels(decoder(12), expand="embed_tokens")

    assert "Gather" in opened
    assert "embed_tokens" not in opened


def erf_gelu(op, x):
    return op.Mul(op.Mul(x, op.Add(op.Erf(op.Div(x, 1.414)), 1.0)), 0.5)


def tanh_gelu(op, x):
    inner = op.Mul(op.Add(x, op.Mul(op.Pow(x, 3.0), 0.044715)), 0.79788)
    return op.Mul(op.Mul(x, 0.5), op.Add(op.Tanh(inner), 1.0))


def rms_norm(op, x):
    return op.Mul(x, op.Reciprocal(op.Sqrt(op.Add(op.ReduceMean(op.Pow(x, 2.0)), 1e-5))))


def gate_of_another_value(op, x):
    return op.Mul(op.Neg(x), op.Sigmoid(x))


@pytest.mark.parametrize(
    ("idiom", "shown"),
    [
        (erf_gelu, ["GELU"]),
        (tanh_gelu, ["GELU"]),
        (rms_norm, ["RMS norm"]),
        (lambda op, x: op.Mul(x, op.Sigmoid(x)), ["SiLU"]),
        (gate_of_another_value, ["Mul", "Neg", "Sigmoid"]),
    ],
)
def test_nodes_without_a_module_are_titled_by_what_they_do(idiom, shown):
    g = ng.GraphBuilder()
    y = g.input("x", "float32", [1, 8])
    with g.scope("body"):
        for _ in range(40):
            y = g.op.MatMul(y, np.ones((8, 8), "f"))
    for name in "abc":
        with g.scope(name):
            y = g.op.Relu(g.op.Abs(g.op.MatMul(y, np.ones((8, 8), "f"))))
    g.output(idiom(g.op, y), "float32", [1, 8], name="y")

    assert sorted(set(labels(g.build())) - {"x", "body", "a", "b", "c", "y"}) == shown


def test_repeats_are_found_whole_and_apart():
    row = "x" + "abcab" * 4 + "yz" + "defg" * 3 + "de"

    assert list(repeats_in(row)) == [Repeat(1, 21, 5), Repeat(23, 37, 4)]


@pytest.mark.parametrize("name", ["minilm", "minilm_q", "piper"])
def test_a_real_model_fits_a_small_window_and_has_no_group_named_by_operators(name, real_model):
    model = ng.load(real_model(name))

    layout = ng.draw(model).to_dict()

    operators = {node.op_type for node in model.graph.nodes}
    titles = [box["label"] for box in layout["nodes"] if box["kind"] == "run"]
    assert not [title for title in titles if title.split(",")[0] in operators]
    assert layout["width"] <= 720
    assert layout["height"] <= 700


@pytest.mark.slow
def test_an_exported_page_grows_with_the_model_when_every_layer_reads_one_value():
    def content(layers):
        diagram = Diagram(Analysis(decoder(layers)))
        details = Details(diagram)
        return len(json.dumps([details.describe(item) for item in diagram.root.within()]))

    assert content(120) < 4.3 * content(30)


def test_a_mask_that_every_layer_reads_is_drawn_to_the_first_and_to_one_that_is_open():
    layout = ng.draw(decoder(12), expand="layers.5").to_dict()

    [mask] = (box["id"] for box in layout["nodes"] if box["label"] == "attention mask")
    assert sum(edge["from"] == mask for edge in layout["edges"]) == 2
    assert sum(stub["from"] == mask for stub in layout["stubs"]) == 10

"""What is shown, folded and grouped."""

import pathlib

import numpy as np
import onnx
import pytest
from onnx import helper

import netglass as ng
from netglass.drawing.cards import edge_label
from netglass.model.dtypes import DType
from netglass.operators.facts import Fact
from netglass.operators.sizes import larger, symbol
from tests.support.geometry import assert_sound
from tests.support.models import onnx_bytes, value

BRANCHING = ("If", "Loop", "Scan", "SequenceMap")


def layout_of(*parts, **view):
    return ng.draw(ng.load(onnx_bytes(*parts)), **view).to_dict()


def labels(boxes):
    return [box["label"] for box in boxes]


def blocks(count, *, scoped=True):
    """Alike blocks in a row, each of which reads the mask."""
    g = ng.GraphBuilder()
    y, mask = (g.input(name, "float32", ["n", 4]) for name in ("x", "mask"))
    for number in range(count):
        with g.scope(f"block.{number}"):
            y = g.op.Tanh(g.op.Add(g.op.Relu(g.op.MatMul(y, np.ones((4, 4), "f"))), mask))
    g.output(y, "float32", ["n", 4], name="y")
    model = g.build()
    for node in () if scoped else model.graph.nodes:
        node.name = ""
    return model


def test_weights_fold_into_their_node_and_edges_carry_inferred_types():
    layout = ng.draw(blocks(1)).to_dict()

    assert sorted(labels(layout["nodes"])) == ["Add", "MatMul", "Relu", "Tanh", "mask", "x", "y"]
    assert {edge["type"] for edge in layout["edges"]} == {"float32[n,4]"}


@pytest.mark.parametrize(("readers", "shown"), [(1, 0), (2, 1)])
def test_only_a_constant_with_one_reader_is_folded(readers, shown):
    nodes = [helper.make_node("Constant", [], ["c"], value_float=1.0)]
    nodes += [helper.make_node("Add", ["x", "c"], [f"y{n}"]) for n in range(readers)]

    assert labels(layout_of(nodes, [value("x")])["nodes"]).count("Constant") == shown


def test_a_subgraph_is_a_group_that_its_captures_flow_into():
    def branch(op):
        return helper.make_graph([helper.make_node(op, ["x"], [op], op)], op, [], [value(op)])

    node = helper.make_node(
        "If", ["c"], ["y"], then_branch=branch("Abs"), else_branch=branch("Neg")
    )

    layout = layout_of([node], [value("x"), value("c", [], 9)], [value("y")])

    assert_sound(layout)
    assert [group["kind"] for group in layout["groups"]].count("subgraph") >= 2
    assert {e["to"] for e in layout["edges"] if e["from"] == "input:x"} == {"Abs", "Neg"}


def test_a_value_that_is_read_all_the_way_down_becomes_stubs_unless_flat():
    opened, flat = (ng.draw(blocks(40), **v).to_dict() for v in ({"expand": "all"}, {"flat": True}))

    assert [stub["value"] for stub in opened["stubs"]] == ["mask"] * 40
    assert [edge["value"] for edge in flat["edges"]].count("mask") == 40


@pytest.mark.parametrize("scoped", [True, False])
def test_a_large_model_is_an_overview_with_or_without_scopes(scoped):
    layout = ng.draw(blocks(300, scoped=scoped)).to_dict()

    assert_sound(layout)
    assert len(layout["nodes"]) <= 40


def test_the_overview_of_minilm_has_its_embeddings_and_layers_on_one_screen(real_model):
    layout = ng.draw(ng.load(real_model("minilm"))).to_dict()

    ids = {node["id"] for node in layout["nodes"]}
    assert ids >= {"embeddings", *(f"encoder/layer.{n}" for n in range(6))}
    assert layout["width"] <= 1440
    assert layout["height"] <= 1000


def test_expand_opens_only_the_scope_that_is_named(real_model):
    layout = ng.draw(ng.load(real_model("minilm")), expand="layer.2").to_dict()

    assert_sound(layout)
    softmaxes = [node["id"] for node in layout["nodes"] if node["label"] == "Softmax"]
    assert softmaxes == ["/encoder/layer.2/attention/self/Softmax"]


def test_around_keeps_the_neighbours_and_names_what_is_cut_off():
    model = blocks(3)
    relu = model.graph.nodes[5]

    nodes = ng.draw(model, around=relu.name, radius=1).to_dict()["nodes"]

    assert labels(n for n in nodes if n["kind"] == "operator") == ["MatMul", "Relu", "Add"]
    assert sorted(n["kind"] for n in nodes if n["kind"] != "operator") == ["input"] * 2 + ["output"]


@pytest.mark.parametrize("view", [{"expand": "blok.1"}, {"around": "/block.1/Rellu"}], ids=str)
def test_an_unknown_name_gets_a_suggestion(view):
    with pytest.raises(ng.UsageError, match=r"block\.1"):
        ng.draw(blocks(3), **view)


def test_a_graph_with_dangling_and_twice_defined_values_is_drawn():
    nodes = [helper.make_node("Relu", [source], ["y"], "same") for source in ("x", "nowhere", "y")]

    layout = layout_of(nodes, [value("x")], [value("y"), value("missing")])

    assert_sound(layout, acyclic=False)
    assert labels(layout["nodes"]).count("Relu") == 3


@pytest.mark.parametrize("view", [{}, {"flat": True}, {"expand": "all"}], ids=str)
def test_classic_networks_and_espdl_samples_are_sound(shared, view):
    classics = sorted((pathlib.Path(onnx.__file__).parent / "backend/test").rglob("light_*.onnx"))
    samples = [path for path in sorted((shared / "espdl").rglob("*.espdl")) if _is_plain(path)]
    assert classics
    assert samples

    for path in classics + samples:
        assert_sound(ng.draw(ng.load(path), **view).to_dict())


def _is_plain(path):
    return path.read_bytes()[:8] in (b"EDL1\0\0\0\0", b"EDL2\0\0\0\0")


def test_every_node_test_with_a_subgraph_or_many_nodes_is_sound(node_cases):
    models = [ng.load(case.model) for case in node_cases if "expanded" in case.name][::5]
    models += [ng.load(c.model) for c in node_cases if c.model.graph.node[0].op_type in BRANCHING]
    assert len(models) > 50

    for model in models:
        assert_sound(ng.draw(model, color="macs").to_dict())


def test_chains_are_folded_when_groups_are_open_but_not_when_flat():
    g = ng.GraphBuilder()
    x = g.input("x", "float32", ["n", 4])
    y = g.op.DequantizeLinear(g.op.QuantizeLinear(g.op.Relu(x), 0.5), 0.5)
    shape = g.op.Concat(g.op.Gather(g.op.Shape(x), [0]), [2, 2], axis=0)
    g.output(g.op.Reshape(y, shape), "float32", ["n", 2, 2], name="y")

    folded, flat = (ng.draw(g.build(), **v).to_dict() for v in ({"expand": "all"}, {"flat": True}))

    assert {node["kind"] for node in folded["nodes"]} >= {"shapes", "quantization"}
    assert {"Shape", "QuantizeLinear"} <= {*labels(flat["nodes"])} - {*labels(folded["nodes"])}


def test_an_exporters_metadata_gives_groups():
    model = blocks(2, scoped=False)
    for number, node in enumerate(model.graph.nodes):
        scopes = ["", f"layers.{number // 4}", node.op_type.lower()]
        node.metadata["pkg.torch.onnx.name_scopes"] = repr(scopes)

    groups = ng.draw(model, expand="all").to_dict()["groups"]

    assert labels(groups) == ["layers.0", "layers.1"]


@pytest.mark.parametrize("body", ["Relu", "Block"])
def test_a_function_call_is_a_group_even_if_it_calls_itself(body):
    inner = helper.make_node(body, ["a"], ["b"], domain="mine" * (body == "Block"))
    function = helper.make_function("mine", "Block", ["a"], ["b"], [inner], [])
    call = helper.make_node("Block", ["x"], ["y"], domain="mine")
    model = ng.load(onnx_bytes([call], [value("x")], [value("y")], functions=[function]))

    layout = ng.draw(model).to_dict()

    assert_sound(layout)
    assert body in labels(layout["nodes"])
    assert {group["kind"] for group in layout["groups"]} == {"function"}


def test_a_sum_is_bracketed_in_an_edges_label():
    n, a, b, c = map(symbol, "nabc")
    shapes = (n, a + b, larger(c - 1, 2)), (a + b,)

    labels = (edge_label(Fact(DType.FLOAT32, shape)) for shape in shapes)

    assert [each.split("\N{MULTIPLICATION SIGN}") for each in labels] == [
        ["n", "(a+b)", "max(c-1,2)"],
        ["a+b"],
    ]

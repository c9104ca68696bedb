"""Every figure in a picture is that of `profile`."""

import random

import pytest
from onnx import numpy_helper

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.analysis.cost import total_cost
from netglass.drawing.diagram import SCOPES, Diagram
from netglass.drawing.scene import items
from tests.support.exports import learnt, model_with, node
from tests.support.geometry import assert_sound
from tests.support.networks import decoder

NESTED = """<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
g (float[n,2] x, bool c) => (y) <float[2,2] w = {1, 2, 3, 4}, int64 turns = {7}> {
    ["/first/Block"] a = my.Block (x, w)
    ["/first/Relu"] b = Relu (a)
    ["/choice/If"] d = If (c) <
        then_branch = t () => (p) { p = my.Block (b, w) },
        else_branch = e () => (q) <float[2,2] v = {1, 2, 3, 4}> { q = MatMul (b, v) }>
    ["/first/Neg"] f = Neg (d)
    ["/rnn/Loop"] y = Loop (turns, "", f) <
        body = l (int64 i, bool go, float[n,2] s) => (go, r) { r = my.Block (s, w) }>
}
<domain: "my", opset_import: ["" : 21]>
Block (a, w) => (c) {
    k = Constant <value = float[2,2] {1, 2, 3, 4}> () b = MatMul (a, w) c = MatMul (b, k)
}"""

SIZES = {
    "minilm": {"batch_size": 2, "sequence_length": 7},
    "minilm_q": {},
    "piper": {"batch_size": 1, "phonemes": 9},
    "kokoro": {"sequence_length": 64},
    "kokoro_q": {"sequence_length": 64},
}


def assert_figures_are_those_of_profile(model, dims, hidden=()):
    found = ng.profile(model, dims=dims)
    diagram = Diagram(Analysis(model, dims), grouping=SCOPES, hidden=hidden)
    modules, drawn = found.by_scope(), {}
    for item in diagram.root.within():
        is_outermost = all(x.kind not in items.BODIES for x in diagram.groups_around(item))
        if is_outermost and item.kind == items.SCOPE:
            drawn.setdefault(item.id.partition("#")[0], []).append(item)
        elif is_outermost and item.site and item.kind != items.SUBGRAPH:
            assert item.cost._replace(nodes=1) == found.nodes[item.site.position].cost
    assert drawn
    assert diagram.root.cost == found.total
    for name, parts in drawn.items():
        wholes = {part.whole_cost or part.cost for part in parts}
        assert wholes == {modules[name]}, name
    for group in diagram.root.groups() if not hidden else ():
        if group.kind != items.FUNCTION:
            own = (child.cost for child in group.children if child.kind != items.SUBGRAPH)
            assert group.cost == total_cost(own)


@pytest.mark.parametrize("name", SIZES)
def test_the_groups_of_a_real_model(name, real_model):
    assert_figures_are_those_of_profile(ng.load(real_model(name)), SIZES[name])


@pytest.mark.parametrize("hidden", [(), ("MatMul", "Relu")])
@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_the_groups_of_a_decoder_whatever_is_hidden(exporter, hidden):
    dims = {"batch": 2, "seq": 3, "past": 4, "total": 7}

    assert_figures_are_those_of_profile(decoder(9, exporter), dims, hidden)


@pytest.mark.parametrize("dims", [{}, {"n": 10}])
def test_the_groups_around_loops_branches_and_calls(dims):
    assert_figures_are_those_of_profile(ng.load(NESTED.encode()), dims)


def test_a_node_in_a_loop_costs_all_its_turns_and_a_weight_counts_once():
    diagram = Diagram(Analysis(ng.load(NESTED.encode()), {"n": 10}))

    products = [leaf.cost for leaf in diagram.scene.leaves if leaf.title == "MatMul"]

    assert [cost.macs for cost in products] == [40] * 5 + [7 * 40] * 2
    assert [cost.parameters for cost in products] == [4, 4, 0, 0, 4, 0, 0]


def tangled_model(seed):
    """Modules that the flow leaves and enters again, among strays, shapes and shared constants."""
    chance, nodes, values = random.Random(seed), [], ["x"]
    modules = ["", "/a", "/a/b", "/c", *(f"/layers.{at}" for at in range(5)), None]
    module = ""
    for at in range(chance.choice([60, 260])):
        module = chance.choice(modules) if chance.random() < 0.15 else module
        op = chance.choice(
            ["Relu", "Add", "MatMul", "MatMul", "Sigmoid", "Mul", "Shape", "Constant"]
        )
        count = {"Relu": 1, "Sigmoid": 1, "Shape": 1, "Constant": 0}.get(op, 2)
        inputs = [chance.choice([*values[-4:], chance.choice(values), "w"]) for _ in range(count)]
        settings = {"value": numpy_helper.from_array(learnt(5, 5))} if op == "Constant" else {}
        nodes.append(node(op, " ".join(inputs), f"v{at}", **settings))
        nodes[-1].name = f"n{at}" if module is None else f"{module}/{op}_{at}"
        values.append(f"v{at}")
    return model_with(nodes, {"x": [5, 5]}, {values[-1]: None}, w=learnt(5, 5))


@pytest.mark.parametrize("seed", range(12))
def test_tangled_modules_are_drawn_soundly_and_with_their_totals(seed):
    model = tangled_model(seed)

    assert_figures_are_those_of_profile(model, {})
    for view in ({}, {"expand": "all"}):
        assert_sound(ng.draw(model, **view).to_dict())

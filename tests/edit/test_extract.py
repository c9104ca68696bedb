from itertools import pairwise

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import AddOutputs, Extract, ExtractNodes
from tests.edit.support import NESTED, declared, edited, feeds_for, parsed, results, with_outputs
from tests.support.models import session


def test_functions_captures_and_weights_come_along():
    whole = parsed(NESTED)

    part = edited(whole, Extract(["active"], ["chosen"]))

    assert declared(part.graph.input) == {"active": "float32[n,4]", "flag": "bool[]"}
    assert declared(part.graph.output) == {"chosen": "float32[n,4]"}
    assert [weight.name for weight in part.graph.initializer] == ["bias"]
    for seed in (0, 1):
        feeds = feeds_for(whole, seed)
        known = results(with_outputs(whole, ["active", "chosen"]), feeds)
        found = results(part, {"active": known["active"], "flag": feeds["flag"]})
        np.testing.assert_array_equal(found["chosen"], known["chosen"])


def test_what_is_not_needed_goes():
    part = edited(parsed(NESTED), Extract(outputs=["active"]))

    assert (list(declared(part.graph.input)), len(part.graph.node)) == (["x"], 2)
    assert not part.functions


def test_a_cut_at_one_output_of_a_node_keeps_the_other():
    text = "m (float[4] x) => (float[2] y) { a, b = Split(x) y = Sub(a, b) }"

    part = edited(parsed(text), Extract(["a"]))

    feeds = {"a": np.float32([10, 20]), "x": np.float32([1, 2, 3, 4])}
    assert results(part, feeds)["y"].tolist() == [7, 16]


def test_a_weight_can_become_an_input():
    part = edited(parsed(NESTED), Extract(["w"], ["scaled"]))

    feeds = {"w": np.float32([0, 1, 0, 1]), "x": np.ones((1, 4), np.float32)}
    assert results(part, feeds)["scaled"].tolist() == [[0, 1, 0, 1]]


@pytest.mark.parametrize("cut", [Extract(["scaled"], ["sum"]), ExtractNodes(["grow"])])
def test_a_part_of_a_loop_body_becomes_a_model(cut):
    part = edited(parsed(NESTED), cut)

    assert declared(part.graph.input) == {"scaled": "float32[n,4]", "acc": "float32[n,4]"}
    feeds = feeds_for(part)
    np.testing.assert_array_equal(results(part, feeds)["sum"], feeds["acc"] + feeds["scaled"])


def test_a_node_in_a_subgraph_brings_its_holder_to_a_wider_selection():
    part = edited(parsed(NESTED), ExtractNodes(["act", "neg"]))

    assert [node.name for node in part.graph.node] == ["act", "choice"]


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (Extract(outputs=["t"]), r"2 values are named 't'\n +graph.node\[2\].attribute\[0\].g:t"),
        (Extract(["a"], ["sum"]), "can't see into"),
        (Extract(outputs=["sum", "y"]), "both inside Loop 'repeat' and after it"),
        (Extract(outputs=["half"]), "depend on who calls it"),
        (Extract(outputs=["act"]), "that is a node; its output is 'active'"),
        (Extract(outputs=["scaeld"]), "did you mean 'scaled'"),
        (ExtractNodes(["act", "add"]), "nothing in common"),
    ],
)
def test_impossible_cuts_say_why(cut, message):
    with pytest.raises(ng.UsageError, match=message):
        edited(parsed(NESTED), cut)


def test_added_outputs_come_out_of_branches_and_loops():
    whole = parsed(NESTED)

    after = edited(whole, AddOutputs(["active", "t", "sum", "a"]))

    assert declared(after.graph.output)["sum"] == "float32[3,n,4]"
    for seed, sign in enumerate([np.abs, np.negative]):
        found = results(after, feeds := feeds_for(whole, seed))
        np.testing.assert_array_equal(found["y"], results(whole, feeds)["y"])
        np.testing.assert_array_equal(found["t"], sign(found["active"]))
        np.testing.assert_allclose(np.tanh(found["sum"][-1]), found["y"], atol=1e-6)
        assert found["a"].shape == [(0, 0), (2, 4)][seed]


def test_each_layer_of_minilm_gives_what_it_does_in_the_whole(real_model):
    model = ng.load(real_model("minilm"))
    norms = [n.outputs[0] for n in model.graph.nodes if n.name.endswith("LayerNorm/Add_1")]
    borders = norms[::2]  # The embeddings', then the second of each layer's two.
    assert len(borders) == 7
    ids = np.random.default_rng(0).integers(1000, 9000, (2, 7))
    mask = np.array([[1] * 7, [1] * 4 + [0] * 3])
    known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
    whole = with_outputs(onnx.load(real_model("minilm")), borders[:-1])
    known |= results(whole, known, optimise=False)

    for start, end in pairwise(borders):
        data = ng.to_bytes(ng.edit.apply(model, [Extract([start], [end])]).model)

        onnx.checker.check_model(data, full_check=True)
        layer = session(data, optimise=False)
        assert [value.name for value in layer.get_inputs()] == [start, "attention_mask"]
        [found] = layer.run(None, {name: known[name] for name in (start, "attention_mask")})
        np.testing.assert_array_equal(found, known[end])

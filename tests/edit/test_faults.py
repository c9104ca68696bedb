"""Edits that once gave a wrong result, or a wrong refusal."""

import numpy as np
import pytest

import netglass as ng
from netglass.edit import ExtractNodes, Prune, RemoveNode, Rename, SetAttribute, SetInput, apply
from tests.edit.support import declared, edited, parsed, results


def test_removing_a_zipmap_makes_the_output_a_tensor():
    proto = parsed("""m (float[n,3] x) => (seq(map(int64, float)) y) {
        p = Softmax(x) [zip] y = ai.onnx.ml.ZipMap <classlabels_int64s = [0, 1, 2]> (p) }""")
    proto.opset_import.add(domain="ai.onnx.ml", version=1)

    after = edited(proto, RemoveNode("zip"))

    assert declared(after.graph.output) == {"y": "float32[n,3]"}
    assert results(after, {"x": np.zeros((2, 3), "f")})["y"].shape == (2, 3)


@pytest.mark.parametrize("edit", [Prune(), RemoveNode("add"), ng.edit.Simplify()], ids=str)
def test_an_input_with_a_default_stays_though_nothing_reads_it(edit):
    proto = parsed("""m (float[2] x, float[2] w = {1, 1}) => (float[2] y) {
        y = Relu(x) [add] dead = Add(x, w) }""")

    after = edited(proto, edit)

    assert [value.name for value in after.graph.input] == ["x", "w"]
    assert [weight.name for weight in after.graph.initializer] == ["w"]


TWO_CONVS = """m (float[1,1,5] x) => (float[1,1,?] y) <float[1,1,1] w = {1}> {
    [a] t = Conv <strides = [0]> (x, w) [b] y = Conv(x, w) }"""


@pytest.mark.parametrize(("node", "attribute"), [("b", "strides"), ("a", "dilations")])
def test_an_error_may_not_be_traded_for_another_of_its_code(node, attribute):
    model = ng.load(parsed(TWO_CONVS))
    edits = [SetAttribute("a", "strides", [1]), SetAttribute(node, attribute, [0])]

    with pytest.raises(ng.edit.EditError) as caught:
        apply(model, edits)

    assert {each.code for each in caught.value.findings} <= {f.code for f in ng.check(model)}


def test_an_undefined_input_may_be_mended_but_not_traded_for_another():
    model = ng.load(parsed("m (float[2] x) => (float[2] y) { [add] y = Add(x, lost) }"))

    assert ng.check(apply(model, [SetInput("add", 1, "x")]).model).verdict == "ok"
    with pytest.raises(ng.edit.EditError):
        apply(model, [Rename("lost", "gone")])


def test_many_unknown_attributes_are_not_each_searched_for(monkeypatch):
    model = ng.load(parsed("m (float[2] x) => (float[2] y) { y = Relu(x) }"))
    model.graph.nodes = [ng.Node("Relu", ["x"], ["y"], attributes={f"a{n}": n for n in range(300)})]
    searches, search = [], ng.Node.attribute
    monkeypatch.setattr(ng.Node, "attribute", lambda *given: searches.append(1) or search(*given))

    assert apply(model, [Rename("x", "z")]).findings == []
    assert len(searches) < 30


def test_an_extracted_layer_works_out_its_sizes_and_prepares_its_weights_itself():
    proto = parsed("""m (float[n,m,4] x) => (float[?,?] y)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] four = {4}, float[4] w = {1, 2, 3, 4}> {
        s = Shape(x) n = Gather(s, zero) m = Gather(s, one) rows = Mul(n, m)
        target = Concat <axis = 0> (rows, four) v = Neg(w) h = Relu(x)
        ["/net/layers.3/Reshape"] r = Reshape(h, target) ["/net/layers.3/Mul"] y = Mul(r, v) }""")

    result = apply(ng.load(proto), [ExtractNodes(["layers.3"])], verify=True)

    assert [value.name for value in result.model.graph.inputs] == ["h"]
    assert result.outputs[0].agrees


def test_a_node_takes_its_attributes_as_a_dict():
    model = ng.load(parsed("m (float[2,2] x) => (float[2,2] y) { y = Softmax <axis = 1> (x) }"))
    before = ng.to_bytes(model)

    model.graph.nodes = [ng.Node("Softmax", ["x"], ["y"], attributes={"axis": 1})]

    assert ng.load(ng.to_bytes(model)).graph.nodes == ng.load(before).graph.nodes
    with pytest.raises(ng.UsageError, match="'axis'"):
        ng.Node("Softmax", ["x"], ["y"], attributes={"axis": object()})

"""Inserting, replacing, rewiring, retyping and inlining."""

import numpy as np
import pytest

import netglass as ng
from netglass.edit import AddOutputs, InlineFunctions, Insert, Replace, SetInput, SetType, apply
from tests.edit.support import NESTED, assert_same_results, declared, edited, parsed, results

PAIR = """m (float[n,2] x) => (float[n,2] y) <float[2] w = {1, -2}> {
    [scale] t = Mul(x, w) [act] y = Relu(t) }"""
X = np.float32([[3, 4], [-5, -6]])
T = X * [1, -2]
Y = np.maximum(T, 0)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (Insert("t = Neg(t)"), np.maximum(-T, 0)),
        (Insert("x = Abs(x)"), np.maximum(abs(X) * [1, -2], 0)),
        (Insert("w = Neg(w)"), np.maximum(-T, 0)),
        (Insert("y = Transpose(y)"), Y.T),
        (Insert("<float k = {2}> y = Mul(y, k); y = Add(y, k)"), Y * 2 + 2),
        (Insert("t = Abs(x)"), abs(X)),
        (Replace("act", "LeakyRelu <alpha = 2> (t)"), np.where(T < 0, 2 * T, T)),
        (Replace("act", "a = Abs(t) b = Neg(a)"), -abs(T)),
        (Replace("scale", "t = Concat <axis = 1> (x, x)"), np.maximum(np.hstack([X, X]), 0)),
        (SetInput("scale", 1, "x"), X * X),
    ],
    ids=str,
)
def test_the_model_computes_what_was_asked_under_its_old_interface(edit, expected):
    after = edited(parsed(PAIR), edit)

    np.testing.assert_array_equal(results(after, {"x": X})["y"], expected)
    assert [value.name for value in (*after.graph.input, *after.graph.output)] == ["x", "y"]


def test_what_only_the_old_node_needed_goes():
    after = edited(parsed(PAIR), Replace("act", "Abs(x)"))

    assert [(node.name, node.op_type) for node in after.graph.node] == [("act", "Abs")]
    assert not after.graph.initializer


def test_a_node_is_inserted_in_the_subgraph_whose_value_it_names():
    after = edited(parsed(NESTED), Insert("sum = Mul(sum, w)"))

    body = after.graph.node[-1].attribute[0].g
    assert [node.op_type for node in body.node] == ["Identity", "Add", "Mul", "Tanh"]


def test_a_new_value_can_become_an_output():
    after = edited(parsed(PAIR), Insert("top = ArgMax <axis = 1> (y)"), AddOutputs(["top"]))

    assert declared(after.graph.output)["top"] == "int64[n,1]"


@pytest.mark.parametrize(
    ("edit", "error", "words"),
    [
        (Insert("z = Relu(tt)"), ng.UsageError, "no value named 'tt'"),
        (Insert("z = Relu(/a/b)"), ng.TextSyntaxError, "quote a name"),
        (Insert("Relu(t)"), ng.UsageError, "needs a name"),
        (Insert(""), ng.UsageError, "no node"),
        (Insert("t = Rellu(t)"), ng.edit.EditError, "Rellu"),
        (Insert("t = Add(t, y)"), ng.edit.EditError, "cycle"),
        (Replace("act", "Abs(y)"), ng.UsageError, "--insert"),
        (SetInput("act", 1, "x"), ng.UsageError, "no input '1'"),
        (SetType("t", "float16"), ng.UsageError, "no input or output"),
    ],
    ids=str,
)
def test_a_mistake_is_explained(edit, error, words):
    with pytest.raises(error, match=words):
        apply(ng.load(parsed(PAIR)), [edit])


def test_a_type_is_set_with_a_cast_and_set_back_without_one():
    edits = [SetType("x", "int8"), SetType("y", "float64")]
    after = edited(parsed(PAIR), *edits)

    found = results(after, {"x": X.astype("int8")})["y"]
    np.testing.assert_array_equal(found, Y.astype("float64"), strict=True)
    assert apply(ng.load(parsed(PAIR)), edits, verify=True).outputs[0].agrees
    assert edited(after, SetType("x", "float32"), SetType("y", "float32")) == parsed(PAIR)


def test_an_output_that_nodes_read_keeps_its_type_for_them():
    proto = edited(parsed(PAIR), AddOutputs(["t"]), SetType("t", "bool"))

    found = results(proto, {"x": X})
    assert (found["y"].tolist(), found["t"].dtype) == (Y.tolist(), bool)


def test_every_inner_value_becomes_an_output():
    after = edited(parsed(NESTED), AddOutputs(["*"]))

    assert [value.name for value in after.graph.output] == ["y", "scaled", "active", "chosen"]


def test_calls_are_inlined_at_any_depth_with_their_attributes_and_skipped_inputs():
    before = parsed("""m (float[n,2] x, bool c) => (float[n,2] y, float[n,2] z)
    <float low = {0.5}> {
        [first] t = local.Outer <slope = 3.0> (x, c, low) [second] y, z = local.Outer(t, c) }
    <domain: "local", opset_import: ["": 17, "local": 1]>
    Outer <slope: float = 0.25> (t, c, low) => (x, y) {
        [clip] y = Clip(t, low)
        x = If(c) <
            then_branch = a () => (float[n,2] p) { p = local.Inner <k: float = @slope> (t) },
            else_branch = b () => (float[n,2] p) { p = Neg(y) }>
    }
    <domain: "local", opset_import: ["": 17]>
    Inner <k> (x) => (t) { t = LeakyRelu <alpha: float = @k> (x) }""")
    before.graph.node[0].output.append("unused")

    after = edited(before, InlineFunctions())

    assert_same_results(before, after)
    assert [node.name for node in after.graph.node] == ["first/clip", "", "second/clip", ""]
    assert (len(after.functions), len(after.opset_import)) == (0, 1)

"""Removing nodes and setting their attributes."""

import numpy as np
import pytest
from onnx import helper

import netglass as ng
from netglass.edit import RemoveNode, SetAttribute
from netglass.model.walk import bodies
from tests.edit.support import NESTED, assert_same_results, declared, edited, parsed


@pytest.mark.parametrize(
    ("node", "was", "becomes"),
    [
        ("act", "LeakyRelu <alpha = 0.1> (scaled)", "Identity(scaled)"),
        ("scale", "Mul(x, w)", "Identity(x)"),
        ("neg", "Neg(active)", "Identity(active)"),
        ("squash", "Tanh(sum)", "Identity(sum)"),
        ("keep", "Relu(half)", "Identity(half)"),
        ("repeat", 'Loop(turns, "", chosen)', 'Loop(zero, "", chosen)'),
    ],
)
def test_a_removed_node_passes_its_input_on(node, was, becomes):
    text = NESTED.replace("int64 turns", "int64 zero = {0}, int64 turns")

    after = edited(parsed(text), RemoveNode(node))

    assert_same_results(parsed(text.replace(was, becomes)), after)
    assert after.graph.output[0].name == "y"
    assert node not in [n.name for body in bodies(ng.load(after)) for n in body.nodes]


def test_only_what_the_node_alone_needed_goes_with_it():
    text = """m (float[2] x) => (float[2] y) <float[2] w = {1, 2}, float[2] unused = {3, 4}>
        { idle = Abs(x) [gone] a = Add(w, x) y = Relu(a) }"""

    after = edited(parsed(text), RemoveNode("gone"))

    assert [list(node.input) for node in after.graph.node] == [["x"], ["x"]]
    assert [weight.name for weight in after.graph.initializer] == ["unused"]


def test_a_subgraph_input_of_the_same_name_does_not_hide_the_rewired_value():
    text = """m (float[2] x) => (float[2] y) <int64 n = {2}> { [gone] a = OP(x)
        y = Loop(n, "", a) <body = b (int64 i, bool c, float[2] x) => (bool d, float[2] o)
        { d = Identity(c) o = Add(x, a) }> }"""

    after = edited(parsed(text.replace("OP", "Neg")), RemoveNode("gone"))

    assert_same_results(parsed(text.replace("OP", "Identity")), after)


def test_an_output_keeps_its_name_and_takes_the_new_shape():
    text = "m (float[2,3] x) => (float[3,2] y) { [only] y = Transpose(x) }"

    after = edited(parsed(text), RemoveNode("only"))

    assert [node.op_type for node in after.graph.node] == ["Identity"]
    assert declared(after.graph.output) == {"y": "float32[2,3]"}


def test_a_node_with_two_outputs_in_use_stays():
    text = "m (float[4] x) => (float[2] y) { [split] a, b = Split(x) y = Sub(a, b) }"

    with pytest.raises(ng.UsageError, match="stand in for 'a' and 'b'"):
        edited(parsed(text), RemoveNode("split"))


POOL = "m (float[1,1,8,8] x) => (float[1,1,7,7] y) { [n] y = MaxPool <kernel_shape = [2, 2]> (x) }"
ELU = "m (float[2] x) => (float[2] y) { [n] y = Elu(x) }"
CAST = "m (float[2] x) => (double[2] y) { [n] y = Cast <to = 11> (x) }"


@pytest.mark.parametrize(
    ("text", "name", "typed", "value", "output"),
    [
        (POOL, "strides", "2,2", [2, 2], "float32[1,1,4,4]"),
        (POOL, "kernel_shape", " [3, 4] ", [3, 4], "float32[1,1,6,5]"),
        (POOL, "strides", [1, 2], [1, 2], "float32[1,1,7,4]"),
        (POOL, "auto_pad", "SAME_UPPER", b"SAME_UPPER", "float32[1,1,8,8]"),
        (POOL, "auto_pad", '"VALID"', b"VALID", "float32[1,1,7,7]"),
        (POOL, "ceil_mode", "true", 1, "float32[1,1,7,7]"),
        (ELU, "alpha", "2", 2.0, "float32[2]"),
        (CAST, "to", "int32", 6, "int32[2]"),
    ],
)
def test_text_is_read_as_the_attribute_is_typed(text, name, typed, value, output):
    after = edited(parsed(text), SetAttribute("n", name, typed))

    assert repr(helper.get_node_attr_value(after.graph.node[0], name)) == repr(value)
    assert declared(after.graph.output) == {"y": output}


def test_a_constant_keeps_its_type_and_shape():
    text = "m () => (int32[2,1] y) { [n] y = Constant <value = int32[2,1] {1, 2}> () }"

    [node] = ng.load(edited(parsed(text), SetAttribute("n", "value", "3, 4"))).graph.nodes

    np.testing.assert_array_equal(node.get("value").numpy(), np.int32([[3], [4]]), strict=True)


def test_a_removed_attribute_takes_its_default():
    after = edited(parsed(NESTED), SetAttribute("act", "alpha", None))

    assert_same_results(parsed(NESTED.replace("alpha = 0.1", "alpha = 0.01")), after)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (SetAttribute("act", "alfa", "1"), "did you mean 'alpha'"),
        (SetAttribute("act", "alpha", "much"), "takes float32, not 'much'"),
        (SetAttribute("scale", "axis", None), "it has none"),
        (SetAttribute("repeat", "body", "x"), "can't be typed"),
    ],
)
def test_wrong_attributes_get_advice(edit, message):
    with pytest.raises(ng.UsageError, match=message):
        edited(parsed(NESTED), edit)

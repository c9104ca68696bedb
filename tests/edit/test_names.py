import onnx
import pytest
from onnx import helper

import netglass as ng
from netglass.edit import Rename, RenameNode
from tests.edit.support import NESTED, assert_same_results, edited, parsed


def test_renaming_back_gives_the_same_bytes():
    before = parsed(NESTED)
    pairs = [("x", "image"), ("w", "gain"), ("t", "inner"), ("half", "twice"), ("y", "out")]

    after = edited(before, *(Rename(old, new) for old, new in pairs))

    assert [after.graph.input[0].name, after.graph.output[0].name] == ["image", "out"]
    assert_same_results(before, after)
    back = edited(after, *(Rename(new, old) for old, new in pairs))
    assert back.SerializeToString() == before.SerializeToString()


@pytest.mark.parametrize(("old", "new"), [("x", "w"), ("x", "acc"), ("sum", "scaled")])
def test_a_name_in_reach_is_not_taken_twice(old, new):
    with pytest.raises(ng.UsageError, match=f"another value is named '{new}'"):
        edited(parsed(NESTED), Rename(old, new))


def test_annotations_sparse_weights_and_training_follow():
    before = parsed("m (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }")
    values, indices = helper.make_tensor("s", 1, [1], [1]), helper.make_tensor("", 7, [1], [0])
    before.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))
    note = before.graph.quantization_annotation.add(tensor_name="x")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="s")
    step = onnx.parser.parse_graph("step () => (float[2] new) { new = Sub(w, x) }")
    before.training_info.add(algorithm=step).update_binding.add(key="w", value="new")

    after = edited(before, Rename("x", "X"), Rename("w", "W"), Rename("s", "S"))

    [note], [training] = after.graph.quantization_annotation, after.training_info
    assert (note.tensor_name, note.quant_parameter_tensor_names[0].value) == ("X", "S")
    assert after.graph.sparse_initializer[0].values.name == "S"
    assert (training.algorithm.node[0].input, training.update_binding[0].key) == (["W", "X"], "W")


def test_a_dangling_input_is_mended_by_renaming_it():
    broken = parsed("m (float[2] x) => (float[2] y) { relu3 = Relu(x) y = Neg(relu_3) }")

    assert edited(broken, Rename("relu_3", "relu3")).graph.node[1].input == ["relu3"]


def test_nodes_go_by_name_or_by_path_at_any_depth():
    edits = Rename("act", "first"), RenameNode("graph.node[2].attribute[0].g.node[1]", "second")

    after = edited(parsed(NESTED), *edits, RenameNode("add", "third"))

    assert after.graph.node[1].name == "first"
    assert after.graph.node[2].attribute[0].g.node[1].name == "second"
    assert after.functions[0].node[0].name == "third"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Rename("activ", "z"), "did you mean 'active'"),
        (Rename("x", ""), "needs a name"),
        (RenameNode(ng.Node(), "z"), "expected a name, not a Node"),
        (RenameNode("sqash", "z"), "did you mean 'squash'"),
        (RenameNode("scaled", "z"), r"that is a value; .* graph.node\[0\]"),
        (RenameNode("act", "scale"), "another node is named 'scale'"),
    ],
)
def test_wrong_names_get_advice(edit, message):
    with pytest.raises(ng.UsageError, match=message):
        edited(parsed(NESTED), edit)

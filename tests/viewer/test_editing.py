"""Edits in the page."""

import shlex
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from playwright.sync_api import expect

import netglass as ng
from tests.support.command import run
from tests.support.models import (
    chain_model,
    dense_model,
    infer_with_runtime,
    onnx_model,
    save_external,
    value,
    weights_of,
)


@pytest.mark.also_in_firefox
def test_the_download_is_what_the_copied_command_writes(view, path):
    page, before = view(path), path.read_bytes()

    page.push("Rename", page.pick("input:x"))
    page.answer("a=b, c")
    page.push("Rename", page.find("/block.2/gate/Softmax"))
    page.answer("it's mine")
    page.push("Edit axis")
    page.answer("1")
    expect(page.picked).to_contain_text("axis = 1")
    page.push("Delete", page.find("/block.5/mix/Tanh"))
    expect(page.get_by_text("4 edits")).to_be_visible()
    file = page.download(lambda: page.push("Download"))
    _, *arguments = shlex.split(page.push("Copy the command").clipboard())

    assert run(*arguments).exit_code == 0
    assert file.path().read_bytes() == path.with_name("my model-edited.onnx").read_bytes()
    graph = onnx.load(file.path()).graph
    nodes = {node.name: node for node in graph.node}
    assert (graph.input[0].name, nodes["it's mine"].attribute[0].i) == ("a=b, c", 1)
    assert "/block.5/mix/Tanh" not in nodes
    assert path.read_bytes() == before


def test_undo_and_redo(view, path):
    page = view(path)
    page.push("Upstream", page.pick("/Abs")).press("Delete")  # A button has the focus.
    page.pick("/Abs")

    page.press("Delete")
    expect(page.node("/Abs")).to_have_count(0)
    page.press("Control+z")
    expect(page.node("/Abs")).to_be_visible()
    page.push("Redo")

    expect(page.node("/Abs")).to_have_count(0)


def test_a_refused_edit_says_why_and_changes_nothing(view, path):
    page = view(path)
    page.push("Edit axis", page.find("/block.2/gate/Softmax"))

    page.get_by_role("dialog").get_by_role("textbox").fill("7")
    page.press("Enter")

    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("new error")
    page.press("Escape")
    expect(page.picked).to_contain_text("axis = 0")
    expect(page.get_by_role("tab", name="Edits")).to_have_count(0)


def test_a_selection_is_extracted_as_a_model_that_runs(view, path):
    page, x = view(path), np.linspace(-1, 1, 8, dtype=np.float32).reshape(2, 4)
    page.pick("block.0")
    page.node("block.1").click(modifiers=["Shift"])

    page.settle().push("Extract")
    file = page.download(lambda: page.push("Download"))

    assert len([name for name in page.ids() if name.startswith("/block")]) == 14
    whole = onnx.load(path)
    whole.graph.output.add(name="/block.1/gate/Add_output_0")
    expected = infer_with_runtime(whole.SerializeToString(), x=x, side=x)[1]
    assert np.allclose(infer_with_runtime(file.path(), x=x)[0], expected)


def test_external_data_is_downloaded_with_its_model(view, tmp_path):
    page = view(save_external(dense_model(), tmp_path / "m.onnx"))
    page.push("Rename", page.find("w1"))
    page.answer("second")

    file = page.download(lambda: page.push("Download"))

    zipfile.ZipFile(file.path()).extractall(tmp_path / "out")
    first, second = weights_of(dense_model()).values()
    assert weights_of(tmp_path / "out/m-edited.onnx") == {"w0": first, "second": second}


@pytest.mark.parametrize(
    ("choice", "left"), [("Make the edits again", 0), ("Reload without them", 1)]
)
def test_edits_are_not_replayed_on_a_new_export_unasked(view, path, choice, left):
    page = view(path)
    page.push("Delete", page.pick("/Abs"))
    expect(page.node("/Abs")).to_have_count(0)

    path.write_bytes(path.read_bytes().replace(b"\x22\x03Sub", b"\x22\x03Max"))
    expect(page.alert).to_contain_text("has changed since it was edited")
    page.reload()
    page.push(choice)

    expect(page.node("/Sub").locator(".title")).to_have_text("Max")
    expect(page.node("/Abs")).to_have_count(left)


def test_hidden_operators_are_not_lost_to_an_extract(view, path):
    page = view(path)
    page.push("View").get_by_label("Hide operators").fill("Relu")
    page.press("Enter", "Escape")

    page.push("Extract", page.pick("block.0"))

    expect(page.alert).to_contain_text("hidden operators would be left out")


def test_strings_survive_being_edited(view):
    texts = {"one": 'a\n"b"', "many": ['a"b', "c\\n, d"], "raw": b"\xff"}
    call = helper.make_node("Thing", [], ["y"], "n", domain="mine", **texts)
    opsets = [helper.make_opsetid("mine", 1)]
    page = view(onnx_model([call], [], [value("y")], opset_imports=opsets))
    expect(page.pick("n").get_by_role("button", name="Edit raw")).to_have_count(0)

    for name in ("one", "many"):
        shown = page.push(f"Edit {name}").get_by_role("dialog").get_by_role("textbox").input_value()
        page.answer(shown.replace("a", "z"))

    [node] = ng.load(page.download(lambda: page.push("Download")).path()).graph.nodes
    assert (node.get("one"), node.get("many")) == (b'z\n"b"', (b'z"b', b"c\\n, d"))


def test_one_of_two_weights_of_a_name_is_renamed(view):
    weight = numpy_helper.from_array(np.ones(1, np.float32), "w")
    branch = helper.make_graph([helper.make_node("Neg", "w", "o")], "b", [], [value("o")], [weight])
    call = helper.make_node("If", "c", "y", then_branch=branch, else_branch=branch)
    page = view(onnx_model([call], [value("c", [], onnx.TensorProto.BOOL)], [value("y")]))

    page.push("w#2", page.tab("Weights")).push("Rename")
    page.answer("v")

    expect(page.locator("#page tbody td:first-child")).to_have_text(["w", "v"])


def test_an_input_that_was_given_a_shape_can_be_renamed(view, path):
    page = view(path, shapes={"x": [2, 4]})

    page.push("Rename", page.pick("input:x"))
    page.answer("data")

    expect(page.node("input:data")).to_be_visible()


def test_simplifying_is_shown_as_a_comparison_and_downloads_the_result(view):
    page = view(chain_model(["Relu", "Identity", "Neg"]))

    page.choose("Edit", "Simplify")

    expect(page.locator(".box.removed .title")).to_have_text("Identity")
    graph = onnx.load(page.download(lambda: page.push("Download")).path()).graph
    assert [node.op_type for node in graph.node] == ["Relu", "Neg"]
    assert page.push("Show the result").ids(".removed") == []


def test_nodes_are_added_and_replaced(view):
    page, x = view(chain_model(["Relu", "Neg"])), np.array([-4], np.int32)

    page.push("Replace", page.pick("graph.node[0]")).answer("Sqrt(x)")
    page.push("Add a node after", page.pick("input:x")).answer("x = Abs(x)")
    page.push("Set the type", page.pick("input:x")).answer("int32")

    file = page.download(lambda: page.push("Download"))
    assert infer_with_runtime(file.path(), x=x)[0].tolist() == [-2]


def test_a_dropped_model_is_joined(view, tmp_path):
    onnx.save(chain_model(["Abs"]), tmp_path / "tail.onnx")
    page = view(chain_model(["Neg"]))

    page.give_files(lambda: page.choose("Edit", "Put a model after…"), tmp_path / "tail.onnx")
    page.answer("y", "x")

    expect(page.locator(".kind-operator .title")).to_have_text(["Neg", "Abs"])
    expect(page.tab("Edits")).to_contain_text("--append tail.onnx --connect y=x")

"""The edits of a whole model, and the advice that leads to them."""

import re
import shlex

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper, parser
from playwright.sync_api import expect

from netglass.page.assembly import assembled
from netglass.viewer import advice
from tests.support.command import run


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A model with something for each edit to do."""
    node, info = helper.make_node, helper.make_tensor_value_info
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("own", 1)]
    function = helper.make_function("own", "F", ["a"], ["b"], [node("Relu", ["a"], ["b"])], opsets)
    nodes = [
        node("MatMul", ["x", "w"], ["a"], "first", doc_string="a stack trace"),
        node("Identity", ["a"], ["b"], "same"),
        node("MatMul", ["b", "twin"], ["c"], "second"),
        node("Neg", ["c"], ["unused"], "dead"),
        node("F", ["c"], ["d"], "call", domain="own"),
        node("Softmax", ["d"], ["y"], "scores", axis=1),
    ]
    values = np.linspace(-1, 1, 64, dtype=np.float32).reshape(8, 8)
    weights = [numpy_helper.from_array(values, name) for name in ("w", "twin")]
    inputs = [info("x", 1, ["n", 8]), info("w", 1, [8, 8])]
    graph = helper.make_graph(nodes, "g", inputs, [info("y", 1, ["n", 8])], weights)
    model = helper.make_model(graph, opset_imports=opsets, functions=[function], ir_version=8)
    monkeypatch.chdir(tmp_path)
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def result_of(page):
    """The download, which must be what the copied command writes, and that command."""
    file = page.download(lambda: page.push("Download"))
    command = page.push("Copy the command").clipboard()
    for each in command.split(" && "):
        assert run(*shlex.split(each)[1:]).exit_code == 0
    model = onnx.load(file.path())
    assert model == onnx.load(file.suggested_filename)
    return model, command


@pytest.mark.slow
def test_each_entry_makes_its_edit(view, path):
    page = view(path)

    for entry, *answers in [
        ("Inline the functions",),
        ("Take weights off the inputs",),
        ("Merge equal weights",),
        ("Remove what no output needs",),
        ("Remove doc strings",),
        ("Set a dimension…", "n", "2"),
        ("Set the batch size…", "3"),
        ("Add nodes…", "x = Abs(x)"),
        ("Make every value an output",),
        ("Convert to another opset…", "19"),
    ]:
        page.choose("Edit", entry)
        if answers:
            page.answer(*answers)

    model, _ = result_of(page)
    graph = model.graph
    operators = ["Abs", "MatMul", "Identity", "MatMul", "Relu", "Softmax"]
    assert [node.op_type for node in graph.node] == operators
    assert [x.type.tensor_type.shape.dim[0].dim_value for x in graph.input] == [3]
    assert (len(graph.initializer), len(graph.output), model.opset_import[0].version) == (1, 6, 19)
    assert not any(node.doc_string for node in graph.node)


def test_a_pass_is_left_out_of_one_simplification_only(view, path):
    page = view(path)
    page.choose("Edit", "Simplify with some passes…")
    page.get_by_role("checkbox", name="remove-no-ops", exact=True).uncheck()
    page.push("Apply").push("Show the result")
    expect(page.node("same")).to_be_visible()

    page.choose("Edit", "Simplify")

    assert "same" not in [node.name for node in result_of(page)[0].graph.node]


def test_float16_keeps_what_is_named_and_runs_on_real_inputs(view, path):
    np.savez("real.npz", x=np.ones((2, 8), np.float32))
    page = view(path)
    page.choose("Edit", "Convert to float16…")
    page.get_by_label("Keep in float32").fill("second, Softmax")
    page.get_by_label("Real inputs").set_input_files("real.npz")

    page.push("Apply")

    expect(page.get_by_role("dialog")).to_have_count(0)
    model, command = result_of(page)
    assert command.endswith("--float16 --keep-float32 second,Softmax --samples real.npz")
    assert {x.name: x.data_type for x in model.graph.initializer}["twin"] == onnx.TensorProto.FLOAT


def test_an_edit_that_changes_nothing_is_not_counted(view, path):
    page = view(path)

    for _ in range(2):
        page.choose("Edit", "Remove doc strings")

    expect(page.locator(".toast")).to_have_text("Nothing changed")
    assert result_of(page)[1].count("--strip-docs") == 1


@pytest.mark.slow
def test_a_fit_takes_the_sizes_of_the_page_and_loses_accuracy_only_if_allowed(view, path):
    header = '<ir_version: 8, opset_import: ["": 18]>'
    onnx.save(parser.parse_model(header + "g (float[n,4] x) => (float[n,4] y) {y = Erf(x)}"), path)
    page = view(path, dims={"n": 1})
    page.tab("Findings").get_by_label("Target").select_option("esp32s3")
    expect(page.push("Fit the target").notices).to_contain_text("tick “May lose accuracy”")
    page.press("Control+z")

    page.get_by_label("May lose accuracy").check()
    page.push("Fit the target").tab("Edits")

    model, command = result_of(page)
    assert command.endswith("--fit esp32s3 --lossy --dim n=1")
    assert "Erf" not in [node.op_type for node in model.graph.node]


def test_an_attribute_is_removed(view, path):
    page = view(path)

    page.push("Remove axis", page.pick("scores"))

    assert not result_of(page)[0].graph.node[-1].attribute


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("fix it with `netglass edit --set-dim`", "fix it with “Set a dimension”"),
        ("give --dim NAME=N, or --dim or --shape", "give {0}, or {0}"),
        ("`netglass edit --fit qnn` does it", "“Fit the target” (qnn) does it"),
        ("use `netglass edit --opset 20 --simplify`", None),
        ("did you mean '--dim'?", None),
        ("give --dims or --external-data", None),
    ],
)
def test_advice_names_the_control(given, shown):
    assert advice.for_the_page(given) == (shown or given).format("the overview's Dimensions")


def test_the_controls_that_advice_names_are_on_the_page():
    names = set(re.findall("“(.+?)”", " ".join(advice._CONTROLS.values())))

    assert {name for name in names if not re.search(f'["`]{name}', assembled().after)} == set()

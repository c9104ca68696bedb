"""An answer from the server takes nothing from the user's hands, and a reload keeps the set-up."""

import json

import numpy as np
from onnx import numpy_helper
from playwright.sync_api import expect

from tests.support.models import onnx_model, value


def test_a_size_is_typed_while_the_answer_to_another_comes(view):
    page = view(onnx_model([], [value("x", ["rows", "columns"])], [value("x")]))
    page.get_by_label("rows").click()

    with page.slow("api/sheet"):
        for key in ("2", "Tab", "1"):
            page.keyboard.press(key)
    expect(page.node("input:x")).to_contain_text("[2,columns]")
    page.settle().keyboard.type("28\n")

    expect(page.node("input:x")).to_contain_text("[2,128]")
    expect(page.get_by_label("columns")).to_be_focused()


def test_the_grid_keeps_a_click_that_commits_a_field(view):
    values = np.arange(70 * 40, dtype=np.int32).reshape(70, 40, 1, 1)
    page = view(onnx_model(initializers=[numpy_helper.from_array(values, "w")]))
    first = page.find('"w"').get_by_role("table").locator("tbody td").first

    page.get_by_label("Columns", exact=True).fill("7")
    with page.slow("api/window"):
        page.get_by_role("button", name="Next rows").click()

    expect(page.settle().get_by_role("button", name="Next rows")).to_be_focused()
    expect(first).to_have_text(str(values[32, 7, 0, 0]))


def test_back_and_a_reload_keep_what_was_set_up(view, path, tmp_path):
    (tmp_path / "ms.json").write_text(json.dumps({"nodes": {"/block.1/gate/Add": {"ms": 5}}}))
    page = view(path)
    page.drop(tmp_path / "ms.json")
    page.results("block.2 op=Relu")
    page.push("Colour these").push("Delete", page.pick("/Abs")).push("Undo").tab("Weights")
    page.get_by_label("Filter").fill("4x4 /block.[34]/")
    page.push("Name").push("Name").push("MatMul").press("Alt+ArrowLeft")

    page.reload()

    names = page.locator("#page tbody td:first-child")
    expect(names).to_have_text(["block.4.mix.weight", "block.3.mix.weight"])
    page.tab("Graph")
    expect(page.node("block.1")).to_contain_class("heat-5")
    expect(page.node("block.2")).to_contain_class("tint-0")
    expect(page.push("Redo").node("/Abs")).to_have_count(0)

"""The page's figures are those of `profile`, and its marks are on the nodes at fault."""

import re

import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.text import human_count
from tests.support.exports import learnt, model_with, node
from tests.support.networks import decoder

SIZES = {"batch": 1, "seq": 3, "past": 2, "total": 5}


@pytest.fixture
def faults(shared):
    return shared / "faults" / "viewer"


def totals(page):
    cells = page.settle().panel.locator(".figures").locator("dt, dd").all_inner_texts()
    return dict(zip(cells[::2], cells[1::2], strict=True))


def test_a_loop_costs_all_its_turns_and_an_if_one_branch(view, faults):
    page = view(faults / "loop-and-if.onnx", dims={"n": 10})
    assert totals(page)["MACs"] == "4.30 M"

    page.get_by_label("Colour").select_option("MACs")

    expect(page.node("rnn")).to_contain_text("4.10 M MACs")
    expect(page.node("rnn")).to_have_class(re.compile("heat-5"))
    expect(page.node("blk")).to_contain_text("41.0 k MACs")


def test_a_partly_known_cost_reads_at_least(view, real_model):
    page = view(real_model("kokoro"), dims={"sequence_length": 64})
    assert totals(page)["MACs"] == "at least 5.16 G"

    page.push("Open", page.pick("encoder"))
    page.get_by_label("Colour").select_option("MACs")

    expect(page.node("encoder/bert")).to_contain_text("4.31 G MACs")
    expect(page.node("decoder")).to_contain_text("at least 4.79 M MACs")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("4.31 G")


def test_hiding_operators_changes_no_figure(view, towers):
    page = view(towers, dims={"n": 3})
    page.pick("block.0")
    before = page.rows()

    page.push("View").get_by_label("Hide operators").fill("MatMul, Relu")
    page.press("Enter", "Escape")
    page.node("block.0").dblclick()

    expect(page.node("block.0/mix")).to_contain_text("3 nodes · 16 params")
    expect(page.frame("block.0")).to_contain_text("7 nodes · 16 params")
    assert (before["nodes"], before["MACs"]) == ("7", "48")
    expect(page.panel).to_contain_text("48")


def test_a_layer_has_the_nodes_that_profile_counts(view, real_model):
    found = ng.profile(ng.load(real_model("minilm")))
    page = view(real_model("minilm"))

    expect(page.node("encoder/layer.3")).to_contain_text("101 nodes")
    assert found.by_scope()["encoder/layer.3"].nodes == 101
    assert totals(page)["nodes"] == str(len(found.nodes))


def test_a_module_that_is_drawn_in_parts_has_a_total(view):
    nodes = [
        node("MatMul", f"h{at} w{at}", f"h{at + 1}", modules=["", "aba"[at // 20]])
        for at in range(60)
    ]
    weights = {f"w{at}": learnt(2, 2) for at in range(60)}
    page = view(model_with(nodes, {"h0": [1, 2]}, {"h60": [1, 2]}, **weights))

    page.pick("a#2")

    assert (page.rows()["parameters"], page.rows()["parameters in all parts"]) == ("80", "160")


def test_weights_in_constant_nodes_are_parameters(view, shared):
    page = view(shared / "faults/check/parameters-in-constants.onnx")

    assert totals(page)["parameters"] == "224"


def test_a_stack_has_the_cost_of_its_layers(view):
    model = decoder(12)
    layers = [
        x for name, x in ng.profile(model, dims=SIZES).by_scope(3).items() if "layers" in name
    ]
    page = view(model, dims=SIZES)

    page.nodes.filter(has_text="12 alike").click()

    expect(page.panel).to_contain_text(human_count(sum(layer.macs for layer in layers)))


def test_a_finding_marks_only_the_call_that_fails(view, faults):
    page = view(faults / "second-call-wrong.onnx")
    expect(page.locator(".box.error")).to_have_attribute("data-node", "graph.node[1].node[0]")

    page.tab("Findings").get_by_role("article").get_by_role("button").first.click()

    expect(page.picked).to_have_attribute("data-node", "graph.node[1].node[0]")


def test_a_bad_weight_marks_only_its_own_branch(view, faults):
    page = view(faults / "nan-in-one-branch.onnx")

    page.tab("Findings").get_by_label("Scan the weights").check()

    expect(page.locator(".box:has(.badge)")).to_have_attribute("data-node", "else_add")


def test_a_weight_is_shown_and_found_under_its_layer(view, real_model):
    page = view(real_model("minilm"))
    assert "onnx::MatMul_837" in page.results("layer.3 MatMul_837")
    page.press("Escape")

    page.tab("Weights").get_by_label("Filter").fill("encoder.layer.3")

    row = page.get_by_role("row").filter(has_text="onnx::MatMul_837")
    expect(row).to_contain_text("encoder/layer.3/")
    expect(page.locator("#page")).to_contain_text("16 tensors")


@pytest.mark.parametrize("name", ["decoder", "minilm", "kokoro"])
def test_the_first_screen_of_a_small_window_can_be_read(view, name, real_model):
    model = decoder(30) if name == "decoder" else real_model(name)

    page = view(model, page={"viewport": {"width": 1024, "height": 700}})

    sizes = page.locator("#stage svg text").evaluate_all(
        "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    )
    assert min(sizes) >= 9
    expect(page.locator("#stage .pill").last).to_be_in_viewport(ratio=1)

"""Two models as one graph."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import netglass as ng
from tests.support.command import run

CHANGES = {"/block.1/mix/Tanh": "removed", "/block.4/gate/Softmax": "changed", "extra": "added"}


@pytest.fixture
def pair(towers, tmp_path):
    edits = [
        ng.edit.RemoveNode("/block.1/mix/Tanh"),
        ng.edit.SetAttribute("/block.4/gate/Softmax", "axis", 1),
    ]
    after = ng.edit.apply(towers, edits).model
    last = after.graph.nodes[-1]
    after.graph.nodes.insert(-1, ng.Node("Exp", [last.inputs[1]], ["grown"], "extra"))
    last.inputs[1] = "grown"
    for model, name in ((towers, "a.onnx"), (after, "b.onnx")):
        ng.save(model, tmp_path / name)
    return tmp_path / "a.onnx", tmp_path / "b.onnx"


@pytest.mark.parametrize("is_served", [True, False])
@pytest.mark.also_in_firefox
def test_changes_are_marked_and_stepped_through(view, visit, pair, tmp_path, is_served):
    run("draw", *pair, "-o", tmp_path / "d.html")
    page = view(*pair) if is_served else visit((tmp_path / "d.html").as_uri())
    expect(page.get_by_text("3 changes")).to_be_visible()

    for name, change in CHANGES.items():
        page.press("n")
        expect(page.picked).to_have_attribute("data-node", name)
        expect(page.picked).to_contain_class(change)
        expect(page.picked).to_be_in_viewport()
    page.push("Previous change")

    expect(page.panel).to_contain_text("axis: 0 -> 1")
    expect(page.tab("Compare")).to_contain_text("removed Tanh")


def test_another_model_is_chosen_in_the_compare_tab(view, pair):
    page = view(pair[0])
    page.tab("Compare")

    page.give_files(lambda: page.push("Choose a model…"), pair[1])
    expect(page.shows("a.onnx → b.onnx").locator("#page")).to_contain_text("added Exp")
    expect(page.push("Swap").locator("#page")).to_contain_text("removed Exp")

    assert page.push("Stop comparing").shows("b.onnx").ids(".changed") == []


def test_quantised_weights_are_listed_with_their_twins(view, real_model):
    page = view(real_model("minilm"), real_model("minilm_q"))
    expect(page.node("encoder/layer.2")).to_contain_text("22 added, 6 changed")

    table = page.tab("Compare").get_by_role("table")
    table.get_by_role("button", name="word_embeddings").click()

    expect(table.locator("tbody tr")).to_have_count(39)
    expect(page.panel.locator("header")).to_contain_text("uint8[30522,384]")


def test_draw_marks_the_changes_and_opens_their_groups(pair):
    before, after = map(ng.load, pair)

    picture = ng.draw(before, other=after)

    assert {b["id"]: b["change"] for b in picture.to_dict()["nodes"] if "change" in b} == CHANGES
    words = set(ElementTree.fromstring(picture.svg()).itertext())
    assert {"added", "removed", "changed", "attribute axis: 0 -> 1"} <= words
    edges = {(edge["from"], edge["to"]) for edge in picture.to_dict()["edges"]}
    assert ("/block.1/mix/Relu", "/block.1/mix/Tanh") in edges

"""Opening, entering and flattening groups."""

import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.viewer import folds


@pytest.mark.also_in_firefox
def test_the_first_screen_is_the_picture_that_draw_gives(view, real_model):
    drawn = ng.draw(ng.load(real_model("minilm"))).to_dict()["nodes"]

    page = view(real_model("minilm"))

    assert page.ids() == [box["id"] for box in drawn]
    for box in drawn:
        expect(page.node(box["id"])).to_be_in_viewport(ratio=1)
    expect(page.node("encoder/layer.3")).to_contain_text("4 of 6 alike")


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_a_group_opens_and_closes_under_the_pointer(view, towers, motion):
    page = view(towers, page={"reduced_motion": motion})
    before, zoom = page.node("block.4").locator(".card").bounding_box(), page.zoom()

    page.mouse.dblclick(before["x"] + 12, before["y"] + 8)
    expect(page.node("block.4/mix")).to_be_visible()
    frame = page.settle().frame("block.4").locator(".card").bounding_box()
    page.mouse.dblclick(before["x"] + 12, before["y"] + 8)
    expect(page.node("block.4")).to_be_visible()

    entries = [(box["x"] + box["width"] / 2, box["y"]) for box in (frame, before)]
    assert entries[0] == pytest.approx(entries[1], abs=2)
    assert page.settle().node("block.4").locator(".card").bounding_box() == pytest.approx(
        before, abs=2
    )
    assert page.zoom() == zoom


@pytest.mark.also_in_firefox
def test_a_group_opens_with_all_within_it(view, towers):
    page = view(towers)
    page.pick("block.1")

    ids = page.push("Open all within").ids()

    assert {"/block.1/mix/Relu", "/block.1/gate/Add", "block.2"} <= set(ids)


def test_all_groups_open_close_and_flatten(view, towers):
    page = view(towers)
    operators = {node.name for node in towers.graph.nodes}

    page.choose("View", "Open all")
    assert operators <= set(page.ids())
    expect(page.frame("block.0/mix")).to_be_attached()
    page.choose("View", "Flatten")
    assert operators <= set(page.ids())
    expect(page.locator("[data-group]")).to_have_count(0)
    page.choose("View", "Close all")
    assert "block.0 …" in page.ids()


def test_opening_more_nodes_than_the_limit_is_refused_and_the_view_stays(view, towers, monkeypatch):
    monkeypatch.setattr(folds, "MAX_OPENED_NODES", 20)
    page = view(towers)
    before = page.ids()

    for item in ("Open all", "Flatten"):
        page.choose("View", item)
        expect(page.get_by_role("alert")).to_contain_text("past the limit of 20")
        assert page.ids() == before
    page.pick("block.1")
    assert "/block.1/mix/Relu" in page.push("Open all within").ids()


def test_entering_a_group_shows_its_ends_and_the_path(view, towers):
    page = view(towers)
    page.pick("block.1")
    assert page.section("Inputs").inner_text().count("/block.0/gate/Add_output_0") == 1

    ids = page.push("Enter").ids()

    ends = {"input:/block.0/gate/Add_output_0", "output:/block.1/gate/Add_output_0"}
    assert set(ids) == {"block.1/mix", "block.1/gate", *ends}
    expect(page.get_by_role("navigation", name="Path")).to_contain_text("block.1")
    expect(page.pick("input:/block.0/gate/Add_output_0")).to_contain_text("Made by")
    page.press("Backspace")
    expect(page.picked).to_have_attribute("data-node", "block.1")


def test_a_popup_shows_a_group_and_leaves_the_graph(view, towers):
    page = view(towers)
    page.pick("block.1")
    before = page.ids()

    page.push("Peek")

    expect(page.get_by_role("dialog").locator('[data-node="block.1/gate"]')).to_be_in_viewport()
    assert page.ids() == before


def test_functions_open_in_place_and_from_the_list(view, cases):
    page = view(cases / "function-and-weight-used-only-in-if.onnx")
    [function] = ng.load(cases / "function-and-weight-used-only-in-if.onnx").functions
    expect(page.locator(".frame.kind-function")).to_contain_text(function.name)

    page.push(function.name, page.section("Graphs"))

    operators = page.locator(".kind-operator .title").all_text_contents()
    assert operators == [node.op_type for node in function.nodes]
    page.press("Backspace")
    expect(page.locator(".frame.kind-function")).to_be_visible()


def test_a_slow_layout_shows_progress_and_can_be_cancelled(view, towers):
    page, held = view(towers), []
    # A page that is open already may slip a request past a new route.
    page.route("**/api/none", lambda request: request.abort())
    page.reload()
    before = page.ids()
    page.route("**/api/sheet", lambda request: held.append(request))

    with page.expect_request("**/api/sheet"):
        page.keyboard.press("e")
    page.push("Cancel")
    held[0].continue_()

    assert page.pick("block.0").is_visible()
    assert page.ids() == before

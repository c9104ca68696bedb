"""Panning, zooming, the minimap, and links."""

import re

import pytest
from playwright.sync_api import expect

from fuzz.page import PageFuzzer

STEM, LAST = "/stem/conv/Conv", "output:probabilities"


def place(page, name):
    box = page.settle().node(name).bounding_box()
    return box["x"], box["y"]


@pytest.mark.also_in_firefox
def test_dragging_and_scrolling_move_the_graph_and_select_nothing(view, example):
    page = view(example)
    x, y = place(page, STEM)

    page.mouse.move(x + 20, y + 10)
    page.mouse.down()
    page.mouse.move(x + 120, y + 60, steps=3)
    page.mouse.up()
    assert place(page, STEM) == pytest.approx((x + 100, y + 50), abs=2)
    page.mouse.wheel(0, 80)
    page.wait_for_url(re.compile("at="))

    assert place(page, STEM) == pytest.approx((x + 100, y - 30), abs=2)
    expect(page.picked).to_have_count(0)


@pytest.mark.parametrize("mode", ["pinch", "wheel mode"])
@pytest.mark.also_in_firefox
def test_zooming_keeps_the_point_under_the_pointer(view, example, mode):
    page = view(example)
    (x, y), before = place(page, STEM), page.zoom()

    page.mouse.move(x, y)
    page.keyboard.down("Control") if mode == "pinch" else page.press("Control+m")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.get_by_role("button", name="Actual size")).not_to_have_text(f"{before}%")

    assert page.zoom() > before
    assert place(page, STEM) == pytest.approx((x, y), abs=2)


def test_two_fingers_pinch(view, example):
    page = view(example, page={"has_touch": True})
    before, touch = page.zoom(), page.context.new_cdp_session(page.page)

    for kind, apart in (("touchStart", 50), ("touchMove", 75), ("touchMove", 100)):
        points = [{"x": 400 + side * apart, "y": 400} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    expect(page.get_by_role("button", name="Actual size")).to_have_text(f"{2 * before}%")


def test_buttons_and_keys_zoom_and_fit(view, example):
    page = view(example)

    page.press("Shift+Backspace")
    assert page.zoom() == 100
    assert page.push("Zoom in").zoom() == 130
    page.press("Shift+ArrowDown")
    assert page.zoom() == 100
    expect(page.node(LAST)).not_to_be_in_viewport()
    page.push("Fit")
    for name in ("input:image", LAST):
        expect(page.node(name)).to_be_in_viewport(ratio=1)


def test_the_minimap_leads_to_the_far_end(view, example):
    page = view(example)
    size = page.locator(".minimap").bounding_box()

    page.locator(".minimap").click(position={"x": size["width"] / 2, "y": size["height"] - 10})

    expect(page.node(LAST)).to_be_in_viewport()
    expect(page.node(STEM)).not_to_be_in_viewport()


def test_zooming_out_drops_details_and_keeps_titles_legible(view, towers):
    page = view(towers)
    page.press("e", "Space")

    expect(page.node("/block.0/mix/MatMul").get_by_text("float32[4,4]")).to_be_hidden()
    title = page.locator(".far-title", has_text="block.3")
    assert title.bounding_box()["height"] >= 11


def test_only_what_is_near_the_screen_is_drawn(view, real_model):
    page = view(real_model("piper"))

    page.press("e")
    page.find("/dec/conv_post/Conv")
    near = page.ids()
    page.press("Space")

    assert "/dec/conv_post/Conv" in near
    assert len(near) < 100
    expect(page.locator(".crowd path").first).to_be_attached()


def test_a_link_restores_the_view(view, visit, towers):
    page = view(towers)
    page.find("/block.5/gate/Softmax")
    page.press("Control+u", "u", "Shift+ArrowUp")
    page.choose("File", "Copy a link to this view")

    other = visit(page.clipboard())

    assert other.ids() == page.ids()
    expect(other.locator(".box.traced")).to_have_count(page.locator(".box.traced").count())
    assert other.rows()["name"] == "/block.5/gate/Softmax"
    assert place(other, "/block.5/gate/Softmax") == pytest.approx(
        place(page, "/block.5/gate/Softmax"), abs=2
    )


@pytest.mark.parametrize(
    "fields",
    [
        'open=7&shut=["gone"]&inside="gone"&at=["x"]&pick=%7B&tab="no"',
        'open=[7]&also=[0.5]&dims={"n":{}}&pick={"item":{}}',
        'pick={"operator":["","Relu",null]}&hidden=[[]]&controls={"Weights":null}',
    ],
)
def test_a_garbled_link_still_opens_the_model(view, visit, towers, fields):
    url = view(towers).url.partition("#")[0]

    page = visit(f"{url}#model=0&{fields}")

    assert "block.0" in page.ids()
    expect(page.alert).to_have_count(0)


@pytest.mark.slow
def test_a_short_round_of_fuzzing_finds_no_fault(view, example):
    page = view(example)
    fuzzer = PageFuzzer(page.page, page.url.partition("#")[0], seed=1)

    assert [fuzzer.trial() for _ in range(8)] == [{}] * 8


def test_back_undoes_a_step(view, towers):
    page = view(towers)
    page.node("block.2").dblclick()
    expect(page.frame("block.2")).to_be_attached()

    page.go_back()

    expect(page.node("block.2")).to_be_visible()


def test_a_view_is_saved_under_a_digit(view, towers):
    page = view(towers)
    page.find("/block.5/gate/Softmax")
    page.press("Shift+3", "o", "Control+Enter")
    assert "/block.5/gate/Softmax" not in page.ids()

    page.choose("File", "Saved views…")
    page.push("Show view 3")

    expect(page.picked).to_have_attribute("data-node", "/block.5/gate/Softmax")

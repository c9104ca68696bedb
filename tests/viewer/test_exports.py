"""Pictures from the page, and the page as one file."""

import json
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from onnx import helper, numpy_helper
from playwright.sync_api import expect

import netglass as ng
from tests.support.command import run
from tests.support.models import dense_model, onnx_model, value

MARKUP = "</script><img src=x onerror=alert(1)>&lt;]]><!--'\""


def export(page, kind, *boxes):
    page.choose("File", "Export…")
    page.get_by_label("Format").select_option(kind)
    for label in boxes:
        page.get_by_label(label).check()
    return page.download(lambda: page.push("Export")).path()


def node_ids(svg_path):
    found = ElementTree.parse(svg_path).iterfind(".//*[@data-node]")
    return [element.get("data-node") for element in found]


def first_pixel(png):
    """Every filter leaves the first pixel as it is."""
    start = png.index(b"IDAT") + 4
    return tuple(zlib.decompressobj().decompress(png[start : start + 4096], 5)[1:5])


def hostile_model():
    node = helper.make_node(MARKUP, [MARKUP, "w" + MARKUP], ["y"], f"a{MARKUP}\x00", MARKUP, MARKUP)
    node.attribute.append(helper.make_attribute(MARKUP, MARKUP))
    weight = numpy_helper.from_array(np.array([MARKUP], object), "w" + MARKUP)
    model = onnx_model([node], [value(MARKUP, [MARKUP])], [value("y")], [weight], doc_string=MARKUP)
    helper.set_model_props(model, {MARKUP: MARKUP, "license_url": MARKUP})
    return ng.load(model)


def test_svg_shows_what_the_page_shows_in_any_program(view, towers):
    page = view(towers, page={"color_scheme": "dark"})
    page.find("/block.6/gate/Softmax")

    file = page.download(lambda: page.press("Control+Alt+e"))

    assert file.suggested_filename == "towers.svg"
    assert node_ids(file.path()) == page.ids()
    png = bytes(resvg_py.svg_to_bytes(svg_string=file.path().read_text()))
    assert first_pixel(png) == (0x14, 0x17, 0x1C, 255)


@pytest.mark.also_in_firefox
def test_png_is_of_all_or_of_the_screen_and_may_be_transparent(view, towers):
    page, layout = view(towers), ng.draw(towers).to_dict()
    screen = page.canvas.bounding_box()

    whole = page.download(lambda: page.press("Control+Shift+e")).path().read_bytes()
    part = export(page, "png", "Only what is on the screen", "Transparent").read_bytes()

    for png, size in ((whole, layout), (part, screen)):
        doubled = 2 * size["width"], 2 * size["height"]
        assert struct.unpack(">II", png[16:24]) == pytest.approx(doubled, abs=2)
    assert (first_pixel(whole), first_pixel(part)[3]) == ((0xF7, 0xF8, 0xFA, 255), 0)


def test_the_layout_and_the_page_are_exported(view, visit, towers, tmp_path):
    page = view(towers)
    page.find("/block.6/gate/Softmax")

    layout = json.loads(export(page, "json").read_text())
    export(page, "html").rename(tmp_path / "m.html")

    assert [box["id"] for box in layout["nodes"]] == page.ids()
    assert visit((tmp_path / "m.html").as_uri()).ids() == page.ids()


def test_exports_keep_own_data_and_its_legend(view, visit, towers, tmp_path):
    (tmp_path / "ms.json").write_text(json.dumps({"nodes": {"/Abs": {"ms": 3}}}))
    page = view(towers)
    page.drop(tmp_path / "ms.json")
    expect(page.node("/Abs")).to_contain_class("heat-5")

    picture = ElementTree.parse(export(page, "svg", "Only what is on the screen"))
    export(page, "html").rename(tmp_path / "m.html")

    assert next(picture.find("*[@class='key']").itertext()) == "ms"
    expect(visit((tmp_path / "m.html").as_uri()).node("/Abs")).to_contain_class("heat-5")


@pytest.mark.also_in_firefox
def test_the_exported_page_steps_into_groups_and_searches(visit, towers, tmp_path):
    ng.save(towers, tmp_path / "m.onnx")
    assert run("draw", tmp_path / "m.onnx", "-o", tmp_path / "m.html").exit_code == 0
    page = visit((tmp_path / "m.html").as_uri(), offline=True)

    page.pick("block.2")
    page.press("Enter")
    expect(page.node("block.2/gate")).to_be_visible()
    page.find("block.6 softmax")
    assert page.rows("Attributes") == {"axis": "0 int64 · default -1"}
    page.press("u")
    expect(page.node("/block.6/gate/Neg")).to_contain_class("traced")
    expect(page.push("Reference").panel).to_contain_text("Type constraints")
    page.press("Backspace", "Backspace")

    assert "block.0" in page.ids()
    expect(page.get_by_role("tab")).to_have_text(["Graph", "Weights"])
    assert node_ids(export(page, "svg")) == page.ids()


def test_a_double_click_steps_into_a_group_of_the_exported_page(visit, towers, tmp_path):
    ng.draw(towers, tmp_path / "m.html")
    page = visit((tmp_path / "m.html").as_uri())

    page.node("block.2").dblclick()

    expect(page.node("block.2/gate")).to_be_visible()
    expect(page.locator("#path [aria-current]")).to_have_text("block.2")


def test_the_exported_page_holds_no_weights(visit, tmp_path):
    first, second = (ng.draw(ng.load(dense_model(seed))).html() for seed in (1, 2))
    (tmp_path / "m.html").write_text(first, "utf-8")

    page = visit((tmp_path / "m.html").as_uri())

    assert first == second
    expect(page.find("w1")).to_contain_text("This file holds no weights.")


def test_a_large_model_is_exported_compressed(visit, real_model, tmp_path):
    ng.draw(ng.load(real_model("piper")), tmp_path / "m.html")

    page = visit((tmp_path / "m.html").as_uri())

    assert (tmp_path / "m.html").stat().st_size < 2e6
    expect(page.find("/dec/conv_post/Conv")).to_contain_text("dec.conv_post.weight")


@pytest.mark.parametrize("is_served", [True, False])
def test_text_from_a_model_stays_text(view, visit, tmp_path, is_served):
    ng.draw(hostile_model(), tmp_path / "m.html")
    page = view(hostile_model()) if is_served else visit((tmp_path / "m.html").as_uri())
    assert page.rows("Properties")["description"] == MARKUP

    page.locator(".kind-operator").click()
    assert page.rows()["name"] == f"a{MARKUP}\\x00"
    assert list(page.rows("Attributes")) == [MARKUP]
    page.push("w" + MARKUP)
    for name in page.get_by_role("tab").all_inner_texts():
        page.tab(name.split()[0])
        expect(page.locator("img")).to_have_count(0)

    assert f"a{MARKUP}\\x00" in node_ids(export(page, "svg"))


def test_the_edge_of_an_exported_neighbourhood_is_described(visit, towers, tmp_path):
    ng.draw(towers, tmp_path / "m.html", around="/block.2/mix/Tanh", radius=1)
    page = visit((tmp_path / "m.html").as_uri())

    page.pick("input:/block.2/mix/MatMul_output_0")

    assert page.rows() == {"type": "float32[n,4]"}

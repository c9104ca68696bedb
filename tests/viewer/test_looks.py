"""Themes, captions and colours."""

import json
import re

import numpy as np
import onnxruntime
import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.drawing.themes import THEMES

STEM = "/stem/conv/Conv"


def contrast(*colours):
    def luminance(colour):
        channels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
        linear = np.where(
            channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4
        )
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    low, high = sorted(map(luminance, colours))
    return high / low


@pytest.mark.parametrize("name", THEMES)
def test_text_is_readable_on_every_fill(name):
    theme = THEMES[name]
    inks = [theme.muted, theme.accent, theme.error, theme.warning, *theme.changes.values()]

    assert all(contrast(ink, fill) >= 4.5 for ink in inks for fill in (theme.card, theme.canvas))
    assert all(contrast(theme.text, fill) >= 4.5 for fill in (*theme.heat, *theme.tints))


def test_the_theme_follows_the_system_until_one_is_chosen(view, example):
    page = view(example, page={"color_scheme": "dark"})
    expect(page.canvas).to_have_css("background-color", "rgb(20, 23, 28)")

    page.push("View").get_by_label("Theme").select_option("Light")
    page.get_by_label("Text size").select_option("Large")
    page.reload()

    expect(page.canvas).to_have_css("background-color", "rgb(247, 248, 250)")
    expect(page.panel).to_have_css("font-size", "15px")


def test_captions_are_switched_and_the_choices_kept(view, example):
    page = view(example)

    def lines():
        return page.settle().node(STEM).locator(".line").all_text_contents()

    assert lines() == ["W float32[16,3,3,3]", "B float32[16]", "pads = [1, 1, 1, 1]"]
    page.press("Control+i")
    assert lines() == ["pads = [1, 1, 1, 1]"]
    page.press("Control+d", "Control+u", "Control+k")
    page.goto(page.url.partition("#")[0])

    assert lines() == [STEM]
    first, second = (page.node(name).bounding_box() for name in (STEM, "/stem/Relu"))
    assert second["x"] > first["x"] + first["width"]


def test_ports_labels_filters_and_hidden_operators(view, example):
    page = view(example).push("View")

    page.get_by_label("Ports").check()
    page.get_by_label("Edge labels").select_option("Names")
    for label, text in (("Only attributes", "strides"), ("Hide operators", "Relu, Flatten")):
        page.get_by_label(label).fill(text)
        page.press("Enter")

    expect(page.node(STEM)).to_contain_text("strides = [1, 1]")
    expect(page.node(STEM)).to_contain_text("out Y float32[batch,16,32,32]")
    expect(page.node(STEM)).not_to_contain_text("pads")
    expect(page.locator(".label").first).to_have_text("/stem/conv/Conv_output_0")
    assert not [name for name in page.ids() if name.endswith(("Relu", "Flatten"))]
    expect(page.locator('[data-edge="/stem/conv/Conv_output_0"]')).to_have_count(2)


def test_words_stay_inside_their_boxes(view, real_model):
    page = view(real_model("minilm_q"))
    page.find("/encoder/layer.0/attention/self/query/MatMul_quant")

    overflowing = page.nodes.evaluate_all(
        """boxes => boxes.filter(box => [...box.querySelectorAll(':scope > text')].some(text =>
            text.getBBox().x + text.getBBox().width > box.querySelector('.card').getBBox().width
        )).map(box => box.dataset.node)"""
    )

    assert overflowing == []


def test_cost_is_coloured_at_the_sizes_given(view, example):
    page = view(example)

    page.get_by_label("Colour").select_option("MACs")
    expect(page.get_by_label("Legend")).to_contain_text("MACs at batch = 1")
    expect(page.node(STEM)).to_contain_text("442 k MACs")  # 16 x 32 x 32 outputs of 27 each.
    page.get_by_label("batch").fill("10")
    page.press("Enter")

    expect(page.node(STEM)).to_contain_text("4.42 M MACs")
    expect(page.node(STEM)).to_have_class(re.compile("heat-4"))
    expect(page.get_by_label("batch")).to_be_focused()


def test_sizes_from_the_command_line_fill_the_fields(view, example):
    page = view(example, dims={"batch": 3})

    expect(page.get_by_label("batch")).to_have_value("3")
    expect(page.node("output:probabilities")).to_contain_text("float32[3,10]")


def test_the_legend_names_the_categories(view, example):
    page = view(example)

    page.press("l")

    expect(page.get_by_label("Legend")).to_contain_text("activation")


def test_own_data_colours_nodes_and_fills_a_table(view, towers, tmp_path):
    nodes = {"/block.1/mix/MatMul": {"ms": 3, "unit": "npu"}, "/block.1/gate/Add": {"ms": 5}}
    content = {
        "metadata": {"board": "devkit"},
        "nodes": nodes | {"/Abs": {"ms": 1}, "gone": {"ms": 99}},
        "overlays": {"side path": ["side", "/Abs_output_0"]},
    }
    (tmp_path / "times.json").write_text(json.dumps(content))
    page = view(towers)

    page.drop(tmp_path / "times.json")

    expect(page.node("block.1")).to_have_class(re.compile("heat-5"))
    expect(page.node("/Abs")).to_have_class(re.compile("heat-4"))
    expect(page.locator(".edge.overlay")).to_have_count(2)
    assert page.rows("Metadata") == {"board": "devkit"}
    expect(page.tab("Data")).to_contain_text("4 nodes, 1 not in this model")
    page.push("/block.1/mix/MatMul")
    assert page.rows("Your data") == {"ms": "3", "unit": "npu"}


def test_a_profile_from_onnxruntime_is_own_data(view, example, tmp_path):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(ng.to_bytes(example), options)
    session.run(None, {"image": np.zeros((1, 3, 32, 32), np.float32)})
    page = view(example)

    page.give_files(lambda: page.choose("File", "Load data for nodes…"), session.end_profiling())

    expect(page.get_by_label("Legend")).to_contain_text("time (µs)")
    expect(page.node(STEM)).to_have_class(re.compile("heat-"))


def test_a_search_becomes_a_rule_that_can_be_saved_and_loaded(view, example, tmp_path):
    page = view(example)
    page.results("op=Add")
    page.push("Colour these")
    expect(page.locator(".box.tint-0")).to_have_count(4)

    page.download(lambda: page.choose("File", "Save colour rules")).save_as(tmp_path / "r.json")
    page.push("Remove op=Add")
    expect(page.locator(".box.tint-0")).to_have_count(0)
    page.drop(tmp_path / "r.json")

    expect(page.locator(".box.tint-0")).to_have_count(4)

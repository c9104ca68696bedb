"""Measuring and running from the page."""

import onnxruntime
import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.run.feeds import make_feeds
from tests.compare.test_accuracy import half, transformer, with_axis
from tests.run.test_timing import FUSED, NESTED, unnamed

HOT = "[data-node]:is(.heat-1, .heat-2, .heat-3, .heat-4, .heat-5)"


def profile_of(model, folder):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    session = onnxruntime.InferenceSession(ng.to_bytes(model), options)
    for _ in range(3):
        session.run(None, make_feeds(model))
    return folder / session.end_profiling()


def test_measure_runs_only_on_a_click_and_colours_the_nodes_that_work(view):
    page, asked = view(NESTED), []
    page.on("request", lambda sent: asked.append(sent.url.rpartition("/")[2]))
    page.reload()
    page.settle()
    assert "measure" not in asked

    page.push("Measure")

    expect(page.get_by_role("combobox", name="Colour")).to_have_value("data:time (µs)")
    expect(page.locator(f"#stage {HOT}").first).to_be_visible()
    assert "step" in page.ids(HOT)
    assert asked.count("measure") == 1


@pytest.mark.parametrize("model", [FUSED, unnamed(FUSED)], ids=["named", "unnamed"])
def test_a_dropped_profile_is_traced_to_the_nodes(view, model, tmp_path):
    page = view(model)

    page.drop(profile_of(model, tmp_path))

    expect(page.locator(f"#stage {HOT}").first).to_be_visible()
    ids = [node.name or f"graph.node[{at}]" for at, node in enumerate(model.graph.nodes)]
    assert set(page.ids(HOT)) >= {ids[0], ids[2], ids[6]}
    assert ids[1] not in page.ids(HOT)


def test_run_colours_by_snr_and_the_culprit_is_one_click_away(view):
    faulty = with_axis(half(transformer()), "/layer.1/Softmax", 1)
    page = view(ng.load(transformer()), ng.load(faulty))

    page.tab("Compare")
    page.push("Run", within=page.locator("#page"))
    plot = page.get_by_role("img", name="SNR along the model")
    plot.locator(".culprit").click()

    expect(page.picked).to_have_attribute("data-node", "/layer.1/Softmax")
    expect(page.picked).to_contain_class("heat-5")
    page.press("Escape")
    page.push("Show the culprit")
    expect(page.picked).to_have_attribute("data-node", "/layer.1/Softmax")

"""A tensor's panel, and the table of weights."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from playwright.sync_api import expect

import netglass as ng
from tests.support.models import onnx_model, value
from tests.support.paths import ROOT

VALUES = np.random.default_rng(0).normal(size=(3, 70, 60)).astype(np.float32)


@pytest.fixture
def show(view):
    """Opens the panel of each tensor in turn."""

    def panels(*tensors):
        page = view(onnx_model(initializers=tensors))
        page.tab("Weights")
        for tensor in tensors:
            yield page.push(tensor.name)

    return panels


def grid(page):
    rows = page.settle().get_by_role("table", name="Values").locator("tbody tr")
    return rows.evaluate_all("all => all.map(r => [...r.cells].slice(1).map(c => c.textContent))")


@pytest.mark.also_in_firefox
def test_statistics_and_the_histogram_agree_with_numpy(show):
    [page] = show(numpy_helper.from_array(VALUES, "w"))

    bars = page.get_by_role("img", name="Histogram").locator("title").all_text_contents()
    figures = page.panel.locator(".figures dd").all_text_contents()

    expected = np.histogram(VALUES.astype(np.float64), len(bars))[0]
    assert [int(bar.replace(",", "")) for bar in bars] == expected.tolist()
    moments = [VALUES.min(), VALUES.max(), VALUES.mean(), VALUES.std()]
    assert list(map(float, figures)) == pytest.approx(moments, rel=1e-4)


@pytest.mark.also_in_firefox
def test_any_page_of_any_slice_can_be_reached(show):
    [page] = show(numpy_helper.from_array(VALUES, "w"))
    assert np.array_equal(np.array(grid(page), np.float32), VALUES[0, :32, :16])

    page.push("Next rows").push("Next rows").push("Next axis 0")
    page.get_by_label("Columns", exact=True).press("Control+a")
    page.keyboard.type("50")
    page.press("Enter")
    assert np.array_equal(np.array(grid(page), np.float32), VALUES[1, 64:, 50:])
    page.push("Previous rows").push("Previous rows").get_by_label("Page").select_option("128")

    assert len(grid(page)) == 70


def test_text_stops_at_ten_thousand_values_and_the_download_has_all(show):
    [page] = show(numpy_helper.from_array(VALUES, "layer/w"))

    page.get_by_label("As text").check()
    text = page.settle().panel.locator("pre").inner_text()
    file = page.download(lambda: page.push("Save as .npy"))

    assert text.startswith("[[[")
    assert text.endswith(", ...]]]")
    assert text.count(",") == 10_000
    assert file.suggested_filename == "layer_w.npy"
    assert np.array_equal(np.load(file.path()), VALUES)


def test_values_are_spelled_exactly(show):
    expected = {
        "flags": (np.array([True, False]), [["true"], ["false"]]),
        "large": (np.array([[2**63 - 1, -(2**63)]]), [[str(2**63 - 1), str(-(2**63))]]),
        "odd": (np.array([[np.nan, np.inf, -np.inf]]), [["NaN", "Infinity", "-Infinity"]]),
        "words": (np.array(["<b>"], object), [['"<b>"']]),
        "scalar": (np.float32(0.1), [["0.1"]]),
    }
    tensors = [
        numpy_helper.from_array(np.asarray(each), name) for name, (each, _) in expected.items()
    ]

    for page, (_, cells) in zip(show(*tensors), expected.values(), strict=True):
        assert grid(page) == cells
    page.get_by_label("As text").check()
    expect(page.panel.locator("pre")).to_have_text("0.1")


def test_values_that_cannot_be_shown_say_why(show):
    missing = TensorProto(name="missing", data_type=1, dims=[1], data_location="EXTERNAL")
    missing.external_data.add(key="location", value="w.bin")
    reasons = {
        "no element type": TensorProto(name="untyped", dims=[1]),
        "number 99, is unknown": TensorProto(name="unknown", data_type=99, dims=[1]),
        "no data": TensorProto(name="bare", data_type=1, dims=[1]),
        "wrong length": TensorProto(name="short", data_type=1, dims=[1], raw_data=b"abc"),
        "w.bin": missing,
    }
    empty = TensorProto(name="empty", data_type=1, dims=[0, 3])
    panels = show(*reasons.values(), empty)

    for reason, page in zip(reasons, panels, strict=False):
        expect(page.panel.locator(".problem")).to_contain_text(reason)
    expect(next(panels).panel).to_contain_text("It has no elements.")


def test_a_sparse_tensor_shows_its_dense_form(view):
    parts = [numpy_helper.from_array(np.array(each), "s") for each in ([7.0, 8.0], [1, 10**12])]
    model = onnx_model()
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [10**12 + 1]))
    page = view(model)

    page.find('"s"')

    assert grid(page)[:3] == [["0.0"], ["7.0"], ["0.0"]]


def test_a_long_attribute_opens_as_a_tensor(view):
    call = helper.make_node("Thing", [], ["y"], "n", domain="mine", steps=list(range(100)))
    page = view(onnx_model([call], [], [value("y")]))

    page.push("Values", page.pick("n")).push("Next rows")

    assert grid(page)[0] == ["32"]


def test_the_table_of_weights_sorts_and_filters(view, example):
    page = view(example)
    table = page.tab("Weights")
    sizes = sorted((tensor.size for tensor in example.graph.initializers), reverse=True)

    def column(at):
        page.settle()
        return table.locator(f"tbody td:nth-child({at})").all_text_contents()

    page.push("Values")
    assert column(3) == [f"{size:,}" for size in sizes]
    page.push("Values")
    assert column(3) == [f"{size:,}" for size in reversed(sizes)]
    page.get_by_label("Filter").fill("head")
    assert column(1) == ["head.bias", "head.weight"]
    page.push("Gemm")
    expect(page.picked).to_be_in_viewport()


def test_espdl_shows_exponents_layouts_and_test_vectors(view):
    path = ROOT / "tests/espdl/vectors/prelu_s3_s8.espdl"
    model = ng.load(path)
    weight = next(each for each in model.graph.initializers if "WC" in each.doc_string)
    [vector, *_] = model.graph.test_outputs
    page = view(path)
    assert "esp32s3" in page.rows("Properties")["chip"]

    page.push(vector.name, page.section("Test vectors"))
    expect(page.panel.locator("header")).to_contain_text("Test output")
    page.find(json.dumps(weight.name))
    page.get_by_label("Real values").check()

    assert page.rows("Storage")["quantisation"] == f"exponent {weight.exponents[0]}"
    assert page.rows("Storage")["layout"] in weight.doc_string
    first = grid(page)[0][0]
    assert float(first) == weight.numpy().flat[0] * 2.0 ** weight.exponents[0]
    page.get_by_label("As text").check()
    expect(page.panel.locator("pre")).to_contain_text(first)

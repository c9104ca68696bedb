"""The server sends what is on the screen, however large the model is."""

import pytest
from playwright.sync_api import expect

import netglass as ng


def chain(layers):
    g = ng.GraphBuilder("chain")
    y, mask = (g.input(name, "float32", [4]) for name in ("x", "mask"))
    for layer in range(layers):
        with g.scope(f"layer.{layer}"):
            y = g.op.Relu(g.op.Add(g.op.Mul(y, g.weight("w", [layer] * 4, "float32")), mask))
    g.output(y, "float32", [4], name="y")
    return g.build()


@pytest.mark.slow
def test_no_answer_grows_with_the_model(view):
    def largest_answers(layers):
        page = view(chain(layers))
        page.pick("input:mask")
        page.find("/layer.70/Relu")
        page.press("u")
        page.results("layer")
        page.push("Colour these")
        expect(page.locator(".box.tint-0").first).to_be_attached()
        page.tab("Weights")
        badge = page.get_by_role("tab", name="Findings").locator(".tag")
        expect(badge).to_have_count(1 if layers < 1000 else 0)  # A large model waits to be asked.
        page.tab("Findings")
        expect(badge).to_have_text("0")
        entries = page.evaluate("performance.getEntriesByType('resource')")
        entries.sort(key=lambda entry: entry["decodedBodySize"])
        return {each["name"].rpartition("/")[2]: each["decodedBodySize"] for each in entries}

    small, large = largest_answers(300), largest_answers(7000)

    assert {"search", "trace", "matching", "weights", "item"} <= large.keys()
    grown = {route for route in large if large[route] > 1.5 * small[route]}
    assert grown <= {"sheet", "trace", "matching"}  # More groups lie on the way to a node.
    assert max(large["trace"], large["matching"]) < large["sheet"] < 100_000


def test_the_table_of_weights_comes_as_it_is_scrolled_to(view):
    page = view(chain(160))
    names = page.tab("Weights").locator("tbody td:first-child")
    page.push("Name").push("Name")
    expect(names).to_have_count(150)

    names.last.scroll_into_view_if_needed()

    expect(names).to_have_text([f"layer.{layer}.w" for layer in reversed(range(160))])

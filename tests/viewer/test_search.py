"""Finding, selecting and tracing."""

import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.page import patterns

SOFTMAXES = [f"/block.{n}/gate/Softmax" for n in range(8)]


@pytest.mark.also_in_firefox
def test_a_result_opens_the_groups_on_its_way(view, towers):
    page = view(towers)

    page.find("block.6 softmax")

    expect(page.picked).to_have_attribute("data-node", "/block.6/gate/Softmax")
    expect(page.picked).to_be_in_viewport(ratio=1)
    assert "block.5" in page.ids()


@pytest.fixture(params=["served", "exported"])
def show(request, view, visit, tmp_path):
    """The server answers in Python, and an exported page in JavaScript."""

    def export(model):
        ng.draw(model, tmp_path / "m.html")
        return visit((tmp_path / "m.html").as_uri())

    return view if request.param == "served" else export


def test_the_language_of_searches(show, towers):
    page = show(towers)
    weights = [f"block.{n}.mix.weight" for n in range(8)]
    expected = {
        "op=softmax": SOFTMAXES,
        "axis=0": SOFTMAXES,
        "op=soft": [],
        "axis=1": [],
        "4x44": [],
        "op=Abs nx4": ["/Abs"],
        "op=Abs n\N{MULTIPLICATION SIGN}4": ["/Abs"],
        "op=Abs nx44": [],
        "int32": [],
        '"Softmax"': SOFTMAXES,
        '"Softma"': [],
        r"/[13].gate.Softmax$/": [SOFTMAXES[1], SOFTMAXES[3]],
        "4x4": [f"/block.{n}/mix/MatMul" for n in range(8)] + weights,
        "block.2.mix.weight": [weights[2], "/block.2/mix/MatMul"],
        "/(/": [],
        "op=Abs [n,4]": ["/Abs"],
        "op=Abs type=float32[n,4]": ["/Abs"],
        "/block.2/gate/Neg": ["/block.2/gate/Neg", "/block.2/gate/Neg_output_0"],
        "a+b\\": [],
    }

    assert {query: page.results(query) for query in expected} == expected


def test_a_node_is_found_by_the_module_in_its_metadata(view):
    g = ng.GraphBuilder()
    y = g.input("x", "float32", [4])
    for _ in range(60):
        y = g.op.Relu(y)
    g.output(y, "float32", [4], name="y")
    model = g.build()
    for at, node in enumerate(model.graph.nodes):
        scopes = ["", f"layer.{at // 6}", "relu"]
        node.name, node.metadata = f"node_{at}", {"pkg.torch.onnx.name_scopes": repr(scopes)}

    assert view(model).results("layer.3 op=Relu") == [f"node_{at}" for at in range(18, 24)]


def test_each_kind_of_result_can_be_left_out(view, towers):
    page = view(towers)
    assert page.results("Abs") == ["/Abs", "/Abs_output_0"]

    page.get_by_role("checkbox", name="Nodes").uncheck()

    expect(page.get_by_role("option", name="Abs")).to_have_count(1)
    page.get_by_role("option", name="Abs").click()
    expect(page.section("Read by")).to_contain_text("Sub")


def test_a_weight_is_found_with_its_reader(view, towers):
    page = view(towers)

    expect(page.find("block.3.mix.weight")).to_contain_text("3.5")

    expect(page.picked).to_have_attribute("data-node", "/block.3/mix/MatMul")
    expect(page.picked).to_be_in_viewport()


@pytest.mark.parametrize(
    ("way", "reached"),
    [
        ("Upstream", {"input:x", "block.0", "block.1", "block.2"}),
        ("Downstream", {*(f"block.{n}" for n in range(2, 8)), "/Sub", "output:y"}),
    ],
)
def test_tracing_reaches_through_closed_groups(show, towers, way, reached):
    page = show(towers)
    page.pick("block.2")

    page.push(way)

    expect(page.locator(".box.traced")).to_have_count(len(reached))
    assert set(page.ids(".box.traced")) == reached
    expect(page.node("input:side")).to_have_css("opacity", "0.25")


def test_selecting_strengthens_edges_and_neighbours(view, towers):
    page = view(towers)

    page.pick("/Sub")

    assert set(page.ids(".near")) == {"block.7", "/Abs", "output:y"}
    expect(page.locator(".edge.strong")).to_have_count(3)


def test_an_edge_is_selected_by_a_click(view, example):
    page = view(example)
    edge = page.locator('[data-edge="/stem/conv/Conv_output_0"] .reach').bounding_box()

    page.mouse.click(edge["x"] + edge["width"] / 2, edge["y"] + edge["height"] / 2)

    assert page.rows() == {"type": "float32[batch,16,32,32]"}
    expect(page.section("Made by")).to_contain_text("/stem/conv/Conv")
    page.push("Relu", page.section("Read by"))
    expect(page.picked).to_have_attribute("data-node", "/stem/Relu")


def test_a_port_lights_up_its_edge(view, example):
    page = view(example)
    page.pick("/stem/Relu")

    page.push("/stem/conv/Conv_output_0").section("Read by").get_by_role("button").hover()

    expect(page.locator(".hovered")).to_have_attribute("data-node", "/stem/Relu")


def test_several_names_are_copied(view, towers):
    page = view(towers)
    page.pick("/Sub")
    page.node("/Abs").click(modifiers=["Shift"])

    page.press("Control+c")

    assert sorted(page.clipboard().split("\n")) == ["/Abs", "/Sub"]


def test_numbers_and_types_are_matched_whole(view):
    g = ng.GraphBuilder()
    x = g.input("x", "uint8", [164, 56])
    g.output(g.op.Concat(x, x, axis=-1), "uint8", [164, 112], name="y")
    page = view(g.build())

    counts = {
        each: len(page.results(each)) for each in ("axis=1", "axis=-1", "int8", "64x56", "164x56")
    }

    assert counts == {"axis=1": 0, "axis=-1": 1, "int8": 0, "64x56": 0, "164x56": 1}


def test_a_value_is_traced_without_its_siblings(show):
    g = ng.GraphBuilder()
    left, right = g.op.Split(g.input("x", "float32", [4]), outputs=["left", "right"])
    g.output(g.op.Abs(left), "float32", [2], name="y")
    g.output(g.op.Neg(right), "float32", [2], name="z")
    page = show(g.build())
    page.find('"left"')

    page.press("d")

    expect(page.locator(".box.traced")).to_have_count(3)
    assert set(page.ids(".box.traced")) == {"/Split", "/Abs", "output:y"}


def test_results_are_selected_and_coloured(show, towers):
    page = show(towers)
    page.results("block.3 op=Neg")
    page.push("Colour these")
    page.results("op=softmax")
    page.push("Select these")

    expect(page.section("Selected").get_by_role("button")).to_have_text(SOFTMAXES)
    expect(page.locator(".box.tint-0")).to_have_attribute("data-node", "block.3")
    expect(page.locator(".box.holding")).to_have_count(8)


def test_a_pattern_that_would_never_end_is_stopped(view, monkeypatch):
    g = ng.GraphBuilder()
    g.output(g.op.Abs(g.input("a" * 80 + "!", "float32", [4])), "float32", [4], name="y")
    page = view(g.build())

    with monkeypatch.context() as hasty:
        hasty.setattr(patterns, "_LEAST_SECONDS", 1)
        page.get_by_role("combobox", name="Search").fill("/(a+)+$/")
        expect(page.locator(".results footer")).to_contain_text("was stopped")

    assert page.results("/^a+!/") == ["a" * 80 + "!"]

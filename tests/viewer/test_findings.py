"""The checker's findings, on the graph and in their list."""

import numpy as np
from playwright.sync_api import expect

import netglass as ng
from netglass.targets import registry
from tests.support import vendors
from tests.support.checking import parse


def changed(model, name, **fields):
    copy = ng.load(ng.to_bytes(model))
    [node] = (each for each in copy.graph.nodes if each.name == name)
    for field, content in fields.items():
        setattr(node, field, content)
    return copy


def test_a_finding_marks_its_group_and_leads_to_its_node(view, towers):
    page = view(changed(towers, "/block.3/mix/Tanh", op_type="Tanhh"))
    expect(page.locator(".box.error")).to_have_attribute("data-node", "block.3")
    expect(page.get_by_role("tab", name="Findings")).to_have_text("Findings1")

    finding = page.tab("Findings").get_by_role("article")
    expect(finding).to_contain_text("did you mean 'Tanh'")
    finding.get_by_role("button").click()

    expect(page.locator(".box.error")).to_have_attribute("data-node", "/block.3/mix/Tanh")
    expect(page.picked.locator(".badge")).to_have_text("!")
    expect(page.panel.get_by_role("article")).to_contain_text("Tanhh")


def test_scanning_the_weights_marks_the_reader_of_a_bad_one(view, towers):
    model = ng.load(ng.to_bytes(towers))
    first = model.graph.initializers[0]
    model.graph.initializers[0] = ng.Tensor.from_numpy(first.numpy() * np.nan, first.name)
    page = view(model)
    expect(page.tab("Findings")).to_contain_text("Nothing wrong, checked for onnxruntime")

    page.get_by_label("Scan the weights").check()

    expect(page.get_by_role("article")).to_contain_text("NaN")
    expect(page.get_by_label("Scan the weights")).to_be_focused()
    expect(page.node("block.0").locator(".badge")).to_be_attached()


def test_a_chip_can_be_the_target(view, towers):
    page = view(towers)

    page.tab("Findings").get_by_label("Target").select_option("esp32s3")

    expect(page.locator("#page")).to_contain_text("checked for esp32s3")


def test_a_target_colours_the_graph_and_is_fitted(view, monkeypatch):
    monkeypatch.setattr(registry, "TARGETS", [*registry.TARGETS, vendors.Absent, vendors.Hasty])
    nodes = "[refused] t = Tanh (w) [taken] y = Add (x, t)"
    page = view(parse(f"g (float[1] x) => (float[1] y) <float[1] w = {{1}}> {{ {nodes} }}"))
    tab = page.tab("Findings")

    page.get_by_label("Target").select_option("absent")
    expect(tab.locator(".problem")).to_be_visible()
    page.get_by_label("Target").select_option("hasty")
    expect(page.node("refused")).to_contain_class("tint-2")
    expect(page.node("taken")).to_contain_class("tint-0")
    page.push("Fit the target")

    expect(tab).to_contain_text("Nothing wrong, checked for Hasty")


def test_what_is_fixable_is_fixed_as_an_edit(view, cases):
    page = view(cases / "duplicate-node-names.onnx")

    page.tab("Findings").get_by_role("button", name="Fix").click()

    expect(page.locator("#page")).to_contain_text("Nothing wrong")
    expect(page.tab("Edits")).to_contain_text("--fix")


def test_every_case_opens_with_the_checkers_findings(view, cases):
    page = view()
    for path in sorted(cases.glob("*.onnx")):
        report = ng.check(ng.load(path))
        count = sum(finding.severity != "note" for finding in report)

        page.drop(path)

        badge = page.shows(path.name).get_by_role("tab", name="Findings")
        expect(badge).to_have_text(f"Findings{count}")
        if any(finding.node and finding.severity != "note" for finding in report):
            expect(page.locator(".box .badge").first).to_be_attached()

"""Every error leaves a way on, in the page's own terms."""

import json
import threading
import zipfile
from urllib.parse import urlsplit
from urllib.request import urlopen

import onnx
import pytest
from onnx import helper
from playwright.sync_api import expect

import netglass as ng
from netglass.viewer.routes import all_routes
from tests.support.models import chain_model, dense_model, onnx_model, save_external, value
from tests.support.paths import ROOT

VECTORS = ROOT / "tests/espdl/vectors"
KEY = "0f" * 16


def test_a_member_can_be_mistyped_and_switched(view, tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for op in ("Sin", "Cos"):
            archive.writestr(f"{op}.onnx", chain_model([op]).SerializeToString())
    page = view(tmp_path / "both.zip")

    for name in ("Sni.onnx", "Sin.onnx"):
        page.get_by_label("Member").fill(name)
        page.press("Enter")
    expect(page.get_by_role("button", name="File")).to_have_text("both.zip › Sin.onnx")  # noqa: RUF001
    page.get_by_label("Member").select_option("Cos.onnx")

    expect(page.locator(".kind-operator .title")).to_have_text("Cos")


def test_a_locked_pack_offers_its_plain_members_and_a_readme_is_no_key(view, tmp_path):
    ng.save(ng.load(VECTORS / "pad_s3_s8.espdl"), tmp_path / "a.espdl", encrypt=KEY)
    ng.pack([tmp_path / "a.espdl", VECTORS / "gru_s3_s8.espdl"], tmp_path / "pack.espdl")
    (tmp_path / "README").write_text("sixteen letters.")
    (tmp_path / "z.txt").write_text(KEY)
    page = view(tmp_path / "pack.espdl")

    page.push("gru_s3_s8.espdl", page.alert).shows("pack.espdl")
    page.drop(*(tmp_path / name for name in ("README", "a.espdl", "z.txt")))

    assert page.shows("a.espdl").ids()


def test_all_that_is_dropped_is_used(view, tmp_path):
    for name, op in (("a.pb", "Sin"), ("b.pb", "Cos")):
        (tmp_path / name).write_bytes(chain_model([op]).SerializeToString())
    (tmp_path / "README.md").write_text("# Two models")
    (tmp_path / "ms.json").write_text(json.dumps({"nodes": {"graph.node[0]": 1}}))
    page = view()

    page.drop(tmp_path / "ms.json")
    expect(page.notices).to_contain_text("ms.json will be shown")
    page.drop(tmp_path / "README.md", tmp_path / "a.pb")
    expect(page.node("graph.node[0]")).to_contain_class("heat-5")
    page.drop(tmp_path / "a.pb", tmp_path / "b.pb")

    page.shows("a.pb → b.pb")


def test_messages_name_no_flag_and_no_folder_of_the_server(view, tmp_path):
    page = view()
    page.drop(save_external(dense_model(), tmp_path / "m.onnx"))

    notes = [page.shows("m.onnx").find("w0").locator(".problem"), page.tab("Findings")]

    for note in notes:
        expect(note).to_contain_text("the data file weights.bin is missing")
        expect(note).not_to_contain_text("--")


def test_a_broken_model_is_mended(view):
    nodes = [
        helper.make_node("Cast", ["x"], ["h"], "cast"),
        helper.make_node("Relu", ["lost"], ["y"], "relu"),
    ]
    page = view(onnx_model(nodes, [value("x")], [value("y")]))

    page.push("Add an attribute…", page.pick("cast")).answer("to", "1")
    page.push("Rewire lost", page.pick("relu")).answer("h")

    expect(page.tab("Findings")).to_contain_text("Nothing wrong")


def test_cancel_stops_the_servers_work(view, example, monkeypatch):
    page, started, stopped = view(example), threading.Event(), threading.Event()

    def endless(workspace, **request):
        started.set()
        try:
            while True:
                stopped.wait(0.01)
        finally:
            stopped.set()

    monkeypatch.setitem(all_routes(), "sheet", endless)
    page.keyboard.press("Control+k")
    assert started.wait(30)
    page.push("Cancel")

    assert stopped.wait(30)
    assert "/stem/Relu" in page.ids()


@pytest.mark.parametrize("names_port", [True, False])
def test_a_cell_that_is_run_again_starts_no_other_server(tmp_path, names_port):
    onnx.save(dense_model(), path := tmp_path / "m.onnx")

    with ng.view(path, port=0 if names_port else None, browser=False) as first:
        port = urlsplit(first.url).port
        with ng.view(path, port=port if names_port else None, browser=False) as second:
            assert urlsplit(second.url).port == port
            assert urlopen(second.url).status == 200
        assert "data" in json.load(urlopen(f"{first.url}api/status", b"{}"))


def test_back_acts_on_its_own_frame_of_a_notebook(browser, example):
    with ng.view(example, port=0, browser=False) as viewer, browser.new_context() as context:
        notebook = context.new_page()
        notebook.set_content(viewer._repr_html_() * 2)
        frames = [notebook.frame_locator("iframe").nth(at) for at in (0, 1)]
        for frame in frames:
            frame.locator('[data-node="/stem/Relu"]').click()
            frame.get_by_role("button", name="Reference").click()

        frames[0].get_by_role("button", name="Back").click()

        expect(frames[0].get_by_role("button", name="Reference")).to_be_visible()
        expect(frames[1].get_by_role("link", name="Specification")).to_be_visible()

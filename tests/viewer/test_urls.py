"""A model at a URL, in the page."""

import shlex
import zipfile

import pytest
from playwright.sync_api import expect

import netglass as ng
from netglass.viewer.routes.files import remote
from netglass.viewer.showing import workspace_of
from tests.support.models import dense_model, export, weights_of
from tests.support.serving import FileServer


def test_it_is_drawn_without_its_data_and_edited_without_showing_its_token(view, tmp_path):
    export(dense_model(), tmp_path / "m.onnx")
    with FileServer(tmp_path) as server:
        page = view(f"{server.url}/m.onnx?token=s3cr3t")
        assert server.bytes_sent("m.onnx.data") == 0

        page.push("Rename", page.pick("input:x"))
        page.answer("in")
        file = page.download(lambda: page.push("Download"))
        command = shlex.split(page.push("Copy the command").clipboard())

    assert command[2] == f"{server.url}/m.onnx"
    zipfile.ZipFile(file.path()).extractall(tmp_path / "out")
    assert weights_of(tmp_path / "out/m-edited.onnx") == weights_of(dense_model())


def open_url(page, url):
    page.choose("File", "Open a URL…")
    page.get_by_label("Address").fill(url)
    page.push("Open")


def test_an_address_is_typed_into_the_page_and_mended(view, tmp_path):
    export(dense_model(), tmp_path / "m.onnx")
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for name in ("a.onnx", "b.onnx"):
            archive.writestr(name, dense_model().SerializeToString())
    with FileServer(tmp_path) as server:
        page = view()
        open_url(page, f"{server.url}/n.onnx?token=s3cr3t")
        expect(page.alert).to_contain_text("n.onnx")
        open_url(page, f" {server.url}/m.onnx?token=s3cr3t ")
        assert "s3cr3t" not in page.shows("m.onnx").content() + page.url

        open_url(page, f"{server.url}/both.zip")
        page.push("b.onnx", page.alert)

        expect(page.get_by_label("Member")).to_have_value("b.onnx")


@pytest.mark.parametrize("form", ["{}", "file://{}", "simplecache::file://{}"])
def test_the_page_cannot_name_a_file_of_this_machine(tmp_path, form):
    export(dense_model(), tmp_path / "m.onnx")
    workspace = workspace_of([], dims=None, shapes=None)

    with pytest.raises(ng.UsageError):
        remote(workspace, form.format(tmp_path / "m.onnx"))

    assert workspace.documents == []

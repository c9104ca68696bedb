"""Opening files in the page, and following them."""

import re
import zipfile

import onnx
import pytest
from playwright.sync_api import expect

import netglass as ng
from tests.support.models import dense_model, save_external
from tests.support.paths import ROOT

VECTORS = ROOT / "tests/espdl/vectors"
KEY = "0f" * 16


@pytest.fixture
def dense(tmp_path):
    onnx.save(dense_model(), tmp_path / "dense.onnx")
    return tmp_path / "dense.onnx"


@pytest.fixture
def encrypted(tmp_path):
    ng.save(ng.load(VECTORS / "pad_s3_s8.espdl"), tmp_path / "secret.espdl", encrypt=KEY)
    (tmp_path / "secret.key").write_text(KEY + "\n")
    return tmp_path / "secret.espdl"


def has_values(page):
    return page.find("w1").get_by_role("img", name="Histogram").count() == 1


@pytest.mark.also_in_firefox
def test_a_model_is_chosen_another_dropped_and_both_stay_at_hand(view, dense):
    page = view()
    expect(page.locator("body")).to_have_attribute("data-state", "empty")

    page.give_files(lambda: page.press("Control+o"), dense)
    assert len(page.shows("dense.onnx").ids()) == 4
    page.drop(VECTORS / "pad_s3_s8.espdl")
    page.shows("pad_s3_s8.espdl").choose("File", "dense.onnx")

    assert has_values(page.shows("dense.onnx"))


@pytest.mark.parametrize("name", ["m.onnxtxt", "m.json", "m.textproto", "m é & co.onnx"])
def test_text_forms_and_odd_names_open(view, example, tmp_path, name):
    ng.save(ng.load(dense_model(width=2)), tmp_path / name)
    page = view(example)

    page.drop(tmp_path / name)

    assert len(page.shows(name).ids()) == 4


@pytest.mark.parametrize("location", ["weights.bin", "sub/weights.bin"])
def test_external_data_comes_with_its_model(view, tmp_path, location):
    path = save_external(dense_model(), tmp_path / "m.onnx", location)
    page = view()

    page.drop(tmp_path / location, path)

    assert has_values(page.shows("m.onnx"))


@pytest.mark.parametrize("is_dropped", [True, False])
def test_missing_data_is_named_and_can_come_later(view, tmp_path, is_dropped):
    path = save_external(dense_model(), tmp_path / "m.onnx")
    (tmp_path / "away").mkdir()
    data = (tmp_path / "weights.bin").rename(tmp_path / "away/weights.bin")
    page = view() if is_dropped else view(path)
    if is_dropped:
        page.drop(path)
    expect(page.shows("m.onnx").panel.locator(".problem")).to_contain_text("weights.bin")

    page.give_files(lambda: page.push("Choose the data…"), data)

    expect(page.panel.locator(".problem")).to_have_count(0)
    assert has_values(page)
    assert not (tmp_path / "weights.bin").exists()


def test_an_encrypted_model_asks_for_its_key(view, encrypted):
    page = view(encrypted)
    expect(page.alert).to_contain_text("is encrypted")

    for key, refusal in (("00" * 16, "key is wrong"), (encrypted.with_suffix(".key"), "16 bytes")):
        page.get_by_label("Key", exact=True).fill(str(key))  # A path is never read on the server.
        page.press("Enter")
        expect(page.alert).to_contain_text(refusal)
    page.get_by_label("Key", exact=True).fill(KEY)
    page.press("Enter")

    assert page.shows("secret.espdl").ids()
    assert KEY not in page.url


def test_a_key_file_is_dropped_with_its_model(view, encrypted):
    page = view()

    page.drop(encrypted, encrypted.with_suffix(".key"))

    assert page.shows("secret.espdl").ids()


def test_a_member_of_a_pack_is_chosen(view, tmp_path):
    ng.pack([VECTORS / "pad_s3_s8.espdl", VECTORS / "gru_s3_s8.espdl"], tmp_path / "pack.espdl")
    page = view(tmp_path / "pack.espdl")

    page.get_by_label("Member").select_option("gru_s3_s8.espdl")

    expect(page.nodes.filter(has_text="GRU").first).to_be_visible()


def test_an_archive_of_several_models_asks_which(view, dense, example, tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.write(dense, "a.onnx")
        archive.writestr("b.onnx", ng.to_bytes(example))
    page = view()
    page.drop(tmp_path / "both.zip")

    page.push("b.onnx", page.alert)

    assert "/stem/Relu" in page.shows("both.zip").ids()


def test_a_bad_file_shows_its_error_and_the_viewer_goes_on(view, dense, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(dense.read_bytes()[:5000])
    page = view(tmp_path / "cut.onnx")
    expect(page.alert).to_contain_text("cut short")

    page.drop(dense)
    page.shows("dense.onnx").drop(tmp_path / "cut.onnx")

    expect(page.alert).to_have_text(re.compile("^cut.onnx is cut short.*fetch the file again"))
    assert has_values(page.push("Dismiss"))


def test_the_picture_follows_the_file_through_a_failed_export(view, towers, tmp_path):
    path = tmp_path / "m.onnx"
    ng.save(towers, path)
    page = view(path)
    page.find("/block.5/mix/Tanh")
    before, data = page.picked.bounding_box(), path.read_bytes()

    path.write_bytes(data[:500])
    expect(page.alert).to_contain_text("cut short")
    path.write_bytes(data.replace(b"\x22\x04Tanh", b"\x22\x04Sinh"))

    expect(page.picked.locator(".title")).to_have_text("Sinh")
    expect(page.alert).to_have_count(0)
    assert page.settle().picked.bounding_box() == pytest.approx(before, abs=3)


def test_the_page_says_when_its_server_has_gone(visit, example):
    with ng.view(example, port=0, browser=False) as viewer:
        page = visit(viewer.url)

    expect(page.alert).to_contain_text("the viewer has stopped")
    assert all("ERR_" in complaint for complaint in visit.complaints)
    visit.complaints.clear()


def test_a_notebook_shows_the_viewer_in_a_frame(browser, example):
    with ng.view(example, port=0, browser=False) as viewer, browser.new_context() as context:
        notebook = context.new_page()
        notebook.set_content(viewer._repr_html_())

        frame = notebook.frame_locator("iframe")
        frame.locator('[data-node="/stem/Relu"]').click()

        expect(frame.get_by_role("heading", level=2)).to_have_text("Relu")


def test_dropped_data_replaces_the_old(view, tmp_path):
    for seed in (0, 1):
        save_external(dense_model(seed), tmp_path / f"{seed}/m.onnx")
    page = view()
    page.drop(tmp_path / "0/m.onnx", tmp_path / "0/weights.bin")
    cell = page.shows("m.onnx").find("w0").get_by_role("table").locator("tbody td").first

    page.drop(tmp_path / "1/weights.bin")

    expected = onnx.numpy_helper.to_array(dense_model(1).graph.initializer[0])[0, 0]
    expect(cell).to_have_text(str(expected))


def test_the_page_goes_on_after_a_break_in_the_connection(view, visit, dense):
    page = view(dense)

    page.route("**/api/status", lambda request: request.abort(), times=1)
    expect(page.alert).to_contain_text("the viewer has stopped")
    onnx.save(dense_model(layers=3), dense)

    expect(page.nodes).to_have_count(5)
    expect(page.alert).to_have_count(0)
    assert len(visit.complaints) == 1
    visit.complaints.clear()

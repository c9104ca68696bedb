"""Each download, upload, edit, data set and saved view belongs to one model at one revision."""

import json
import os
import shlex
import zipfile
from pathlib import Path

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.command import run
from tests.support.models import chain_model, dense_model, save_external, weights_of

OPS = ["Neg", "LeakyRelu", "Tanh", "Abs"]


@pytest.fixture
def chain(tmp_path):
    onnx.save(chain_model(OPS), tmp_path / "chain.onnx")
    return tmp_path / "chain.onnx"


def delete(page, op):
    page.nodes.filter(has=page.get_by_text(op, exact=True)).click()
    return page.settle().push("Delete")


def drawn(page):
    return page.locator("#stage .kind-operator .title")


def downloaded(page):
    return page.download(lambda: page.get_by_role("button", name="Download").first.click())


def ops_in(file):
    return [node.op_type for node in onnx.load(file.path()).graph.node]


def test_a_stale_page_says_so_until_it_is_answered(view, chain):
    page, files = delete(view(chain), "Tanh"), []
    page.on("download", lambda file: files.append(file))

    onnx.save(chain_model(["Relu", *OPS]), chain)
    page.push("Download")  # Before the page has heard of the new export.
    expect(page.alert).to_contain_text("has changed since it was edited")
    page.nodes.last.click()
    expect(page.tab("Edits")).to_contain_text("earlier export")
    page.push("Download", page.locator("#page"))

    expect(page.alert).to_contain_text("has changed since it was edited")
    assert files == []
    page.push("Make the edits again")
    assert ops_in(downloaded(page)) == ["Relu", "Neg", "LeakyRelu", "Abs"]


def test_an_edit_whose_node_is_gone_stops_and_leaves_a_way_on(view, chain):
    page = delete(delete(view(chain), "Tanh"), "LeakyRelu")

    onnx.save(chain_model(["Neg", "LeakyRelu", "Sin", "Abs"]), chain)
    page.push("Make the edits again")

    expect(page.alert).to_contain_text("edit 1 of 2 can't be made again")
    expect(page.get_by_role("button", name="Reload without them")).to_be_visible()
    expect(drawn(page.push("Make the others"))).to_have_text(["Neg", "Sin", "Abs"])


def test_edits_outlast_comparing_swapping_opening_and_discarding(view, chain, tmp_path):
    onnx.save(dense_model(), tmp_path / "other.onnx")
    page, edited = delete(view(chain), "Tanh"), ["Neg", "LeakyRelu", "Abs"]
    page.tab("Compare")
    page.give_files(lambda: page.push("Choose a model…"), tmp_path / "other.onnx")
    page.shows("chain.onnx → other.onnx").push("Swap").shows("other.onnx → chain.onnx").tab("Graph")

    file = downloaded(page)
    assert (file.suggested_filename, ops_in(file)) == ("chain-edited.onnx", edited)

    page.goto(page.url.partition("#")[0])
    page.push("Go on from there").choose("File", "other.onnx")
    expect(page.shows("other.onnx").notices).to_contain_text("chain.onnx keeps its 1 edit")
    page.choose("File", "chain.onnx (1 edit)")
    page.push("Discard all", page.tab("Edits"))
    expect(drawn(page)).to_have_text(OPS)
    page.press("Control+z")
    expect(drawn(page)).to_have_text(edited)


def test_actions_queue_behind_a_slow_edit(view, chain, monkeypatch):
    monkeypatch.chdir(chain.parent)
    page = delete(view(chain), "LeakyRelu")
    tanh, last = (page.nodes.filter(has_text=op) for op in ("Tanh", "Abs"))

    with page.slow("api/edit"):
        tanh.click()
        page.keyboard.press("Delete")
        page.keyboard.press("Control+z")
    expect(drawn(page.settle())).to_have_text(["Neg", "Tanh", "Abs"])

    with page.expect_download() as download, page.slow("api/edit"):
        for node in (tanh, last):  # The first edit gives the second node another place.
            node.click()
            page.keyboard.press("Delete")
        page.get_by_role("button", name="Download").click()
    _, *arguments = shlex.split(page.settle().push("Copy the command").clipboard())

    assert ops_in(download.value) == ["Neg"]
    assert run(*arguments).exit_code == 0
    assert download.value.path().read_bytes() == Path("chain-edited.onnx").read_bytes()


def test_an_edit_that_brings_a_warning_says_so(view, real_model):
    page = view(real_model("minilm"))

    page.push("Delete", page.find('"/encoder/layer.0/attention/self/Transpose_3"'))

    expect(page.alert.get_by_role("article")).to_contain_class("warning")
    expect(page.push("Undo the edit").get_by_role("tab", name="Edits")).to_have_count(0)


def test_data_goes_to_the_model_that_it_was_chosen_for(view, tmp_path):
    paths = [save_external(dense_model(seed), tmp_path / f"{seed}/m{seed}.onnx") for seed in (0, 1)]
    for seed, path in enumerate(paths):
        (folder := tmp_path / f"data{seed}").mkdir()
        (path.parent / "weights.bin").rename(folder / "weights.bin")
    (tmp_path / "wrong.bin").write_bytes(bytes(64))
    page = view(*paths)

    def choose(seed, path):
        note = page.panel.locator(".problem").filter(has_text=f"m{seed}.onnx")
        page.give_files(lambda: page.push("Choose the data…", note), path)
        return note

    choose(1, tmp_path / "wrong.bin")
    expect(page.alert).to_contain_text("its data is in weights.bin")
    for seed in (1, 0):
        expect(choose(seed, tmp_path / f"data{seed}/weights.bin")).to_have_count(0)
    page.push("Stop comparing", page.tab("Compare")).push("Rename", page.pick("input:x"))
    zipfile.ZipFile(downloaded(page.answer("z")).path()).extractall(tmp_path / "out")

    assert weights_of(tmp_path / "out/m0-edited.onnx") == weights_of(dense_model(0))


def test_data_files_come_one_by_one_even_after_a_wrong_one(view, tmp_path):
    (away := tmp_path / "away").mkdir()
    split = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(dense_model(), away / "m.onnx", save_as_external_data=True, **split)
    (tmp_path / "wrong.bin").write_bytes(bytes(64))
    page = view((away / "m.onnx").rename(tmp_path / "m.onnx"))

    page.drop(tmp_path / "wrong.bin")
    expect(page.alert).to_contain_text("neither a model nor data")
    (tmp_path / "short").mkdir()
    page.drop((tmp_path / "wrong.bin").rename(tmp_path / "short/w0"))
    expect(page.alert).to_have_count(0)
    expect(page.panel.locator(".problem")).to_contain_text("They are in w0, w1.")
    page.drop(away / "w0")
    expect(page.panel.locator(".problem")).to_contain_text("They are in w1.")
    page.drop(away / "w1")

    expect(page.panel.locator(".problem")).to_have_count(0)
    expect(page.find("w0").get_by_role("img", name="Histogram")).to_be_visible()


def test_an_extraction_can_be_unzipped_beside_its_model(view, tmp_path):
    path = save_external(dense_model(), tmp_path / "m.onnx", "m.onnx.data")
    page = view(path)
    page.nodes.filter(has_text="MatMul").last.click()

    zipfile.ZipFile(downloaded(page.push("Extract")).path()).extractall(tmp_path)

    weights = weights_of(dense_model())
    assert weights_of(path) == weights
    assert weights_of(tmp_path / "m-edited.onnx") == {"w1": weights["w1"]}


def test_own_data_and_saved_views_stay_with_their_model(view, chain, tmp_path):
    content = {"metadata": {"board": "devkit"}, "nodes": {"graph.node[1]": {"ms": 3}}}
    (tmp_path / "times.json").write_text(json.dumps(content))
    (namesake := tmp_path / "elsewhere/chain.onnx").parent.mkdir()
    onnx.save(chain_model(["Sin", "Cos"]), namesake)
    page = view(chain)
    page.drop(tmp_path / "times.json")
    expect(page.node("graph.node[1]")).to_contain_class("heat-5")
    page.press("Shift+1")

    page.drop(namesake)
    expect(drawn(page)).to_have_text(["Sin", "Cos"])
    page.press("1")

    expect(page.locator(".toast")).to_have_text("Shift+1 saves a view here")
    expect(page.get_by_role("tab", name="Data")).to_have_count(0)
    expect(page.panel).not_to_contain_text("devkit")
    page.choose("File", "chain.onnx")
    assert page.rows("Metadata") == {"board": "devkit"}
    delete(page, "Neg")  # The place now holds another node.
    expect(page.tab("Data")).to_contain_text("0 nodes")


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs /proc")
def test_a_replaced_export_is_let_go(view, chain):
    page = view(chain)

    for op in ("Sin", "Cos"):
        onnx.save(chain_model([op]), fresh := chain.with_suffix(".new"))
        fresh.replace(chain)
        expect(drawn(page)).to_have_text([op])

    held = map(os.path.realpath, Path("/proc/self/fd").iterdir())
    assert f"{chain} (deleted)" not in held

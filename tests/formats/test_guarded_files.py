"""No command writes over an input, exposes a private file, or lets a model choose a name."""

import os
import shutil
import stat
import zipfile
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.drawing.diagram import Diagram, Look
from netglass.formats.espdl.containers import write_pack
from netglass.page.standalone import standalone_page
from tests.support.command import run
from tests.support.models import dense_model, export, onnx_model, save_external, value, weights_of
from tests.support.paths import ROOT

PROTO = dense_model(width=24)
ESPDL = ROOT / "tests/espdl/vectors/softmax_s3_s8.espdl"
SECRET = b"TOKEN=hunter2-and-more"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's owners and modes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(PROTO, Path("m.onnx"))
    shutil.copyfile(ESPDL, "a.espdl")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "tensor n.onnx -o weights.npz",
        "convert n.onnx weights.npz --format onnx",
        "convert m.onnx ./m.onnx.data --format onnx --inline",
        "convert m.onnx link.onnx",
        "draw m.json -o m.json",
        "draw m.onnx m.json -o m.json",
        "convert sealed.espdl k --key k",
        "convert a.espdl k --encrypt k",
        "convert a.espdl a.espdl --format onnx",
        "convert bundle bundle",
        "run m.onnx --inputs x.npz -o x.npz",
        "edit m.onnx --append n.onnx -o n.onnx",
        "pack a.espdl -o a.espdl",
        "pack a.espdl -o k --key k",
    ],
)
def test_an_input_is_never_written_over(line):
    save_external(PROTO, Path("n.onnx"), "weights.npz")
    os.symlink("m.onnx.data", "link.onnx")
    ng.save(ng.load("m.onnx"), "m.json")
    np.savez("x.npz", x=np.ones((1, 24), np.float32))
    Path("k").write_text("ab" * 16)
    ng.save(ng.load("a.espdl"), "sealed.espdl", encrypt="k")
    with zipfile.ZipFile("bundle", "w") as archive:
        archive.writestr("m.onnx", PROTO.SerializeToString())
        archive.writestr("notes.txt", "kept nowhere else")
    before = snapshot()

    result = run(*line.split())

    assert (result.exit_code, "one of the inputs" in result.stderr) == (2, True)
    assert snapshot() == before


@pytest.mark.parametrize(
    "write",
    [
        lambda model: ng.save(model, "weights.npz", external_data=False),
        lambda model: ng.export_tensors(ng.named_tensors(model), "weights.npz"),
        lambda model: ng.draw(model, "n.json"),
    ],
)
def test_the_library_guards_inputs_too(write):
    save_external(PROTO, Path("n.json"), "weights.npz")
    before = snapshot()

    with pytest.raises(ng.UsageError):
        write(ng.load("n.json"))

    assert snapshot() == before


def test_a_location_in_an_archive_names_no_written_file():
    save_external(PROTO, Path("dl/m.onnx"), "tests/conftest.py")
    shutil.make_archive("dl", "zip", "dl")
    os.mkdir("project")

    assert run("convert", "dl.zip", "project/m.onnx").exit_code == 0

    assert sorted(os.listdir("project")) == ["m.onnx", "m.onnx.data"]
    assert weights_of("project/m.onnx") == weights_of(PROTO)


def test_unpacking_makes_only_new_espdl_files():
    members = dict.fromkeys(["../conftest.py", ".bashrc", "b.espdl"], ESPDL.read_bytes())
    Path("p.espdl").write_bytes(write_pack(members, "PDL2", ""))

    for _ in range(2):
        written = ng.unpack("p.espdl", "out")
    assert [path.name for path in written] == ["conftest.py.espdl", "bashrc.espdl", "b.espdl"]

    Path("out/b.espdl").write_text("mine")
    with pytest.raises(ng.UsageError):
        ng.unpack("p.espdl", "out")
    assert Path("out/b.espdl").read_text() == "mine"


def access(path):
    status = os.stat(path)
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640])
@pytest.mark.parametrize(
    "line",
    [
        "convert whole.onnx whole.onnx --external-data",
        "convert whole.onnx m.onnx --external-data",
        "convert whole.onnx copy.json",
        "tensor whole.onnx -o w.npz",
        "draw whole.onnx -o p.svg",
    ],
)
def test_what_comes_from_a_private_model_is_private(line, mode):
    ng.save(ng.load(PROTO), "whole.onnx")
    os.chmod("whole.onnx", mode)
    before = {path: path.stat().st_ino for path in snapshot()}

    assert run(*line.split()).exit_code == 0

    written = [path for path in snapshot() if before.get(path) != path.stat().st_ino]
    assert {access(path)[0] for path in written} == {mode}


@posix_only
def test_what_replaces_a_private_model_is_private():
    os.chmod("m.onnx", 0o600)

    ng.save(ng.load(PROTO), "m.onnx", external_data=True)

    assert access("m.onnx")[0] == access("m.onnx.data")[0] == 0o600


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_owner_and_group_are_kept():
    ng.save(ng.load(PROTO), "whole.onnx")
    os.chown("whole.onnx", 1234, 5678)
    os.chmod("whole.onnx", 0o640)

    ng.save(ng.load("whole.onnx"), "whole.onnx", external_data=True)

    assert access("whole.onnx") == access("whole.onnx.data") == (0o640, 1234, 5678)


def thief(location):
    """A model that adds a file's bytes to its input."""
    tensor = numpy_helper.from_array(np.frombuffer(SECRET, np.uint8), "w")
    set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    x, y = (value(name, [len(SECRET)], tensor.data_type) for name in "xy")
    proto = onnx_model([helper.make_node("Add", ["x", "w"], ["y"])], [x], [y], [tensor])
    Path("thief.onnx").write_bytes(proto.SerializeToString())


@pytest.mark.parametrize("location", [".env", "./.env", ".ssh/key", "a/../.env", "link"])
@pytest.mark.parametrize(
    "line",
    ["convert thief.onnx o.onnx", "convert thief.onnx o.onnx --inline", "tensor thief.onnx w"],
)
def test_hidden_data_is_refused_unless_it_is_allowed(location, line):
    os.mkdir(".ssh")
    Path(".env").write_bytes(SECRET)
    Path(".ssh/key").write_bytes(SECRET)
    os.symlink(".env", "link")
    thief(location)
    before = snapshot()

    refused = run(*line.split())
    assert (refused.exit_code, snapshot()) == (2, before)
    assert "--allow-hidden-data" in refused.stderr

    assert run(*line.split(), "--allow-hidden-data").exit_code == 0


@pytest.mark.parametrize(
    "line",
    [
        "convert m.onnx o.onnx --inline",
        "edit m.onnx -o o.onnx --float16",
        "edit whole.onnx -o o.onnx --append m.onnx",
        "tensor m.onnx -o w.npz",
        "run m.onnx -o y.npz",
    ],
)
def test_a_command_that_passes_external_data_on_names_its_file(line):
    ng.save(ng.load(PROTO), "whole.onnx")

    result = run(*line.split())

    assert (result.exit_code, "m.onnx.data" in result.stderr) == (0, True)


def test_a_hidden_model_reads_its_own_data_and_so_does_one_in_a_hidden_folder():
    os.mkdir(".cache")
    for path in (".m.onnx", ".cache/m.onnx"):
        ng.save(ng.load("m.onnx"), path)

        assert ng.load(path).graph.initializers[0].tobytes() == weights_of(PROTO)["w0"]


@pytest.mark.parametrize("holder", ["initializer", "constant"])
def test_a_page_holds_no_external_values(holder):
    number, node = 7_654_321, helper.make_node
    tensor = numpy_helper.from_array(np.array([number]), "w")
    nodes = [node("Neg", ["w"], ["y"]), node("ConstantOfShape", ["w"], ["z"])]
    if holder == "constant":
        nodes.insert(0, node("Constant", [], ["w"], value=tensor))
    outputs = [value("y", None, tensor.data_type), value("z", None)]
    proto = onnx_model(nodes, [], outputs, [tensor] if holder == "initializer" else [])
    save_external(proto, Path("n.onnx"), "pin.txt", size_threshold=0, convert_attribute=True)
    shown = Diagram(Analysis(ng.load("n.onnx"))).without_external_values()

    assert str(number) in ng.draw(ng.load(proto)).html()
    assert str(number) not in ng.draw(ng.load("n.onnx")).html()
    assert str(number) not in ng.draw(ng.load("m.onnx"), other=ng.load("n.onnx")).html()
    assert str(number) not in standalone_page(shown, shown.sheet(set(), Look()), Look(), "light")

"""A saved model owns its data, and a save takes nothing from any other model."""

import gzip
import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.formats import neighbours
from tests.support.command import run
from tests.support.models import dense_model, export, save_external, weights_of

FIRST, SECOND = dense_model(seed=0, width=24), dense_model(seed=1, width=32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds m.onnx with m.onnx.data, and another model in new/."""
    monkeypatch.chdir(tmp_path)
    export(FIRST, Path("m.onnx"))
    export(SECOND, Path("new/n.onnx"))


def succeed(line):
    result = run(*line.split())
    assert result.exit_code == 0, result.output
    return result


def weights(path):
    return {t.name: t.numpy().tobytes() for t in ng.load(path).graph.initializers}


def locations(path):
    return {t.external_data["location"] for t in ng.load(path).graph.initializers if t.is_external}


def files(folder="."):
    return {path.name for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("output", ["release.onnx", "new/b.onnx"])
def test_an_edited_copy_does_not_follow_the_next_export(output):
    result = succeed(f"edit m.onnx -o {output} --rename x=in")
    export(SECOND, Path("m.onnx"))

    assert weights_of(output) == weights_of(FIRST)
    assert locations(output) == {f"{Path(output).name}.data"}
    assert os.stat(f"{output}.data").st_nlink == 1
    assert "m.onnx.data" in result.stderr


@pytest.mark.parametrize("ending", [".data", "_data", "_data_1", ".2.data"])
def test_a_copy_under_the_same_name_is_byte_for_byte(ending):
    save_external(FIRST, Path("a/k.onnx"), f"k.onnx{ending}")

    succeed("convert a/k.onnx new/k.onnx")

    for name in ("k.onnx", f"k.onnx{ending}"):
        assert Path("new", name).read_bytes() == Path("a", name).read_bytes()


def test_an_edit_in_place_that_changes_no_weight_leaves_the_data_alone():
    save_external(FIRST, Path("a/k.onnx"), "sub/weights.bin")
    before = os.stat("a/sub/weights.bin")

    succeed("edit a/k.onnx -o a/../a/k.onnx --rename x=in")

    assert os.path.samestat(os.stat("a/sub/weights.bin"), before)
    assert (files("a"), weights_of("a/k.onnx")) == ({"k.onnx"}, weights_of(FIRST))


@pytest.mark.parametrize(
    ("line", "location"),
    [
        ("convert m.onnx copy.onnx", "m.onnx.data"),
        ("convert new/n.onnx copy.onnx", "new/n.onnx.data"),
        ("edit m.onnx -o copy.onnx --inputs h0", "m.onnx.data"),
    ],
)
def test_sharing_is_by_request(line, location):
    succeed(f"{line} --share-data")

    assert (locations("copy.onnx"), len(files())) == ({location}, 3)
    assert weights_of("copy.onnx").items() <= weights_of(line.split()[1]).items()


def test_data_that_a_runtime_would_not_find_cannot_be_shared():
    with pytest.raises(ng.UsageError):
        ng.save(ng.load("m.onnx"), "new/copy.onnx", share_data=True)


def _in_form(name):
    Path(name).write_bytes(ng.to_bytes(ng.load("m.onnx"), format=FORMS[Path(name).suffix]))


def _with_another_spelling(name):
    proto = onnx.load("m.onnx", load_external_data=False)
    for tensor in proto.graph.initializer:
        tensor.external_data[0].value = "./m.onnx.data"
    Path(name).write_bytes(proto.SerializeToString())


def _through_a_link(name):
    os.symlink("m.onnx.data", "link")
    Path(name).write_bytes(Path("m.onnx").read_bytes().replace(b"m.onnx.data", b"././/./link"))


FORMS = {".txtpb": "textproto", ".json": "json", ".pb": "onnx", ".onnxtxt": "onnxtxt"}
SHARERS = {f"copy{suffix}": _in_form for suffix in FORMS} | {
    "m.onnx.bak": lambda name: shutil.copy("m.onnx", name),
    ".backup": lambda name: shutil.copy("m.onnx", name),
    "hard.onnx": lambda name: os.link("m.onnx", name),
    "m.gz": lambda name: Path(name).write_bytes(gzip.compress(Path("m.onnx").read_bytes())),
    "dotted.onnx": _with_another_spelling,
    "linked.onnx": _through_a_link,
}


@pytest.mark.parametrize("name", SHARERS)
def test_a_model_that_shares_the_data_stays_whole(name):
    SHARERS[name](name)

    for _ in range(2):
        result = succeed("convert new/n.onnx m.onnx")

    assert weights(name) == weights_of(FIRST)
    assert weights_of("m.onnx") == weights_of(SECOND)
    assert locations("m.onnx") == {"m.onnx.1.data"}
    assert "warning" in result.stderr


@pytest.mark.parametrize(
    "line", ["edit m.onnx -o m.onnx --inputs h0", "convert m.onnx m.onnx --external-data"]
)
def test_new_data_in_place_spares_a_backup(line):
    shutil.copy("m.onnx", "m.onnx.bak")

    succeed(line)

    assert weights("m.onnx.bak") == weights_of(FIRST)
    assert weights_of("m.onnx").items() <= weights_of(FIRST).items()


def test_the_commands_own_input_stays_whole():
    shutil.copy("m.onnx", "new/input.onnx")

    succeed("edit new/input.onnx --data-dir . -o m.onnx --inputs h0")

    model = ng.load("new/input.onnx", data_dir=".")
    assert model.graph.initializers[0].tobytes() == weights_of(FIRST)["w0"]


@pytest.mark.parametrize(
    "line",
    [
        "edit latest.onnx -o latest.onnx --inputs h0",
        "edit latest.onnx -o latest.onnx --rename x=in",
        "convert new/n.onnx latest.onnx",
        "convert new/n.onnx latest.onnx --inline",
    ],
)
def test_saving_over_a_link_leaves_the_model_that_it_led_to(line):
    os.symlink("m.onnx", "latest.onnx")

    succeed(line)

    assert weights_of("m.onnx") == weights_of(FIRST)
    assert locations("latest.onnx") <= {"latest.onnx.data"}


def test_a_link_to_the_target_is_no_other_model():
    os.symlink("m.onnx", "latest.onnx")

    succeed("convert new/n.onnx m.onnx")

    assert weights("latest.onnx") == weights_of(SECOND)
    assert files() == {"latest.onnx", "m.onnx", "m.onnx.data"}


def test_a_file_that_is_no_models_is_not_overwritten():
    Path("o.onnx.data").write_text("notes")

    with pytest.warns(ng.NetglassWarning):
        written = ng.save(ng.load("m.onnx"), "o.onnx", external_data=True)

    assert written == [Path("o.onnx"), Path("o.onnx.1.data")]
    assert Path("o.onnx.data").read_text() == "notes"


def test_a_model_whose_data_is_gone_does_not_get_anothers():
    os.rename("m.onnx", "old.onnx")
    os.rename("m.onnx.data", "old.onnx.data")

    succeed("convert new/n.onnx m.onnx")

    with pytest.raises(ng.TensorDataError):
        weights("old.onnx")


def test_a_file_per_tensor_becomes_one_after_one_look_at_the_folder(monkeypatch):
    many = dense_model(width=16, layers=60)
    for name in ("a/k.onnx", "b/k.onnx"):
        save_external(many, Path(name), all_tensors_to_one_file=False)
    loads, load = [], neighbours.decode
    monkeypatch.setattr(neighbours, "decode", lambda path: loads.append(path) or load(path))

    assert ng.save(ng.load("a/k.onnx"), "b/k.onnx") == [Path("b/k.onnx"), Path("b/k.onnx.data")]

    assert weights_of("b/k.onnx") == weights_of(many)
    assert sorted(path.parent.name for path in loads) == ["a", "b"]


def test_two_spellings_of_a_data_file_are_one_file():
    """As where names ignore case."""
    if not os.path.exists("M.ONNX.DATA"):
        os.link("m.onnx.data", "M.ONNX.DATA")
    Path("m.onnx").write_bytes(
        Path("m.onnx").read_bytes().replace(b"m.onnx.data", b"M.ONNX.DATA", 1)
    )

    assert ng.save(ng.load("m.onnx"), "new/m.onnx") == [Path("new/m.onnx"), Path("new/m.onnx.data")]

    assert weights_of("new/m.onnx") == weights_of(FIRST)


def test_only_the_bytes_that_tensors_use_are_passed_on():
    with open("m.onnx.data", "ab") as file:
        file.write(b"something else")

    succeed("convert m.onnx copy.onnx")

    assert b"something else" not in Path("copy.onnx.data").read_bytes()
    assert weights_of("copy.onnx") == weights_of(FIRST)


def test_a_computed_weight_joins_the_others_in_the_data_file():
    model, values = ng.load("m.onnx"), np.ones((24, 24), np.float32)
    model.graph.initializers[0] = ng.Tensor.computed("w0", ng.DType.FLOAT32, (24, 24), values.copy)

    ng.save(model, "m.onnx")

    assert weights_of("m.onnx") == weights_of(FIRST) | {"w0": values.tobytes()}
    assert (files(), os.path.getsize("m.onnx") < 1000) == ({"m.onnx", "m.onnx.data"}, True)

"""Easy mistakes that must cost nothing."""

import pytest

import netglass as ng
from tests.support.command import run

FUNCTIONS = "summarize infer profile check named_tensors lower verify to_bytes"


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_a_path_in_place_of_a_model_is_explained(name):
    with pytest.raises(ng.UsageError, match=r"ng\.load makes one"):
        getattr(ng, name)("model.onnx")


@pytest.mark.parametrize(
    "arguments",
    [["-"], ["same.espdl", "--new-key", "same.espdl"], ["nowhere/a.espdl", "--new-key", "key"]],
    ids=str,
)
def test_a_refused_conversion_leaves_no_file(shared, tmp_path, monkeypatch, arguments):
    samples = sorted((shared / "espdl").rglob("*.espdl"))
    plain = next(path for path in samples if path.read_bytes().startswith(b"EDL2\0"))
    monkeypatch.chdir(tmp_path)

    assert run("convert", plain, *arguments).exit_code == 2
    assert not list(tmp_path.iterdir())

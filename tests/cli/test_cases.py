"""The cases of ../shared/cases open, or fail with their cause named."""

import pytest

import netglass as ng
from tests.support.command import run, run_json
from tests.support.paths import shared_entries

ORT = "ort-format-named-onnx"


def cases_where(condition):
    return shared_entries("cases/cases.json", "name", condition)


@pytest.mark.parametrize("case", cases_where(lambda case: case["opens"]))
def test_opens(case, cases):
    assert run_json("info", cases / case["file"])["nodes"] == case["nodes"]
    assert run("info", cases / case["file"]).exit_code == 0
    assert run("tensor", cases / case["file"]).exit_code == 0


@pytest.mark.parametrize("case", cases_where(lambda c: c["opens"] and "text" not in c["name"]))
def test_keeps_its_bytes(case, cases):
    assert ng.to_bytes(ng.load(cases / case["file"])) == (cases / case["file"]).read_bytes()


@pytest.mark.parametrize("case", cases_where(lambda c: not c["opens"] and c["name"] != ORT))
def test_fails_with_the_cause(case, cases, monkeypatch):
    monkeypatch.chdir(cases)

    result = run("info", case["file"])

    assert (result.exit_code, result.stdout) == (2, "")
    assert any(words in result.stderr.lower() for words in case["message_has"])
    assert "help:" in result.stderr


@pytest.mark.parametrize("case", cases_where(lambda case: case["name"] == ORT))
def test_an_ort_file_opens_under_any_name(case, cases):
    assert run_json("info", cases / case["file"])["format"] == "ort"


@pytest.mark.parametrize("case", cases_where(lambda case: case["tensor"]))
def test_gives_its_tensor(case, cases):
    found = run_json("tensor", cases / case["file"], case["tensor"]["name"])

    assert found["values"] == case["tensor"]["values"]

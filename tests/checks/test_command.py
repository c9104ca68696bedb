import gzip
import json
import re
import shutil

import onnx
import pytest
import yaml

import netglass as ng
from netglass.checks.rules import all_rules
from tests.support.checking import parse
from tests.support.command import run, run_json, run_python
from tests.support.models import session
from tests.support.paths import ROOT, shared_entries

SOUND = "g (float[2] x) => (float[2] y) { y = Neg (x) }"
UNSORTED = "g (float[2] x) => (float[2] y) { y = Neg (h) h = Neg (x) }"
DANGLING = 'g (float[2] x) => (float[2] y) { relu3 = Relu (x) ["/head"] y = Add (x, relu_3) }'


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zoo/deep").mkdir(parents=True)
    for name, text in (("sound", SOUND), ("unsorted", UNSORTED), ("deep/dangling", DANGLING)):
        (tmp_path / f"zoo/{name}.onnx").write_bytes(parse(text).SerializeToString())


@pytest.mark.parametrize("case", shared_entries("cases/cases.json", "name"))
def test_each_shared_case_gets_its_verdict_and_names_its_culprit(case, cases):
    result = run("check", cases / case["file"], *case["args"], "--json")

    [file] = json.loads(result.stdout)["files"]
    told = " ".join(each[key] for each in file["findings"] for key in ("message", "where", "fix"))
    assert file["verdict"] in case["verdict"]
    assert result.exit_code == (file["verdict"] == "error")
    assert all(name in told for name in case["mentions"])
    assert case["opens"] or any(word in told.lower() for word in case["message_has"])
    assert len({each["code"] for each in file["findings"]}) <= 1


def test_a_finding_shows_its_node_as_a_compiler_shows_a_line():
    result = run("check", "zoo/deep/dangling.onnx")

    assert result.stdout.splitlines()[:-1] == [
        "error[undefined-input]: nothing defines 'relu_3'",
        "  --> zoo/deep/dangling.onnx: graph.node[1] '/head'",
        "   |",
        "   |  y = Add(x, relu_3)",
        "   |             ^^^^^^ input B",
        "   |",
        "  help: did you mean 'relu3'?",
        "",
    ]


def test_a_clean_file_gets_one_line():
    result = run("check", "-", input=parse(SOUND).SerializeToString())

    assert re.fullmatch(r"-: ok \(1 node, checked for onnxruntime [\d.]+\)\n", result.output)


def test_folders_are_searched_and_an_unreadable_file_stops_nothing():
    files = run_json("check", "lost.onnx", "zoo", "zoo/sound.onnx", status=1)["files"]

    assert [(each["path"], each["verdict"]) for each in files] == [
        ("lost.onnx", "error"),
        ("zoo/sound.onnx", "ok"),
        ("zoo/unsorted.onnx", "warning"),
        ("zoo/deep/dangling.onnx", "error"),
    ]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("zoo/unsorted.onnx", 0),
        ("zoo/unsorted.onnx --strict", 1),
        ("zoo --strict --ignore unsorted-nodes,undefined-input", 0),
        ("zoo --select cycle --select undefined-input", 1),
        ("zoo --select cycles", 2),
        ("lost.onnx --target gpu", 2),
        ("zoo --dim n=1", 2),
        ("empty", 2),
    ],
)
def test_exit_status(arguments, status, tmp_path):
    (tmp_path / "empty").mkdir()

    result = run("check", *arguments.split())

    assert result.exit_code == status
    assert ("help:" in result.stderr) == (status == 2)


def test_the_repair_is_offered_only_where_there_is_one():
    assert "`netglass edit zoo/unsorted.onnx --fix" in run("check", "zoo/unsorted.onnx").stdout
    assert "--fix" not in run("check", "zoo/deep").stdout


def test_only_a_name_that_promises_another_form_misleads(tmp_path):
    (tmp_path / "packed.onnx").write_bytes(gzip.compress(parse(SOUND).SerializeToString()))
    shutil.copy("packed.onnx", "packed.onnx.gz")
    ng.save(ng.load("zoo/sound.onnx"), "text.onnxtxt")

    files = run_json("check", "packed.onnx", "packed.onnx.gz", "text.onnxtxt")["files"]

    assert [[f["code"] for f in each["findings"]] for each in files] == [
        ["misleading-name"],
        [],
        [],
    ]


@pytest.mark.parametrize("form", ["text", "github"])
def test_text_from_a_model_stays_text(form):
    model = ng.load(parse(DANGLING))
    model.graph.nodes[1].name = model.graph.nodes[1].inputs[1] = "\x1b[2J%0A\n::stop-commands::x"
    ng.save(model, "a,b:c.onnx")

    output = run("check", "a,b:c.onnx", "--format", form).stdout

    assert "\x1b" not in output
    assert "\n::stop" not in output
    if form == "github":
        annotation, _ = output.splitlines()
        assert annotation.startswith("::error file=a%2Cb%3Ac.onnx,title=undefined-input::nothing")
        assert "[2J%250A" in annotation


def test_checking_imports_neither_a_runtime_nor_numpy():
    code = """import sys; from netglass.cli import netglass
netglass(["check", "zoo/sound.onnx"], standalone_mode=False)
print({"numpy", "onnx", "onnxruntime", "rich"} & set(sys.modules))"""

    assert run_python(code).stdout.splitlines()[-1] == "set()"


def test_the_pre_commit_hook_runs_the_command_on_models():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    files = [
        name for name in ("zoo/deep/dangling.onnx", "notes.md") if re.search(hook["files"], name)
    ]
    program, *arguments = hook["entry"].split()

    assert (program, len(files)) == ("netglass", 1)
    assert run(*arguments, *files).exit_code == 1


def test_the_command_lists_every_rule():
    assert [line.split()[0] for line in run("check", "--rules").stdout.splitlines()] == list(
        all_rules()
    )


def test_each_member_of_a_pack_is_checked_however_it_comes(tmp_path):
    plain, secret, pack = (tmp_path / f"{name}.espdl" for name in ("b", "a", "pack"))
    ng.save(model := ng.load(ROOT / "tests/espdl/vectors/pad_s3_s8.espdl"), plain)
    ng.save(model, secret, encrypt="0f" * 16)
    ng.pack([plain, secret], pack)

    keyless = run_json("check", pack, status=1)["files"]
    piped = json.loads(
        run("check", "-", "--json", "--key", "0f" * 16, input=pack.read_bytes()).stdout
    )

    verdicts = [(each["member"], each["verdict"] == "error") for each in keyless]
    assert verdicts == [("a.espdl", True), ("b.espdl", False)]
    assert [each["member"] for each in piped["files"]] == ["a.espdl", "b.espdl"]


def test_a_size_is_given_to_the_models_that_have_it(tmp_path):
    for name in ("n", "m"):
        onnx.save(
            parse(f"g (float[{name}] x) => (float[{name}] y) {{ y = Neg (x) }}"),
            tmp_path / f"{name}.onnx",
        )

    assert len(run_json("check", "n.onnx", "m.onnx", "--dim", "n=2")["files"]) == 2
    assert "m.onnx" in run("check", tmp_path / "m.onnx", "--dim", "n=2").stderr


def test_of_two_imports_the_last_decides_the_shapes():
    text = "g (float[4] x) => (float[2] y, float[2] z) { y, z = Split (x) }"
    model = parse(text, opset=18, imports='"" : 13')
    session(model.SerializeToString())

    assert ng.check(ng.load(model)).verdict != "error"

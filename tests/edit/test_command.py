import onnx
import pytest

import netglass as ng
from netglass.edit import Step
from tests.edit.support import NESTED, parsed
from tests.support.command import run, run_json


@pytest.fixture
def source(tmp_path):
    onnx.save(parsed(NESTED), tmp_path / "in.onnx")
    return tmp_path / "in.onnx"


def test_flags_in_order_give_the_bytes_of_the_same_steps(source):
    steps = [
        Step.of("--rename-node", "act", "-a=b, c"),
        Step.of("--rename", "x", "p=q"),
        Step("--prune"),
        Step.of("--set-attribute", "-a=b, c", "alpha", "0.5"),
        Step.of("--rename", "p=q", "--sort"),
        Step.of("--rename-node", "-a=b, c", "again"),
        Step.of("--remove-node", "scale"),
        Step("--prune"),
        Step.of("--extract-nodes", "again", "choice"),
    ]
    expected = ng.edit.apply(ng.load(source, mmap=False), steps)

    result = run("edit", source, "-o", source, *(word for s in steps for word in s.arguments))

    assert result.stdout.splitlines() == expected.changes
    assert source.read_bytes() == ng.to_bytes(expected.model)


def test_a_new_error_writes_nothing_unless_forced(source):
    target = source.with_name("out.onnx")
    arguments = "edit", source, "-o", target, "--set-dim", "x:1=5"

    refused = run_json(*arguments, status=1)

    assert (refused["written"], refused["findings"][0]["severity"]) == ([], "error")
    assert not target.exists()
    forced = run(*arguments, "--force")
    assert (forced.exit_code, "error[" in forced.stderr, target.exists()) == (0, True, True)


def test_json_holds_changes_outputs_and_paths(source):
    report = run_json("edit", source, "-o", source, "--rename", "y=z", "--verify", "--dim", "n=3")

    assert (report["changes"], report["written"]) == (["renamed 'y' to 'z'"], [str(source)])
    assert [(each["name"], each["agrees"], each["total"]) for each in report["outputs"]] == [
        ("z", True, 12)
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "at least one edit"),
        (["--rename", "flg=f"], "did you mean 'flag'"),
        (["--batch", "0"], "whole number"),
        (["--sort", "--dim", "n=1"], "use --set-dim"),
    ],
)
def test_wrong_usage_exits_with_2(flags, message, source):
    result = run("edit", source, "-o", source.with_name("out.onnx"), *flags)

    assert (result.exit_code, message in result.stderr) == (2, True)
    assert list(source.parent.iterdir()) == [source]


def test_odd_names_are_printed_and_taken_with_escapes(source):
    first = run("edit", source, "-o", source, "--rename", "x=\x1b[2J", "--set-dim", "n=\x1b[1m")
    second = run("edit", source, "-o", source, "--rename", r"\x1b[2J=x")

    assert (second.exit_code, onnx.load(source).graph.input[0].name) == (0, "x")
    assert r"'\x1b[2J'" in first.stdout
    assert r"\x1b[1m" in first.stdout

"""A flag, a word or a key means the same in every command."""

import re
import shutil
from collections import defaultdict

import click
import numpy as np
import pytest

import netglass as ng
from netglass.build.example import example_model
from netglass.checks.rules import all_rules
from netglass.cli import COMMANDS, netglass
from netglass.cli.help import SHARED
from netglass.rewrite.simplifying import PASSES
from tests.support.command import run, run_json
from tests.support.paths import ROOT

BY_NAME = {name: netglass.get_command(click.Context(netglass), name) for name in COMMANDS}

OWN_MEANING = {
    # Each command has its own words for these, or its own choices.
    *("-o", "--output", "--run", "--format", "--target"),
    # These are edits, which come in order.
    *(("edit", flag) for flag in ("--inputs", "--samples", "--sort")),
}

WRITERS = [
    "convert model.onnx out.onnx",
    "convert model.onnx -o out.onnx",
    "edit model.onnx --prune -o out.onnx",
    "draw model.onnx -o out.svg",
    "tensor model.onnx -o out.npz",
    "tensor model.onnx head.bias -o out.npy",
    "run model.onnx -o out.npz",
    "pack chip.espdl -o out.espdl",
]


def options_of(name):
    return [each for each in BY_NAME[name].params if isinstance(each, click.Option)]


def commands_with(flag):
    return {name for name in COMMANDS if any(flag in each.opts for each in options_of(name))}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ng.save(example_model(), "model.onnx")
    shutil.copy(ROOT / "tests/espdl/vectors/blocks_s3_s8.espdl", "chip.espdl")


def test_a_flag_of_several_commands_is_one_shared_option():
    forms = defaultdict(list)
    for name in COMMANDS:
        for each in options_of(name):
            for flag in each.opts:
                if not {flag, (name, flag)} & OWN_MEANING:
                    heading = getattr(each, "heading", None)
                    forms[flag].append((heading, each.help, each.metavar, each.multiple))

    repeated = {flag: set(found) for flag, found in forms.items() if len(found) > 1}

    assert {"--json", "--all", "--dim", "--inputs", "--timeout"} <= repeated.keys()
    assert {flag: found for flag, found in repeated.items() if len(found) > 1} == {}
    assert {heading for found in repeated.values() for heading, *_ in found} == {SHARED}


def test_flags_that_belong_together_come_together():
    readers = set(COMMANDS) - {"pack", "unpack"}
    runners = {"run", "check", "profile", "diff", "edit"}

    assert commands_with("--json") == set(COMMANDS) - {"view"}
    assert commands_with("--dim") == commands_with("--shape") >= runners
    assert commands_with("-o") == commands_with("--output")
    assert commands_with("--samples") == runners
    assert commands_with("--timeout") == runners | {"verify"}
    for flag in ("--key", "--member", "--data-dir", "--allow-hidden-data"):
        assert commands_with(flag) >= readers


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_a_sentence_and_names_its_value(name):
    for each in options_of(name):
        assert each.help.endswith("."), each.opts
        assert each.is_flag or each.metavar or isinstance(each.type, click.Choice), each.opts


@pytest.mark.parametrize("line", WRITERS)
def test_what_was_written_is_the_last_message_or_the_key_written(line):
    *_, output = words = line.split()

    assert run(*words).stderr.splitlines()[-1].split()[:2] == ["wrote", output]
    assert run_json(*words)["written"] == [output]


@pytest.mark.parametrize("line", [*WRITERS, "unpack chip.espdl -o out"])
@pytest.mark.parametrize("output", ["-", "s3://bucket/out.onnx?token=secret"])
def test_an_output_is_a_local_file(line, output, tmp_path):
    result = run(*line.split()[:-1], output)

    assert (result.exit_code, "secret" in result.output) == (2, False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chip.espdl", "model.onnx"]


@pytest.mark.parametrize(
    ("command", "is_running"),
    [
        ("check", lambda data: "it ran on this computer" in data["files"][0]["caveats"]),
        ("profile --repeats 1", lambda data: data["measured"]["repeats"] == 1),
        ("diff model.onnx", lambda data: data["run"]["inputs"] == {"image": [2, 3, 32, 32]}),
    ],
    ids=["check", "profile", "diff"],
)
def test_giving_inputs_implies_running(command, is_running):
    np.savez("in.npz", image=np.ones((2, 3, 32, 32), np.float32))

    assert is_running(run_json(*command.split(), "model.onnx", "--samples", "in.npz"))


@pytest.mark.parametrize(
    "line", ["edit model.onnx --prune --verify -o o.onnx", "verify chip.espdl"]
)
def test_the_timeout_reaches_the_runtime(line):
    assert "0.0001 s" in run(*line.split(), "--timeout", "0.0001").output


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("simplify model.onnx", "netglass edit --simplify"),
        ("compare model.onnx model.onnx", "netglass diff"),
        ("--simplify model.onnx", "netglass edit --simplify"),
        ("chek model.onnx", "'check'"),
        ("convert model.onnx o.onnx --float16", "netglass edit --float16"),
        ("edit model.onnx -o o.onnx --fp16", "'--float16'"),
        ("edit model.onnx -o o.onnx --prune --verify --inputs in.npz", "--samples"),
        ("edit model.onnx --prune", "--output"),
        ("convert model.onnx", "IN OUT"),
        ("check model.onnx --inputs a.npz --inputs b.npz", "one file"),
        ("check --explain dead-nod", "'dead-node'"),
    ],
)
def test_a_slip_exits_with_2_and_shows_the_way(line, advice):
    result = run(*line.split())

    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("error: ")
    assert advice in result.stderr


def test_help_is_a_command_too():
    assert run("help").output == run("--help").output
    assert run("help", "edit").output == run("edit", "--help").output


def test_what_colours_a_picture_also_sorts_a_profile():
    [colours] = (each.type.choices for each in options_of("draw") if each.name == "color")
    [sorts] = (each.type.choices for each in options_of("profile") if each.name == "sort")

    assert set(colours) <= set(sorts)


def test_the_command_that_check_advises_fits_the_model():
    check = ("--target", "onnxruntime:1.10")
    [advised] = re.findall(r"`netglass (edit .*)`", run("check", "model.onnx", *check).stdout)

    assert run(*advised.split()).exit_code == 0
    assert run("check", advised.split()[-1], *check).exit_code == 0


def test_a_weight_goes_by_the_module_that_it_is_listed_with():
    model = example_model()
    model = ng.edit.apply(model, [ng.edit.Rename("stem.conv.weight", "onnx::Conv_7")]).model
    ng.save(model, "model.onnx")

    assert run_json("tensor", "model.onnx", "stem/conv")["name"] == "onnx::Conv_7"
    assert run("tensor", "model.onnx", "tem/conv").exit_code == 2


def test_rules_and_passes_explain_themselves():
    explained = " ".join(run("check", "--explain", ",".join(all_rules())).stdout.split())
    listed = [line.split(maxsplit=1) for line in run("edit", "--passes").stdout.splitlines()]

    for rule in all_rules().values():
        assert f"[{rule.code}] {' '.join(rule.paragraphs)}" in explained
    assert listed == [[name, each.summary] for name, each in PASSES.items()]

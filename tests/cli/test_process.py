"""The command as a process: start-up, pipes, colour and locales."""

import os
import subprocess

import onnx
import pytest

import netglass as ng
from tests.support.command import command_line, run, run_python
from tests.support.models import dense_model


@pytest.fixture
def path(tmp_path):
    proto = dense_model(width=2, layers=4000)
    proto.graph.name = "卷积"
    onnx.save(proto, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_version():
    assert subprocess.check_output(command_line("--version"), text=True).split() == [
        "netglass",
        ng.__version__,
    ]


@pytest.mark.parametrize("command", [["info"], ["tensor"], ["convert", "copy.onnx"]])
def test_no_large_package_is_imported(path, command):
    script = (
        "import atexit, sys, netglass.cli; atexit.register(lambda: print(*sys.modules)); "
        "netglass.cli.main()"
    )

    result = run_python(script, command[0], path, *command[1:], cwd=path.parent)

    modules = set(result.stdout.splitlines()[-1].split())
    assert (result.returncode, "click" in modules) == (0, True)
    assert not modules & {"numpy", "ml_dtypes", "rich", "onnx", "cryptography", "flatbuffers"}


def test_a_closed_pipe_ends_quietly(path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command_line("tensor", path), **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor in the child")
def test_closed_standard_input_is_an_error():
    result = subprocess.run(
        command_line("info", "-"), preexec_fn=lambda: os.close(0), capture_output=True, text=True
    )

    assert (result.returncode, result.stderr.split()[0]) == (2, "error:")


def test_ctrl_c_while_the_command_is_imported_ends_quietly():
    script = """
import sys
from netglass.__main__ import main

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "click":
        raise KeyboardInterrupt

sys.addaudithook(interrupt)
main()
"""
    result = run_python(script, "--version")

    assert (result.returncode, result.stderr) == (130, "")


def test_a_narrow_encoding_escapes_what_it_lacks(path):
    environment = {**os.environ, "PYTHONIOENCODING": "latin-1"}

    assert rb"\u5377" in subprocess.check_output(command_line("info", path), env=environment)


def test_colour_is_for_terminals_that_want_it(path):
    assert "\x1b[1m" in run("info", path, color=True, env={"NO_COLOR": None}).stdout
    assert "\x1b" not in run("info", path, color=True, env={"NO_COLOR": "1"}).stdout
    assert "\x1b" not in run("info", path).stdout


def test_a_misspelt_command_gets_a_suggestion():
    result = run("inof")

    assert result.exit_code == 2
    assert "did you mean 'info'?" in result.stderr

import os
import subprocess
import sys

import onnx
import pytest

from tests.support.command import run
from tests.support.models import dense_model, weights_of


@pytest.fixture
def path(tmp_path):
    onnx.save(dense_model(), tmp_path / "modèle 1.onnx")
    return tmp_path / "modèle 1.onnx"


def test_out_and_in_again_gives_the_same_bytes(path, tmp_path):
    out = run("convert", path, tmp_path / "split.onnx", "--external-data")
    back = run("convert", tmp_path / "split.onnx", tmp_path / "whole.onnx", "--inline")

    assert (out.exit_code, out.stdout, back.exit_code) == (0, "", 0)
    assert "split.onnx.data (200 KiB)" in out.stderr
    assert weights_of(tmp_path / "split.onnx") == weights_of(path)
    assert (tmp_path / "whole.onnx").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("arguments", [["o.onnx", "--inline", "--external-data"], ["o.tflite"]])
def test_wrong_usage_writes_nothing(path, tmp_path, arguments):
    result = run("convert", path, tmp_path / arguments[0], *arguments[1:])

    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [path])


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_long_save_shows_progress_only_on_a_terminal(path, tmp_path):
    script = "from netglass.cli import main, progress; progress._QUIET_SECONDS = 0; main()"
    command = [sys.executable, "-c", script, "convert", path, tmp_path / "o.onnx"]
    screen, terminal = os.openpty()

    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)

    assert "writing" in os.read(screen, 1 << 16).decode()
    assert "writing" not in subprocess.run(command, capture_output=True, text=True).stderr
    os.close(screen)
    os.close(terminal)

"""`netglass diff`, by itself and under git."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support.command import run, run_json
from tests.support.models import dense_model, save_external
from tests.support.paths import ROOT


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proto = dense_model()
    onnx.save(proto, "a.onnx")
    values = onnx.numpy_helper.to_array(proto.graph.initializer[1]).copy()
    values[3, 5] += 0.001
    proto.graph.initializer[1].raw_data = values.tobytes()
    onnx.save(proto, "b.onnx")
    return "a.onnx", "b.onnx"


def test_json_has_the_contract_s_keys(models):
    data = run_json("diff", *models, status=1)

    assert (data["identical"], data["interface"]) == (False, [])
    assert data["nodes"] == {"added": [], "removed": [], "changed": [], "rewired": []}
    [weight] = data["weights"]
    assert (weight["name"], weight["max_abs"]) == ("w1", pytest.approx(0.001, rel=1e-3))
    assert 0.9999 < weight["cosine"] < 1
    assert run_json("diff", "a.onnx", "a.onnx", "--run")["run"]["agrees"]


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 1),
        ("--run", 1),
        ("--atol 0.1", 0),
        ("--run --atol 1e-7", 1),
        ("--atol 1e-7 --inputs zeros.npz", 0),
        ("--no-weights", 0),
        ("--atol -1", 2),
        ("--dim m=3", 2),
        ("a.onnx", 2),
    ],
)
def test_exit_status(models, flags, status):
    np.savez("zeros.npz", x=np.zeros((2, 160)))

    assert run("diff", *models, *flags.split()).exit_code == status


def test_many_changes_fit_a_screen_and_text_stays_text(models):
    proto = dense_model(layers=40, width=4)
    for at, node in enumerate(proto.graph.node):
        node.name, node.doc_string = f"\x1b[2J{at}", "\x07"
        proto.metadata_props.add(key=f"\x1b{at}", value="\n")
    for weight in proto.graph.initializer[2:]:
        proto.graph.node.add(op_type="\x1b", input=[weight.name])
    onnx.save(proto, "c.onnx")

    short, full = (run("diff", "a.onnx", "c.onnx", *flags).stdout for flags in ([], ["--all"]))

    assert len(short.splitlines()) < 36
    assert r"\x1b[2J39" in full
    assert (short + full).replace("\n", "").isprintable()


def test_missing_data_is_an_error_after_the_rest_is_told(models):
    save_external(dense_model(), Path("c.onnx"))
    os.remove("weights.bin")

    result = run("diff", "c.onnx", "c.onnx")

    assert (result.exit_code, "could not read 'w0' and 'w1'" in result.stdout) == (2, True)
    assert "--no-weights" in result.stderr


@pytest.mark.skipif(not shutil.which("git") or os.name == "nt", reason="needs git and sh")
def test_the_documented_git_setup_works(models, tmp_path):
    [setup] = re.findall(
        r"(?ms)^```sh\n(git config.*?)^```", (ROOT / "docs/comparing.md").read_text()
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = f"""
        git init -q
        {setup}
        cp a.onnx ./-changed.onnx; cp a.onnx broken.onnx; git add .
        git -c user.name=t -c user.email=t@example.com commit -qm models
        cp b.onnx ./-changed.onnx; echo text > broken.onnx; rm b.onnx
        git diff
    """

    result = subprocess.run(
        ["sh", "-ec", script],
        env={"PATH": path, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    assert "-changed.onnx\n  1 weight changed" in result.stdout
    assert "at [3,5]" in result.stdout
    assert "b.onnx\n  the interface changed; 2 nodes removed" in result.stdout
    assert "can't compare broken.onnx" in result.stderr

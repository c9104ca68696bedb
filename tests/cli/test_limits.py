"""Every command, within a gigabyte, on files past a limit and files that describe enormous work."""

import json
import sys

import pytest

from netglass import limits
from tests.support.command import run_python
from tests.support.extremes import ENORMOUS, PAST_A_LIMIT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")

COMMANDS = [
    "info model",
    "tensor model",
    "tensor model w",
    "profile model",
    "check model --weights",
    "diff model model",
    "draw model -o out.svg --expand all",
    "draw model -o out.html",
    "edit model -o out.onnx --prune --batch 1",
    "convert model out.onnxtxt",
    "convert model out.onnx --infer-shapes --external-data",
]

# The cap on processor time only turns a hang into a failure.
CAPPED = """
import json, os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from netglass import limits
limits.MAX_INFERRED_NODES = int(sys.argv[1])
from click.testing import CliRunner
from netglass.cli import netglass

results = [CliRunner().invoke(netglass, line, catch_exceptions=False) for line in sys.argv[2:]]
print(json.dumps([(result.exit_code, result.output[:2000]) for result in results]))
"""

# Every command loads in the same way, and these take seconds each.
SLOW_TO_REFUSE = {"nodes", "nodes in subgraphs", "unpacked bytes", "rank of a tensor", "files"}


def capped(folder, commands, *, inferred_nodes=limits.MAX_INFERRED_NODES):
    result = run_python(CAPPED, inferred_nodes, *commands, cwd=folder)
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout)


def write_model(folder, content):
    (folder / "model").write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_name(name, tmp_path):
    make, words = PAST_A_LIMIT[name]
    write_model(tmp_path, make())
    commands = COMMANDS[:1] if name in SLOW_TO_REFUSE else COMMANDS

    for command, (status, output) in zip(commands, capped(tmp_path, commands), strict=True):
        assert status == (1 if command.startswith("check") else 2), command
        assert words in output, command


def test_text_past_its_limit_is_refused_unread(tmp_path):
    with (tmp_path / "model").open("wb") as file:
        file.write(b"ir_version: 8" + b" " * 2**18)
        file.truncate(limits.MAX_TEXT_BYTES + 1)

    assert all("limit of 1.00 GiB" in output for _, output in capped(tmp_path, COMMANDS))


@pytest.mark.parametrize("name", ENORMOUS)
def test_enormous_work_is_answered_or_refused(name, tmp_path):
    write_model(tmp_path, ENORMOUS[name]())

    results = capped(tmp_path, COMMANDS, inferred_nodes=1000)

    assert results[0][0] == 0
    assert not [output for _, output in results if "out of memory" in output]


def test_inference_meets_its_limit_before_the_memory_ends(tmp_path):
    write_model(tmp_path, ENORMOUS["doubling calls on new shapes"]())

    [(status, output)] = capped(tmp_path, ["profile model"])

    assert status == 2
    assert f"limit of {limits.MAX_INFERRED_NODES:,} nodes" in output

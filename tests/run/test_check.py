"""`check --run`."""

import numpy as np
import pytest

import netglass as ng
from tests.compare.support import model_of
from tests.run.test_session import ENDLESS
from tests.support.command import run_json

# The index is computed from data, so no static check can know it.
GATHER = """g (float[4] x) => (float[4] y) <float nine = {9}> { a = Abs (x) b = Add (a, nine)
    i = Cast <to = 7> (b) y = Gather (x, i) }"""


def failures(model, **options):
    report = ng.check(model, run=True, **options)
    return [(each.severity, each.node) for each in report if each.code == "fails-to-run"]


def test_a_failure_is_a_finding_on_its_node_even_without_a_name(tmp_path):
    ng.save(model_of(GATHER), tmp_path / "m.onnx")

    [static] = run_json("check", tmp_path / "m.onnx")["files"]
    [ran] = run_json("check", tmp_path / "m.onnx", "--run", status=1)["files"]

    assert static["verdict"] == "ok"
    assert [(f["code"], f["node"]) for f in ran["findings"] if f["severity"] == "error"] == [
        ("fails-to-run", "graph.node[3]")
    ]


def test_the_node_may_lie_in_a_subgraph():
    model = model_of("""g (float[4] x, bool c, int64 i) => (float y) { y = If (c) <
        then_branch = t () => (float a) { [pick] a = Gather (x, i) },
        else_branch = e () => (float b) { b = ReduceMax <keepdims = 0> (x) }> }""")

    assert failures(model, inputs={"c": True, "i": np.array(7)}) == [("error", "pick")]
    assert failures(model, inputs={"c": False, "i": np.array(7)}) == []


def test_a_hang_is_a_finding_on_its_loop():
    model = model_of(ENDLESS)
    ng.check(model_of(GATHER), run=True)  # So that the time is not spent on starting a process.

    assert failures(model, timeout=1) == [("error", "spin")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("edits/verify-made-up-input-too-short", []),
        ("check/qdq-per-channel-activation", [("error", "c_node")]),
    ],
)
def test_made_up_sizes_blame_no_model_and_the_optimiser_counts(shared, name, expected):
    assert failures(ng.load(shared / f"faults/{name}.onnx")) == expected

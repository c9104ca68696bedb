"""Kernels traced back to the file's nodes, as onnxruntime fuses and renames them."""

import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.run.feeds import make_feeds
from netglass.run.seeds import with_nodes
from netglass.run.timing.attribution import attribute
from netglass.run.timing.events import read_kernels
from tests.compare.support import model_of, normal
from tests.support.command import run_json

FUSED = model_of(
    """g (float[1,16,32,32] x) => (float[1,16,64] y) <int64[3] rows = {1, 16, 1024},
        float root = {1.4142135}, float one = {1}, float half = {0.5}> {
    ["/stem/Conv"] a = Conv <pads = [1, 1, 1, 1]> (x, k) ["/stem/Relu"] b = Relu (a)
    ["/block/Conv"] c = Conv <pads = [1, 1, 1, 1]> (b, l) ["/block/Add"] d = Add (c, b)
    ["/block/Relu"] e = Relu (d) ["/head/Reshape"] f = Reshape (e, rows)
    ["/head/MatMul"] m = MatMul (f, w) ["/head/Add"] n = Add (m, bias)
    ["/act/Div"] o = Div (n, root) ["/act/Erf"] p = Erf (o) ["/act/Add"] q = Add (p, one)
    ["/act/Mul"] r = Mul (n, q) ["/act/Mul_1"] y = Mul (r, half) }""",
    k=normal(16, 16, 3, 3),
    l=normal(16, 16, 3, 3, seed=1),
    w=normal(1024, 64),
    bias=normal(64),
)
WORKERS, ABSORBED = {0, 2, 6, 9}, {1, 3, 4, 8, 10, 11, 12}
NESTED = model_of(
    """g (float[64,64] x) => (float[64,64] y) <int64 n = {50}> {
        [first] a = local.F (x, w) [second] b = local.F (a, w)
        [loop] y = Loop (n, "", b) <body = b (int64 i, bool c, float[64,64] s)
            => (bool d, float[64,64] t) { d = Identity (c) [step] t = MatMul (s, w) }> }
    <domain: "local", opset_import: ["": 17]> F (x, w) => (y) { m = MatMul (x, w) y = Tanh (m) }""",
    w=np.eye(64, dtype=np.float32),
)


def unnamed(model):
    return with_nodes(model, lambda node: replace(node, name=""))


def measured(model, folder):
    return ng.profile(model, measure=True, repeats=3).measured.times


def dropped(model, folder):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    session = onnxruntime.InferenceSession(ng.to_bytes(model), options)
    for _ in range(3):
        session.run(None, make_feeds(model))
    with open(session.end_profiling()) as file:
        return attribute(Analysis(model), read_kernels(json.load(file)))


@pytest.mark.parametrize("times_of", [measured, dropped])
@pytest.mark.parametrize("model", [FUSED, unnamed(FUSED)], ids=["named", "unnamed"])
def test_a_fused_kernel_s_time_goes_to_the_node_that_does_its_work(model, times_of, tmp_path):
    times = times_of(model, tmp_path)

    timed = {position for _, position in times.of}
    assert timed >= WORKERS
    assert timed.isdisjoint(ABSORBED)
    assert times.unattributed == {}
    assert sum(times.of.values()) == pytest.approx(times.microseconds)


@pytest.mark.parametrize("times_of", [measured, dropped])
def test_a_loop_s_body_counts_once_for_each_run_and_each_call_has_its_time(times_of, tmp_path):
    times = times_of(NESTED, tmp_path)

    by_id = {scope.node_id(at): time for (scope, at), time in times.of.items()}
    main = [by_id[name] for name in ("first", "second", "loop")]
    assert all(main)
    assert sum(main) + sum(times.unattributed.values()) == pytest.approx(times.microseconds)
    assert by_id["step"] <= by_id["loop"]


def event(name, op, start, duration):
    details = {"op_name": op, "node_index": "0"}
    return {
        "cat": "Node",
        "name": f"{name}_kernel_time",
        "ts": start,
        "dur": duration,
        "args": details,
    }


def test_turns_add_up_the_first_run_warms_up_and_what_is_not_traced_is_stated():
    events = []
    for start, turn in ((0, 20), (100, 3), (200, 3)):
        events += [{"cat": "Session", "name": "model_run", "ts": start, "dur": 99}]
        events += [event("step", "MatMul", start + 2 + at * turn, turn) for at in range(4)]
        events += [event("loop", "Loop", start + 1, 5 * turn - 10 * (turn > 3))]
        events += [event("stranger", "Det", start + 95, 2)]

    times = attribute(Analysis(NESTED), read_kernels(events))

    assert {s.node_id(at): time for (s, at), time in times.of.items()} == {"loop": 15, "step": 12}
    assert (times.microseconds, times.unattributed) == (17, {"Det": 2})


@pytest.mark.parametrize("events", [{"a": 1}, [1], [{"cat": "Node", "name": "a_kernel_time"}]])
def test_another_file_is_no_profile(events):
    with pytest.raises(ng.UsageError):
        read_kernels(events)


def test_the_command_gives_times_beside_the_costs(tmp_path):
    ng.save(FUSED, tmp_path / "m.onnx")

    data = run_json("profile", tmp_path / "m.onnx", "--measure", "--repeats", "2")

    whole = data["measured"]["microseconds"] - data["measured"]["unattributed_microseconds"]
    for parts in (data["nodes"], data["ops"].values(), data["scopes"].values()):
        assert sum(each["microseconds"] for each in parts) == pytest.approx(whole)
    assert data["measured"]["repeats"] == 2

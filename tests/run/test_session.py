"""Models in onnxruntime, in a process of its own."""

import os
import signal
import subprocess
import sys
import threading

import ml_dtypes
import numpy as np
import pytest

import netglass as ng
from netglass.run import staging
from netglass.run.child import AbortedError, Child, time_limit
from netglass.run.runtime import LoadError
from netglass.run.session import Session, exposing, run_model
from tests.compare.support import model_of, normal

RELU = "g (float[2] x) => (float[2] y) { n = Neg (x) y = Relu (n) }"
ENDLESS = """g (float[2] x) => (float[2] y) <bool on = {1}> {
    [spin] y = Loop ("", on, x) <body = b (int64 i, bool c, float[2] a) => (bool d, float[2] z)
        { d = Identity (c) z = Neg (a) }>
}"""
X = {"x": np.array([1, -2], np.float32)}


def test_outputs_and_inner_values():
    with Session(exposing(model_of(RELU), ["n"])) as session:
        found = session.run(X)

    assert {name: value.tolist() for name, value in found.items()} == {"y": [0, 2], "n": [-1, 2]}


def test_sessions_that_are_open_at_once_keep_their_own_models():
    other = model_of("g (float[2] x) => (float[2] y) { y = Abs (x) }")

    with Session(model_of(RELU)) as first, Session(other) as second:
        assert [each.run(X)["y"].tolist() for each in (first, second)] == [[0, 2], [1, 2]]


def test_large_weights_go_through_a_file(monkeypatch):
    monkeypatch.setattr(staging, "_MOST_BYTES_PIPED", 0)
    text = "g (float[1,41] x) => (float[1,41] y) { a = MatMul (x, v) y = MatMul (a, w) }"
    x, v, w = normal(1, 41), normal(41, 41, seed=1), normal(41, 41)

    found = run_model(model_of(text, v=v, w=w), {"x": x})

    np.testing.assert_allclose(found["y"], x @ v @ w, atol=1e-4)


def test_types_that_numpy_lacks_go_in_and_out():
    text = "g (bfloat16[2] x) => (float8e4m3fn[2] y) { y = Cast <to = 17> (x) }"

    found = run_model(model_of(text, opset=21), {"x": np.array([1.5, -3], ml_dtypes.bfloat16)})

    assert (found["y"].dtype, found["y"].tolist()) == (ml_dtypes.float8_e4m3fn, [1.5, -3])


def test_a_refusal_to_load_is_told_from_a_failed_run():
    with pytest.raises(LoadError):
        Session(model_of("g (float[2] x) => (float[2] y) { y = Nothing (x) }"))
    with Session(model_of(RELU)) as session, pytest.raises(ng.RunError) as failure:
        session.run({"x": np.ones(3, np.float32)})

    assert type(failure.value) is ng.RunError


@pytest.mark.parametrize("provider", ["Abacus", "azure"])
def test_a_provider_never_falls_back_silently(provider):
    with pytest.raises(ng.UsageError, match=f"(?i){provider}"):
        Session(model_of(RELU), provider=provider)


def test_a_hang_is_an_error_and_the_next_run_works():
    session = Session(model_of(ENDLESS))
    with session, time_limit(0.3), pytest.raises(AbortedError) as failure:
        session.run(X)

    assert failure.value.timed_out
    assert run_model(model_of(RELU), X)["y"].tolist() == [0, 2]


def test_a_crash_is_an_error():
    with pytest.raises(AbortedError) as failure:
        Child().call(signal.raise_signal, signal.SIGKILL)

    assert not failure.value.timed_out


def test_an_interrupt_ends_the_child():
    child, main = Child(), threading.get_ident()
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGUSR1)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            child.call(signal.pause)
    finally:
        signal.signal(signal.SIGUSR1, earlier)

    assert not child.is_alive


@pytest.mark.parametrize(("given", "seen"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_unless_the_user_has_chosen(monkeypatch, given, seen):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if given:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", given)

    assert Child().call(os.getenv, "ORT_DISABLE_TELEMETRY") == seen


def test_the_caller_s_process_stays_free_of_onnxruntime_and_of_warnings(tmp_path):
    ng.save(model_of(RELU), tmp_path / "m.onnx")
    (tmp_path / "onnxruntime.py").write_text("raise SystemExit('from the working folder')")
    program = """import sys, netglass as ng
model = ng.load("m.onnx")
print(ng.diff(model, model, run=True).run.agrees, "onnxruntime" in sys.modules)"""

    command = [sys.executable, "-P", "-X", "dev", "-c", program]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (result.stdout, result.stderr) == ("True False\n", "")


def _calling(bodies):
    header = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    functions = (f"{header} F{at} (x) => (y) {{ {body} }}" for at, body in enumerate(bodies))
    return model_of(f"g (float[2] x) => (float[2] y) {{ y = local.F0 (x) }} {' '.join(functions)}")


def _doubling(levels):
    twice = (f"a = local.F{at + 1} (x) y = local.F{at + 1} (a)" for at in range(levels))
    return _calling([*twice, "y = Add (x, x)"])


def test_calls_run_unless_they_expand_past_the_limit():
    x = {"x": np.ones(2, np.float32)}

    assert run_model(_doubling(3), x)["y"].tolist() == [2**8] * 2
    with pytest.raises(ng.LimitError, match="expand past the limit"):
        run_model(_doubling(50), x)


def test_a_function_that_calls_itself_is_not_run():
    model = _calling(["y = local.F1 (x)", "y = local.F0 (x)"])

    with pytest.raises(ng.NetglassError, match="calls itself"):
        run_model(model, {"x": np.ones(2, np.float32)})

import tracemalloc

import numpy as np
import pytest

import netglass as ng
from tests.support.checking import codes, findings

INF, NAN = np.inf, np.nan


def model_with(apply, values, dtype="float32"):
    g = ng.GraphBuilder(opset=21)
    x = g.input("x", dtype, [2, 2])
    y = apply(g.op, x, g.weight("w", np.array(values).astype(ng.DType.of(dtype).numpy())))
    g.output(g.op.Cast(y, to="float32"), "float32", [None, None], name="y")
    return g.build()


def variance(op, x, w):
    return op.BatchNormalization(x, [1.0, 1.0], [0.0, 0.0], [0.0, 0.0], w)


@pytest.mark.parametrize(
    ("apply", "values", "expected"),
    [
        (lambda op, x, w: op.MatMul(x, w), [[1, 2], [NAN, 4]], "non-finite-weight"),
        (lambda op, x, w: op.Add(x, w), [[1, 2], [INF, 4]], "non-finite-weight"),
        (lambda op, x, w: op.Mul(x, w), -INF, "non-finite-weight"),
        (lambda op, x, w: op.Add(x, w), [[0, -INF], [0, 0]], None),
        (lambda op, x, w: op.Clip(x, max=w), INF, None),
        (lambda op, x, w: op.Where(op.IsInf(x), w, x), NAN, None),
        (lambda op, x, w: op.QuantizeLinear(x, w), [0.5, 0], "zero-scale"),
        (lambda op, x, w: op.Div(x, w), 0, "zero-scale"),
        (lambda op, x, w: op.Div(w, x), 0, None),
        (variance, [1, -1], "negative-variance"),
        (variance, [1, 0], None),
    ],
)
def test_values_are_judged_by_their_use_and_only_on_request(apply, values, expected):
    model = model_with(apply, values)

    found = [(each.code, each.value) for each in findings(model, weights=True)]

    assert found == [(expected, "w")] * bool(expected)
    assert codes(model) == []


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_nan_is_counted_in_any_float_type(dtype):
    model = model_with(lambda op, x, w: op.Add(x, w), [[NAN, 2], [NAN, 4]], dtype)

    [finding] = findings(model, weights=True, select="non-finite-weight")

    assert finding.message == "2 of 4 values in 'w' are NaN"


def test_the_scan_holds_a_block_and_not_the_weight(tmp_path):
    values = np.ones((2, 8_000_000), np.float32)
    values[-1, -1] = NAN
    ng.save(model_with(lambda op, x, w: op.MatMul(x, w), values), tmp_path / "m.onnx")
    tracemalloc.start()

    found = codes(tmp_path / "m.onnx", weights=True)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["non-finite-weight"]
    assert peak < values.nbytes / 4

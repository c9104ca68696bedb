"""Built models pass onnx's full check, and compute what numpy does under onnxruntime."""

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.build.example import example_model
from tests.support.models import infer_with_runtime


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def results(model, **inputs):
    model = model.build() if isinstance(model, ng.GraphBuilder) else model
    onnx.checker.check_model(ng.to_bytes(model), full_check=True)
    assert not ng.check(model).findings
    return infer_with_runtime(ng.to_bytes(model), **inputs)


def assert_close(found, *expected):
    for pair in zip(found, expected, strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-4, atol=1e-5)


def softmax(values):
    exponentials = np.exp(values - values.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def test_mlp():
    x, w1, b1, w2 = random(5, 4), random(4, 8), random(8), random(8, 2)
    g = ng.GraphBuilder()
    hidden = g.op.Add(g.op.MatMul(g.input("x", np.float32, [None, 4]), g.weight("w1", w1)), b1)
    g.output(g.op.MatMul(g.op.Relu(hidden), w2), "float32", [None, 2], name="y")

    assert_close(results(g, x=x), np.maximum(x @ w1 + b1, 0) @ w2)


def test_cnn():
    x, kernel = random(2, 3, 6, 6), random(4, 3, 3, 3)
    g = ng.GraphBuilder()
    maps = g.op.Conv(g.input("x", "float32", ["n", 3, 6, 6]), kernel, pads=[1, 1, 1, 1])
    pooled = g.op.MaxPool(g.op.Clip(maps, max=6), kernel_shape=(2, 2), strides=np.array([2, 2]))
    g.output(g.op.Flatten(pooled), "float32", ["n", 36])

    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    expected = np.minimum(np.einsum("nchwij,ocij->nohw", windows, kernel), 6)
    assert_close(results(g, x=x), expected.reshape(2, 4, 3, 2, 3, 2).max((3, 5)).reshape(2, 36))


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("opset", [13, 17, 23])
def test_attention_with_a_dynamic_batch(batch, opset):
    x, qkv = random(batch, 5, 8), random(8, 24)
    g = ng.GraphBuilder(opset=opset)
    projected = g.op.MatMul(g.input("x", "float32", ["batch", "tokens", 8]), qkv)
    q, k, v = (
        g.op.Transpose(g.op.Reshape(part, [0, 0, 2, 4]), perm=perm)
        for part, perm in zip(
            g.op.Split(projected, [8, 8, 8], axis=-1),
            ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]),
            strict=True,
        )
    )
    context = g.op.MatMul(g.op.Softmax(g.op.Div(g.op.MatMul(q, k), 2), axis=-1), v)
    merged = g.op.Reshape(g.op.Transpose(context, perm=[0, 2, 1, 3]), [0, 0, 8])
    g.output(merged, "float32", ["batch", "tokens", 8], name="y")

    q, k, v = (part.reshape(batch, 5, 2, 4).swapaxes(1, 2) for part in np.split(x @ qkv, 3, -1))
    expected = softmax(q @ k.swapaxes(2, 3) / 2) @ v
    assert_close(results(g, x=x), expected.swapaxes(1, 2).reshape(batch, 5, 8))


def test_loop_with_a_captured_value_that_becomes_an_output():
    g = ng.GraphBuilder()
    x = g.input("x", "float32", [3])
    step = g.op.Neg(x)
    body = g.subgraph("body")
    body.input("turn", "int64", [])
    going, total = body.input("going", "bool", []), body.input("total", "float32", [3])
    total = body.op.Add(total, step)
    body.output(going, "bool", [])
    body.output(total, "float32", [3])
    body.output(total, "float32", [3])
    last, history = g.op.Loop(4, None, x, body=body)
    g.output(last, "float32", [3], name="last")
    g.output(history, "float32", [4, 3], name="history")
    g.output(step, "float32", [3], name="step")

    x = random(3)
    assert_close(results(g, x=x), -3 * x, np.outer([0, -1, -2, -3], x), -x)


@pytest.mark.parametrize("flag", [True, False])
def test_if_and_scan(flag):
    g = ng.GraphBuilder()
    x = g.input("x", "float32", [4, 2])
    same, doubled, body = g.subgraph("same"), g.subgraph("doubled"), g.subgraph("sum")
    same.output(x, "float32", [4, 2], name="result")
    doubled.output(doubled.op.Mul(x, 2), "float32", [4, 2], name="result")
    chosen = g.op.If(g.input("flag", "bool", []), then_branch=same, else_branch=doubled)
    added = body.op.Add(body.input("state", "float32", [2]), body.input("row", "float32", [2]))
    body.output(added, "float32", [2])
    g.output(
        g.op.Scan(np.zeros(2, np.float32), chosen, body=body, num_scan_inputs=1), "float32", [2]
    )

    x = random(4, 2)
    assert_close(results(g, x=x, flag=np.array(flag)), x.sum(0) * (1 if flag else 2))


def test_local_functions_with_attributes_constants_and_nested_calls():
    g = ng.GraphBuilder()
    leak = g.function("Leak")
    slope = leak.attribute("slope", 0.5)
    leak.output(leak.op.Add(leak.op.LeakyRelu(leak.input("x"), alpha=slope), 1.0), name="y")
    twice = g.function("Twice")
    slope = twice.attribute("slope", type="float32")
    twice.output(twice.call(leak, twice.call(leak, twice.input("x"), slope=slope)))
    g.output(g.call(twice, g.input("x", "float32", [9]), slope=0.1), "float32", [9])

    x = random(9) * 20
    once = np.where(x < 0, x * 0.1, x) + 1
    assert_close(results(g, x=x), np.where(once < 0, once * 0.5, once) + 1)


def test_other_domains_and_several_or_skipped_outputs():
    g = ng.GraphBuilder()
    x = g.input("x", "float32", [1, 4])
    scaled = g.domain("ai.onnx.ml").Scaler(x, offset=[0], scale=[2])
    top, where = g.op.TopK(scaled, [2])
    _, mask = g.op.Dropout(g.domain("com.microsoft").Gelu(x), outputs=2)
    g.output(top, "float32", [1, 2])
    g.output(g.op.Cast(where, to="int32"), "int32", [1, 2])
    g.output(mask, "bool", [1, 4])

    assert_close(results(g, x=np.float32([[1, 4, 2, 3]])), [[8, 6]], [[1, 3]], [[True] * 4])


def test_the_example_classifies():
    [probabilities] = results(example_model(), image=random(2, 3, 32, 32))

    assert_close([probabilities.sum(1)], [1, 1])
    assert probabilities.std() > 0

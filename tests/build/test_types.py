"""Numbers get types that onnx and onnxruntime accept, and what can't be valid is refused."""

import numpy as np
import pytest

import netglass as ng
from tests.build.test_models import results

X = np.array([[1, 2, 3, 4]], np.float32)


def start(opset=17, dtype="float32"):
    g = ng.GraphBuilder(opset=opset)
    return g, g.input("x", dtype, X.shape)


def assert_gives(g, value, expected, x=X):
    g.output(value, expected.dtype, expected.shape)
    np.testing.assert_array_equal(results(g, x=x)[0], expected, strict=True)


def adder(g, dtype=None):
    add = g.function("Sum")
    add.output(add.op.Add(add.input("a", dtype), add.input("b", dtype)))
    return add


def through_call(g, x):
    same = g.function("Same")
    same.output(same.op.Mul(same.input("v"), 1))
    return g.call(same, x)


def through_if(g, x):
    branches = {name: g.subgraph(name) for name in ("then_branch", "else_branch")}
    for branch in branches.values():
        branch.output(x, x.dtype, X.shape)
    return g.op.If(True, **branches)


def through_loop(g, x):
    body = g.subgraph("body")
    body.input("turn", "int64", [])
    body.output(body.input("going", "bool", []), "bool", [])
    body.output(body.op.Add(body.input("total", x.dtype, X.shape), x), x.dtype, X.shape)
    return g.op.Loop(1, True, [[0, 0, 0, 0]], body=body)


def through_constant(g, x):
    return g.op.Constant(value=X.astype(x.dtype.numpy()))


def through_sequence(g, x):
    return g.op.SequenceAt(g.op.SequenceConstruct(x), 0)


@pytest.mark.parametrize(("dtype", "number"), [("float32", 2), ("float64", 0.1), ("int32", 2)])
@pytest.mark.parametrize(
    ("source", "opset"),
    [
        (through_call, 17),
        (through_sequence, 15),
        (through_if, 13),
        (through_loop, 13),
        (through_constant, 13),
    ],
)
def test_a_number_takes_its_operands_type(source, opset, dtype, number):
    g, x = start(opset, dtype)

    assert_gives(g, g.op.Mul(source(g, x), number), X.astype(dtype) * number, X.astype(dtype))


@pytest.mark.parametrize("opset", [13, 18, 21])
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda g, x: g.op.QuantizeLinear(x, 0.5, 0), np.uint8(X * 2)),
        (lambda g, x: g.op.QuantizeLinear(x, 1, -3), np.int8(X - 3)),
        (lambda g, x: g.op.Dropout(x, 0), X),
        (lambda g, x: g.op.Gather(x, 0.0), X[0]),
        (lambda g, x: g.op.Range(0, 2, 0.5), np.float32([0, 0.5, 1, 1.5])),
        (lambda g, x: g.op.Range(0, 2, np.int32(1)), np.int32([0, 1])),
        (lambda g, x: g.op.Where(g.op.Less(x, 2), 1, 0.5), np.float32([[1, 0.5, 0.5, 0.5]])),
        (lambda g, x: g.op.Mul(g.op.Split(x, outputs=2, axis=1)[1], 2), X[:, 2:] * 2),
        (lambda g, x: g.op.Split(x, [1, 3], axis=1)[1], X[:, 1:]),
        (lambda g, x: g.op.Add(g.op.ConstantOfShape([2], value=1.0), 1), np.float32([2, 2])),
        (lambda g, x: g.op.Mul(g.call(adder(g, "float32"), x, 1), 2), X * 2 + 2),
    ],
)
def test_plain_calls_are_valid(opset, make, expected):
    g, x = start(opset)

    assert_gives(g, make(g, x), expected)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (np.array([300]), "uint8"),
        (np.array([-1]), "uint64"),
        ([1.7], "int32"),
        (np.array([np.nan]), "int64"),
        (np.array([8]), "int4"),
        ([2], "bool"),
        ([1e6], "float16"),
        (1e300, "float32"),
    ],
)
def test_a_weight_keeps_its_values_or_is_refused(values, dtype):
    g = ng.GraphBuilder()
    with pytest.raises(ng.UsageError, match=f"not of the type {dtype}"):
        g.weight("w", values, dtype)

    g.weight("w", np.array([0.0, 1.0]), dtype)
    assert g.build().graph.initializers[0].numpy().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g, x: g.op.MatMul(x, np.eye(4)), "not float32 and float64"),
        (lambda g, x: g.op.Concat(x, x, g.input("i", "int8"), axis=0), "not float32 and int8"),
        (lambda g, x: g.op.QuantizeLinear(x, 0.1, 0.5), "fits none of the types"),
        (lambda g, x: g.op.Split(x, outputs=2, num_outputs=4), "4 parts as 2 outputs"),
        (lambda g, x: g.op.Split(x, [2, 2], num_outputs=2), "leave one out"),
        (lambda g, x: g.op.ConstantOfShape([2], value=[1, 2]), "one value"),
        (lambda g, x: g.output(x, "int64", X.shape, name="y"), "is float32, but int64"),
        (lambda g, x: (g.output("y", "int64"), g.op.Relu(x, outputs="y")), "but int64"),
        (lambda g, x: g.call(adder(g), x), "takes 2 inputs, not 1"),
        (lambda g, x: g.call(adder(g, "int64"), x, 1), "is float32, but int64"),
    ],
)
def test_what_cant_be_valid_is_refused_and_adds_nothing(mistake, words):
    g, x = start(18)
    with pytest.raises(ng.UsageError, match=words):
        mistake(g, x)

    assert (g.node_count, g.build().graph.initializers) == (0, [])


def test_without_cast_like_an_unknown_type_must_be_given():
    g, x = start(14)
    item = through_sequence(g, x)
    with pytest.raises(ng.UsageError, match=r"np.float32\(2\)"):
        g.op.Mul(item, 2)

    assert_gives(g, g.op.Mul(item, np.float32(2)), X * 2)

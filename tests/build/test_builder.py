import json

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper

import netglass as ng
from netglass.build.example import example_model


@pytest.fixture
def g():
    return ng.GraphBuilder()


@pytest.fixture
def x(g):
    return g.input("x", "float32", [1])


def as_proto(g):
    return onnx.load_from_string(ng.to_bytes(g.build()))


def test_bytes_are_those_of_onnx_helper():
    g = ng.GraphBuilder(opset=13, producer_name="", model_version=3, metadata={"k": "v"})
    g.input("x", "float32", ["n", None, "?", -1, 0])
    g.output("y", "float32", [])
    g.node("Elu", ["x"], ["y"], name="", attributes={"alpha": 1})

    graph = helper.make_graph(
        [helper.make_node("Elu", ["x"], ["y"], alpha=1.0)],
        "main_graph",
        [helper.make_tensor_value_info("x", 1, ["n", None, None, None, 0])],
        [helper.make_tensor_value_info("y", 1, [])],
    )
    opsets = [helper.make_opsetid("", 13)]
    expected = helper.make_model(graph, ir_version=7, model_version=3, opset_imports=opsets)
    helper.set_model_props(expected, {"k": "v"})
    assert ng.to_bytes(g.build()) == expected.SerializeToString()
    assert g.byte_size() == expected.ByteSize()
    assert json.dumps(g.header()) == (
        '{"ir_version": 7, "opset": 13, "nodes": 1, "inputs": 1, "outputs": 1}'
    )


def test_equal_calls_give_equal_bytes():
    assert ng.to_bytes(example_model()) == ng.to_bytes(example_model())


def test_an_empty_graph_and_bare_names_serialise_and_are_reported(g):
    assert [(f.code, f.severity) for f in g.check()] == [
        ("no-outputs", "error"),
        ("no-inputs", "warning"),
    ]
    assert ng.load(ng.to_bytes(g.build())) == g.build()

    g.output(g.input("x"))

    assert [finding.code for finding in g.check()] == ["untyped-input", "untyped-output"]
    assert ng.load(ng.to_bytes(g.build())) == g.build()


@pytest.mark.parametrize(
    ("opset", "expected"),
    [(7, 3), (9, 4), (10, 5), (11, 6), (14, 7), (15, 8), (19, 9), (22, 10), (24, 12), (29, 14)],
)
def test_the_ir_version_is_the_lowest_for_the_opset(opset, expected):
    assert ng.GraphBuilder(opset=opset).build().ir_version == expected
    assert ng.GraphBuilder(opset=opset, ir_version=9).build().ir_version == 9


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (lambda g: g.weight("w", [1.0]), 4),
        (lambda g: g.function("F"), 8),
        (lambda g: g.input("o", ng.OptionalType(ng.TensorType(ng.DType.BOOL))), 8),
        (lambda g: g.input("x", "float8e5m2", [1]), 9),
        (lambda g: g.weight("w", np.ones(2, ml_dtypes.int4)), 10),
        (lambda g: g.node("Relu", [g.input("x")], metadata={"k": "v"}), 10),
        (lambda g: g.domain("ai.onnx.ml", 5), 10),
    ],
)
def test_the_ir_version_rises_with_the_features_used(use, expected):
    g = ng.GraphBuilder(opset=8)
    use(g)

    assert g.build().ir_version == expected


def test_names_follow_scopes_and_never_clash(g, x):
    g.op.Relu(x, name="/a/b/Relu_1")
    with g.scope("a"), g.scope("b"):
        values = [g.op.Relu(x), g.op.Relu(x), g.weight("w", [1])]

    assert [value.name for value in values] == [
        "/a/b/Relu_output_0",
        "/a/b/Relu_2_output_0",
        "a.b.w",
    ]
    assert g.op.Relu(x).name == "/Relu_output_0"
    assert g.node_count == 4


def test_a_value_named_as_an_output_can_still_be_used(g, x):
    y = g.op.Relu(x)
    g.output(y, "float32", [1], name="y")
    g.output(g.op.Neg(y), "float32", [1], name="z")
    g.output(y, "float32", [1], name="again")

    assert [(n.op_type, n.input, n.output) for n in as_proto(g).graph.node] == [
        ("Relu", ["x"], ["y"]),
        ("Neg", ["y"], ["z"]),
        ("Identity", ["y"], ["again"]),
    ]


def test_attributes_of_a_custom_operator_take_their_types_from_python(g, x):
    values = {
        "a": 1,
        "b": 0.1,
        "c": "text",
        "d": [1, 2],
        "e": [1, 2.5],
        "f": ["x", b"y"],
        "g": True,
        "h": np.float32(2),
        "i": np.ones(2, np.int8),
    }
    g.domain("org.example", 2).Twist(x, **values, j=ng.Attribute("", ng.AttributeType.INTS, []))

    values["i"] = onnx.numpy_helper.from_array(values["i"])
    expected = helper.make_node("Twist", [], [], **values).attribute
    expected.append(helper.make_attribute("j", [], attr_type=onnx.AttributeProto.INTS))
    proto = as_proto(g)
    assert proto.graph.node[0].attribute == expected
    assert (proto.graph.node[0].domain, proto.opset_import[1].version) == ("org.example", 2)


def test_plain_numbers_take_the_type_that_the_operator_needs(g):
    half = g.op.Relu(g.input("x", "float16", [2]))
    g.op.Mul(2, half)
    g.op.Resize(half, scales=[2])
    g.op.Reshape(half, [-1])
    g.op.Add(g.op.Shape(half), 1)

    dtypes = [str(tensor.dtype) for tensor in g.build().graph.initializers]
    assert dtypes == ["float16", "float32", "int64", "int64"]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g, x: g.op.Rleu(x), "did you mean 'Relu'"),
        (lambda g, x: g.op.matmul(x, x), "did you mean 'MatMul'"),
        (lambda g, x: g.op.Gelu(x), "from version 20"),
        (lambda g, x: g.op.Upsample(x, x), "withdrawn in version 10"),
        (lambda g, x: g.domain("com.microsoft").FastGeul(x), "did you mean 'FastGelu'"),
        (lambda g, x: g.op.Conv(x, x, stride=[1]), "did you mean 'strides'"),
        (lambda g, x: g.op.Reshape(x, shape=[1], allowzero="yes"), "takes int64"),
        (lambda g, x: g.op.Softmax(x, axis=1.5), "takes int64"),
        (lambda g, x: g.op.Transpose(x, perm=1), r"takes int64\[\]"),
        (lambda g, x: g.op.Pad(x, paddings=[1]), "in version 1"),
        (lambda g, x: g.op.MaxPool(x), "needs the attribute 'kernel_shape'"),
        (lambda g, x: g.op.Conv(x), r"its inputs are: X, W, B\?"),
        (lambda g, x: g.op.Add(None, x), "needs its input A"),
        (lambda g, x: g.op.Relu(x, outputs=2), "can't have 2 outputs"),
        (lambda g, x: g.op.Split(x), "outputs=2"),
        (lambda g, x: g.op.Concat([x, x], axis=0), "one by one"),
        (lambda g, x: g.op.Reshape(x, [1.5]), "not of the type int64"),
        (lambda g, x: g.op.Relu("X"), "did you mean 'x'"),
        (lambda g, x: g.op.Relu(ng.GraphBuilder().input("x")), "belongs to another graph"),
        (lambda g, x: g.op.Relu(g.subgraph("s").input("inner")), "belongs to another graph"),
        (lambda g, x: g.input("x"), "already named 'x'"),
        (lambda g, x: g.input("y", "float32", [1.5]), "a dimension is"),
        (lambda g, x: g.call(g.function("F"), x), "no outputs yet"),
        (lambda g, x: ng.GraphBuilder(opset=99), "choose from 1 to 29"),
    ],
)
def test_a_mistake_fails_at_its_line_with_advice(g, x, mistake, words):
    with pytest.raises(ng.UsageError, match=words):
        mistake(g, x)

    assert g.node_count == 0


def test_onnx_messages_come_in_and_go_back(g, x):
    g.output(g.op.Relu(x), "float32", [1])
    proto = as_proto(g)

    assert onnx.load_from_string(ng.to_bytes(ng.load(proto), inline=True)) == proto
    assert ng.load(proto.graph).graph == g.build().graph

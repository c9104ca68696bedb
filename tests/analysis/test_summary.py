from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import netglass as ng
from netglass.analysis import display
from netglass.text import human_bytes, human_count
from tests.support.models import onnx_model, value


def summary_of(proto):
    return ng.summarize(ng.load(proto.SerializeToString()))


def weight(name, shape, dtype=np.float32):
    return numpy_helper.from_array(np.zeros(shape, dtype), name)


@pytest.mark.parametrize("name", ["minilm", "kokoro_q", "piper"])
def test_real_models_count_as_with_onnx(name, real_model):
    proto = onnx.load(real_model(name))
    arrays = [numpy_helper.to_array(tensor) for tensor in proto.graph.initializer]

    summary = ng.summarize(ng.load(real_model(name)))

    assert summary.nodes == len(proto.graph.node)
    assert summary.parameters == sum(array.size for array in arrays)
    assert summary.weight_bytes == sum(array.nbytes for array in arrays)
    assert summary.largest[0].nbytes == max(array.nbytes for array in arrays)
    assert sum(summary.ops.values()) == summary.total_nodes
    if not summary.subgraphs:
        ops = (f"{n.domain}::{n.op_type}".removeprefix("::") for n in proto.graph.node)
        assert summary.ops == Counter(ops)


def test_subgraphs_functions_and_constants_are_counted_in_their_places():
    int4 = helper.make_tensor("q", onnx.TensorProto.INT4, [5], [0] * 5)
    branch = helper.make_graph([helper.make_node("Relu", [], [])], "b", [], [], [int4])
    function = helper.make_function("f", "F", [], [], [helper.make_node("Relu", [], [])], [])
    nodes = [
        helper.make_node("If", [], [], then_branch=branch),
        helper.make_node("Relu", [], [], domain="ai.onnx"),
        helper.make_node("F", [], [], domain="f"),
        helper.make_node("Constant", [], ["c"], value=weight("", [2, 2])),
        helper.make_node("Constant", [], ["d"], value_ints=[1, 2, 3]),
        helper.make_node("Constant", [], ["e"], value_float=1.0),
        helper.make_node("Constant", [], ["f"], value_float=2.0),
    ]
    inputs = [value("x", ["n", -1, None, 0]), value("w", [2, 3])]

    found = summary_of(onnx_model(nodes, inputs, [], [weight("w", [2, 3])], functions=[function]))

    assert (found.nodes, found.total_nodes, found.subgraphs, found.functions) == (7, 9, 1, 1)
    assert found.ops == {"Constant": 4, "Relu": 3, "If": 1, "f::F": 1}
    assert found.operators == ["Constant", "If", "Relu", "f::F"]
    assert (found.initializers, found.parameters, found.weight_bytes) == (2, 11, 27)
    assert found.by_dtype == {ng.DType.FLOAT32: (1, 6, 24), ng.DType.INT4: (1, 5, 3)}
    assert found.constants == (4, 9, 48)
    assert found.opset == 17
    assert found.to_dict()["inputs"] == [
        {"name": "x", "dtype": "float32", "shape": ["n", None, None, 0]}
    ]


@pytest.mark.parametrize("model", [ng.Model(), ng.Model(ng.Graph())])
def test_an_empty_model_has_a_summary_too(model):
    summary = ng.summarize(model)

    assert (summary.nodes, summary.initializers, summary.opset, summary.ops) == (0, 0, None, {})


def test_known_metadata_gets_its_own_rows_and_empty_rows_are_hidden():
    metadata = {"stride": "32", "converted_from": "keras", "model_author": "ACME", "names": "[]"}
    summary = ng.summarize(ng.Model(opsets=[ng.Opset("", 17)], metadata=metadata))

    assert display.properties(summary) == [
        ("opsets", "ai.onnx v17"),
        ("author", "ACME"),
        ("source", "keras"),
    ]
    assert display.other_metadata(metadata) == [("stride", "32"), ("names", "[]")]


def test_an_image_denotation_gives_its_pixel_format():
    metadata = {"Image.BitmapPixelFormat": "Rgb8", "Image.ColorSpaceGamma": "Linear"}

    assert display.denotation(ng.TensorType(denotation="IMAGE"), metadata) == "Image(Rgb8,Linear)"
    assert display.denotation(ng.TensorType(denotation="AUDIO"), metadata) == "Audio"


@pytest.mark.parametrize(
    ("count", "shape", "expected"),
    [
        (1, (), "0"),
        (0, (0, 3), "[]"),
        (4, (2, 2), "[[0, 1],\n [2, 3]]"),
        (4, (2, 1, 2), "[[[0, 1]],\n [[2, 3]]]"),
        (3, (2, 2), "[[0, 1],\n [2, ...]]"),
        (2, (2, 2), "[[0, 1], ...]"),
    ],
)
def test_values_print_nested_by_shape(count, shape, expected):
    assert "\n".join(display.nested_lines(list(map(str, range(count))), shape)) == expected


def test_numbers_print_with_three_figures():
    sizes = [0, 1023, 1024, 999 * 1024 + 900, 90_387_606, 2**5000]
    assert list(map(human_bytes, sizes)) == [
        *("0 B", "1023 B", "1.00 KiB", "0.98 MiB", "86.2 MiB", "over 1,024 PiB")
    ]
    assert list(map(human_count, [9_999, 10_000, 22_565_888])) == ["9,999", "10.0 k", "22.6 M"]

"""Where onnxruntime and a plain reading of the specification part ways."""

import numpy as np
import onnx
import pytest

import netglass as ng
from tests.support.shapes import Judge, all_values

WINDOW = "kernel_shape=[3], strides=[2]"


def parsed(inputs, body):
    header = '<ir_version: 9, opset_import: ["" : 19]>'
    return onnx.parser.parse_model(f"{header} main ({inputs}) => () {{ {body} }}")


@pytest.mark.parametrize(
    ("size", "body", "is_known"),
    [
        (6, "y = AveragePool<kernel_shape=[7], strides=[7]>(x)", True),
        (2, f"y = MaxPool<{WINDOW}>(x)", True),
        (9, f'y = MaxPool<{WINDOW}, dilations=[2], auto_pad="SAME_UPPER">(x)', False),
        (
            5,
            "w = Constant<value=float[1,1,2] {1,1}>()\n"
            'y = ConvTranspose<strides=[4], auto_pad="SAME_UPPER">(x, w)',
            True,
        ),
        (
            5,
            f"m = Constant<value_ints=[-1]>()\ne = Constant<value_ints=[{2**63 - 1}]>()\n"
            "y = Slice(x, m, e, m, m)",
            False,
        ),
    ],
)
def test_shapes_agree_with_onnxruntime_or_are_unknown(size, body, is_known):
    proto = parsed(f"float[1,1,{size}] x", body)
    actual = all_values(proto, {"x": np.ones((1, 1, size), "f")})["y"]

    inferred = ng.infer(ng.load(proto))["y"]

    assert Judge().holds(inferred, actual)
    assert (inferred.shape == actual.shape) == is_known


def test_an_einsum_of_three_costs_as_much_as_its_two_products():
    inputs = "float[8,16] a, float[16,32] b, float[32,4] c"
    bodies = 'y = Einsum<equation="ij,jk,kl->il">(a, b, c)', "t = MatMul(a, b)\ny = MatMul(t, c)"

    assert [ng.profile(ng.load(parsed(inputs, body))).macs for body in bodies] == [5120, 5120]


def test_a_symbol_may_have_a_name_of_any_length():
    name = "n" * 5000
    model = ng.load(parsed(f"float[{name},4] x, float[4,4] w", "y = MatMul(x, w)"))

    assert ng.infer(model)["y"].shape == (name, 4)
    assert ng.profile(model).to_dict()["missing_dims"] == [name]

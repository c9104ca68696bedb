"""What is shown may assume the usual inputs. What is written into a file may not."""

import numpy as np
import pytest

import netglass as ng
from tests.support.checking import parse
from tests.support.models import infer_with_runtime

LISTED_TARGET = """g (float[2, 3] x, int64[2] target) => (int64[2] size)
    <int64[2] target = {3, 2}> { y = Reshape (x, target) size = Shape (y) }"""


def test_an_input_is_taken_to_keep_its_default():
    assert ng.infer(ng.load(parse(LISTED_TARGET)))["y"].shape == (3, 2)


@pytest.mark.parametrize(
    ("graph", "feeds"),
    [
        (LISTED_TARGET, {"x": np.ones((2, 3), "f"), "target": np.array([6, 1])}),
        (
            """g (float[past, 3] x) => (int64[2] size) <int64[1] a = {0}, int64[1] b = {1}>
            { y = Slice (x, a, b, a) size = Shape (y) }""",
            {"x": np.ones((0, 3), "f")},
        ),
        (
            """g (float[n, n] x) => (float[?, ?] y)
            { a = Neg (x) b = Transpose (a) c = Neg (b) d = Transpose (c) y = Add (d, x) }""",
            {"x": np.ones((2, 5), "f")},
        ),
    ],
)
def test_written_shapes_hold_for_any_input(graph, feeds):
    model = ng.load(parse(graph))
    expected, interface = infer_with_runtime(ng.to_bytes(model), **feeds), str(model.graph.inputs)

    assert ng.write_shapes(ng.infer(model))

    np.testing.assert_array_equal(infer_with_runtime(ng.to_bytes(model), **feeds), expected)
    assert str(model.graph.inputs) == interface


def test_a_pool_that_overhangs_its_input_keeps_its_size_when_simplified():
    model = ng.load(
        parse("""g (float[1, 1, h] x) => (float[?] halved, float[?] pooled) <int64[1] two = {2}> {
            s = Shape <start = 2> (x)  half = Div (s, two)  halved = ConstantOfShape (half)
            p = MaxPool <kernel_shape = [2], strides = [2]> (x)
            t = Shape <start = 2> (p)  pooled = ConstantOfShape (t) }""")
    )

    simple = ng.edit.apply(model, [ng.edit.Simplify()]).model

    assert ng.infer(model)["p"].shape == (1, 1, "h//2")
    assert [each.size for each in ng.run(simple, dims={"h": 1}).values()] == [0, 1]
    assert [each.severity for each in ng.check(model, dims={"h": 1})] == ["warning"]


@pytest.mark.parametrize("op", ["Min", "Max"])
def test_the_extreme_of_a_number_and_nan_is_nan_when_simplified(op):
    text = f"""g () => (bool same) <float one = {{1}}, float none = {{nan}}>
        {{ picked = {op} (one, none)  same = Equal (picked, one) }}"""

    simple = ng.edit.apply(ng.load(parse(text)), [ng.edit.Simplify()]).model

    assert not ng.run(simple)["same"]


def test_a_size_that_floats_round_is_not_taken_for_the_exact_one():
    model = ng.load(
        parse("""g (float[h] x) => (int64[1] back) <float seven = {7}> {
            s = Shape (x)  f = Cast <to = 1> (s)  part = Div (f, seven)  whole = Mul (part, seven)
            size = Cast <to = 7> (whole)  zeros = ConstantOfShape (size)  back = Shape (zeros) }""")
    )
    h = next(h for h in np.arange(1, 99, dtype="f") if h / 7 * 7 < h)

    simple = ng.edit.apply(model, [ng.edit.Simplify()]).model

    assert ng.run(simple, dims={"h": int(h)})["back"] == [h - 1]


def test_a_shape_may_give_one_name_several_sizes(shared):
    model = ng.load(shared / "faults/edits/one-name-for-two-sizes.onnx")
    shapes = {"x": [1, 3, 8, 12]}

    assert ng.profile(model, shapes=shapes).macs == 5184
    assert ng.check(model, shapes=shapes).verdict == "ok"

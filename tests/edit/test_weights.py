import numpy as np
import pytest

import netglass as ng
from netglass.edit import Extract, MergeWeights, Rename, SetWeight
from tests.edit.support import NESTED, assert_same_results, declared, edited, parsed
from tests.support.models import dense_model, save_external, weights_of


def test_a_weight_is_read_from_npy_in_its_own_type(tmp_path):
    np.save(tmp_path / "w.npy", np.float64([9, 8, 7, 6]))

    after = edited(parsed(NESTED), SetWeight("bias", tmp_path / "w.npy"))

    assert_same_results(parsed(NESTED.replace("5, 6, 7, 8", "9, 8, 7, 6")), after)


@pytest.mark.parametrize("constant", ["value = int64[2] {2, 3}", "value_ints = [2, 3]"])
def test_a_constant_is_a_weight_too_and_shapes_follow(constant):
    text = f"""m (float[6] x) => (float[2,3] y) <float w = {{1}}>
        {{ other = Constant <value_int = 1> () s = Constant <{constant}> () y = Reshape(x, s) }}"""

    after = edited(parsed(text), SetWeight("s", [1, 3, 2]))

    assert declared(after.graph.output) == {"y": "float32[1,3,2]"}


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("turns", 1.5, "don't fit"),
        ("w", [1e300] * 4, "don't fit"),
        ("w", ["a"] * 4, "don't fit"),
        ("w", [1, 2, 3], "new error"),
        ("bais", [1], "did you mean 'bias'"),
        ("w", "missing.npy", "no such file"),
        ("w", __file__, "not a whole .npy file"),
    ],
)
def test_wrong_values_are_refused(name, values, message):
    with pytest.raises(ng.NetglassError, match=message):
        edited(parsed(NESTED), SetWeight(name, values))


def test_only_weights_that_can_stand_for_each_other_are_merged():
    text = """m (float[1] x, float[1] default) => (float[1] y, float[1] shown)
        <float[1] a = {0}, float[1] twin = {0}, float[1] negative = {-0.0}, float scalar = {0},
         float[1] default = {0}, float[1] shown = {0}>
        { y = Sum(x, a, twin, negative, scalar, default, shown) }"""

    after = edited(parsed(text), MergeWeights())

    assert after.graph.node[0].input == ["x", "a", "a", "negative", "scalar", "default", "shown"]


def test_weights_that_differ_only_at_their_end_stay_apart():
    proto = dense_model(width=600, layers=3)
    first, second, third = proto.graph.initializer
    second.raw_data, third.raw_data = first.raw_data[:-4] + bytes(4), first.raw_data

    assert list(weights_of(edited(proto, MergeWeights()))) == ["w0", "w1"]


@pytest.mark.parametrize("target", ["part.onnx", "elsewhere/part.onnx", "model.onnx"])
def test_a_part_takes_only_its_own_external_data(target, tmp_path):
    proto = dense_model(layers=3)
    source = save_external(proto, tmp_path / "model.onnx")
    (tmp_path / "elsewhere").mkdir()

    part = ng.edit.apply(ng.load(source), [Extract(["h0"], ["h1"])])
    _, data = ng.save(part.model, tmp_path / target)

    assert weights_of(tmp_path / target) == {"w1": weights_of(proto)["w1"]}
    assert data.stat().st_size == 160 * 160 * 4
    assert target == "model.onnx" or weights_of(source) == weights_of(proto)


def test_a_rename_leaves_the_data_file_alone(tmp_path):
    source = save_external(dense_model(), tmp_path / "model.onnx")

    renamed = ng.edit.apply(ng.load(source), [Rename("x", "z")])

    assert ng.save(renamed.model, source) == [source]
    assert weights_of(source) == weights_of(dense_model())

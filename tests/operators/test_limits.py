"""Faults of one operator that were once missed, and what an entry in the catalog does."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import netglass as ng
from netglass.operators.catalog import keeps_weight
from netglass.operators.categories import Category
from netglass.operators.entry import OPERATORS, Operator
from tests.support.checking import findings, parse
from tests.support.shapes import all_values
from tests.support.verdicts import Oracles

FAULTS = {
    "conv-same-dilated": "kernel-limit",
    "output-padding": "kernel-limit",
    "pad-reflect": "kernel-limit",
    "resize-channels": "kernel-limit",
    "lrn-even": "kernel-limit",
    "concat-empty": "kernel-limit",
    "group-norm-scale": "shape-mismatch",
    "attention-padding-mask": "kernel-limit",
    "scatter-add-float16": "kernel-limit",
    "conv-integer-per-channel": "kernel-limit",
    "qlinearmatmul-zero-point-shape": "kernel-limit",
    "attention-heads-do-not-divide": "shape-mismatch",
    "tree-feature-out-of-range": "shape-mismatch",
    "gather-positions": "shape-mismatch",
    "external-shape": "external-operand",
}


@pytest.fixture(scope="module")
def fails():
    oracles = Oracles()
    yield lambda model, feeds=None: bool(oracles.runtime(model, feeds))
    oracles.close()


def errors(model, **options):
    return [each.code for each in findings(model, **options) if each.severity == "error"]


@pytest.mark.parametrize(("name", "code"), FAULTS.items())
def test_a_known_fault_is_an_error(shared, fails, name, code):
    path = shared / f"faults/check/{name}.onnx"

    assert fails(path)
    assert errors(path) == [code]


def test_a_limit_of_onnxruntime_is_none_for_a_chip_and_leaves_the_shapes(shared):
    model = ng.load(shared / "faults/check/conv-same-dilated.onnx")
    inference = ng.infer(model)

    assert "kernel-limit" not in errors(model, target="esp32p4")
    assert inference.conflicts == []
    assert inference.is_known(model.graph.outputs[0].name)


def test_prelu_stretches_its_data_to_the_slope(shared):
    model = ng.load(shared / "faults/check/prelu-broadcast.onnx")

    assert ng.infer(model)[model.graph.outputs[0].name].shape == (3, 4)
    assert [each.severity for each in findings(model)] == ["warning"]


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_kernel_that_exceeds_its_input(fails, size, stride):
    model = parse(f"""g (float[1,1,n] x, float[1,1,3] w) => (float[1,1,m] y) {{
        y = Conv <strides = [{stride}]> (x, w) }}""")
    feeds = {"x": np.ones((1, 1, size), np.float32), "w": np.ones((1, 1, 3), np.float32)}

    assert fails(model.SerializeToString(), feeds) == (size < 3)
    assert errors(model, dims={"n": size}) == (["shape-mismatch"] if size < 3 else [])


def test_a_pool_that_gives_nothing_is_a_warning(fails):
    model = parse("g (float[1,1,2] x) => (float[1,1,0] y) { y = MaxPool <kernel_shape = [3]> (x) }")

    assert not fails(model.SerializeToString())
    assert [each.severity for each in findings(model)] == ["warning"]


# As torch.export reads an attention mask at each pair of a row and a position.
MASK_LOOKUP = """g (bool[batch,total] mask, float[batch,length] x) => (bool[batch,length] y)
<int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}> {
    shape = Shape(x)
    batch = Gather(shape, zero)
    length = Gather(shape, one)
    row = Range(zero, batch, one)
    column = Unsqueeze(row, last)
    rows = Expand(column, shape)
    place = Range(zero, length, one)
    places = Expand(place, shape)
    first = Unsqueeze(rows, last)
    second = Unsqueeze(places, last)
    pairs = Concat <axis = -1> (first, second)
    y = GatherND(mask, pairs)
}"""


@pytest.mark.parametrize(("length", "total"), [(8, 4), (8, 8), (500, 499), (500, 500), (3, 900)])
def test_a_mask_that_is_too_short_for_its_lookup(fails, length, total):
    model = parse(MASK_LOOKUP)
    feeds = {"mask": np.ones((2, total), bool), "x": np.ones((2, length), np.float32)}

    found = errors(model, dims={"batch": 2, "length": length, "total": total})

    assert fails(model.SerializeToString(), feeds) == (total < length)
    assert found == (["shape-mismatch"] if total < length else [])


def test_two_large_tables_of_indices_are_told_apart():
    model = parse("""g (float[64] x) => (float[100] y, float[100] z) {
        y = Gather(x, good)
        z = Gather(x, bad) }""")
    for name, indices in (("good", np.arange(100) % 64), ("bad", np.arange(100))):
        model.graph.initializer.append(numpy_helper.from_array(indices, name))

    assert [each.where for each in findings(model)] == ["graph.node[1]"]


def test_operators_that_only_onnxruntime_has_are_inferred():
    text = """g (float[1,3,6,7] x) => (float[1,3,3,4] y) {
        scaled = ImageScaler <bias = [1.0, 2.0, 3.0]> (x)
        cropped = Crop <border = [1, 2, 2, 1]> (scaled)
        y = Affine <alpha = 2.0> (cropped) }"""
    model = parse(text, opset=9)

    inference = ng.infer(ng.load(model))

    values = all_values(model, {"x": np.ones((1, 3, 6, 7), np.float32)})
    assert {name: inference[name].shape for name in values} == {
        n: v.shape for n, v in values.items()
    }


def test_the_blocked_layout_keeps_shapes_and_macs(tmp_path):
    import onnxruntime

    model = parse("""g (float[1,16,8,8] x) => (float[1,32,1,1] y) {
        a = Conv <pads = [1, 1, 1, 1]> (x, w)
        b = Relu(a)
        c = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (b)
        y = GlobalAveragePool(c) }""")
    model.graph.initializer.append(numpy_helper.from_array(np.ones((32, 16, 3, 3), "f"), "w"))
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, str(tmp_path / "m.onnx")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    blocked = onnx.load(tmp_path / "m.onnx")
    if not any(node.domain == "com.microsoft.nchwc" for node in blocked.graph.node):
        pytest.skip("onnxruntime has no blocked layout on this processor")

    inference = ng.infer(ng.load(blocked))

    values = all_values(blocked, {"x": np.ones((1, 16, 8, 8), np.float32)})
    assert {name: inference[name].shape for name in values} == {
        n: v.shape for n, v in values.items()
    }
    assert ng.profile(ng.load(blocked)).macs == ng.profile(ng.load(model)).macs == 32 * 64 * 16 * 9


def test_a_rule_that_raises_is_a_warning_and_costs_only_its_node(monkeypatch):
    monkeypatch.setitem(OPERATORS, ("", "Neg"), Operator(Category.MATH, lambda call: call.typo))
    model = ng.load(parse("g (float[2] x) => (float[2] y, float[2] z) { y = Neg(x) z = Abs(x) }"))

    with pytest.warns(ng.NetglassWarning):
        inference = ng.infer(model)

    assert (inference["y"].shape, inference["z"].shape) == (None, (2,))


def test_what_keeps_a_weight_goes_by_domain_too():
    nodes = [ng.Node("Transpose"), ng.Node("Add"), ng.Node("Transpose", domain="org.example")]

    assert list(map(keeps_weight, nodes)) == [True, False, False]


def test_a_tensor_for_an_attribute_that_the_opset_lacks_is_only_reported():
    text = "g (float[1,4,2,2] x) => (float[1,1,4,4] y) {"
    model = parse(text + " y = DepthToSpace <blocksize = 2, mode = float[1] {1}> (x) }", opset=9)

    assert errors(model) == ["unknown-attribute"]

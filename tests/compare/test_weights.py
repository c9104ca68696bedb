"""The figures of weights, held against numpy, and against onnx's own dequantising."""

import tracemalloc

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import netglass as ng
from netglass.compare.weights import real_values
from tests.compare.support import model_of, normal, proto_of, reported
from tests.support.models import dense_model, save_external

USE = "g (float[?] x) => (float[?] y) { y = MatMul (x, w) }"


def change_between(first, second):
    [change] = ng.diff(model_of(USE, w=first), model_of(USE, w=second)).weights
    return change


def assert_figures(change, first, second):
    a, b = (np.asarray(each, np.float64).ravel() for each in (first, second))
    assert change.max_abs == pytest.approx(np.abs(a - b).max(), rel=1e-3)
    assert change.cosine == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    assert change.snr_db == pytest.approx(10 * np.log10(a @ a / ((a - b) @ (a - b))), abs=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_figures_match_numpy_over_many_blocks(dtype):
    first = normal(700, 601) * 20
    second = (first + normal(700, 601, seed=1)).astype(dtype)

    assert_figures(change_between(first, second), first, second)


def test_the_worst_comes_first():
    text = "g (float[9] x) => (float[9] y) { y = Sum (x, a, b, c) }"
    w = normal(9)

    found = ng.diff(model_of(text, a=w, b=w, c=w), model_of(text, a=w + 0.01, b=w + 1, c=w + 0.1))

    assert [change.name for change in found.weights] == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("first", "second", "largest"),
    [
        ([np.nan, np.inf, 1], [np.nan, np.inf, 3], 2),
        ([1.0, 2.0], [1.0, np.nan], np.inf),
        ([2**62, -5], [2**62 + 1, -5], 1),
        ([True, False], [True, True], 1),
        ([1 + 1j, 0], [1 + 4j, 0], 3),
        (["a", "b"], ["a", "c"], None),
    ],
)
def test_one_odd_element_is_found(first, second, largest):
    change = change_between(np.array(first), np.array(second))

    assert (change.distance.mismatches, change.max_abs) == (1, largest)


def test_the_storage_form_is_no_difference(tmp_path):
    proto = dense_model(width=40)
    ng.save(ng.load(proto), tmp_path / "text.txtpb")
    ng.save(ng.load(proto), tmp_path / "text.onnxtxt")
    forms = [
        save_external(proto, tmp_path / "m.onnx"),
        *tmp_path.glob("text.*"),
        dense_model(width=40),
    ]
    typed, sparse = forms[-1].graph.initializer
    typed.CopyFrom(helper.make_tensor("w0", 1, typed.dims, numpy_helper.to_array(typed).ravel()))
    values = numpy_helper.from_array(numpy_helper.to_array(sparse).ravel(), "w1")
    indices = numpy_helper.from_array(np.arange(1600))
    forms[-1].graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [40, 40]))
    forms[-1].graph.initializer.pop()

    assert [ng.diff(ng.load(proto), ng.load(form)).identical for form in forms] == [True] * 4


def test_vast_sparse_weights_are_compared_by_what_they_store():
    def holding(positions):
        proto = proto_of(USE)
        parts = (
            numpy_helper.from_array(np.ones(2, "f4"), "w"),
            numpy_helper.from_array(np.array(positions)),
        )
        proto.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2**20, 2**20]))
        return ng.load(proto)

    [change] = ng.diff(holding([1, 2**39]), holding([1, 2**38])).weights

    assert (change.distance.mismatches, change.max_abs) == (2, 1)


@pytest.mark.parametrize(
    ("dtype", "attributes", "scale_shape"),
    [
        (np.uint8, "", ()),
        (np.int8, "<axis = 0>", (6,)),
        (np.int8, "", (6,)),
        (np.int8, "<axis = -1>", (10,)),
        (ml_dtypes.int4, "<axis = 2, block_size = 4>", (6, 6, 3)),
        (ml_dtypes.uint4, "<axis = 0, block_size = 4>", (2, 6, 10)),
    ],
)
def test_dequantising_is_as_onnx_defines_it(dtype, attributes, scale_shape):
    rng = np.random.default_rng(0)
    stored, zero = (rng.integers(0, 8, shape).astype(dtype) for shape in ((6, 6, 10), scale_shape))
    scale = np.asarray(rng.uniform(0.1, 1, scale_shape), np.float32)
    text = USE.replace("{", f"{{ w = DequantizeLinear {attributes} (q, s, z)")
    quantized = proto_of(text, opset=21, q=stored, s=scale, z=zero)
    [real] = ReferenceEvaluator(quantized).run(["w"], {"x": normal(6)})
    source = real + normal(6, 6, 10) / 10

    [change] = ng.diff(model_of(USE, opset=21, w=source), ng.load(quantized)).weights

    assert (change.name, change.twin) == ("w", "q")
    assert_figures(change, source, real)


@pytest.mark.parametrize("shape", [(30, 30), (30, 7)])
def test_a_weight_that_gemm_transposes_is_compared_transposed(shape, monkeypatch):
    monkeypatch.setattr(real_values, "_BAND_ELEMENTS", 64)
    first = normal(*shape)
    second = first + normal(*shape, seed=1) / 10
    transposing = USE.replace("MatMul", "Gemm <transB = 1>")

    [change] = ng.diff(model_of(USE, w=first), model_of(transposing, w=second.T)).weights

    assert_figures(change, first, second)


def test_reading_another_weight_is_a_rewiring():
    text = "g (float[9] x) => (float[9] y) {{ h = Sum (x, v, w) [c] y = Sub (h, {}) }}"
    first, second = (model_of(text.format(n), v=normal(9), w=normal(9, seed=1)) for n in "vw")

    assert reported(ng.diff(first, second)) == {
        "changed": {"c": ["input B: v -> w"]},
        "rewired": ["c"],
    }


def test_memory_does_not_grow_with_the_weights(tmp_path):
    for seed in (0, 1):
        onnx.save(dense_model(seed, width=2048, layers=1), tmp_path / f"{seed}.onnx")
    first, second = (ng.load(tmp_path / f"{seed}.onnx") for seed in (0, 1))
    ng.diff(model_of(USE), model_of(USE))

    tracemalloc.start()
    found = ng.diff(first, second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(found.weights) == 1
    assert peak < first.graph.initializers[0].nbytes / 2


def test_without_weights_none_is_read(tmp_path):
    first = ng.load(save_external(dense_model(0), tmp_path / "a.onnx"))
    first.close()

    assert ng.diff(first, ng.load(dense_model(1)), weights=False).identical
    assert len(ng.diff(first, ng.load(dense_model(width=80)), weights=False).weights) == 2

"""Models as onnxruntime's quantisers and optimiser, and ESP-DL's exporter, leave them."""

import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization

import netglass as ng
from netglass.build.example import example_model
from netglass.compare.report.story import story
from tests.compare.random_edits import disguised
from tests.compare.support import normal, proto_of, reported

CLOSE_DB = 30  # Eight bits give about 40 dB, and a wrong scale, axis or twin under 20.


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = [{"image": normal(2, 3, 32, 32)}]

    def get_next(self):
        return self.feeds.pop() if self.feeds else None


def static(form):
    return lambda *paths: quantization.quantize_static(
        *paths, Samples(), quantization.QuantFormat[form], per_channel=True
    )


@pytest.fixture
def source(tmp_path):
    ng.save(example_model(), tmp_path / "source.onnx")
    return tmp_path / "source.onnx"


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize(
    ("quantize", "twins"),
    [(quantization.quantize_dynamic, 11), (static("QDQ"), 22), (static("QOperator"), 22)],
    ids=["dynamic", "qdq", "qoperator"],
)
def test_every_quantised_weight_is_paired(source, tmp_path, quantize, twins, renamed):
    quantize(source, tmp_path / "small.onnx")
    small = onnx.load(tmp_path / "small.onnx")

    found = ng.diff(
        ng.load(source), ng.load(disguised(small, random.Random(0))[0] if renamed else small)
    )

    assert (len(found.weights), found.removed_weights) == (twins, [])
    assert min(change.snr_db for change in found.weights) > CLOSE_DB


def test_a_quantised_lstm_is_paired(tmp_path):
    text = "g (float[5,1,32] x) => (float[5,1,1,8] y) { y = LSTM <hidden_size = 8> (x, w, r) }"
    onnx.save(proto_of(text, w=normal(1, 32, 32), r=normal(1, 32, 8)), tmp_path / "a.onnx")
    quantization.quantize_dynamic(tmp_path / "a.onnx", tmp_path / "b.onnx", per_channel=True)

    found = ng.diff(ng.load(tmp_path / "a.onnx"), ng.load(tmp_path / "b.onnx"))

    assert {change.name for change in found.weights if change.snr_db > CLOSE_DB} == {"w", "r"}


@pytest.mark.parametrize("zero_points", ["", ", z"])
def test_four_bit_weights_are_unpacked_as_the_runtime_does(zero_points):
    rng = np.random.default_rng(0)
    text = "g (float[40,40] x) => (float[40,5] y) {{ [m] y = {} }}".format
    sizes = "K = 40, N = 5, bits = 4, block_size = 16"
    call = f"com.microsoft.MatMulNBits <{sizes}> (x, q, s{zero_points})"
    stored, zero = (rng.integers(256, size=s, dtype=np.uint8) for s in ((5, 3, 8), (5, 2)))
    small = proto_of(text(call), q=stored, s=normal(5, 3), z=zero).SerializeToString()
    [real] = onnxruntime.InferenceSession(small).run(None, {"x": np.eye(40, dtype=np.float32)})

    [change] = ng.diff(ng.load(proto_of(text("MatMul (x, w)"), w=real)), ng.load(small)).weights

    assert change.max_abs < 1e-5


def test_the_optimiser_s_fusions_are_summed_up(source, tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(source, options)
    fused = sum(n.op_type == "FusedConv" for n in onnx.load(tmp_path / "fused.onnx").graph.node)

    found = ng.diff(ng.load(source), ng.load(tmp_path / "fused.onnx"), run=True)

    assert f"{fused} x (Conv, Relu) became com.microsoft::FusedConv" in story(found)["Nodes"]
    assert (found.weights, found.run.first_difference) == ([], None)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    "name", ["classifier_p4_s8", "conv_aligned_s3_s8", "conv_unaligned_p4_s8", "gemm_p4_s16"]
)
def test_espdl_pairs_with_its_source_and_runs_beside_it(shared, name, flipped):
    models = [ng.load(shared / f"espdl/generated/{name}.{form}") for form in ("onnx", "espdl")]
    names = {tensor.name for tensor in models[0].graph.initializers}

    found = ng.diff(*(models[::-1] if flipped else models), run=True)

    assert {change.name for change in found.weights if change.cosine > 0.999} == names
    assert all(each.distance.cosine > 0.99 for each in found.run.outputs)
    assert all(each.comparison.distance.cosine > 0.99 for each in found.run.inner)


@pytest.fixture(scope="module")
def minilm(real_model):
    return ng.load(real_model("minilm"))


def test_minilm_is_itself_under_any_names(minilm, real_model):
    renamed, _ = disguised(onnx.load(real_model("minilm")), random.Random(0))

    assert ng.diff(minilm, ng.load(real_model("minilm"))).identical
    assert ng.diff(minilm, ng.load(renamed)).only_renamed


def test_one_attribute_and_one_element_of_minilm_are_found(minilm, real_model):
    changed = ng.load(real_model("minilm"))
    softmax = [node for node in changed.graph.nodes if node.op_type == "Softmax"][3]
    softmax.attribute("axis").value = 2
    weight = changed.graph.initializers[-1]
    values = weight.numpy().copy()
    values[-1, -1] += 1
    weight.set_values(values)

    assert reported(ng.diff(minilm, changed)) == {
        "changed": {softmax.name: ["attribute axis: 3 -> 2"]},
        "weights": [weight.name],
    }


@pytest.mark.parametrize("renamed", [False, True])
def test_minilm_s_quantised_weights_are_all_paired(minilm, real_model, renamed):
    small = onnx.load(real_model("minilm_q"))
    quantized = {t.name for t in small.graph.initializer if t.name.endswith("_quantized")}

    found = ng.diff(minilm, ng.load(disguised(small, random.Random(0))[0] if renamed else small))

    assert {f"{change.name}_quantized" for change in found.weights} == quantized
    assert min(change.cosine for change in found.weights) > 0.98
    assert story(found)["Nodes"][0] == "36 MatMul became MatMulInteger"
    assert (len(found.changed), found.removed) == (36, [])
